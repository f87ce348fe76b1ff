"""Several models side by side: curves on shared axes, the score against one setting, and the table."""

from collections.abc import Sequence

from s2s import comparison
from s2s.comparison import Contender
from s2s.insights import Answer
from s2s.run import Run
from s2s.settings import SPECS
from s2s.text import counted
from s2s.views import svg
from s2s.views.chart import Chart, Series
from s2s.views.generalising import MEASURES
from s2s.views.markup import Html, join, note, table, tag
from s2s.views.training import answer_cell, series


def charts(contenders: Sequence[Contender], varied: str | None) -> list[Chart]:
    if varied:
        return [_against(contenders, varied, measure, title) for measure, title in MEASURES.items()]
    runs = [run for each in contenders for run in each.runs]
    count = min((run.points[-1].val_count for run in runs if run.points), default=0)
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
            note=f"{counted(count, 'held-out input')}, each model running on its own output.{seeds}",
        )
        for measure, title in MEASURES.items()
    ]


def _against(contenders: Sequence[Contender], varied: str, measure: str, title: str) -> Chart:
    points: dict[str, list[tuple[float, ...]]] = {}
    for each in contenders:
        settings = each.runs[0].settings
        own = points.setdefault(settings.model, [])
        if each.complete and all(run.ending != "stopped" for run in each.runs):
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


def side_by_side(contenders: Sequence[Contender], varied: str | None) -> Html:
    if not contenders:
        return svg.charts(*(Chart(title, "epoch", []) for title in MEASURES.values()))
    rows = comparison.table(contenders)
    about = (
        comparison.differences_sentence(contenders, varied),
        "" if varied else comparison.verdict(contenders),
        "Training time leaves out compiling, queueing and scoring.",
    )
    return join(
        svg.charts(*charts(contenders, varied)),
        table([*zip(*rows, strict=True)] if varied else rows, "figures"),
        note(*about),
    )


def answers(each_model: Sequence[tuple[str, Run, Sequence[Answer]]]) -> Html:
    rows = []
    for several in zip(*(answers for _, _, answers in each_model), strict=True):
        truth = next((answer.marked.expected for answer in several if answer.marked), "not known")
        cells = (answer_cell(run, answer) for (_, run, _), answer in zip(each_model, several, strict=True))
        rows.append((tag("span.text", several[0].source), tag("span.text", truth), *cells))
    return table([("Input", "True answer", *(name for name, _, _ in each_model)), *rows], "answers")
