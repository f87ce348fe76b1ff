"""A TOML file that someone wrote by hand, whose mistakes are named by file and line."""

import difflib
import tomllib
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from s2s.errors import Refusal
from s2s.tasks.base import quoted

Key = str | int  # a name in a table, or a place in an array


class Mistake(Refusal):
    """About the value at these keys."""

    def __init__(self, message: str, *keys: Key) -> None:
        super().__init__(message)
        self.keys = keys


@contextmanager
def at(*keys: Key) -> Iterator[None]:
    """A refusal inside this block is about the value at these keys. Blocks may be nested."""
    try:
        yield
    except Refusal as refusal:
        raise Mistake(str(refusal), *keys, *getattr(refusal, "keys", ())) from None


def check_keys(table: object, allowed: Iterable[str], required: Iterable[str] = ()) -> None:
    if not isinstance(table, Mapping):
        raise Refusal("This must be a table of names and values.")
    allowed = list(allowed)
    for name in table:
        if name not in allowed:
            close = difflib.get_close_matches(name, allowed, 1) or allowed
            raise Mistake(f"There is no key named {quoted(name)}: try {', '.join(close)}.", name)
    for name in required:
        if name not in table:
            raise Refusal(f"The key {name} is missing.")


@contextmanager
def reading(path: Path) -> Iterator[dict[str, Any]]:
    """Gives the file's content. A refusal inside the block comes out with the file and the line."""
    try:
        content = tomllib.loads(text := path.read_text("utf-8-sig"))
    except OSError, UnicodeError:
        raise Refusal(f"{path} cannot be read: there is no such file, or it is not UTF-8 text.") from None
    except tomllib.TOMLDecodeError as error:
        cause, _, place = str(error).rpartition(" (at ")
        line = place[5:].partition(",")[0] if place.startswith("line") else _line_of(text, None)
        raise Refusal(f"{path}, line {line}: {cause}.") from None
    try:
        yield content
    except Refusal as refusal:
        keys = getattr(refusal, "keys", ())
        while not _holds(content, keys):  # what is missing is blamed on the table that lacks it
            keys = keys[:-1]
        raise Refusal(f"{path}, line {_line_of(text, keys)}: {refusal}") from None


def _line_of(text: str, keys: tuple[Key, ...] | None) -> int:
    """Where these keys first have a value; with None, where a statement begins that never ends.

    `tomllib` keeps no positions, so ever longer beginnings of the text are parsed.
    """
    lines, start = text.split("\n"), 1
    for end in range(1, len(lines) + 1):
        try:
            beginning = tomllib.loads("\n".join(lines[:end]) + "\n")
        except tomllib.TOMLDecodeError:  # inside a value of several lines
            continue
        if keys is not None and _holds(beginning, keys):
            break
        start = end + 1
    return min(start, len(lines))


def _holds(value: Any, keys: tuple[Key, ...]) -> bool:
    try:
        for key in keys:
            value = value[key]
    except LookupError, TypeError:
        return False
    return True
