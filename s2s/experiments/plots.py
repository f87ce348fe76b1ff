"""The charts of a run, an evaluation and a comparison, for the page and for a notebook alike."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

from s2s.config.settings import SPECS
from s2s.data import measures
from s2s.data.measures import EXACT_MATCH, Measure
from s2s.data.metrics import perplexity
from s2s.experiments import comparison, varying
from s2s.experiments.charts import Chart, Series
from s2s.experiments.comparison import Contender
from s2s.experiments.evaluation import Evaluation, Group
from s2s.runs.plan import watching
from s2s.runs.run import Run
from s2s.text import counted

SUPPLIED = "true previous token supplied"


def series(run: Run, measure: str, label: str, colour: int, dashed: bool = False) -> Series:
    return Series(
        label, [p.epoch for p in run.points], [getattr(p, measure) for p in run.points], colour, dashed
    )


def scale(measure: Measure) -> dict[str, Any]:
    """What a chart needs to know of its y axis."""
    return {"share": measure.share, "decimals": measure.decimals or 0}


def followed(runs: Sequence[Run]) -> str:
    """What curves were measured on. It can be a part of the held-out inputs; a final score is of all."""
    sizes = dict.fromkeys((run.points[-1].val_count, run.facts.held_out_count) for run in runs if run.points)
    each = (
        f"{some:,} of the " * (some < whole) + counted(whole, f"held-out {runs[0].facts.unit}")
        for some, whole in sizes
    )
    greedy = any(watching(run.settings, run.facts)[1] < run.settings.beam for run in runs)
    return f"{', and '.join(each)}{', without the beam' * greedy}." if sizes else ""


def curves(run: Run) -> tuple[Chart, Chart]:
    if run.facts.counted_losses:
        return _against_counting(run)
    charted, solid = run.facts.measures, f"Solid: {followed([run])} Dashed: training."
    scores = [series(run, f"val_{each.name}", each.label, colour) for colour, each in enumerate(charted)]
    accuracy, blank_loss = blank_curves(run.epochs)
    if charted[0] == EXACT_MATCH:  # training counts these as it goes; the others need decoding
        scores += [series(run, each.name, "", colour, dashed=True) for colour, each in enumerate(charted)]
        if not run.settings.task_spec.generated:
            scores.append(series(run, "val_character_error_rate", "character errors", 3))
        accuracy = replace(accuracy, note=solid if run.points else "Dashed: training.")
    else:
        title = " and ".join(each.title for each in charted)
        accuracy = replace(accuracy, title=title, **scale(charted[0]), note=followed([run]))
    loss = [series(run, "val_loss", "held-out", 2), series(run, "loss", "training", 2, dashed=True)]
    forced = f"Loss and dashed lines: {SUPPLIED}." * (run.settings.architecture.feed == "truth")
    if (share := run.settings.teacher_forcing) < 1:
        forced = f"Held-out loss: {SUPPLIED}. Dashed lines: supplied {100 * share:g}% of the time."
    return replace(accuracy, series=scores), replace(blank_loss, series=loss, note=forced)


def _against_counting(run: Run) -> tuple[Chart, Chart]:
    def chart(measure: Measure, of_loss: Callable[[float], float], *more: Series) -> Chart:
        counted_models = (
            Series(name, (0, run.epochs), (of_loss(loss),) * 2, colour, dashed=True)
            for name, loss, colour in zip(
                ("bigram", "trigram"), run.facts.counted_losses, (4, 1), strict=True
            )
        )
        lines = [series(run, f"val_{measure.name}", "held-out", 0), *more, *counted_models]
        return replace(blank_curves(run.epochs)[0], title=measure.title, series=lines, **scale(measure))

    loss = chart(measures.LOSS, float, series(run, "loss", "training", 0, dashed=True))
    return loss, replace(chart(measures.PERPLEXITY, perplexity), note=followed([run]))


def blank_curves(epochs: int) -> tuple[Chart, Chart]:
    """The axes, before there is anything to draw on them."""
    accuracy = Chart("Accuracy", "epoch", [], x_range=(0, epochs), timed=True)
    return accuracy, replace(accuracy, title="Loss", share=False)


class Tested(NamedTuple):
    name: str
    run: Run
    result: Evaluation
    id: str = ""  # by which the page finds the run


def measures_of(tested: Sequence[Tested]) -> tuple[Measure, ...]:
    return measures.shared(each.result.kind for each in tested)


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

    def series(colour: int, each: Tested, measure: Measure) -> Series:
        groups = each.result.groups
        x = [int(g.label) if by_length else categories.index(str(g.label)) for g in groups]
        low, high = zip(*(measure.interval(g.score) for g in groups), strict=True)
        return Series(each.name, x, [measure.of(g.score) for g in groups], colour, low=low, high=high)

    return [
        Chart(
            f"{measure.title} by {tested[0].result.grouped_by}",
            tested[0].result.grouped_by,
            [series(colour, each, measure) for colour, each in enumerate(tested)],
            **scale(measure),
            shaded=shared,
            categories=categories,
            note=f"Bars and brackets are 95% intervals, on {size} a point." * (place == 0),
        )
        for place, measure in enumerate(measures_of(tested))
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
    charted = comparison.measures_of(contenders)
    if not varied:
        return _race(contenders, charted)
    if len({each.runs[0].settings.model for each in contenders}) == 1:
        return [*_race(contenders, charted[:1]), _against(contenders, varied, charted[0])]
    return [_against(contenders, varied, measure) for measure in charted]


def _race(contenders: Sequence[Contender], charted: Sequence[Measure]) -> list[Chart]:
    runs = [run for each in contenders for run in each.runs]
    seeds = " One line a seed." * (len(runs) > len(contenders))
    return [
        Chart(
            measure.title,
            "epoch",
            [
                series(run, f"val_{measure.name}", "" if repeat else each.label, colour)
                for colour, each in enumerate(contenders)
                for repeat, run in enumerate(each.runs)
            ],
            **scale(measure),
            x_range=(0, max(run.epochs for run in runs)),
            timed=True,
            note=(followed(runs) + seeds) * (measure == charted[0]),
        )
        for measure in charted
    ]


def _against(contenders: Sequence[Contender], varied: str, measure: Measure) -> Chart:
    values = [*dict.fromkeys(getattr(each.runs[0].settings, varied) for each in contenders)]
    values.sort(key=lambda value: varying.order(varied, value))
    even = varied in varying.EVENLY_SPACED
    points: dict[str, list[tuple[float, ...]]] = {}
    for each in contenders:
        settings = each.runs[0].settings
        own = points.setdefault(settings.model, [])
        if each.finished:
            value = getattr(settings, varied)
            own.append((value if even else values.index(value), *measure.spread(each.scores)))
    lines = []
    for colour, (model, own) in enumerate(points.items()):
        x, y, low, high = zip(*sorted(own), strict=True) if own else ((),) * 4
        lines.append(Series(model, x, y, colour, low=low, high=high))
    bars = "span the seeds" if len(contenders[0].runs) > 1 else "are 95% intervals, for one seed"
    label = SPECS[varied].label.lower()
    return Chart(
        f"{measure.title} against {label}",
        label,
        lines,
        **scale(measure),
        x_range=(values[0], values[-1]) if even else None,
        categories=() if even else [*map(varying.worded, values)],
        note=f"Held-out. Bars {bars}.",
    )
