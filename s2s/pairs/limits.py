"""How much is read, and the refusals beyond it."""

from s2s.errors import Refusal
from s2s.text import MAX_TOKENS as MAX_TOKENS
from s2s.text import MAX_VOCABULARY as MAX_VOCABULARY

MEGABYTE = 1024 * 1024
MAX_BYTES = 25 * MEGABYTE
MAX_PAIRS = 250_000

# These keep time and memory in proportion to the file, whatever its shape.
MAX_ROWS = MAX_PAIRS + 10_000  # with room for a title, a header and rows that are left out
MAX_LINES = 1_000_000  # blank ones included
MAX_COLUMNS = 1_000
MAX_CELLS = 5_000_000
MAX_CELL_CHARACTERS = 10_000
MAX_UNPACKED_BYTES = 5 * MAX_BYTES  # a workbook's XML is several times the size of its text


def check_size(size: int, name: str) -> None:
    if size > MAX_BYTES:
        raise Refusal(f"The limit is {MAX_BYTES // MEGABYTE} MB and {name} is larger; use a part of it.")


def too_many_rows(name: str) -> Refusal:
    return Refusal(f"The limit is {MAX_PAIRS:,} pairs and {name} has more rows than that; use a part of it.")


def too_many_cells(name: str) -> Refusal:
    return Refusal(
        f"The limit is {MAX_COLUMNS:,} columns and {MAX_CELLS:,} cells, and {name} has more; "
        "copy the two columns of pairs to a new file."
    )
