"""Joining settings and runs to the user's pairs, the same way for the page, the command line and Python."""

from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import replace
from itertools import product
from typing import Any

from s2s.config.settings import SPECS, Settings
from s2s.data import dataset
from s2s.data.dataset import Answers, Dataset
from s2s.data.from_pairs import from_pairs
from s2s.errors import Refusal
from s2s.pairs import OPTIONS, WHOLE_LINES, Pairs, read_pairs_file, readings_to_try
from s2s.pairs.read import Paths
from s2s.runs.defaults import read, resolve
from s2s.runs.run import Run
from s2s.tasks import TASKS, Lines, OwnPairs
from s2s.text import counted

PairsGiven = Paths | Pairs
READING = OPTIONS
SPLITS = OwnPairs.options


def pairs_of(given: PairsGiven, options: Mapping[str, Any]) -> Pairs:
    if isinstance(given, Pairs):
        return given
    return read_pairs_file(given, **_reading(options))


def _reading(options: Mapping[str, Any]) -> dict[str, Any]:
    """The reader's options, from these and the task among them."""
    reading = {name: options.get(name) for name in (*READING, *SPLITS)}
    if not TASKS[SPECS["task"].read(options.get("task") or OwnPairs.name)].language_model:
        return reading
    unused = [
        name.replace("_", " ") for name in ("columns", "separator", "answer_separator") if reading[name]
    ]
    if unused and reading["separator"] != WHOLE_LINES:
        raise Refusal(f"A language model reads whole lines, so leave out the {unused[0]}.")
    return reading | {"separator": WHOLE_LINES}


def task_of(pairs: Pairs) -> str:
    return (Lines if pairs.reading.separator == WHOLE_LINES else OwnPairs).name


def validation_of(given: PairsGiven, options: Mapping[str, Any]) -> Pairs:
    """It may have been saved another way than the training file, for which the options were chosen."""
    encodings = ("utf-8", options["encoding"], None) if options.get("encoding") else (None,)
    for separator, encoding in product(dict.fromkeys((options.get("separator"), None)), encodings):
        with suppress(Refusal):
            return pairs_of(given, {**options, "encoding": encoding, "separator": separator})
    return pairs_of(given, options)  # for its refusal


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
            wanted = "lines" if settings.task_spec.language_model else "pairs"
            raise Refusal(f"There is no file of {wanted} to train on: give one as the data.")
        return settings, dataset.generate(settings)
    if TASKS[asked.get("task", OwnPairs.name)].generated or "recipe" in asked:
        raise Refusal(
            "A task or a recipe makes its own examples, so leave it out to train on a file of pairs."
        )
    pairs = pairs_of(data, {**given, **asked})
    asked = splits_of(pairs) | asked | {"task": task_of(pairs)}
    settings = resolve(asked, strict=False)  # the default model is not known yet
    second = None if validation is None else validation_of(validation, {**given, **splits_of(settings)})
    examples = from_pairs(settings, pairs, second)
    return resolve(asked, examples.facts), examples


def for_run(run: Run, data: PairsGiven, validation: PairsGiven | None, reading: Mapping[str, Any]) -> Dataset:
    """The examples that this run was trained on, read again from their files."""
    if run.settings.task_spec.generated:
        raise Refusal(f"This run was trained on the {run.settings.task} task, not on a file of pairs.")
    return find_examples(run, data, validation, reading)[0]


def find_examples(
    run: Run, data: PairsGiven, validation: PairsGiven | None, reading: Mapping[str, Any]
) -> tuple[Dataset, Pairs]:
    """Under whichever reading of the files gives them, with the training file as it was then read."""
    name = ""
    for pairs in _readings(run, data, reading):
        name = pairs.name
        if dataset.file_digest(pairs) != run.facts.file_digest:
            continue
        for second in [None] if validation is None else _readings(run, validation, reading):
            with suppress(Refusal):
                examples = from_pairs(run.settings, pairs, second, run.facts.spelling)
                if examples.facts.digest == run.facts.digest:
                    return replace(examples, facts=run.facts), pairs
    raise Refusal(
        f"{name} does not give the examples that this run was trained on: it needs the same file, "
        "the same columns, and the same validation file if it had one."
    )


def _readings(run: Run, given: PairsGiven, reading: Mapping[str, Any]) -> Iterator[Pairs]:
    """First as the run read its file; but it may have been saved in another layout since."""
    if isinstance(given, Pairs):
        yield given
        return
    splits = splits_of(run.settings)
    if run.facts.reading:
        with suppress(Refusal):
            yield pairs_of(given, run.facts.reading._asdict() | splits)
    options = _reading({**reading, **splits, "task": run.settings.task})
    yield from readings_to_try(given, options | {"name": reading.get("name")})


def held_out_part(
    run: Run, known: Dataset | None, data: PairsGiven, reading: Mapping[str, Any]
) -> tuple[Answers, tuple[str, ...]]:
    """A test file's pairs, less those that the run is known to have trained on, with notes that say so."""
    task = run.task
    pairs = pairs_of(
        data, {**reading, "task": task.name, **({} if task.generated else splits_of(run.settings))}
    )
    notes = [*map(str, pairs.left_out), *pairs.notes]
    targets = [task.parse_target(target) for target in pairs.targets]
    answers = dataset.gather(map(task.parse, pairs.sources), targets)
    if known:
        unseen = {source: truth for source, truth in answers.items() if not known.trains_on(source)}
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
    if repeats := len(pairs.sources) - len(answers):
        notes.append(
            f"A repeated source is scored once, against all its targets ({counted(repeats, 'row')})."
        )
    if len(unseen) < len(answers):
        notes.append(f"{len(answers) - len(unseen):,} sources that the run trained on are not scored.")
    return unseen, tuple(notes)
