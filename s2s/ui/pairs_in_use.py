"""Which of a visitor's pairs a page is using.

Pairs are first offered, and come into use only once they can be trained on, so a refusal loses nothing.
"""

import contextlib
import json
from collections.abc import Mapping
from typing import Any

from pydantic import TypeAdapter, ValidationError

from s2s.errors import Refusal
from s2s.pairs import OPTIONS, WHOLE_LINES, Reading
from s2s.runs.own_data import SPLITS
from s2s.server.entry import PairsFile
from s2s.server.preview import Preview
from s2s.tasks import Lines
from s2s.ui.visit import Visit

IN_USE, OFFERED = "pairs.in_use", "pairs.offered"
PASTED = "pasted text"
LONGEST_PASTE_SHOWN = 300_000
_KINDS: dict[str, Any] = dict.fromkeys(SPLITS, str) | {
    name: Reading.__annotations__[name] for name in OPTIONS
}
_CHECKS = {name: TypeAdapter(kind | None) for name, kind in _KINDS.items()}


def in_use(visit: Visit) -> PairsFile | None:
    return _get(visit, IN_USE) or next(iter(kept_files(visit)), None)


def wants_lines(visit: Visit) -> bool:
    """Whether the open tab's form is for a language model, which reads a file in another way."""
    return visit.mapping(f"{visit.text('tab', 'train')}.chosen").get("task") == Lines.name


def kept_files(visit: Visit) -> list[PairsFile]:
    return [file for file in visit.watch(lambda: visit.lab.pairs_files(visit.visitor)) if _suits(visit, file)]


def new_file(visit: Visit, id: str, name: str) -> PairsFile:
    options = {"separator": WHOLE_LINES} if wants_lines(visit) else {}
    return visit.lab.pairs_file(visit.visitor, id, name, options)


def _suits(visit: Visit, file: PairsFile) -> bool:
    return visit.text("tab") == "runs" or (dict(file.options).get("separator") == WHOLE_LINES) == wants_lines(
        visit
    )


def offered(visit: Visit) -> PairsFile | None:
    return _get(visit, OFFERED)


def on_screen(visit: Visit) -> PairsFile | None:
    return offered(visit) or in_use(visit)


def use(visit: Visit, file: PairsFile | None) -> None:
    _put(visit, IN_USE, file)
    _put(visit, OFFERED, None)


async def usable(visit: Visit, file: PairsFile) -> Preview:
    if not (seen := await visit.lab.questions.preview(visit.visitor, file)).facts:
        raise Refusal(seen.error)
    return seen


async def offer(visit: Visit, file: PairsFile) -> None:
    before = in_use(visit)
    _put(visit, OFFERED, file)
    try:
        await usable(visit, file)
    except Refusal:
        return  # the panel says why, beside the choices that may mend it
    if offered(visit) == file:
        edited = before.id if before and file.name == PASTED and is_in_the_box(before) else ""
        visit.lab.keep_pairs(visit.visitor, file, replacing=edited)
        use(visit, file)


def is_in_the_box(file: PairsFile) -> bool:
    """Whether the box for pasting shows these pairs, so that typing there edits them."""
    return file.name == PASTED and file.path.exists() and file.path.stat().st_size < LONGEST_PASTE_SHOWN


def checked(options: Mapping[str, Any]) -> dict[str, Any]:
    """Only the reader's own options, each of its own type."""
    try:
        return {name: _CHECKS[name].validate_python(v) for name, v in options.items() if name in _CHECKS}
    except ValidationError:
        raise Refusal("That is not a way to read a file.") from None


def _put(visit: Visit, key: str, file: PairsFile | None) -> None:
    visit.set(key, file and json.dumps(file.to_json()))


def _get(visit: Visit, key: str) -> PairsFile | None:
    """None, too, for one that has been deleted meanwhile."""
    with contextlib.suppress(ValueError, KeyError, TypeError, RecursionError):
        file = _own(visit, PairsFile.from_json(json.loads(visit.text(key)), visit.lab.store.folder))
        return file if _suits(visit, file) else None
    return None


def _own(visit: Visit, file: PairsFile) -> PairsFile:
    own = visit.lab.pairs_file(visit.visitor, file.id, file.name, checked(dict(file.options)))
    return own._replace(validation=file.validation and _own(visit, file.validation))
