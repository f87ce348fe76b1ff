"""Small pieces of HTML. Arguments are plain text, unless they are `Markup`, which is passed through."""

from collections.abc import Iterable, Sequence

from markupsafe import Markup, escape

from s2s.data.metrics import Marked
from s2s.data.vocabulary import MARKS
from s2s.runs.run import Run
from s2s.text import visible

LONG_ROW = 40  # tokens


def join(*parts: object) -> Markup:
    return Markup().join(map(escape, parts))


def tag(name: str, *parts: object, **attributes: object) -> Markup:
    """`name` may carry classes, as in `p.note.small`; underscores in attributes become dashes."""
    name, *classes = name.split(".")
    attributes = ({"class": " ".join(classes)} if classes else {}) | attributes
    written = "".join(f' {key.replace("_", "-")}="{escape(value)}"' for key, value in attributes.items())
    return Markup(f"<{name}{written}>{join(*parts)}</{name}>")


def note(*sentences: str) -> Markup:
    return tag("p.note", " ".join(filter(None, sentences))) if any(sentences) else Markup()


def error(message: object) -> Markup:
    return tag("p.error", message, role="alert")


def status(text: str, kind: str = "plain", about: str = "") -> Markup:
    return tag(f"p.status.{kind}", text, " ", tag("span.note", about) if about else "", role="status")


def table(rows: Sequence[Sequence[object]], kind: str = "plain") -> Markup:
    """The first row holds the headings."""
    head = tag("tr", *(tag("th", cell, scope="col") for cell in rows[0]))
    body = (tag("tr", *(tag("td", cell) for cell in row)) for row in rows[1:])
    return tag("div.scroll", tag(f"table.{kind}", tag("thead", head), tag("tbody", *body)), tabindex=0)


def section(title: str, *parts: object) -> Markup:
    return tag("section", tag("h3", title), *parts)


def columns(*parts: object, wide: bool = False) -> Markup:
    return tag("div.columns" + ".wide" * wide, *parts)


def chip(token: str, kind: str = "") -> Markup:
    classes = "".join(f" {name}" for name in (kind, "mark" * (token in MARKS)) if name)
    return Markup(f'<span class="chip{classes}">{escape(visible(token))}</span>')


def chips(tokens: Iterable[str], hits: Sequence[bool] | None = None) -> Markup:
    """With `hits`, a wrong token is bold, boxed and underlined, as well as coloured."""
    kinds = (
        chip(t, "" if hits is None else "right" if any(hits[n : n + 1]) else "wrong")
        for n, t in enumerate(tokens)
    )
    return tag("span.chips", *kinds)


def probability(share: float) -> str:
    return "<0.1%" if share < 0.001 else ">99.9%" if share > 0.999 else f"{share:.1%}"


def judgement(right: bool) -> Markup:
    return tag("span.yes", "✓ right") if right else tag("span.no", "✗ wrong")


def prediction(run: Run, tokens: Sequence[str], hits: Sequence[bool]) -> Markup:
    """An answer, token by token. Where tokens are parts of letters, the text is given as well."""
    closed = len(tokens) > 0 and tokens[-1] == MARKS[-1]
    words = tokens[:-1] if closed else tokens
    shown = chips(words if closed and all(hits[len(words) :]) else tokens, hits)
    text = run.settings.task_spec.join(words)
    return shown if text.replace(" ", "") == "".join(words).replace(" ", "") else join(text, " ", shown)


def answers_table(run: Run, rows: Sequence[Marked]) -> Markup:
    """Long rows of digits are set in tens, so that the expected and the predicted line up."""
    task = run.settings.task_spec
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
