"""Read an xlsx workbook as a table."""

import warnings
import zipfile
from contextlib import closing
from io import BytesIO
from typing import Any

from s2s.errors import Refusal
from s2s.pairs import limits
from s2s.pairs.excel_display import as_shown
from s2s.pairs.records import Row, Table

_MAX_STYLE_BYTES = 5 * limits.MEGABYTE  # every style becomes several objects
_MAX_TAGS = 10_000_000


def read_workbook(content: bytes, name: str) -> Table:
    from openpyxl import load_workbook

    try:
        _check_unpacked_size(content, name)
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", module="openpyxl")  # about features that hold no pairs
            book = load_workbook(BytesIO(content), read_only=True, data_only=True, keep_links=False)
            with closing(book):
                return _first_table(book, name)
    except Refusal:
        raise
    except Exception as error:  # a damaged workbook can raise nearly anything from zipfile, XML or openpyxl
        raise Refusal(
            f"Could not open {name}, which is damaged or not an xlsx workbook; save it again as xlsx or CSV."
        ) from error


def _check_unpacked_size(content: bytes, name: str) -> None:
    """Counting tags takes a moment, where parsing them would take a minute."""
    too_large = Refusal(
        f"Unpacked, {name} is far larger than {limits.MAX_PAIRS:,} pairs need; "
        "copy the two columns of pairs to a new file."
    )
    with zipfile.ZipFile(BytesIO(content)) as archive:
        parts = archive.infolist()
        if sum(part.file_size for part in parts) > limits.MAX_UNPACKED_BYTES:
            raise too_large
        tags = 0
        for part in parts:
            if part.filename.endswith("styles.xml") and part.file_size > _MAX_STYLE_BYTES:
                raise too_large
            rows = 0
            with archive.open(part) as stream:
                while chunk := stream.read(limits.MEGABYTE):
                    rows += chunk.count(b"</row>")
                    tags += chunk.count(b"<")
            if rows > limits.MAX_ROWS:
                raise limits.too_many_rows(name)
            if tags > _MAX_TAGS:
                raise too_large


def _first_table(book: Any, name: str) -> Table:
    """The first visible sheet with two columns, so that a cover sheet is passed over."""
    sheets = [sheet for sheet in book.worksheets if sheet.sheet_state == "visible"]
    filled: list[Row] = []
    for sheet in sheets:
        rows = _sheet_rows(sheet, name)
        if any(sum(map(bool, row.cells)) > 1 for row in rows):
            note = f"Of the workbook's {len(sheets)} sheets, only “{sheet.title}” was read."
            return Table(rows, None, [note] if len(sheets) > 1 else [])
        filled = filled or rows
    return Table(filled, None, [])


def _sheet_rows(sheet: Any, name: str) -> list[Row]:
    _check_extent(sheet.max_row or 0, (sheet.max_row or 0) * (sheet.max_column or 0), name)
    sheet.reset_dimensions()  # some programs declare too small a sheet, which would cut rows off
    rows = []
    cells_seen = 0
    for line, cells in enumerate(sheet.iter_rows(), start=1):
        cells_seen += len(cells)
        _check_extent(line, cells_seen, name)
        shown = ["" if cell.value is None else as_shown(cell.value, cell.number_format) for cell in cells]
        while shown and not shown[-1]:
            shown.pop()
        if shown:
            rows.append(Row(line, shown))
        if len(rows) > limits.MAX_ROWS:
            raise limits.too_many_rows(name)
    return rows


def _check_extent(lines: int, cells: int, name: str) -> None:
    if lines > limits.MAX_LINES or cells > limits.MAX_CELLS:
        raise Refusal(
            f"A sheet of {name} spans more than {limits.MAX_LINES:,} rows or {limits.MAX_CELLS:,} cells, "
            "empty ones included; copy the two columns of pairs to a new file."
        )
