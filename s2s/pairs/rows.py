"""Cut text into rows and cells.

The `csv` module lets one stray quotation mark swallow the lines after it, and sentences are full of
quotation marks. Here they quote a cell only if they enclose all of it, and are text anywhere else.
"""

import re
from collections.abc import Iterator
from statistics import mode

from s2s.pairs.records import Row

SEPARATORS = {"tab": "\t", "comma": ",", "semicolon": ";"}
_ARROW = re.compile(r" (?:--?>|=>) |→")


def split_rows(text: str, separator: str, notes: list[str]) -> Iterator[Row]:
    """The rows that are not blank. Adds to `notes` if a row takes up several lines."""
    quoting = _Quoting(text, SEPARATORS[separator]) if separator in SEPARATORS else None
    position, line, noted = 0, 1, False
    while position < len(text):
        end = _line_end(text, position)
        content = text[position:end]
        if quoting is None:
            cells = _ARROW.split(f" {content} ")
        elif '"' in content:
            cells, end = quoting.row_at(position)
        else:
            cells = content.split(quoting.mark)
        cells = [cell.strip() for cell in cells]
        if any(cells):
            yield Row(line, cells)
        last_line = line + text.count("\n", position, end)
        if last_line > line and not noted:
            notes.append(f"Quotation marks join lines {line} to {last_line}, so they were read as one row.")
            noted = True
        position, line = end + 1, last_line + 1


def _line_end(text: str, position: int) -> int:
    end = text.find("\n", position)
    return len(text) if end < 0 else end


class _Quoting:
    def __init__(self, text: str, mark: str) -> None:
        self.text, self.mark = text, mark
        inside = r'[^"\t]' if mark == "\t" else r'[^"]'
        quoted = rf' *+"((?:{inside}++|"")*+)" *+(?={mark}|\n|\Z)'
        self.cell = re.compile(rf"{quoted}|[^{mark}\n]*")
        widths = [line.count(mark) + 1 for line in text[:10_000].split("\n") if mark in line]
        self.usual_width = mode(widths or [1])
        # A program that quotes cells leaves no bare marks. So where a tab-separated file has some,
        # a cell such as "Stop!" is speech, and keeps its marks.
        self.marks_are_text = (
            mark == "\t" and '"' in text and '"' in re.sub(rf"(?<![^\t\n]){quoted}", "", text)
        )

    def row_at(self, start: int) -> tuple[list[str], int]:
        """The cells of the row that begins at `start`, and where it ends."""
        cells: list[str] = []
        end = start - 1
        while not cells or self.text.startswith(self.mark, end):
            match = self.cell.match(self.text, end + 1)
            assert match  # a bare cell may be empty
            cells.append(self._unquote(match))
            end = match.end()
        first_line = self.text[start : _line_end(self.text, start)]
        if self.mark == "\t" and len(cells) > self.usual_width == first_line.count("\t") + 1:
            # Two stray marks a line apart have joined rows that were whole.
            return first_line.split("\t"), start + len(first_line)
        return cells, end

    def _unquote(self, match: re.Match[str]) -> str:
        inner = match[1]
        if inner is None or (self.marks_are_text and '""' not in inner and "\n" not in inner):
            return match[0]
        return inner.replace('""', '"')
