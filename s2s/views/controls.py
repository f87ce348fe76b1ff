"""Controls, as HTML. Each sends the event that it is named after, and is given its value by `data-value`."""

import json
from collections.abc import Iterable, Mapping
from typing import Any

from markupsafe import Markup

from s2s.views.markup import join, tag

Choices = Mapping[str, "str | Mapping[str, str]"]  # labels by value, or such labels by the name of a group
FIGURES = {"png": "Figure as PNG", "svg": "Figure as SVG"}


def button(label: object, event: str, value: Any = None, kind: str = "", **attributes: object) -> Markup:
    sent = None if value is None else json.dumps(value)
    name = ".".join(["button", *(kind or "plain").split()])
    return tag(name, label, type="button", data_do=event, data_with=sent, **attributes)


def row(*parts: object, kind: str = "") -> Markup:
    return tag("div.across" + f".{kind}" * bool(kind), *parts)


def field(label: str, name: str, control: Markup, *after: object, kind: str = "", **more: object) -> Markup:
    head = tag("div.label", tag("label", label, **{"for": name}), *after)
    return tag("div.field" + f".{kind}" * bool(kind), head, control, **more)


def select(name: str, choices: Choices, value: str, **attributes: object) -> Markup:
    def options(labels: Choices) -> Iterable[Markup]:
        for key, label in labels.items():
            if isinstance(label, str):
                yield tag("option", label, value=key)
            elif label:
                yield tag("optgroup", *options(label), label=key)

    return tag("select", *options(choices), name=name, data_value=value, **{"id": name} | attributes)


def text_box(name: str, value: str, live: bool = False, **attributes: object) -> Markup:
    """It sends its text on Enter or when it is left, or with `live` at every key."""
    plain = {"id": name, "autocomplete": "off", "autocapitalize": "off", "spellcheck": "false"}
    return tag("input", type="text", name=name, data_value=value, data_live=live, **plain | attributes)


def ask(label: str, name: str, value: str, press: str, placeholder: str = "") -> Markup:
    """A text box with its button."""
    box = field(label, name, text_box(name, value, placeholder=placeholder), kind="grows")
    return row(box, button(press, "again"))


def checkbox(label: str, name: str, ticked: bool, **attributes: object) -> Markup:
    box = tag("input", type="checkbox", name=name, data_value=str(ticked).lower())
    return tag("label.tick", box, label, **attributes)


def slider(
    label: str,
    name: str,
    text: str,
    position: float,
    low: float,
    high: float,
    *after: object,
    step: float = 1,
) -> Markup:
    """`text` is what its box shows, which may be something that the track cannot."""
    box = text_box(name, text, True, aria_label=f"number input for {label}", inputmode="decimal")
    ends = {"min": f"{low:g}", "max": f"{high:g}", "step": step, "data_value": position}
    track = tag("input", type="range", name=name, aria_label=f"range slider for {label}", **ends)
    return field(label, name, track, *after, box, kind="slider")


def radios(label: str, name: str, choices: Mapping[str, str], value: str, kind: str = "") -> Markup:
    options = (
        tag("label", tag("input", type="radio", name=name, value=key, data_value=value), text)
        for key, text in choices.items()
    )
    return tag("fieldset.choices" + f".{kind}" * bool(kind), tag("legend", label), *options)


def several(label: str, name: str, choices: Choices, chosen: Mapping[str, str], most: int) -> Markup:
    """A short list. Its event carries the item to add or to take out."""
    items = (
        button(join(text, tag("i", "×")), name, key, f"item c{colour}", aria_label=f"Remove {text}")
        for colour, (key, text) in enumerate(chosen.items())
    )

    def unchosen(labels: Choices) -> dict[str, Any]:
        return {k: v if isinstance(v, str) else unchosen(v) for k, v in labels.items() if k not in chosen}

    full = len(chosen) >= most
    adding = select(name, {"": f"{most} at most" if full else "Add…", **unchosen(choices)}, "", disabled=full)
    return field(label, name, tag("div.several", adding, *items), kind="grows")


def fold(label: str, name: str, is_open: bool, content: Markup) -> Markup:
    """Whether it is open is part of the state, so that it stays open when it is drawn again."""
    opener = button(label, name, not is_open, "fold", aria_expanded=str(is_open).lower())
    return join(opener, tag("div.form", content, hidden=not is_open))


def file_picker(label: str, name: str, kind: str) -> Markup:
    """Gradio's own keeps uploads in one folder for everyone, outside any visitor's quota."""
    return tag("label.picker", label, tag("input", type="file", name=name, data_upload=kind))


def downloads(event: str, labels: Mapping[str, str]) -> Markup:
    return row(*(button(label, event, kind, "small") for kind, label in labels.items()), kind="downloads")
