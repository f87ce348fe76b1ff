"""Small pieces of HTML. Arguments are plain text, unless they are `Markup`, which is passed through."""

from collections.abc import Sequence

from markupsafe import Markup, escape

from s2s.views.glossary import TERM, TERMS


def join(*parts: object) -> Markup:
    return Markup().join(map(escape, parts))


def tag(name: str, /, *parts: object, **attributes: object) -> Markup:
    """`name` may carry classes, as in `p.note.small`. Underscores in attributes become dashes, and one that
    is None or False is left out.
    """
    name, *classes = name.split(".")
    attributes = ({"class": " ".join(classes)} if classes else {}) | attributes
    written = "".join(
        f" {key.replace('_', '-')}" + ("" if value is True else f'="{escape(value)}"')
        for key, value in attributes.items()
        if value is not None and value is not False
    )
    return Markup(f"<{name}{written}>" + ("" if name == "input" else f"{join(*parts)}</{name}>"))


def explained(text: object) -> Markup:
    """With each term of the field explaining itself, the first time that it comes."""
    if not isinstance(text, str) or isinstance(text, Markup):
        return escape(text)
    parts: list[object] = list(TERM.split(text))
    seen = set()
    for place in range(1, len(parts), 2):
        if (term := str(parts[place]).lower()) not in seen:
            parts[place] = tag("span.term", parts[place], data_tip=TERMS[term], tabindex=0)
        seen.add(term)
    return join(*parts)


def note(*sentences: str) -> Markup:
    return tag("p.note", " ".join(filter(None, sentences))) if any(sentences) else Markup()


def error(message: object) -> Markup:
    return tag("p.error", message, role="alert")


def status(text: str, kind: str = "plain", about: object = "") -> Markup:
    return tag(f"p.status.{kind}", explained(text), " ", about, role="status")


def table(rows: Sequence[Sequence[object]], kind: str = "plain") -> Markup:
    """The first row holds the headings."""
    head = tag("tr", *(tag("th", explained(cell), scope="col") for cell in rows[0]))
    body = (tag("tr", *(tag("td", cell) for cell in row)) for row in rows[1:])
    whole = tag("div.scroll", tag(f"table.{kind}", tag("thead", head), tag("tbody", *body)))
    save = tag("button.save-table", "CSV", type="button", aria_label="Save this table as CSV")
    return tag("div.table", whole, save)


def with_small_range(figure: str) -> Markup:
    """As `99.8% (99.3–99.9%)`, with the brackets set smaller."""
    share, bracket, ends = figure.partition(" (")
    return join(share, " ", tag("small", f"({ends}")) if bracket and figure[0].isdigit() else escape(figure)


def section(title: str, *parts: object) -> Markup:
    return tag("section", tag("h3", title), *parts)


def columns(*parts: object, wide: bool = False) -> Markup:
    return tag("div.columns" + ".wide" * wide, *parts)
