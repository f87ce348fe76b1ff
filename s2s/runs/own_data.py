"""Joining settings and runs to the user's pairs, the same way for the page, the command line and Python."""

import contextlib
import os
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from s2s.config.settings import Settings
from s2s.data import dataset
from s2s.data.dataset import Answers, Dataset
from s2s.errors import Refusal
from s2s.pairs import OPTIONS, Pairs, read_pairs_file
from s2s.runs.defaults import read, resolve
from s2s.runs.run import Run
from s2s.tasks import OwnPairs

PairsGiven = str | os.PathLike[str] | Pairs
READING = OPTIONS
SPLITS = OwnPairs.options


def pairs_of(given: PairsGiven, options: Mapping[str, Any]) -> Pairs:
    if isinstance(given, Pairs):
        return given
    if not isinstance(given, str | os.PathLike):
        raise Refusal("Give the pairs as the path of a CSV, TSV, text or xlsx file.")
    return read_pairs_file(os.fspath(given), **{name: options.get(name) for name in (*READING, *SPLITS)})


def splits_of(split: Pairs | Settings) -> dict[str, Any]:
    return {name: getattr(split, name) for name in SPLITS}


def settle(
    given: Mapping[str, Any], data: PairsGiven | None = None, validation: PairsGiven | None = None
) -> tuple[Settings, Dataset]:
    """Whole settings and their examples. `given` may also say how to read the files."""
    asked = read({name: value for name, value in given.items() if name not in READING})
    if data is None:
        settings = resolve(asked)
        if validation is not None or not settings.task_spec.generated:
            raise Refusal("There is no file of pairs to train on: give one as the data.")
        return settings, dataset.generate(settings)
    if asked.get("task", OwnPairs.name) != OwnPairs.name or "recipe" in asked:
        raise Refusal(
            "A task or a recipe makes its own examples, so leave it out to train on a file of pairs."
        )
    pairs = pairs_of(data, {**given, **asked})
    asked = splits_of(pairs) | asked | {"task": OwnPairs.name}
    examples = _dataset(resolve(asked), pairs, validation, given)
    return resolve(asked, examples.facts), examples


def for_run(run: Run, data: PairsGiven, validation: PairsGiven | None, reading: Mapping[str, Any]) -> Dataset:
    """The examples that this run was trained on, read again from their files."""
    if run.settings.task_spec.generated:
        raise Refusal(f"This run was trained on the {run.settings.task} task, not on a file of pairs.")
    if run.facts.reading:  # else, or if they have been saved in another layout since, read them afresh
        with contextlib.suppress(Refusal):
            return _same_examples(run, data, validation, run.facts.reading._asdict())
    return _same_examples(run, data, validation, reading)


def _same_examples(
    run: Run, data: PairsGiven, validation: PairsGiven | None, reading: Mapping[str, Any]
) -> Dataset:
    pairs = pairs_of(data, {**reading, **splits_of(run.settings)})
    examples = _dataset(run.settings, pairs, validation, reading)
    if examples.facts.digest != run.facts.digest:
        raise Refusal(
            f"{pairs.name} does not give the examples that this run was trained on: it needs the same file, "
            "the same columns, and the same validation file if it had one."
        )
    return replace(examples, facts=run.facts)


def held_out_part(
    run: Run, known: Dataset | None, data: PairsGiven, reading: Mapping[str, Any]
) -> tuple[Answers, tuple[str, ...]]:
    """A test file's pairs, less those that the run is known to have trained on, with notes that say so."""
    task = run.settings.task_spec
    pairs = pairs_of(data, {**reading, **({} if task.generated else splits_of(run.settings))})
    notes = [*map(str, pairs.left_out), *pairs.notes]
    targets = [task.parse_target(target) for target in pairs.targets]
    answers = dataset.gather(map(task.parse, pairs.sources), targets)
    if known:
        unseen = {source: truth for source, truth in answers.items() if source not in known.trained}
    elif dataset.file_digest(pairs) == run.facts.file_digest:
        split = not run.facts.validated
        unseen = {s: truth for s, truth in answers.items() if split and dataset.is_held_out(task, s)}
    else:
        unseen = answers
        notes.append(
            "A saved run holds none of its pairs, so it cannot tell whether it trained on any of these."
        )
    if not unseen:
        raise Refusal(
            f"The run trained on every source in {pairs.name}, so a score on it would only flatter."
        )
    if len(unseen) < len(answers):
        notes.append(f"{len(answers) - len(unseen):,} sources that the run trained on are not scored.")
    return unseen, tuple(notes)


def _dataset(
    settings: Settings, pairs: Pairs, validation: PairsGiven | None, reading: Mapping[str, Any]
) -> Dataset:
    second = None if validation is None else pairs_of(validation, {**reading, **splits_of(settings)})
    return dataset.from_pairs(settings, pairs, second)
