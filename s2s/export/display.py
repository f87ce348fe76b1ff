"""How a run, an evaluation and a comparison show themselves in a notebook: a table and a figure."""

import base64
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import partial
from typing import TYPE_CHECKING, Any

from markupsafe import Markup

from s2s.experiments import comparison, plots
from s2s.experiments.charts import Chart
from s2s.experiments.comparison import Contender
from s2s.experiments.evaluation import Evaluation, Group, score_table
from s2s.export import figures
from s2s.runs import summary
from s2s.runs.run import Run

if TYPE_CHECKING:
    from matplotlib.figure import Figure


def figure_of(charts: Sequence[Chart]) -> Figure:
    figure = figures.to_figure(charts)
    # A notebook shows a figure by itself only once pyplot is loaded, and that is not ours to load.
    vars(figure)["_repr_png_"] = partial(figures.rendered, figure, "png", 80)
    return figure


def html(rows: Sequence[Sequence[str]], sentences: Sequence[str], charts: Sequence[Chart]) -> str:
    """The first row holds the headings. `Markup.format` escapes all that it is given."""

    def row(cells: Sequence[str], tag: str) -> Markup:
        return Markup("<tr>{}</tr>").format(
            Markup().join(Markup(f"<{tag}>{{}}</{tag}>").format(c) for c in cells)
        )

    body = Markup().join(row(cells, "td") for cells in rows[1:])
    parts = [Markup("<table><thead>{}</thead><tbody>{}</tbody></table>").format(row(rows[0], "th"), body)]
    parts += [Markup("<p>{}</p>").format(sentence) for sentence in sentences if sentence]
    if charts:
        image = base64.b64encode(figures.to_image(charts, "png")).decode()
        picture = Markup('<img alt="{}" style="width: 60em; max-width: 100%" src="data:image/png;base64,{}">')
        parts.append(picture.format("; ".join(chart.title for chart in charts), image))
    # Jupyter would set what stands between two dollar signs as a formula.
    return str(Markup('<div class="tex2jax_ignore mathjax_ignore">{}</div>').format(Markup().join(parts)))


def run_html(run: Run) -> str:
    columns = {"Run": run.name} if run.name else {}
    columns |= {
        "Task": run.settings.topic,
        "Model": run.settings.model,
        "Parameters": f"{run.parameters:,}",
        "Epochs": f"{run.epoch:.3g}",
    }
    if score := run.score:
        columns["Held-out inputs"] = f"{score.count:,}"
        lead, *others = run.facts.measures
        columns[f"{lead.title} (95% interval)"] = lead.with_range(score)
        columns |= {each.title: each.text(each.of(score)) for each in others}
    sentences = [" ".join(summary.cautions(run))] if score else []
    return html([list(columns), list(columns.values())], sentences, plots.curves(run) if run.points else ())


@dataclass(frozen=True)
class Evaluated(Evaluation):
    """An evaluation that knows its run, and so can be drawn."""

    run: Run = field(kw_only=True, compare=False, repr=False)

    def __repr__(self) -> str:
        return f"<{self.sentence}>"

    @property
    def table(self) -> list[list[str]]:
        return score_table(self, self.run.settings.task_spec.generated)

    def plot(self) -> Figure:
        return figure_of(self._charts())

    def _charts(self) -> list[Chart]:
        return plots.score_charts([plots.Tested(self.run.name or self.run.settings.model, self.run, self)])

    def _repr_html_(self) -> str:
        return html(self.table, [self.sentence, "Brackets hold 95% intervals.", *self.notes], self._charts())


@dataclass(frozen=True, repr=False)
class Comparison:
    models: Sequence[Any]  # each an `s2s.Trained`: one for each model, seed and value
    contenders: Sequence[Contender]
    varied: str | None
    tests: Sequence[tuple[Group, ...]]  # each model's scores at nearby lengths, where the task has lengths
    typed: str | None
    answers: Sequence[str]  # each model's answer to `typed`

    def __repr__(self) -> str:
        return f"<Comparison of {'; '.join(each.label for each in self.contenders)}>"

    @property
    def table(self) -> list[list[str]]:
        """A heading row, then the rest."""
        rows = comparison.table(self.contenders)
        if self.answers:
            answers = dict(zip((model.run for model in self.models), self.answers, strict=True))
            rows.append([f"Answer to {self.typed}", *(answers[each.runs[0]] for each in self.contenders)])
        return [*map(list, zip(*rows, strict=True))] if self.varied else rows

    @property
    def notes(self) -> list[str]:
        said = (comparison.differences_sentence, comparison.verdict)
        return [sentence for say in said if (sentence := say(self.contenders, self.varied))]

    def plot(self) -> Figure:
        return figure_of(plots.comparison_charts(self.contenders, self.varied))

    def _repr_html_(self) -> str:
        return html(self.table, self.notes, plots.comparison_charts(self.contenders, self.varied))
