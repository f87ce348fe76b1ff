"""Scores by length or by group, for one run or several."""

from collections.abc import Sequence
from textwrap import shorten

from markupsafe import Markup

from s2s.data.measures import BLEU, HOLDS, LOSS, Measure, tabled
from s2s.data.metrics import Score
from s2s.experiments.charts import COLOURS
from s2s.experiments.plots import Tested, group_of, labels, measures_of, position_chart, score_charts
from s2s.runs.summary import LENGTH_IS_GIVEN
from s2s.views import samples, sentences, svg
from s2s.views.answers import LONG_ROW, answers_table
from s2s.views.markup import columns, join, note, section, table, tag, with_small_range

BRIEF = 32  # characters


def most_telling(tested: Sequence[Tested]) -> str:
    """The last length before things go wholly wrong, or else the weakest group."""
    groups = [group for each in tested for group in each.result.groups]
    slipping = [group for group in groups if group.score.exact_match < HOLDS]
    if slipping and not tested[0].result.overall:
        return str(max(slipping, key=lambda group: group.score.token_accuracy).label)
    lead = measures_of(tested)[0]
    return str(min(reversed(groups), key=lambda group: lead.merit(lead.of(group.score))).label)


def briefly(tested: Sequence[Tested]) -> list[Tested]:
    """For legends and headings, once the findings have given each name whole."""
    for parts in (1, 2):
        names = [shorten(", ".join(each.name.split(", ")[:parts]), BRIEF, placeholder="…") for each in tested]
        if len(set(names)) == len(names):
            return [each._replace(name=name) for each, name in zip(tested, names, strict=True)]
    return list(tested)


def findings(tested: Sequence[Tested]) -> Markup:
    sentences = (
        tag(f"p.finding.c{colour % len(COLOURS)}", tag("b", f"{each.name}: "), each.result.sentence)
        for colour, each in enumerate(tested)
    )
    return join(*sentences, svg.charts(*score_charts(briefly(tested))))


def scores(tested: Sequence[Tested]) -> Markup:
    """A table under each chart, with a column for each run."""
    task = tested[0].run.settings.task_spec
    measures = tabled(measures_of(tested), task.generated)
    by_label = [{str(group.label): group.score for group in each.result.groups} for each in tested]
    for scores, each in zip(by_label, tested, strict=True):
        scores |= {"all": each.result.overall} if each.result.overall else {}
    names = [tag(f"span.key.c{n % len(COLOURS)}", each.name) for n, each in enumerate(tested)]

    def row(label: str, *cells: object) -> list[object]:
        counts = dict.fromkeys(f"{scores[label].count:,}" for scores in by_label if label in scores)
        return [label, " or ".join(counts), *cells]

    rows = dict.fromkeys([*labels(tested), *(label for scores in by_label for label in scores)])
    heading = (tested[0].result.grouped_by.capitalize(), "Inputs")
    if len(tested) == 1:
        body = [row(label, *(_cell(by_label[0][label], measure) for measure in measures)) for label in rows]
        tables = [table([(*heading, *(each.title for each in measures)), *body], "figures")]
    else:
        tables = [
            section(
                measure.title,
                table(
                    [
                        (*heading, *names),
                        *(row(label, *(_cell(s.get(label), measure) for s in by_label)) for label in rows),
                    ],
                    "figures",
                ),
            )
            for measure in measures
        ]
    notes = dict.fromkeys(line for each in tested for line in each.result.notes)
    return join(
        columns(*tables, wide=True), note(*notes, task.about_length(), LENGTH_IS_GIVEN * task.same_length)
    )


def _cell(score: Score | None, measure: Measure) -> Markup:
    return with_small_range(measure.with_range(score)) if score else Markup("–")


def closer_look(tested: Sequence[Tested], label: str) -> Markup:
    if measures_of(tested)[0] == BLEU:
        return _closer_at_sentences(tested, label)
    if measures_of(tested)[0] == LOSS:
        groups = ((each.name, group) for each in tested if (group := group_of(each, label)))
        return columns(*(section(f"{n}: least expected", samples.surprises(g.rows[:6])) for n, g in groups))
    parts = [svg.draw(position_chart(tested, label))]
    for each in tested:
        if group := group_of(each, label):
            rows = group.rows[: 2 if len(group.rows[0].hits) > LONG_ROW else 6]
            wrong = round(group.score.count * (1 - group.score.exact_match))
            title = f"{each.name}: {wrong:,} of {group.score.count:,} wrong"
            parts.append(section(title, answers_table(each.run, rows, each.id)))
    return columns(*parts, wide=True)


def _closer_at_sentences(tested: Sequence[Tested], label: str) -> Markup:
    """After one word more or less every position is off, so accuracy by position would say nothing."""
    groups = [(each, group) for each in tested if (group := group_of(each, label))]
    lists = (section(each.name, sentences.cards(group.rows[:4], each.id)) for each, group in groups)
    return columns(sentences.worked_out(groups[0][1].rows[0]), *lists, wide=True)
