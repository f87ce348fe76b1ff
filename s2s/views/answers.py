"""Tokens and answers, with their mistakes marked."""

from collections.abc import Iterable, Sequence

from markupsafe import Markup, escape

from s2s.data.metrics import Marked
from s2s.data.vocabulary import MARKS
from s2s.runs.run import Run
from s2s.text import letters, visible
from s2s.views import sentences
from s2s.views.controls import button
from s2s.views.markup import table, tag

LONG_ROW = 40  # tokens


def chip(token: str, kind: str = "") -> Markup:
    classes = "".join(f" {name}" for name in (kind, "mark" * (token in MARKS)) if name)
    return Markup(f'<span class="chip{classes}">{escape(visible(token))}</span>')


def chips(tokens: Iterable[str], hits: Sequence[bool] | None = None) -> Markup:
    """With `hits`, a wrong token is bold, boxed and underlined, as well as coloured.

    Tokens that make one letter or syllable are shown as it, which is right only if all of them are.
    """

    def kind(span: range) -> str:
        return "" if hits is None else "right" if sum(hits[span.start : span.stop]) == len(span) else "wrong"

    return tag("span.chips", *(chip(letter, kind(span)) for letter, span in letters(list(tokens))))


def probability(share: float) -> str:
    return "<0.1%" if share < 0.001 else ">99.9%" if share > 0.999 else f"{share:.1%}"


def judgement(hits: Sequence[bool], run_id: str = "", source: str = "") -> Markup:
    """Where the run is known, a wrong answer opens in Inspect at its first mistake."""
    if all(hits):
        return tag("span.yes", "✓ right")
    if not run_id:
        return tag("span.no", "✗ wrong")
    mistake = {"run": run_id, "source": source, "step": list(hits).index(False) + 1}
    return button(
        "✗ wrong", "inspect.open", mistake, "no", data_tip="Open it in Inspect, at its first mistake"
    )


def prediction(tokens: Sequence[str], hits: Sequence[bool]) -> Markup:
    """The end token is shown only where it is a mistake."""
    closed = tokens[-1:] == MARKS[-1:] and all(hits[len(tokens) - 1 :])
    return chips(tokens[:-1] if closed else tokens, hits)


def answers_table(run: Run, rows: Sequence[Marked], run_id: str = "") -> Markup:
    """Long rows of digits are set in tens, so that the expected and the predicted line up."""
    if run.facts.kind == "sentences":
        return sentences.cards(rows, run_id)
    task = run.task
    in_tens = task.same_length and any(len(row.hits) > 10 for row in rows)
    cells = [
        (
            tag("span.text", r.source),
            chips(task.target_tokens(r.expected)) if in_tens else tag("span.text", r.expected),
            tag("span", prediction(r.tokens, r.hits), data_text=r.predicted),
            judgement(r.hits, run_id, r.source),
        )
        for r in rows
    ]
    return table([("Input", "Expected", "Predicted", "Result"), *cells], "answers" + ".in-tens" * in_tens)
