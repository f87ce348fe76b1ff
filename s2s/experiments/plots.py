"""The charts of a run, an evaluation and a comparison, for the page and for a notebook alike."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

from s2s.config.settings import SPECS
from s2s.experiments import comparison
from s2s.experiments.charts import Chart, Series
from s2s.experiments.comparison import Contender
from s2s.experiments.evaluation import Evaluation, Group
from s2s.runs.run import Run
from s2s.text import counted

SUPPLIED = "true previous token supplied"
MEASURES = {"exact_match": "Exact match", "token_accuracy": "Token accuracy"}


def series(run: Run, measure: str, label: str, colour: int, dashed: bool = False) -> Series:
    return Series(
        label, [p.epoch for p in run.points], [getattr(p, measure) for p in run.points], colour, dashed
    )


def followed(runs: Sequence[Run]) -> str:
    """What curves were measured on. It can be a part of the held-out inputs; a final score is of all."""
    sizes = dict.fromkeys((run.points[-1].val_count, run.facts.held_out_count) for run in runs if run.points)
    each = (f"{some:,} of the " * (some < whole) + counted(whole, "held-out input") for some, whole in sizes)
    return f"{', and '.join(each)}." if sizes else ""


def curves(run: Run) -> tuple[Chart, Chart]:
    accuracy = [
        series(run, "val_exact_match", "exact match", 0),
        series(run, "val_token_accuracy", "token accuracy", 1),
        series(run, "exact_match", "", 0, dashed=True),
        series(run, "token_accuracy", "", 1, dashed=True),
    ]
    if not run.settings.task_spec.generated:
        accuracy.append(series(run, "val_character_error_rate", "character errors", 3))
    loss = [series(run, "val_loss", "held-out", 2), series(run, "loss", "training", 2, dashed=True)]
    solid = f"Solid: {followed([run])} " * bool(run.points)
    forced = f"Loss and dashed lines: {SUPPLIED}." * (run.settings.architecture.feed == "truth")
    blank_accuracy, blank_loss = blank_curves(run.epochs)
    return (
        replace(blank_accuracy, series=accuracy, note=f"{solid}Dashed: training."),
        replace(blank_loss, series=loss, note=forced),
    )


def blank_curves(epochs: int) -> tuple[Chart, Chart]:
    """The axes, before there is anything to draw on them."""
    accuracy = Chart("Accuracy", "epoch", [], x_range=(0, epochs), timed=True)
    return accuracy, replace(accuracy, title="Loss", share=False)


class Tested(NamedTuple):
    name: str
    run: Run
    result: Evaluation
    id: str = ""  # by which the page finds the run


def score_charts(tested: Sequence[Tested]) -> list[Chart]:
    by_length = bool(tested[0].run.settings.task_spec.longest_trained)
    categories = [] if by_length else labels(tested)
    ranges = {each.result.trained for each in tested}
    shared = ranges.pop() if len(ranges) == 1 and by_length else None
    counts = sorted({group.score.count for each in tested for group in each.result.groups})
    size = f"{counts[0]:,} to " * (len(counts) > 1) + counted(counts[-1], "unseen input")
    if by_length and not shared:  # shade what all of them trained on
        low, high = max(e.run.settings.min_length for e in tested), min(e.run.settings.length for e in tested)
        shared = (low, high) if low <= high else None

    def series(colour: int, each: Tested, measure: str) -> Series:
        groups = each.result.groups
        x = [int(g.label) if by_length else categories.index(str(g.label)) for g in groups]
        low, high = zip(*(getattr(g.score, f"{measure}_interval") for g in groups), strict=True)
        return Series(each.name, x, [getattr(g.score, measure) for g in groups], colour, low=low, high=high)

    return [
        Chart(
            f"{title} by {tested[0].result.grouped_by}",
            tested[0].result.grouped_by,
            [series(colour, each, measure) for colour, each in enumerate(tested)],
            shaded=shared,
            categories=categories,
            note=f"Bars and brackets are 95% intervals, on {size} a point." * (measure == "exact_match"),
        )
        for measure, title in MEASURES.items()
    ]


def labels(tested: Sequence[Tested]) -> list[str]:
    return list(dict.fromkeys(str(group.label) for each in tested for group in each.result.groups))


def position_chart(tested: Sequence[Tested], label: str) -> Chart:
    series = [
        Series(each.name, range(1, len(group.by_position) + 1), group.by_position, colour)
        for colour, each in enumerate(tested)
        if (group := group_of(each, label))
    ]
    closing = "The end token counts as a position." * tested[0].run.facts.target_vocabulary.marks
    title = f"Accuracy by output position, {tested[0].result.grouped_by} {label}"
    return Chart(title, "output position", series, note=closing)


def group_of(each: Tested, label: str) -> Group | None:
    return next((group for group in each.result.groups if str(group.label) == label), None)


def comparison_charts(contenders: Sequence[Contender], varied: str | None) -> list[Chart]:
    if varied:
        return [_against(contenders, varied, measure, title) for measure, title in MEASURES.items()]
    runs = [run for each in contenders for run in each.runs]
    seeds = " One line a seed." * (len(runs) > len(contenders))
    return [
        Chart(
            title,
            "epoch",
            [
                series(run, f"val_{measure}", "" if repeat else each.label, colour)
                for colour, each in enumerate(contenders)
                for repeat, run in enumerate(each.runs)
            ],
            x_range=(0, max(run.epochs for run in runs)),
            timed=True,
            note=(followed(runs) + seeds) * (measure == "exact_match"),
        )
        for measure, title in MEASURES.items()
    ]


def _against(contenders: Sequence[Contender], varied: str, measure: str, title: str) -> Chart:
    points: dict[str, list[tuple[float, ...]]] = {}
    for each in contenders:
        settings = each.runs[0].settings
        own = points.setdefault(settings.model, [])
        if each.finished:
            own.append((getattr(settings, varied), *comparison.shares(each.scores, measure)))
    lines = []
    for colour, (model, own) in enumerate(points.items()):
        x, y, low, high = zip(*sorted(own), strict=True) if own else ((),) * 4
        lines.append(Series(model, x, y, colour, low=low, high=high))
    values = [getattr(each.runs[0].settings, varied) for each in contenders]
    bars = "span the seeds" if len(contenders[0].runs) > 1 else "are 95% intervals, for one seed"
    label = SPECS[varied].label.lower()
    return Chart(
        f"{title} against {label}",
        label,
        lines,
        x_range=(min(values), max(values)),
        note=f"Held-out. Bars {bars}.",
    )
