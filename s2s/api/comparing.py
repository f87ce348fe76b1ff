"""`s2s.compare`."""

from collections.abc import Iterable
from contextlib import closing
from typing import Any

from s2s.api import Trained, Watcher, as_text, begin, load_with
from s2s.api.side_by_side import SideBySide
from s2s.config.settings import Settings
from s2s.data import dataset
from s2s.data.dataset import Dataset, Facts
from s2s.errors import Refusal
from s2s.experiments import comparison, evaluation, varying
from s2s.export.display import Comparison
from s2s.runs import own_code
from s2s.runs.own_data import READING, PairsGiven, settle, splits_of

MOST_SEEDS = 5


def compare(
    models: Any = None,
    *,
    model: Any = None,
    runs: Any = None,
    seeds: int = 1,
    vary: str | None = None,
    values: Any = None,
    try_: Any = None,
    data: PairsGiven | None = None,
    validation: PairsGiven | None = None,
    watch: Watcher | None = None,
    **settings: Any,
) -> Comparison:
    """Train models side by side, or compare `runs` that exist. The names are the flags of `s2s compare`."""
    asked = own_code.with_names({name: value for name, value in settings.items() if value is not None})
    more = [own_code.register("model", each) for each in _several(model)]
    if seeds not in range(1, MOST_SEEDS + 1):
        raise Refusal(f"Seeds must be a whole number from 1 to {MOST_SEEDS}, not {seeds!r}.")
    vary = None if vary is None else varying.SETTING.read(vary)
    if _several(values) and not vary:
        raise Refusal("--values needs --vary, to say which setting takes them.")
    typed = None if try_ is None else as_text(try_)
    if given := _several(runs):
        code = {"model": more, "task": [asked.pop("task")] if own_code.is_own(asked.get("task")) else []}
        if asked or _several(models) or data or validation or vary or seeds > 1:
            raise Refusal("--runs compares runs as they are, so it takes no models, settings or data.")
        trained = [each if isinstance(each, Trained) else load_with(str(each), code) for each in given]
        comparison.check_existing([each.settings for each in trained])
    else:
        examples = None
        if data is not None or validation is not None:
            settled, examples = settle(with_reading := asked, data, validation)
            asked = {n: v for n, v in asked.items() if n not in READING} | splits_of(settled)
            asked["task"] = settled.task
        names = [own_code.register("model", each) for each in _several(models, ",")]
        if vary and not names and more and not any(map(own_code.is_own, more)):
            names, more = more, []  # as in --model gpt --vary positions
        usual = comparison.default_models(asked.get("task"), vary)[: max(0, comparison.MOST - len(more))]
        facts = examples.facts if examples else None
        planned = comparison.plan(
            [*(names or usual), *more], asked, int(seeds), vary, as_text(_several(values)), facts
        )
        if typed is not None:
            planned[0].task_spec.parse(typed)  # before the training, not after it
        cut = {settled.vocabulary_size: examples} if examples else {}
        for size in {each.vocabulary_size for each in planned} - {*cut} if examples else ():
            cut[size] = settle(with_reading | {"vocabulary_size": size}, data, validation)[1]
        trained = _train(planned, cut, facts, watch)
    labels = [
        each.run.name or f"{n}. {each.settings.model}" if isinstance(each, Trained) else str(each)
        for n, each in enumerate(given, 1)
    ]
    return _compared(trained, labels, vary, typed)


def _train(
    planned: list[Settings], cut: dict[int, Dataset], facts: Facts | None, watch: Watcher | None
) -> list[Trained]:
    """`cut` has the user's pairs, for each size of vocabulary."""
    with closing(SideBySide(planned, facts)) as cores:
        data = [cut.get(each.vocabulary_size) or dataset.generate(each) for each in planned]
        # Every model is built before any is trained, so that a mistake in the last costs no waiting.
        trained = [*map(begin, planned, data, strict=True)]
        for number, run in cores.train([each.run for each in trained], data):
            trained[number].run = run
            if watch:
                watch(trained[number])
            if run.ending == "diverged":
                raise Refusal(run.why_diverged)
    return trained


def _compared(models: list[Trained], labels: list[str], varied: str | None, typed: str | None) -> Comparison:
    """With labels each run stands by itself, and without them one model's seeds are taken together."""
    runs, tests = [model.run for model in models], []
    if runs[0].settings.task_spec.longest_trained and not varied:
        lengths = evaluation.nearby_lengths(run.settings for run in runs)
        tests = [model.evaluate(lengths).groups for model in models]
    if labels:
        contenders = comparison.each_by_itself(runs, labels, tests)
    else:
        contenders = comparison.over_seeds([run.settings for run in runs], runs, tests)
    answers = [] if typed is None else [model.predict(typed) for model in models]
    return Comparison(models, contenders, varied, tests, typed, answers)


def _several(given: Any, separator: str = "") -> list[Any]:
    """From nothing, one thing, or a list of them."""
    items = (
        []
        if given is None
        else given
        if isinstance(given, Iterable) and not isinstance(given, str)
        else [given]
    )
    parts = (each.split(separator) if separator and isinstance(each, str) else [each] for each in items)
    return [part for some in parts for part in some if part != ""]
