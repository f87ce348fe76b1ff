"""The choices of how to read a file of pairs, and the question when the reader is in doubt."""

import re
from collections.abc import Mapping
from typing import Any

from markupsafe import Markup

from s2s.config.settings import SPECS
from s2s.errors import Refusal
from s2s.pairs import ENCODINGS, SEPARATORS, Doubt
from s2s.runs.own_data import SPLITS
from s2s.server.preview import Preview
from s2s.views import controls
from s2s.views.markup import join, tag

SIDES = ("source", "target")
OPTIONS = ("header", *SPLITS, "separator", "answer_separator", "encoding")  # besides the columns
AUTOMATIC = {"": "automatic"}
COLUMNS_OF_AN_UNREAD_FILE = 9


def usual(tab: str, options: Mapping[str, Any], seen: Preview | None) -> Markup:
    used = seen.pairs.reading.columns if seen else options.get("columns", ("", ""))
    columns = _columns(seen)
    fields = []
    for side, value in zip(SIDES, used, strict=True):
        own = {} if value in columns else {value: f"Columns {value}"} if value else AUTOMATIC
        fields.append(_select(tab, f"{side.capitalize()} column", side, own | columns, value))
    header = {True: "yes", False: "no", None: ""}[options.get("header")]
    fields.append(_select(tab, "Header row", "header", AUTOMATIC | {"yes": "yes", "no": "no"}, header))
    for name in SPLITS:
        choices = AUTOMATIC | {choice: choice for choice in SPECS[name].choices}
        fields.append(_select(tab, SPECS[name].label, name, choices, options.get(name, "")))
    return tag("div.reading", *fields)


def for_lines(tab: str, options: Mapping[str, Any]) -> Markup:
    splits = {choice: choice for choice in SPECS["target_split"].choices}
    header = {"": "no", "yes": "yes"}
    return tag(
        "div.reading",
        _select(tab, "Split into", "target_split", splits, options.get("target_split", "characters")),
        _select(tab, "Header row", "header", header, "yes" * bool(options.get("header"))),
        _select(tab, "Encoding", "encoding", AUTOMATIC | ENCODINGS, options.get("encoding", "")),
    )


def rare(tab: str, options: Mapping[str, Any], seen: Preview | None) -> Markup:
    found, names = seen and seen.pairs.reading.separator, f"{tab}.separators"
    automatic, fields = "automatic" + f" ({found})" * bool(found), []
    if found or not seen or "separator" in options:  # else the format has cells of its own
        fields.append(_box(tab, "Separator", "separator", options, placeholder=automatic, list=names))
    fields.append(_box(tab, "Between right answers", "answer_separator", options, placeholder="none"))
    if not (seen and seen.pairs.name.lower().endswith(".xlsx")):
        fields.append(
            _select(tab, "Encoding", "encoding", AUTOMATIC | ENCODINGS, options.get("encoding", ""))
        )
    used = {part for column in seen.pairs.reading.columns for part in column.split("+")} if seen else set()
    if seen and (spare := {n: name for n, name in _columns(seen).items() if n.isdecimal() and n not in used}):
        choices = {"": "Add a column…"} | spare
        fields += [_select(tab, f"Join to the {side}", f"join_{side}", choices, "") for side in SIDES]
    suggestions = tag("datalist", *(tag("option", value=name) for name in SEPARATORS), id=names)
    return join(tag("div.reading", *fields), suggestions)


def why_not(refusal: Refusal) -> str:
    """A doubt goes on to name the command line's flags, where the page has buttons."""
    if isinstance(refusal, Doubt) and refusal.candidates:
        return re.split("[;:] ", str(refusal))[0] + "."
    return without_flags(str(refusal))


def without_flags(sentence: str) -> str:
    return re.sub(r" \(--[a-z-]+\)", "", sentence)


def candidates(refusal: Refusal) -> Markup:
    if not isinstance(refusal, Doubt) or not refusal.candidates:
        return Markup()
    buttons = (controls.button(label, "pairs.read", options) for label, options in refusal.candidates)
    return tag("div.candidates", tag("p", "If one of these is a right pair, choose it:"), *buttons)


def _columns(seen: Preview | None) -> dict[str, str]:
    if seen:
        return {value: name for name, value in seen.pairs.column_choices}
    return {str(n + 1): f"Column {n + 1}" for n in range(COLUMNS_OF_AN_UNREAD_FILE)}


def _select(tab: str, label: str, option: str, choices: Mapping[str, str], value: str) -> Markup:
    id = f"{tab}.pairs.{option}"  # Train and Compare each draw the panel
    return controls.field(label, id, controls.select(f"pairs.{option}", choices, value, id=id))


def _box(tab: str, label: str, option: str, options: Mapping[str, Any], **attributes: Any) -> Markup:
    id = f"{tab}.pairs.{option}"
    box = controls.text_box(f"pairs.{option}", options.get(option, ""), id=id, **attributes)
    return controls.field(label, id, box)
