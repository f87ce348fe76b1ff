"""A visitor's own pairs, for Train and Compare: upload or paste, how to read them, and the preview.

Pairs are first offered, and come into use only once they can be trained on, so a refusal loses nothing.
"""

import contextlib
import json
from functools import partial
from typing import Any

from markupsafe import Markup

from s2s.config.settings import SPECS
from s2s.data.dataset import Facts
from s2s.errors import Refusal
from s2s.pairs import MAX_BYTES, MAX_PAIRS, MAX_TOKENS
from s2s.runs.own_data import READING, SPLITS, splits_of
from s2s.server.entry import PairsFile
from s2s.server.preview import Preview
from s2s.tasks import OwnPairs
from s2s.text import counted
from s2s.ui.page import File, Page, plain
from s2s.ui.transfers import uploaded
from s2s.ui.visit import Visit
from s2s.views import controls, pairs
from s2s.views.markup import error, join, note, tag

IN_USE, OFFERED, FOLDED = "pairs.in_use", "pairs.offered", "pairs.folded"
PASTED = "pasted text"
AUTOMATIC = {"": "automatic"}
LONGEST_PASTE_SHOWN = 300_000
NO_PAIRS = "Upload or paste your pairs first."
_CHOICES = {
    **{name: (SPECS[name].label, SPECS[name].choices) for name in SPLITS},
    "header": ("Header row", ("yes", "no")),
    "separator": ("Separator", ("tab", "comma", "semicolon")),
}
_ABOUT = (
    f"One pair a row. Up to {MAX_BYTES >> 20} MB, {MAX_PAIRS:,} pairs and {MAX_TOKENS} tokens a side. "
    "Only you can see them."
)


class NoPairs(Refusal):
    """No mistake yet: the visitor has only just chosen the task."""


def wire(page: Page) -> None:
    page.remember(FOLDED)
    page.on("pairs.upload", _upload)
    page.on("pairs.paste", _paste)
    page.on("pairs.choose", _choose)
    page.on("pairs.delete", _delete)
    page.on("pairs.discard", lambda visit, _: _put(visit, OFFERED, None))
    page.on_download("pairs.download", _download)
    for option in (*_CHOICES, "source", "target"):
        page.on(f"pairs.{option}", partial(_read_with, option))


def use(visit: Visit, file: PairsFile | None) -> None:
    _put(visit, IN_USE, file)
    _put(visit, OFFERED, None)


def as_kept(visit: Visit, file: PairsFile) -> PairsFile:
    """With the reading that was chosen for it here, if the visitor has brought this file before."""
    return next((each for each in visit.lab.pairs_files(visit.visitor) if each.id == file.id), file)


async def complete(
    visit: Visit, given: dict[str, Any]
) -> tuple[dict[str, Any], PairsFile | None, Facts | None]:
    """If the task is the visitor's pairs: the settings with their splits, their file and its facts."""
    if given.get("task") != OwnPairs.name:
        return given, None, None
    for candidate in filter(None, (_get(visit, OFFERED), _in_use(visit))):
        with contextlib.suppress(Refusal):
            seen = await _usable(visit, candidate)
            return given | splits_of(seen.pairs), candidate, seen.facts
    raise NoPairs(NO_PAIRS)


async def draw(visit: Visit, tab: str) -> Markup:
    file, offered = _in_use(visit), _get(visit, OFFERED)
    shown, seen, refusal = offered or file, None, ""
    if shown:
        try:
            seen = await visit.lab.questions.preview(visit.visitor, shown)
            refusal = seen.error
        except Refusal as why:
            refusal = str(why)
    if seen and not refusal and visit.flag(FOLDED):
        using = f"Using {seen.pairs.name}: {counted(seen.total, 'pair')}."
        return controls.row(tag("p", using), controls.button("Show your pairs", FOLDED, False, "small"))
    parts = [_ways_in(visit, tab, shown), _kept(visit, file)]
    if shown:
        parts.append(_reading(shown, seen))
    if refusal:
        still = f" The pairs in use are still those of {file.name}. " if file and offered else " "
        discard = controls.button("Discard", "pairs.discard", kind="small") if offered else ""
        parts.append(error(join(refusal, still, discard)))
    return tag("section.panel", tag("h3", "Your pairs"), *parts, pairs.preview(seen) if seen else "")


def _ways_in(visit: Visit, tab: str, shown: PairsFile | None) -> Markup:
    text = ""
    if shown and shown.name == PASTED and shown.path.stat().st_size < LONGEST_PASTE_SHOWN:
        text = shown.path.read_text("utf-8", "replace")
    box = {"id": f"{tab}.paste", "name": "pairs.paste", "data_upload": "pairs", "data_value": text}
    paste = tag("textarea", rows=3, placeholder="cat, chat\ndog, chien", spellcheck="false", **box)
    upload = tag(
        "div", controls.file_picker("Upload CSV, TSV, text or xlsx", "pairs.upload", "pairs"), note(_ABOUT)
    )
    return tag("div.columns", upload, controls.field("Or paste pairs", f"{tab}.paste", paste))


def _kept(visit: Visit, file: PairsFile | None) -> Markup:
    if not file:
        return Markup()
    sets = {each.id: each.name for each in visit.lab.pairs_files(visit.visitor)} | {file.id: file.name}
    return controls.row(
        controls.field(
            "Pairs in use", "pairs.choose", controls.select("pairs.choose", sets, file.id), kind="grows"
        ),
        controls.button("Download these pairs", "pairs.download"),
        controls.button("Delete these pairs", "pairs.delete", [file.id, False]),
    )


def _reading(file: PairsFile, seen: Preview | None) -> Markup:
    options, fields = dict(file.options), []
    numbers = seen.pairs.reading.columns if seen else options.get("columns", ("", ""))
    names = seen.pairs.column_names if seen else [f"Column {n}" for n in range(1, 10)]
    for side, number in zip(("source", "target"), numbers, strict=True):
        columns = ({} if number else AUTOMATIC) | {str(n): name for n, name in enumerate(names, 1)}
        fields.append((f"{side.capitalize()} column", side, columns, number))
    for name, (label, choices) in _CHOICES.items():
        value = {True: "yes", False: "no"}.get(options.get(name, ""), options.get(name, ""))
        fields.append((label, name, AUTOMATIC | {choice: choice for choice in choices}, value))
    drawn = (
        controls.field(label, f"pairs.{name}", controls.select(f"pairs.{name}", choices, value))
        for label, name, choices, value in fields
    )
    return tag("div.reading", *drawn)


async def _usable(visit: Visit, file: PairsFile) -> Preview:
    if not (seen := await visit.lab.questions.preview(visit.visitor, file)).facts:
        raise Refusal(seen.error)
    return seen


async def _offer(visit: Visit, file: PairsFile) -> None:
    _put(visit, OFFERED, file)
    visit.set(FOLDED, False)
    try:
        await _usable(visit, file)
    except Refusal:
        return  # the panel says why, beside the choices that may mend it
    if _get(visit, OFFERED) == file:
        before = _get(visit, IN_USE)
        edited = before.id if before and before.name == file.name == PASTED else ""
        visit.lab.keep_pairs(visit.visitor, file, replacing=edited)
        use(visit, file)


async def _upload(visit: Visit, sent: object) -> None:
    await _offer(visit, visit.lab.pairs_file(visit.visitor, *uploaded(sent), {}))


async def _paste(visit: Visit, sent: object) -> None:
    """An edit of the text keeps the way that it is read."""
    before = _get(visit, OFFERED) or _in_use(visit)
    options = dict(before.options) if before and before.name == PASTED else {}
    await _offer(visit, visit.lab.pairs_file(visit.visitor, uploaded(sent)[0], PASTED, options))


async def _read_with(option: str, visit: Visit, chosen: object) -> None:
    if not (file := _get(visit, OFFERED) or _in_use(visit)):
        raise NoPairs(NO_PAIRS)
    options, value = dict(file.options), plain(chosen) or None
    if option in ("source", "target"):
        columns = options.get("columns", ("1", "2"))
        with contextlib.suppress(Refusal):
            columns = (await visit.lab.questions.preview(visit.visitor, file)).pairs.reading.columns
        this, other = columns if option == "source" else columns[::-1]
        both = (value, this if value == other else other)  # choosing the other side's column swaps the two
        options["columns"] = value and (both if option == "source" else both[::-1])
    else:
        options[option] = value and value == "yes" if option == "header" else value
    await _offer(visit, file.read_with(options))


def _choose(visit: Visit, id: object) -> None:
    use(visit, next((file for file in visit.lab.pairs_files(visit.visitor) if file.id == id), None))


def _delete(visit: Visit, asked: list[Any]) -> None:
    id, confirmed = asked
    if not confirmed:
        yes = controls.button("Yes, delete them for good", "pairs.delete", [id, True], "danger")
        return visit.tell(tag("p", "Delete these pairs? ", yes))
    visit.lab.delete_pairs(visit.visitor, str(id))
    use(visit, None)


def _download(visit: Visit, _: object) -> File:
    if not (file := _in_use(visit)):
        raise NoPairs(NO_PAIRS)
    return "pairs.txt" if file.name == PASTED else file.name, file.path.read_bytes


def _in_use(visit: Visit) -> PairsFile | None:
    return _get(visit, IN_USE) or visit.watch(lambda: next(iter(visit.lab.pairs_files(visit.visitor)), None))


def _put(visit: Visit, key: str, file: PairsFile | None) -> None:
    visit.set(key, file and json.dumps(file.to_json()))


def _get(visit: Visit, key: str) -> PairsFile | None:
    """None, too, for one that has been deleted meanwhile."""
    with contextlib.suppress(ValueError, KeyError, TypeError):
        file = PairsFile.from_json(json.loads(visit.text(key)), visit.lab.store.folder)
        options = {name: value for name, value in file.options if name in (*READING, *SPLITS)}
        return visit.lab.pairs_file(visit.visitor, file.id, file.name, options)
    return None
