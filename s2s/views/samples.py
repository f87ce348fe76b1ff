"""Lines that a model has drawn, and what sampling does to one step's probabilities."""

from collections.abc import Sequence

from markupsafe import Markup

from s2s.data.insights import Answer, Samples
from s2s.data.metrics import Marked
from s2s.runs import summary
from s2s.runs.run import Frame, Run
from s2s.tasks import Task
from s2s.text import visible
from s2s.views.answers import chip, chips, probability
from s2s.views.markup import columns, join, note, section, table, tag


def line(task: Task, text: str, copied: bool | None) -> Markup:
    copy = tag("span.badge", "copy", data_tip="It was trained on this very line.") if copied else ""
    broken = tag("span.no", "✗", data_tip="It breaks the task's rule.") if task.obeys(text) is False else ""
    return tag("span.sample", tag("span.text", text or "(nothing)"), broken, copy)


def of_frame(run: Run, frame: Frame) -> Markup:
    lines = (line(run.task, run.written(t), c) for t, c in zip(frame.answers, frame.copies, strict=False))
    return tag("div.samples", *lines)


def completions(run: Run, found: Samples) -> Markup:
    rows = [
        ("Greedy", _answer(run, found.greedy)),
        (f"Beam of {found.WIDTH}", _answer(run, found.beam)),
        (f"{found.COUNT} samples", tag("div.samples", *(_answer(run, each) for each in found.drawn))),
    ]
    listed = tag("dl.rows", *(join(tag("dt", name), tag("dd", what)) for name, what in rows))
    different = len({each.predicted for each in found.drawn})
    return join(listed, note(f"Different samples: {different}.", *summary.remarks(found.greedy)))


def _answer(run: Run, answer: Answer) -> Markup:
    if run.task.language_model:
        return line(run.task, answer.predicted, answer.trained_on)
    wrong = answer.marked and not answer.marked.overlap and not answer.marked.right
    return tag("span.sample", tag("span.text", answer.predicted), tag("span.no", "✗") if wrong else "")


def reshaping(run: Run, found: Samples) -> Markup:
    def bar(share: float, kind: str) -> Markup:
        return tag(f"i.{kind}", style=f"width: {share:.1%}")

    rows = (
        join(
            chip(each.token),
            tag("span.track", bar(drawn, "drawn"), bar(each.probability, "given")),
            tag("span", probability(drawn) if drawn else "cut"),
        )
        for each, drawn in zip(found.likeliest, found.reshaped, strict=True)
    )
    after = join("After ", chips(found.before[-12:])) if found.before else "The first token"
    about = f"Bars: the chance of being drawn. Outlines: the model's own. Tokens left in: {found.kept:,}."
    offered = tag("section", tag("h3", after), tag("div.bars.reshaped", *rows), note(about))
    return columns(offered, section("What it writes", completions(run, found)))


def surprises(rows: Sequence[Marked]) -> Markup:
    """Held-out lines, with the token of each that the model expected least."""
    cells = [
        (
            tag("span.text", row.source),
            f"{sum(row.losses) / len(row.losses):.2f}",
            visible(row.tokens[row.losses.index(max(row.losses))])
            if len(row.losses) == len(row.tokens)
            else "–",
        )
        for row in rows
    ]
    return table([("Line", "Loss", "Least expected token"), *cells], "answers")
