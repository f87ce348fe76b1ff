"""Several models side by side: curves on shared axes, the score against one setting, and the table."""

from collections.abc import Sequence

from markupsafe import Markup

from s2s.data.insights import Answer
from s2s.experiments import comparison
from s2s.experiments.charts import Chart
from s2s.experiments.comparison import Contender
from s2s.experiments.plots import MEASURES, comparison_charts
from s2s.runs.run import Run
from s2s.views import svg
from s2s.views.markup import join, note, table, tag
from s2s.views.training import answer_cell


def side_by_side(contenders: Sequence[Contender], varied: str | None) -> Markup:
    if not contenders:
        return svg.charts(*(Chart(title, "epoch", []) for title in MEASURES.values()))
    rows = comparison.table(contenders)
    about = (
        comparison.differences_sentence(contenders, varied),
        "" if varied else comparison.verdict(contenders),
        "Training time leaves out compiling, queueing and scoring.",
    )
    return join(
        svg.charts(*comparison_charts(contenders, varied)),
        table([*zip(*rows, strict=True)] if varied else rows, "figures"),
        note(*about),
    )


def answers(each_model: Sequence[tuple[str, Run, Sequence[Answer]]]) -> Markup:
    rows = []
    for several in zip(*(answers for _, _, answers in each_model), strict=True):
        truth = next((answer.marked.expected for answer in several if answer.marked), "not known")
        cells = (answer_cell(run, answer) for (_, run, _), answer in zip(each_model, several, strict=True))
        rows.append((tag("span.text", several[0].source), tag("span.text", truth), *cells))
    return table([("Input", "True answer", *(name for name, _, _ in each_model)), *rows], "answers")
