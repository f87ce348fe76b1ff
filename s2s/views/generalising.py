"""Scores by length or by group, for one run or several."""

from collections.abc import Sequence

from markupsafe import Markup

from s2s.experiments.charts import COLOURS
from s2s.experiments.evaluation import HOLDS, score_table
from s2s.experiments.plots import Tested, group_of, position_chart, score_charts
from s2s.runs.summary import LENGTH_IS_GIVEN
from s2s.views import svg
from s2s.views.markup import LONG_ROW, answers_table, columns, join, note, section, table, tag


def most_telling(tested: Sequence[Tested]) -> str:
    """The last length before things go wholly wrong, or else the weakest group."""
    groups = [group for each in tested for group in each.asked.groups]
    slipping = [group for group in groups if group.score.exact_match < HOLDS]
    if slipping and not tested[0].asked.overall:
        return str(max(slipping, key=lambda group: group.score.token_accuracy).label)
    return str(min(reversed(groups), key=lambda group: group.score.exact_match).label)


def findings(tested: Sequence[Tested]) -> Markup:
    sentences = (
        tag(f"p.finding.c{colour % len(COLOURS)}", tag("b", f"{each.name}: "), each.whole.sentence)
        for colour, each in enumerate(tested)
    )
    return join(*sentences, svg.charts(*score_charts(tested)))


def scores(tested: Sequence[Tested]) -> Markup:
    task = tested[0].run.settings.task_spec
    tables = (
        section(
            each.name, table(score_table(each.asked, not task.generated), "figures"), note(*each.asked.notes)
        )
        for each in tested
    )
    given = LENGTH_IS_GIVEN * task.same_length
    more = "The charts add further lengths: type one under Lengths for its figures and examples."
    more *= any(len(each.whole.groups) > len(each.asked.groups) for each in tested)
    return join(columns(*tables), note("Brackets hold 95% intervals.", more, task.about_length(), given))


def closer_look(tested: Sequence[Tested], label: str) -> Markup:
    parts = [svg.draw(position_chart(tested, label))]
    for each in tested:
        if group := group_of(each, label):
            rows = group.rows[: 2 if len(group.rows[0].hits) > LONG_ROW else 8]
            parts.append(
                section(
                    f"{each.name}: the first {len(rows)} of {group.score.count:,}",
                    answers_table(each.run, rows),
                )
            )
    return columns(*parts, wide=True)
