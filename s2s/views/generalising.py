"""Scores by length or by group, for one run or several."""

from collections.abc import Sequence
from typing import NamedTuple

from s2s.evaluation import HOLDS, Evaluation, Group, score_table
from s2s.run import Run
from s2s.summary import LENGTH_IS_GIVEN
from s2s.text import counted
from s2s.views import svg
from s2s.views.chart import COLOURS, Chart, Series
from s2s.views.markup import LONG_ROW, Html, answers_table, columns, join, note, section, table, tag

MEASURES = {"exact_match": "Exact match", "token_accuracy": "Token accuracy"}


class Tested(NamedTuple):
    name: str
    run: Run
    asked: Evaluation
    whole: Evaluation  # with the lengths of the wider curve as well


def score_charts(tested: Sequence[Tested]) -> list[Chart]:
    by_length = bool(tested[0].run.settings.problem.longest_trained)
    categories = [] if by_length else labels(tested)
    ranges = {each.whole.trained for each in tested}
    shared = ranges.pop() if len(ranges) == 1 and by_length else None
    counts = sorted({group.score.count for each in tested for group in each.whole.groups})
    size = f"{counts[0]:,} to " * (len(counts) > 1) + counted(counts[-1], "unseen input")
    if by_length and not shared:  # shade what all of them trained on
        low, high = max(e.run.settings.min_length for e in tested), min(e.run.settings.length for e in tested)
        shared = (low, high) if low <= high else None

    def series(colour: int, each: Tested, measure: str) -> Series:
        groups = each.whole.groups
        x = [int(g.label) if by_length else categories.index(str(g.label)) for g in groups]
        low, high = zip(*(getattr(g.score, f"{measure}_interval") for g in groups), strict=True)
        return Series(each.name, x, [getattr(g.score, measure) for g in groups], colour, low=low, high=high)

    return [
        Chart(
            f"{title} by {tested[0].whole.grouped_by}",
            tested[0].whole.grouped_by,
            [series(colour, each, measure) for colour, each in enumerate(tested)],
            shaded=shared,
            categories=categories,
            note=f"Bars are 95% intervals, on {size} a point.",
        )
        for measure, title in MEASURES.items()
    ]


def labels(tested: Sequence[Tested]) -> list[str]:
    return list(dict.fromkeys(str(group.label) for each in tested for group in each.asked.groups))


def most_telling(tested: Sequence[Tested]) -> str:
    """The last length before things go wholly wrong, or else the weakest group."""
    groups = [group for each in tested for group in each.asked.groups]
    slipping = [group for group in groups if group.score.exact_match < HOLDS]
    if slipping and not tested[0].asked.overall:
        return str(max(slipping, key=lambda group: group.score.token_accuracy).label)
    return str(min(reversed(groups), key=lambda group: group.score.exact_match).label)


def findings(tested: Sequence[Tested]) -> Html:
    sentences = (
        tag(f"p.finding.c{colour % len(COLOURS)}", tag("b", f"{each.name}: "), each.whole.sentence)
        for colour, each in enumerate(tested)
    )
    return join(*sentences, svg.charts(*score_charts(tested)))


def scores(tested: Sequence[Tested]) -> Html:
    task = tested[0].run.settings.problem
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


def position_chart(tested: Sequence[Tested], label: str) -> Chart:
    series = [
        Series(each.name, range(1, len(group.by_position) + 1), group.by_position, colour)
        for colour, each in enumerate(tested)
        if (group := _group(each, label))
    ]
    closing = "The end token counts as a position." * tested[0].run.facts.target_vocabulary.marks
    title = f"Accuracy by output position, {tested[0].asked.grouped_by} {label}"
    return Chart(title, "output position", series, note=closing)


def closer_look(tested: Sequence[Tested], label: str) -> Html:
    parts = [svg.draw(position_chart(tested, label))]
    for each in tested:
        if group := _group(each, label):
            rows = group.rows[: 2 if len(group.rows[0].hits) > LONG_ROW else 8]
            parts.append(
                section(
                    f"{each.name}: the first {len(rows)} of {group.score.count:,}",
                    answers_table(each.run, rows),
                )
            )
    return columns(*parts, wide=True)


def _group(each: Tested, label: str) -> Group | None:
    return next((group for group in each.asked.groups if str(group.label) == label), None)
