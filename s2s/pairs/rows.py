"""Cut text into rows and cells.

The `csv` module lets one stray quotation mark swallow the lines after it, and sentences are full of
quotation marks. Here they quote a cell only if they enclose all of it, and are text anywhere else.
"""

import re
from collections.abc import Callable, Iterator, Sequence
from operator import methodcaller
from statistics import mode

from s2s.pairs.records import Row

_MARKS = {"tab": "\t", "comma": ",", "semicolon": ";", "bars": "|||"}
_ARROW = re.compile(r" (?:--?>|=>) |→")


def _by_pattern(pattern: str) -> Callable[[str], Sequence[str]]:
    whole_line = re.compile(pattern).fullmatch
    return lambda line: match.groups() if (match := whole_line(line.strip())) else [line]


# A dictionary numbers a word's further entries, as in READ(1), and begins a comment with three semicolons.
_HEADWORD = r"(?!;;;)(\S+?)(?:\(\d\))?"
_CUTTERS: dict[str, Callable[[str], Sequence[str]]] = {
    "arrow": lambda line: _ARROW.split(f" {line} "),
    "in-out": _by_pattern(r"IN:(.*?)\sOUT:(.*)"),
    "dictionary": _by_pattern(rf"{_HEADWORD}  (.*)"),
    "first-space": _by_pattern(rf"{_HEADWORD} (.*)"),
}
SEPARATORS = (*_MARKS, *_CUTTERS)  # those with names; any other text stands for itself


def separator_called(given: str) -> str:
    """The name of a separator that has one. A tab is hard to type, so a backslash and a t stand for it."""
    names = {mark: name for name, mark in _MARKS.items()} | {r"\t": "tab"}
    return given.lower() if given.lower() in SEPARATORS else names.get(given, given)


def mark_of(separator: str) -> str:
    return _MARKS.get(separator, separator)


def split_rows(text: str, separator: str, notes: list[str]) -> Iterator[Row]:
    """The rows that are not blank. Adds to `notes` if a row takes up several lines."""
    mark = mark_of(separator)
    cut = _CUTTERS.get(separator) or methodcaller("split", mark)
    if not mark.strip(" "):  # columns are lined up with as many spaces as it takes
        cut = re.compile(f"{mark}+").split
    quoting = _Quoting(text, mark) if len(mark) == 1 and mark not in ' "' else None
    cells: Sequence[str]
    following, end, noted = 0, -1, False
    for line, content in enumerate(text.split("\n"), 1):
        position, following = following, following + len(content) + 1
        if position <= end:  # a quoted cell has run on into this line
            continue
        if quoting and '"' in content:
            cells, end = quoting.row_at(position, content)
            if end >= following and not noted:
                last = line + text.count("\n", position, end)
                notes.append(f"Quotation marks join lines {line} to {last}, so they were read as one row.")
                noted = True
        else:
            cells = cut(content)
        trimmed = list(map(str.strip, cells))
        if any(trimmed):
            yield Row(line, trimmed)


class _Quoting:
    def __init__(self, text: str, mark: str) -> None:
        self.text, self.mark = text, mark
        inside = r'[^"\t]' if mark == "\t" else r'[^"]'
        quoted = rf' *+"((?:{inside}++|"")*+)" *+(?={re.escape(mark)}|\n|\Z)'
        self.cell = re.compile(rf"{quoted}|[^{re.escape(mark)}\n]*")
        widths = [line.count(mark) + 1 for line in text[:10_000].split("\n") if mark in line]
        self.usual_width = mode(widths or [1])
        # A program that quotes cells leaves no bare marks. So where a tab-separated file has some,
        # a cell such as "Stop!" is speech, and keeps its marks.
        self.marks_are_text = (
            mark == "\t" and '"' in text and '"' in re.sub(rf"(?<![^\t\n]){quoted}", "", text)
        )

    def row_at(self, start: int, first_line: str) -> tuple[list[str], int]:
        """The cells of the row that begins at `start`, and where it ends."""
        cells: list[str] = []
        end = start - 1
        while not cells or self.text.startswith(self.mark, end):
            match = self.cell.match(self.text, end + 1)
            assert match  # a bare cell may be empty
            cells.append(self._unquote(match))
            end = match.end()
        if self.mark == "\t" and len(cells) > self.usual_width == first_line.count("\t") + 1:
            # Two stray marks a line apart have joined rows that were whole.
            return first_line.split("\t"), start + len(first_line)
        return cells, end

    def _unquote(self, match: re.Match[str]) -> str:
        inner = match[1]
        if inner is None or (self.marks_are_text and '""' not in inner and "\n" not in inner):
            return match[0]
        return inner.replace('""', '"')
