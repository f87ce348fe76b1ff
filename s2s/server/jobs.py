"""What the workers do. Only they import this, since it loads TensorFlow."""

import math
import pickle
from dataclasses import replace
from functools import lru_cache, partial
from operator import itemgetter
from pathlib import Path
from typing import Any

from s2s.config.settings import Settings
from s2s.data import dataset, metrics
from s2s.data.dataset import Dataset
from s2s.data.from_pairs import from_pairs
from s2s.data.internals import Head
from s2s.engine import (
    answers,
    embeddings,
    gradients,
    heads,
    inspection,
    positions,
    progress,
    sampling,
    trainer,
)
from s2s.engine.network import network_for, network_of
from s2s.errors import Refusal
from s2s.experiments import replay, scoring
from s2s.experiments.evaluation import Evaluation
from s2s.experiments.scoring import Scoring, TestSet
from s2s.pairs import Pairs, describe, read_pairs_file
from s2s.runs import own_data, plan
from s2s.runs.run import Run
from s2s.server.entry import NO_PAIRS, PairsFile
from s2s.server.preview import Preview
from s2s.server.scheduler import Unfinished
from s2s.tasks.own_pairs import Spelling

SLICE_SECONDS, CROWDED_SLICE_SECONDS = 0.12, 2.0
SLICE_SECONDS_FOR_A_MILLION_PARAMETERS = 0.3  # a large run costs more to hand over
VALIDATION_SAMPLE = (1000, 10_000)  # sources and tokens: at least what the engine scores at each point
ABLATION_SAMPLE = (1000, 5000)
PREVIEW_ROWS = 6
LOOKS = {
    "answer": answers.answer,
    "inside": inspection.inside,
    "what_if": inspection.what_if,
    "heads": heads.opened,
    "reach": gradients.reach,
    "orders": positions.orders,
    "places": positions.places,
    "embeddings": embeddings.projected,
    "samples": sampling.look,
    "picture": replay.now,
    "replay": replay.through_training,
}


def warm_up(settings: Settings, trains: bool) -> None:
    if trains:
        train(settings, None, None, None)
    else:
        network_for(settings, dataset.generate(settings).facts).warm_up()


def prepare(settings: Settings) -> None:
    trainer.prepare(settings, _to_train_on(dataset.generate(settings)))


def train(
    settings: Settings,
    run: Run | None,
    file: PairsFile | None,
    until: int | None,
    source: str = "",
    crowded: bool = False,
) -> Run | Unfinished:
    """One slice. The first goes no further than the first point, so that a curve appears at once.

    Its pictures are of `source`, if there is one. In a crowd a slice is long enough for a usual run.
    """
    data = _needed(settings, file, run)
    examples = _to_train_on(data)
    if run is None:
        run = trainer.begin(settings, examples)
        trainer.prepare(settings, examples)
        until = None if crowded else plan.next_point(run)
    run, seconds = replace(run, watched=source), max(_slice_seconds(run), CROWDED_SLICE_SECONDS * crowded)
    return _with_final_score(trainer.advance_for(run, examples, seconds, until), data)


def stop(run: Run, file: PairsFile | None) -> Run | Unfinished:
    data = _needed(run.settings, file, run)
    return _with_final_score(progress.stop(run, _to_train_on(data)), data)


def look(run: Run, file: PairsFile | None, name: str, *arguments: Any) -> Any:
    return LOOKS[name](run, _examples(run.settings, file, run), *arguments)  # type: ignore[operator]


def untrained(settings: Settings, file: PairsFile | None, source: str) -> Run:
    return replay.untrained(settings, _to_train_on(_needed(settings, file)), source)


def failures(run: Run, file: PairsFile | None) -> Any:
    return _slice(scoring.for_failures(run, _needed(run.settings, file, run)))


def without_heads(run: Run, file: PairsFile | None, off: tuple[Head, ...]) -> metrics.Score | Unfinished:
    sets = [TestSet(_needed(run.settings, file, run).sample(*ABLATION_SAMPLE), metrics.score)]
    return _slice(Scoring(heads.without(run, off), sets, itemgetter(0), beam=1))


def on_held_out(run: Run, file: PairsFile | None, rows: int | None) -> Evaluation | Unfinished:
    return _slice(scoring.for_pairs(run, _needed(run.settings, file, run).sample(), rows=rows))


def scores(run: Run, sets: list[dataset.Answers]) -> Any:
    return _slice(Scoring(run, [TestSet(pairs, metrics.score) for pairs in sets], list))


def at_lengths(run: Run, lengths: tuple[int, ...], count: int | None, rows: int | None) -> Any:
    return _slice(scoring.for_lengths(run, lengths, count, rows=rows))


def go_on(state: bytes) -> Any:
    return _slice(pickle.loads(state))


def preview(file: PairsFile) -> Preview:
    pairs = _read(file)
    shown = replace(pairs, sources=pairs.sources[:PREVIEW_ROWS], targets=pairs.targets[:PREVIEW_ROWS])
    try:
        facts = _from_file(file, _cutting(pairs), None).facts
    except Refusal as refusal:
        return Preview(shown, len(pairs.sources), describe(pairs), None, str(refusal))
    task = facts.task(_cutting(pairs))
    return Preview(
        shown, len(pairs.sources), describe(pairs, (task.source_tokens, task.target_tokens)), facts
    )


def check_pairs(run: Run, file: PairsFile) -> PairsFile:
    """The file, with the options under which it gives this run's examples."""
    splits = own_data.splits_of(run.settings)
    second = _validation(file, splits)
    _, pairs = own_data.find_examples(run, _present(file), second, {**dict(file.options), "name": file.name})
    return file.read_with(pairs.reading._asdict() | splits)


def check_weights(run: Run) -> None:
    network_of(run)


def _slice_seconds(run: Run) -> float:
    return SLICE_SECONDS + SLICE_SECONDS_FOR_A_MILLION_PARAMETERS * run.parameters / 1e6


def _slice(test: Scoring[Any]) -> Any:
    """What is left goes back as bytes, which the server passes on without the cost of opening them."""
    if test.advance(_slice_seconds(test.run)):
        return test.result()
    return Unfinished("s2s.server.jobs:go_on", (pickle.dumps(test),))


@lru_cache(maxsize=32)
def _to_train_on(data: Dataset) -> Dataset:
    """The engine takes a final score in one go, so it gets no more held-out sources than it validates on."""
    return replace(data, held_out=data.sample(*VALIDATION_SAMPLE))


def _with_final_score(run: Run, data: Dataset) -> Run | Unfinished:
    """Of a run that has ended, on all the held-out sources. The batches are the engine's, so it agrees."""
    if not run.score or run.score.count == len(pairs := data.sample()):
        return run
    sets = [TestSet(pairs, metrics.score)]
    return _slice(Scoring(run, sets, partial(_scored, run), batch_seconds=math.inf))


def _scored(run: Run, scores: list[metrics.Score]) -> Run:
    return replace(run, score=scores[0])


def _present(file: PairsFile) -> Path:
    if not file.path.exists():
        raise Refusal(f"{file.name} is not on the server any more: upload it again.")
    return file.path


@lru_cache(maxsize=2)
def _read(file: PairsFile) -> Pairs:
    return read_pairs_file(_present(file), name=file.name, **dict(file.options))


@lru_cache(maxsize=32)
def _from_file(file: PairsFile, cutting: Settings, earlier: Spelling | None) -> Dataset:
    pairs, splits = _read(file), own_data.splits_of(cutting)
    if own_data.splits_of(pairs) != splits:  # an older version chose them differently
        pairs = _read(file.read_with(dict(file.options) | splits))
    return from_pairs(cutting, pairs, _validation(file, splits), earlier)


def _cutting(split: Pairs | Settings, vocabulary_size: int = 0) -> Settings:
    """Only what shapes the data, so that the preview and every model share it."""
    task = own_data.task_of(split) if isinstance(split, Pairs) else split.task
    return Settings(task, vocabulary_size=vocabulary_size, **own_data.splits_of(split))


def _validation(file: PairsFile, splits: dict[str, Any]) -> Pairs | None:
    """It has a reading of its own, but is split into tokens as the training pairs are."""
    return _read(second.read_with(dict(second.options) | splits)) if (second := file.validation) else None


def _examples(settings: Settings, file: PairsFile | None, run: Run | None = None) -> Dataset | None:
    if settings.task_spec.generated:
        return dataset.generate(settings)
    if not file:
        return None
    # Today's runs share the examples that their first step had; one of version 1 keeps its own split.
    earlier, cutting = run and run.facts.spelling, _cutting(settings, settings.vocabulary_size)
    return _from_file(file, cutting, earlier if earlier and earlier.verbatim else None)


def _needed(settings: Settings, file: PairsFile | None, run: Run | None = None) -> Dataset:
    if not (data := _examples(settings, file, run)):
        raise Refusal(NO_PAIRS)
    return data
