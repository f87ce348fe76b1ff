"""Small pieces of HTML. Arguments are plain text, unless they are `Html`, which is passed through."""

import html
import unicodedata
from collections.abc import Iterable, Sequence

from s2s.metrics import Marked
from s2s.run import Run
from s2s.vocab import MARKS

LONG_ROW = 40  # tokens


class Html(str):
    """Text that is safe to put in the page as it is."""


def join(*parts: object) -> Html:
    return Html("".join(part if isinstance(part, Html) else html.escape(str(part)) for part in parts))


def tag(name: str, *parts: object, **attributes: object) -> Html:
    """`name` may carry classes, as in `p.note.small`; underscores in attributes become dashes."""
    name, *classes = name.split(".")
    attributes = ({"class": " ".join(classes)} if classes else {}) | attributes
    written = "".join(
        f' {key.replace("_", "-")}="{html.escape(str(value))}"' for key, value in attributes.items()
    )
    return Html(f"<{name}{written}>{join(*parts)}</{name}>")


def note(*sentences: str) -> Html:
    return tag("p.note", " ".join(filter(None, sentences))) if any(sentences) else Html()


def problem(message: object) -> Html:
    return tag("p.problem", message, role="alert")


def status(text: str, kind: str = "plain", about: str = "") -> Html:
    return tag(f"p.status.{kind}", text, " ", tag("span.note", about) if about else "", role="status")


def table(rows: Sequence[Sequence[object]], kind: str = "plain") -> Html:
    """The first row holds the headings."""
    head = tag("tr", *(tag("th", cell, scope="col") for cell in rows[0]))
    body = (tag("tr", *(tag("td", cell) for cell in row)) for row in rows[1:])
    return tag("div.scroll", tag(f"table.{kind}", tag("thead", head), tag("tbody", *body)), tabindex=0)


def section(title: str, *parts: object) -> Html:
    return tag("section", tag("h3", title), *parts)


def columns(*parts: object, wide: bool = False) -> Html:
    return tag("div.columns" + ".wide" * wide, *parts)


def visible(token: str) -> str:
    """A token as it can be seen by itself: a space or a lone accent would otherwise show as nothing."""
    if token == " ":
        return "␣"
    return f"◌{token}" if token and unicodedata.combining(token[0]) else token


def chip(token: str, kind: str = "") -> Html:
    classes = "".join(f" {name}" for name in (kind, "mark" * (token in MARKS)) if name)
    return Html(f'<span class="chip{classes}">{html.escape(visible(token))}</span>')


def chips(tokens: Iterable[str], hits: Sequence[bool] | None = None) -> Html:
    """With `hits`, a wrong token is bold, boxed and underlined, as well as coloured."""
    kinds = (
        chip(t, "" if hits is None else "right" if any(hits[n : n + 1]) else "wrong")
        for n, t in enumerate(tokens)
    )
    return tag("span.chips", *kinds)


def probability(share: float) -> str:
    return "<0.1%" if share < 0.001 else ">99.9%" if share > 0.999 else f"{share:.1%}"


def judgement(right: bool) -> Html:
    return tag("span.yes", "✓ right") if right else tag("span.no", "✗ wrong")


def prediction(run: Run, tokens: Sequence[str], hits: Sequence[bool]) -> Html:
    """An answer, token by token. Where tokens are parts of letters, the text is given as well."""
    closed = len(tokens) > 0 and tokens[-1] == MARKS[-1]
    words = tokens[:-1] if closed else tokens
    shown = chips(words if closed and all(hits[len(words) :]) else tokens, hits)
    text = run.settings.problem.join(words)
    return shown if text.replace(" ", "") == "".join(words).replace(" ", "") else join(text, " ", shown)


def answers_table(run: Run, rows: Sequence[Marked]) -> Html:
    """Long rows of digits are set in tens, so that the expected and the predicted line up."""
    task = run.settings.problem
    in_tens = task.same_length and any(len(row.hits) > 10 for row in rows)
    cells = [
        (
            tag("span.text", r.source),
            chips(task.target_tokens(r.expected)) if in_tens else tag("span.text", r.expected),
            prediction(run, r.tokens, r.hits),
            judgement(r.right),
        )
        for r in rows
    ]
    return table([("Input", "Expected", "Predicted", "Result"), *cells], "answers" + ".in-tens" * in_tens)
