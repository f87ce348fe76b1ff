"""Read an xlsx workbook as a table."""

import warnings
import zipfile
from contextlib import closing
from datetime import date, datetime, time
from io import BytesIO
from typing import Any

from s2s.errors import Refusal
from s2s.pairs import limits
from s2s.pairs.excel_display import as_shown, has_era
from s2s.pairs.records import Row, Table

_MAX_STYLE_BYTES = 5 * limits.MEGABYTE  # every style becomes several objects
_MAX_TAGS = 10_000_000
# Excel shows these formats by the reader's region, which the file does not record. The numbered ones are
# built into its Korean, Japanese, Chinese and Thai editions, and openpyxl takes them for plain numbers.
_ASIAN_DATE_FORMATS = {*range(27, 37), *range(50, 59), *range(71, 82)}
_REGIONAL_FORMATS = ("mm-dd-yy", "m/d/yy h:mm")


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
        notes: list[str] = []
        rows = _sheet_rows(sheet, name, notes)
        if any(sum(map(bool, row.cells)) > 1 for row in rows):
            if len(sheets) > 1:
                notes.append(f"Of the workbook's {len(sheets)} sheets, only “{sheet.title}” was read.")
            return Table(rows, None, notes)
        filled = filled or rows
    return Table(filled, None, [])


def _sheet_rows(sheet: Any, name: str, notes: list[str]) -> list[Row]:
    _check_extent(sheet.max_row or 0, (sheet.max_row or 0) * (sheet.max_column or 0), name)
    sheet.reset_dimensions()  # some programs declare too small a sheet, which would cut rows off
    rows = []
    cells_seen = 0
    for line, cells in enumerate(sheet.iter_rows(), start=1):
        cells_seen += len(cells)
        _check_extent(line, cells_seen, name)
        shown = ["" if cell.value is None else _shown(cell, notes) for cell in cells]
        while shown and not shown[-1]:
            shown.pop()
        if shown:
            rows.append(Row(line, shown))
        if len(rows) > limits.MAX_ROWS:
            raise limits.too_many_rows(name)
    return rows


def _shown(cell: Any, notes: list[str]) -> str:
    value, number_format = cell.value, cell.number_format
    if isinstance(value, str):
        return as_shown(value, number_format)
    if cell.style_array.numFmtId in _ASIAN_DATE_FORMATS:
        from openpyxl.utils.datetime import from_excel

        value = from_excel(value, cell.parent.parent.epoch) if isinstance(value, int | float) else value
        number_format = _standard_format(value)
    elif isinstance(value, date) and (number_format in _REGIONAL_FORMATS or has_era(number_format)):
        number_format = "yyyy-mm-dd h:mm" if "h" in number_format else "yyyy-mm-dd"
    else:
        return as_shown(value, number_format)
    shown = as_shown(value, number_format)
    if not notes:
        notes.append(
            f"Cell {cell.coordinate} has a date or time whose look depends on the computer's region, "
            f"so such cells are read like {shown}; store them as text to keep another form."
        )
    return shown


def _standard_format(value: object) -> str:
    if not isinstance(value, datetime):
        return "h:mm:ss"
    return "yyyy-mm-dd" if value.time() == time() else "yyyy-mm-dd h:mm:ss"


def _check_extent(lines: int, cells: int, name: str) -> None:
    if lines > limits.MAX_LINES or cells > limits.MAX_CELLS:
        raise Refusal(
            f"A sheet of {name} spans more than {limits.MAX_LINES:,} rows or {limits.MAX_CELLS:,} cells, "
            "empty ones included; copy the two columns of pairs to a new file."
        )
