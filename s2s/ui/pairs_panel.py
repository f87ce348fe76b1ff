"""A visitor's own pairs, for Train and Compare: upload or paste, how to read them, and the preview."""

import asyncio
import contextlib
from functools import partial
from typing import Any

from markupsafe import Markup

from s2s.data.dataset import Facts
from s2s.errors import Refusal
from s2s.pairs import MAX_BYTES, MAX_PAIRS, MAX_TOKENS, pack_parallel
from s2s.runs.own_data import splits_of
from s2s.server.entry import PairsFile
from s2s.tasks import TASKS
from s2s.text import counted
from s2s.ui.page import File, Page, plain
from s2s.ui.pairs_in_use import (
    PASTED,
    checked,
    in_use,
    is_in_the_box,
    kept_files,
    new_file,
    offer,
    offered,
    on_screen,
    usable,
    wants_lines,
)
from s2s.ui.pairs_in_use import use as use
from s2s.ui.transfers import Sent, uploaded
from s2s.ui.visit import Visit
from s2s.views import controls, pairs, reading
from s2s.views.markup import error, join, note, tag

FOLDED, MORE = "pairs.folded", "pairs.more"
NO_PAIRS = "Upload or paste your pairs first."
_ABOUT = (
    f"CSV, TSV, text, JSON or xlsx, zipped or not. Up to {MAX_BYTES >> 20} MB, {MAX_PAIRS:,} pairs and "
    f"{MAX_TOKENS} tokens a side. Only you can see them."
)
_ABOUT_LINES = (
    "One name, word or short text a line. Only you can see them. With no list at hand, try harmony."
)


class NoPairs(Refusal):
    """No mistake yet: the visitor has only just chosen the task."""


def wire(page: Page) -> None:
    page.remember(FOLDED, MORE)
    page.on("pairs.upload", _upload)
    page.on("pairs.course", use_course_pairs)
    page.on("pairs.paste", _paste)
    page.on("pairs.choose", _choose)
    page.on("pairs.delete", _delete)
    page.on("pairs.discard", lambda visit, _: use(visit, in_use(visit)))
    page.on("pairs.read", _read_with)
    page.on("pairs.validation", _choose_validation)
    page.on("pairs.validation_file", _upload_validation)
    page.on_download("pairs.download", _download)
    for option in reading.OPTIONS:
        page.on(f"pairs.{option}", partial(_set_option, option))
    for side in reading.SIDES:
        page.on(f"pairs.{side}", partial(_set_column, side, False))
        page.on(f"pairs.join_{side}", partial(_set_column, side, True))
        page.on(f"pairs.{side}_file", partial(_upload_side, side))


def kept_choices(visit: Visit) -> dict[str, str]:
    """By id. Sets that share a name are numbered from the oldest."""
    files = kept_files(visit)
    names = [file.name for file in files]
    return {
        file.id: file.name + f" ({names[n:].count(file.name)})" * (names.count(file.name) > 1)
        for n, file in enumerate(files)
    }


def kept(visit: Visit, id: object) -> PairsFile | None:
    """With the reading that was chosen for it here."""
    return next((file for file in visit.lab.pairs_files(visit.visitor) if file.id == id), None)


def from_a_file(task: object) -> bool:
    return isinstance(task, str) and task in TASKS and not TASKS[task].generated


async def complete(
    visit: Visit, given: dict[str, Any]
) -> tuple[dict[str, Any], PairsFile | None, Facts | None]:
    """If the task is the visitor's pairs: the settings with their splits, their file and its facts."""
    if not from_a_file(given.get("task")):
        return given, None, None
    for candidate in filter(None, (offered(visit), in_use(visit))):
        with contextlib.suppress(Refusal):
            seen = await usable(visit, candidate)
            return given | splits_of(seen.pairs), candidate, seen.facts
    raise NoPairs(NO_PAIRS.replace("pairs", given["task"]))


async def draw(visit: Visit, tab: str) -> Markup:
    file, new = in_use(visit), offered(visit)
    shown, seen, refusal = new or file, None, None
    if shown:
        try:
            seen = await visit.lab.questions.preview(visit.visitor, shown)
            refusal = Refusal(seen.error) if seen.error else None
        except Refusal as why:
            refusal = why
    unit = "line" if (lines := wants_lines(visit)) else "pair"
    if seen and not refusal and visit.flag(FOLDED):
        validated = f", validated on {shown.validation.name}" if shown and shown.validation else ""
        using = f"Using {seen.pairs.name}: {counted(seen.total, unit)}{validated}."
        return controls.row(tag("p", using), controls.button(f"Show your {unit}s", FOLDED, False, "small"))
    parts = [
        _from_the_course(visit, unit),
        _ways_in(tab, shown, lines),
        _in_use_row(visit, tab, file, f"{unit}s"),
    ]
    if refusal:
        still = f" The {unit}s in use are still those of {file.name}. " if file and new else " "
        discard = controls.button("Discard", "pairs.discard", kind="small") if new else ""
        parts += [error(join(reading.why_not(refusal), still, discard)), reading.candidates(refusal)]
    options, is_open = dict(shown.options) if shown else {}, visit.flag(MORE)
    if lines:
        choices = reading.for_lines(tab, options), _validation(visit, tab, shown) if shown else ""
        listed = pairs.list_of_lines(seen) if seen else ""
        return tag("section.panel", tag("h3", "Your lines"), *parts, *choices * bool(shown), listed)
    label = "Two parallel files" + ", validation file, separator, encoding…" * bool(shown)
    rare = _parallel(visit)
    if shown:
        rare = join(rare, _validation(visit, tab, shown), reading.rare(tab, options, seen))
    return tag(
        "section.panel",
        tag("h3", "Your pairs"),
        *parts,
        reading.usual(tab, options, seen) if shown else "",
        controls.fold(label, MORE, is_open, rare),
        pairs.preview(seen) if seen else "",
    )


def _from_the_course(visit: Visit, unit: str) -> Markup:
    sets = [
        controls.button(f"{name} ({counted(data.rows, unit)})", "pairs.course", name, "small")
        for name, data in visit.lab.course.data_for(f"{unit}s").items()
    ]
    return controls.row(tag("span", "From the course:"), *sets) if sets else Markup()


async def use_course_pairs(visit: Visit, name: str) -> None:
    await _offer(visit, await asyncio.to_thread(visit.lab.course_pairs, visit.visitor, name))


def _ways_in(tab: str, shown: PairsFile | None, lines: bool) -> Markup:
    text = shown.path.read_text("utf-8", "replace") if shown and is_in_the_box(shown) else ""
    box = {"id": f"{tab}.paste", "name": "pairs.paste", "data_upload": "pairs", "data_value": text}
    what, example = ("lines", "ada\nalan") if lines else ("pairs", "cat, chat\ndog, chien")
    paste = tag("textarea", rows=3, placeholder=example, spellcheck="false", **box)
    picker = controls.file_picker(f"Upload a file of {what}", "pairs.upload", "pairs")
    upload = tag("div", picker, note(_ABOUT_LINES if lines else _ABOUT))
    return tag("div.columns", upload, controls.field(f"Or paste {what}", f"{tab}.paste", paste))


def _parallel(visit: Visit) -> Markup:
    pickers = []
    for side in reading.SIDES:
        name = visit.mapping(f"pairs.{side}_file").get("name")
        label = f"{side.capitalize()}s, one a line" + f": {name}" * bool(name)
        pickers.append(controls.file_picker(label, f"pairs.{side}_file", "pairs"))
    return tag("div.columns", *pickers)


def _validation(visit: Visit, tab: str, shown: PairsFile) -> Markup:
    """Any other set of the visitor's will do, so it can be read in any way that pairs can."""
    second, id = shown.validation, f"{tab}.pairs.validation"
    choices = {"": "a fifth of these"} | ({second.id: second.name} if second else {}) | kept_choices(visit)
    choices.pop(shown.id, None)
    choice = controls.select("pairs.validation", choices, second.id if second else "", id=id)
    upload = controls.file_picker("Upload a validation file", "pairs.validation_file", "pairs")
    return tag("div.columns", upload, controls.field("Hold out", id, choice))


def _in_use_row(visit: Visit, tab: str, file: PairsFile | None, what: str) -> Markup:
    if not file:
        return Markup()
    choices, id = {file.id: file.name} | kept_choices(visit), f"{tab}.pairs.choose"
    return controls.row(
        controls.field(
            f"{what.capitalize()} in use",
            id,
            controls.select("pairs.choose", choices, file.id, id=id),
            kind="grows",
        ),
        controls.button(f"Download these {what}", "pairs.download"),
        controls.button(f"Delete these {what}", "pairs.delete", [file.id, False]),
    )


async def _offer(visit: Visit, file: PairsFile) -> None:
    visit.set(FOLDED, False)
    await offer(visit, file)


async def _upload(visit: Visit, sent: Sent) -> None:
    await _offer(visit, new_file(visit, *uploaded(sent)))


async def _upload_side(side: str, visit: Visit, sent: Sent) -> None:
    """Once both sides are here, they are kept as one archive."""
    id, name = uploaded(sent)
    visit.set(f"pairs.{side}_file", {"id": id, "name": plain(name)})
    if not all(sides := [visit.mapping(f"pairs.{each}_file") for each in reading.SIDES]):
        return
    lab, visitor = visit.lab, visit.visitor
    files = [lab.pairs_file(visitor, *uploaded(each), {}) for each in sides]
    packed = await asyncio.to_thread(
        lambda: lab.store.keep_file(visitor, pack_parallel(*(file.path.read_bytes() for file in files)))
    )
    name = " + ".join(file.name[:26] for file in files) + ".zip"
    await _offer(visit, lab.pairs_file(visitor, packed, name, {}))
    if not offered(visit):  # else one side can still be replaced
        for each in reading.SIDES:
            visit.set(f"pairs.{each}_file", None)


async def _paste(visit: Visit, sent: Sent) -> None:
    """An edit of the text keeps the way that it is read."""
    before = on_screen(visit)
    file = new_file(visit, uploaded(sent)[0], PASTED)
    await _offer(visit, before._replace(path=file.path) if before and is_in_the_box(before) else file)


async def _choose_validation(visit: Visit, id: object) -> None:
    second = kept(visit, id)
    await _offer(visit, _shown(visit)._replace(validation=second and second._replace(validation=None)))


async def _upload_validation(visit: Visit, sent: Sent) -> None:
    """It is read as the training pairs are."""
    file = _shown(visit)
    second = visit.lab.pairs_file(visit.visitor, *uploaded(sent), dict(file.options))
    if second.id == file.id:
        raise Refusal("That is the file that you train on: a validation file needs other pairs.")
    try:
        await visit.lab.questions.preview(visit.visitor, second)
    except Refusal as refusal:
        raise Refusal(
            f"{reading.why_not(refusal)} To read it another way, upload it as pairs and then hold it out."
        ) from None
    file = _shown(visit)
    use(visit, in_use(visit))  # or the newest set would be taken for the one in use
    visit.lab.keep_pairs(visit.visitor, second)
    await _offer(visit, file._replace(validation=second))


def _shown(visit: Visit) -> PairsFile:
    if not (file := on_screen(visit)):
        raise NoPairs(NO_PAIRS)
    return file


async def _read_with(visit: Visit, options: dict[str, Any]) -> None:
    file = _shown(visit)
    await _offer(visit, file.read_with(dict(file.options) | checked(options)))


async def _set_option(option: str, visit: Visit, chosen: object) -> None:
    await _read_with(visit, {option: plain(chosen) or None})


async def _set_column(side: str, joining: bool, visit: Visit, chosen: object) -> None:
    columns, value = ("1", "2"), str(plain(chosen))
    with contextlib.suppress(Refusal):
        columns = (await visit.lab.questions.preview(visit.visitor, _shown(visit))).pairs.reading.columns
    columns = dict(_shown(visit).options).get("columns", columns)  # it may have been chosen meanwhile
    order = 1 if side == "source" else -1
    this, other = columns[::order]
    if joining:
        value = f"{this}+{value}"
    both = (value, this if value == other else other)  # choosing the other side's column swaps the two
    await _read_with(visit, {"columns": both[::order] if value else None})


def _choose(visit: Visit, id: object) -> None:
    use(visit, kept(visit, id))


def _delete(visit: Visit, asked: tuple[str, bool]) -> None:
    id, confirmed = asked
    if not confirmed:
        yes = controls.button("Yes, delete them for good", "pairs.delete", [id, True], "danger")
        return visit.tell(tag("p", "Delete these pairs? ", yes))
    visit.lab.delete_pairs(visit.visitor, id)
    use(visit, None)


def _download(visit: Visit, _: object) -> File:
    if not (file := in_use(visit)):
        raise NoPairs(NO_PAIRS)
    return "pairs.txt" if file.name == PASTED else file.name, file.path.read_bytes
