"""Tell a file's format by its content, and read it as a table."""

import re

from s2s.errors import Refusal
from s2s.pairs import limits
from s2s.pairs.archives import ZIP_SIGNATURE, Parallel, unpack
from s2s.pairs.decoding import decode, encoding_called
from s2s.pairs.delimited import read_text
from s2s.pairs.json_records import read_json
from s2s.pairs.layout import filled_cells
from s2s.pairs.lines import WHOLE_LINES
from s2s.pairs.parallel import read_parallel
from s2s.pairs.records import Row, Table
from s2s.pairs.rows import separator_called
from s2s.pairs.workbook import read_workbook

Content = bytes | str | Parallel

_OLD_OFFICE_SIGNATURE = b"\xd0\xcf\x11\xe0"
# These are full of commas, so they would pass for a table of nonsense.
_DOCUMENT = re.compile(r"\s*+(%PDF-|\{\\rtf|<\?xml |<!DOCTYPE )")


def read_table(content: Content, name: str, separator: str | None, encoding: str | None) -> Table:
    table = _by_format(
        content, name, separator and separator_called(separator), encoding and encoding_called(str(encoding))
    )
    if not table.rows:
        raise Refusal(f"There is nothing in {name}; give one pair a line, the source and then the target.")
    if any(len(row.cells) > limits.MAX_COLUMNS for row in table.rows):
        raise limits.too_many_cells(name)
    if not any(filled_cells(row) > 1 for row in table.rows):
        fix = "choose another separator" if table.separator else "put sources and targets in two columns"
        raise Refusal(f"No row of {name} has two filled cells; {fix}.")
    return table


def read_list(content: Content, name: str, encoding: str | None) -> Table:
    """Each line of text is one cell."""
    if isinstance(content, Parallel):
        raise Refusal("A language model learns from one file of lines, so give one.")
    return _by_format(content, name, WHOLE_LINES, encoding and encoding_called(str(encoding)))


def _by_format(content: Content, name: str, separator: str | None, encoding: str | None) -> Table:
    if isinstance(content, str):
        try:
            limits.check_size(len(content.encode()), name)
        except UnicodeEncodeError as error:
            raise Refusal(f"There is half of a character in {name}; copy the text again.") from error
    elif isinstance(content, bytes):
        limits.check_size(len(content), name)
        content = unpack(content, name)
    if isinstance(content, Parallel):
        return read_parallel(content, name, encoding)
    if isinstance(content, bytes) and content.startswith(_OLD_OFFICE_SIGNATURE):
        raise Refusal(f"Could not open {name}, an old xls or password-protected file; save it as plain xlsx.")
    if isinstance(content, bytes) and content.startswith(ZIP_SIGNATURE):
        return read_workbook(content, name)

    notes: list[str] = []
    text, encoding = decode(content, name, encoding, notes)
    text = text.replace("\r", "\n")
    if separator in (None, WHOLE_LINES) and _DOCUMENT.match(text):
        raise Refusal(f"Could not read {name}, which is a document; save the pairs as CSV or xlsx.")
    if separator == WHOLE_LINES:
        rows = [Row(number, [line]) for number, line in enumerate(text.split("\n"), 1) if line.strip()]
        return Table(rows, separator, notes, encoding)
    records = None if separator else read_json(text, name, notes, encoding)
    return records or read_text(text, name, separator, notes, encoding)
