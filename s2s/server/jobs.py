"""What the workers do. Only they import this, since it loads TensorFlow."""

import contextlib
from dataclasses import replace
from functools import lru_cache
from typing import Any

from s2s.config.settings import Settings
from s2s.data import dataset
from s2s.data.dataset import Dataset
from s2s.engine import answers, inspection, progress, trainer
from s2s.engine.network import network_for
from s2s.errors import Refusal
from s2s.experiments import scoring
from s2s.experiments.evaluation import Evaluation
from s2s.pairs import Pairs, describe, read_pairs_file
from s2s.runs import own_data, plan
from s2s.runs.run import Run
from s2s.server.entry import NO_PAIRS, PairsFile
from s2s.server.preview import Preview
from s2s.tasks import OwnPairs

PREVIEW_ROWS = 6
LOOKS = {
    "answer": answers.answer,
    "inside": inspection.inside,
    "what_if": inspection.what_if,
}


def warm_up(settings: Settings, trains: bool) -> None:
    if trains:
        train(settings, None, None, 1, None)
    else:
        network_for(settings, dataset.generate(settings).facts).warm_up()


def prepare(settings: Settings) -> None:
    trainer.prepare(settings, dataset.generate(settings))


def train(
    settings: Settings, run: Run | None, file: PairsFile | None, seconds: float, until: int | None
) -> Run:
    """One slice. The first goes no further than the first point, so that a curve appears at once."""
    data = _needed(settings, file)
    if run is None:
        run = trainer.begin(settings, data)
        trainer.prepare(settings, data)
        until = plan.next_point(run)
    return trainer.advance_for(run, data, seconds, until)


def stop(run: Run, file: PairsFile | None) -> Run:
    return progress.stop(run, _needed(run.settings, file))


def look(run: Run, file: PairsFile | None, name: str, *arguments: Any) -> Any:
    return LOOKS[name](run, _examples(run.settings, file), *arguments)  # type: ignore[operator]


def failures(run: Run, file: PairsFile | None) -> Any:
    return scoring.failures(run, _needed(run.settings, file))


def on_held_out(run: Run, file: PairsFile | None, rows: int | None) -> Evaluation:
    return scoring.on_pairs(run, _needed(run.settings, file).sample(), rows=rows)


def preview(file: PairsFile) -> Preview:
    pairs = _read(file)
    shown = replace(pairs, sources=pairs.sources[:PREVIEW_ROWS], targets=pairs.targets[:PREVIEW_ROWS])
    seen = Preview(shown, len(pairs.sources), describe(pairs), None)
    try:
        return seen._replace(facts=_from_file(file).facts)
    except Refusal as refusal:
        return seen._replace(error=str(refusal))


def check_pairs(run: Run, file: PairsFile) -> PairsFile:
    """The file, with the options under which it gives this run's examples."""
    splits = own_data.splits_of(run.settings)

    def checked(options: dict[str, Any]) -> PairsFile:
        read = file.read_with(options | splits)
        own_data.for_run(run, _read(read), None, {})
        return read

    if run.facts.reading:
        with contextlib.suppress(Refusal):  # the pairs may have been saved in another layout since
            return checked(run.facts.reading._asdict())
    return checked(dict(file.options))


def check_weights(run: Run) -> None:
    network_for(run.settings, run.facts).ordered(run.weights)


@lru_cache(maxsize=2)
def _read(file: PairsFile) -> Pairs:
    if not file.path.exists():
        raise Refusal(f"{file.name} is not on the server any more: upload it again.")
    return read_pairs_file(file.path, name=file.name, **dict(file.options))


@lru_cache(maxsize=32)
def _from_file(file: PairsFile) -> Dataset:
    pairs = _read(file)
    return dataset.from_pairs(Settings(OwnPairs.name, **own_data.splits_of(pairs)), pairs)


def _examples(settings: Settings, file: PairsFile | None) -> Dataset | None:
    if settings.task_spec.generated:
        return dataset.generate(settings)
    return _from_file(file) if file else None


def _needed(settings: Settings, file: PairsFile | None) -> Dataset:
    if not (data := _examples(settings, file)):
        raise Refusal(NO_PAIRS)
    return data
