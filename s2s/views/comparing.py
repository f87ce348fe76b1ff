"""Several models side by side: curves on shared axes, the score against one setting, and the table."""

from collections.abc import Sequence

from markupsafe import Markup

from s2s.data.insights import Answer
from s2s.experiments import comparison
from s2s.experiments.charts import Chart
from s2s.experiments.comparison import Contender
from s2s.experiments.plots import blank_curves, comparison_charts
from s2s.views.markup import columns, explained, join, note, table, tag, with_small_range
from s2s.views.training import answer_cell


def charts(contenders: Sequence[Contender], varied: str | None) -> list[Chart]:
    return comparison_charts(contenders, varied) if contenders else [*blank_curves(1)]


def figures(contenders: Sequence[Contender], varied: str | None, missing: Sequence[str] = ()) -> Markup:
    heading, *rows = comparison.table(contenders)
    cells: list[Sequence[object]] = [
        heading,
        *([explained(name), *map(with_small_range, row)] for name, *row in rows),
    ]
    about = note(
        comparison.differences_sentence(contenders, varied), comparison.verdict(contenders, varied, missing)
    )
    return join(table([*zip(*cells, strict=True)] if varied else cells, "figures"), about)


def answers(each_model: Sequence[tuple[str, str, Sequence[Answer]]]) -> Markup:
    """Each model comes as its name, its run's id and its answers."""
    tables = []
    for several in zip(*(answers for _, _, answers in each_model), strict=True):
        truth = next((answer.marked.expected for answer in several if answer.marked), "not known")
        rows = [(name, answer_cell(own, id)) for (name, id, _), own in zip(each_model, several, strict=True)]
        heading = ("Input", tag("span.text", several[0].source))
        tables.append(table([heading, ("True answer", tag("span.text", truth)), *rows], "answers.by-model"))
    return columns(*tables)
