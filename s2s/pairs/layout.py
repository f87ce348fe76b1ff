"""Find where the table begins, whether it has a header, and how wide it is."""

from collections import Counter
from dataclasses import dataclass

from s2s.pairs.headings import role_of
from s2s.pairs.records import Row, Table
from s2s.text import normalise

_TOP_ROWS = 10  # how far down a header is looked for
_SAMPLE_ROWS = 1_000
_MISSING_VALUES = {"na", "n/a", "nan", "null", "none"}


@dataclass(frozen=True)
class Layout:
    titles: list[Row]
    header: Row | None
    body: list[Row]
    width: int


def filled_cells(row: Row) -> int:
    return sum(map(bool, row.cells))


def find_layout(table: Table, has_header: bool | None, chosen_names: set[str]) -> Layout:
    """`chosen_names` are the columns that the user asked for by name, in folded case."""
    rows = table.rows
    start = next(index for index, row in enumerate(rows) if filled_cells(row) > 1)
    header_at = None if has_header is False else _find_header(rows, start, chosen_names)
    if header_at is None and has_header:
        header_at = start
    if header_at is None:
        return Layout(rows[:start], None, rows[start:], _width(table, None, rows[start:]))
    header, body = rows[header_at], rows[header_at + 1 :]
    if body and all(len(row.cells) == len(header.cells) + 1 and row.cells[0].isdecimal() for row in body):
        header = Row(header.line, ["", *header.cells])  # R writes no heading over its row numbers
    return Layout(rows[:header_at], header, body, _width(table, header, body))


def _find_header(rows: list[Row], start: int, chosen_names: set[str]) -> int | None:
    top = range(start, min(start + _TOP_ROWS, len(rows)))
    for index in top:
        if chosen_names and chosen_names <= {normalise(cell).casefold() for cell in rows[index].cells}:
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


def _has_known_headings(row: Row, below: list[Row]) -> bool:
    known = {cell.casefold() for cell in row.cells if role_of(cell)}
    if below and all(len(cell) <= 1 for each in (row, *below) for cell in each.cells):
        return False  # "x,y" in a table of single letters is a pair
    return len(known) > 1


def _differs_from(row: Row, below: list[Row]) -> bool:
    """Whether the row is plain words on top of a column of numbers, or of another script."""
    headings = [cell for cell in row.cells if cell]
    if len(below) < 3 or len(set(headings)) < max(len(headings), 2):
        return False
    if any(len(cell) > 40 or not cell[0].isalpha() or cell[-1] in ".?!" for cell in headings):
        return False
    for column, heading in enumerate(row.cells):
        cells = [each.cells[column] for each in below if len(each.cells) > column and each.cells[column]]
        if len(cells) < 3 or not heading or heading.casefold() in _MISSING_VALUES or _has_digit(heading):
            continue
        if all(map(_has_digit, cells)):
            return True
        if len(heading) > 3 and "".join(headings).isascii() and not any(map(_has_latin_letter, cells)):
            return True
    return False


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
