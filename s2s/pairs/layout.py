"""Find where the table begins, whether it has a header, and how wide it is."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

from s2s.pairs.doubt import quoted
from s2s.pairs.headings import role_of
from s2s.pairs.records import Row, Table
from s2s.text import normalise

COMMENT = re.compile(r"# (?=\w)|#[a-z ]+:")  # the second is how Anki describes an export
_ANKI_HEADER = "#columns:"
_BY_NUMBER = re.compile(r"(?i)(column |[\d +])+")
_TOP_ROWS = 10  # how far down a header is looked for
_SAMPLE_ROWS = 1_000
_MISSING_VALUES = {"na", "n/a", "nan", "null", "none"}


@dataclass(frozen=True)
class Layout:
    titles: list[Row]
    header: Row | None
    headings: list[str]
    body: list[Row]
    width: int

    @property
    def header_option(self) -> bool | None:
        """What finds this layout again. False would take a comment with two cells for a pair."""
        if self.header:
            return True
        return None if any(filled_cells(row) > 1 for row in self.titles) else False


def filled_cells(row: Row) -> int:
    return sum(map(bool, row.cells))


def find_layout(table: Table, has_header: bool | None, chosen: Sequence[str], notes: list[str]) -> Layout:
    """`chosen` are the columns that were asked for. Adds to `notes` if the first row could go either way."""
    chosen_names = [column.casefold() for column in chosen if not _BY_NUMBER.fullmatch(column)]
    rows = table.rows
    if table.headings is not None:
        header = rows[0] if has_header else None
        return Layout([], header, table.headings, rows[1:] if header else rows, len(table.headings))
    comments = 0 if has_header is False else _count_comments(rows)
    start = next(index for index in range(comments, len(rows)) if filled_cells(rows[index]) > 1)
    if named := next((row for row in rows[:comments] if row.cells[0].startswith(_ANKI_HEADER)), None):
        headings = [named.cells[0].removeprefix(_ANKI_HEADER), *named.cells[1:]]
        titles = [row for row in rows[:start] if row is not named]
        return Layout(titles, named, headings, rows[start:], _width(table, named, rows[start:]))
    at = None if has_header is False else _find_header(rows, start, chosen_names)
    if has_header is None and _are_numbered_alike(rows[start : start + 2]):
        at = None
    if at is None and has_header:
        at = start

    first = rows[start if at is None else at]
    if (
        has_header is None
        and not chosen_names
        and _is_plain(first)
        and (at is None or not _has_known_headings(first, []))
    ):
        way, other, flag = ("pair", "header", "header") if at is None else ("header", "pair", "no-header")
        shown = quoted(*[cell for cell in first.cells if cell][:2])
        notes.append(
            f"Line {first.line}, {shown}, was read as a {way}; if it is a {other}, say so (--{flag})."
        )
    if at is None:
        return Layout(rows[:start], None, [], rows[start:], _width(table, None, rows[start:]))
    header, body = rows[at], rows[at + 1 :]
    if body and all(len(row.cells) == len(header.cells) + 1 and row.cells[0].isdecimal() for row in body):
        header = Row(header.line, ["", *header.cells])  # R writes no heading over its row numbers
    return Layout(rows[:at], header, header.cells, body, _width(table, header, body))


def _count_comments(rows: list[Row]) -> int:
    """Lines that begin with # are comments if they are all at the top, and otherwise they are data."""
    count = next((index for index, row in enumerate(rows) if not COMMENT.match(row.cells[0])), 0)
    below = [row for row in rows[count : count + _SAMPLE_ROWS] if filled_cells(row) > 1]
    return count if below and not any(COMMENT.match(row.cells[0]) for row in below) else 0


def _find_header(rows: list[Row], start: int, chosen_names: list[str]) -> int | None:
    top = range(start, min(start + _TOP_ROWS, len(rows)))
    for index in top:
        if chosen_names and all(_is_named_in(rows[index], column) for column in chosen_names):
            return index
    for index in top:
        row, below = rows[index], rows[index + 1 : index + _SAMPLE_ROWS]
        # A title can fill two cells too, but then it is narrower than the table or set apart from it.
        follows_title = (
            index == start
            or (row.line > rows[index - 1].line + 1 and bool(below) and below[0].line == row.line + 1)
            or all(filled_cells(above) < filled_cells(row) for above in rows[start:index])
            or (index == start + 1 and {"source", "target"} <= set(map(role_of, row.cells)))
        )
        if follows_title and (_has_known_headings(row, below) or _differs_from(row, below)):
            return index
    return None


def _is_named_in(row: Row, column: str) -> bool:
    cells = {normalise(cell).casefold() for cell in row.cells}
    return column in cells or all(
        part.strip() in cells or _BY_NUMBER.fullmatch(part) for part in column.split("+")
    )


def _has_known_headings(row: Row, below: list[Row]) -> bool:
    known = {cell.casefold() for cell in row.cells if role_of(cell)}
    if below and all(len(cell) <= 1 for each in (row, *below) for cell in each.cells):
        return False  # "x,y" in a table of single letters is a pair
    return len(known) > 1


def _is_plain(row: Row) -> bool:
    """Whether the cells could be headings: different from each other, short, and not sentences."""
    cells = [cell.casefold() for cell in row.cells if cell]
    return len(set(cells)) == len(cells) > 1 and all(
        len(cell) <= 40 and cell[0].isalpha() and cell[-1] not in ".?!" for cell in cells
    )


def _differs_from(row: Row, below: list[Row]) -> bool:
    """Whether the row is plain words on top of numbers, another script, a few labels, or lower case."""
    if len(below) < 3 or not _is_plain(row):
        return False
    if all(cell[0].isupper() for cell in row.cells if cell) and all(
        "".join(cell[:1] for cell in each.cells).islower() for each in below
    ):
        return True
    for column, heading in enumerate(row.cells):
        cells = [each.cells[column] for each in below if len(each.cells) > column and each.cells[column]]
        if len(cells) < 3 or not heading or heading.casefold() in _MISSING_VALUES or _has_digit(heading):
            continue
        if all(map(_has_digit, cells)):
            return True
        if len(heading) > 3 and "".join(row.cells).isascii() and not any(map(_has_latin_letter, cells)):
            return True
        labels = Counter(cells)
        if filled_cells(row) > 2 and heading not in labels and 1 < len(labels) <= min(10, len(cells) / 3):
            return True
    return False


def _are_numbered_alike(rows: list[Row]) -> bool:
    """As "q1,a1" and "q2,a2" are: pairs, though the letters are well-known headings."""
    texts = {tuple(row.cells[:2]) for row in rows}
    return len({tuple(re.sub(r"\d", "", cell) for cell in cells) for cells in texts}) < len(texts)


def _has_digit(cell: str) -> bool:
    return any(map(str.isdecimal, cell))


def _has_latin_letter(cell: str) -> bool:
    return any(character.isascii() and character.isalpha() for character in cell)


def _width(table: Table, header: Row | None, body: list[Row]) -> int:
    """A longer row of text has a separator inside a cell, and taking two cells of it would cut it."""
    if table.separator is None:
        return max(len(row.cells) for row in table.rows)
    widths = Counter(len(row.cells) for row in body if len(row.cells) > 1)
    if table.separator == "tab":
        commonest = max(sorted(widths), key=widths.__getitem__, default=2)
        return max(commonest, len(header.cells) if header else 2)
    if header:
        return len(header.cells)
    # Unquoted commas can lengthen most rows, so the narrowest width that is not a rarity is the true one.
    return min((width for width, count in widths.items() if 10 * count >= widths.total()), default=2)
