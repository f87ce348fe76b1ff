"""From a file or pasted text to pairs."""

import re
from pathlib import Path
from typing import Any, get_args

from s2s.errors import Refusal
from s2s.pairs import limits
from s2s.pairs.columns import find_columns, guess_columns, name_columns
from s2s.pairs.delimited import read_text
from s2s.pairs.layout import filled_cells, find_layout
from s2s.pairs.records import Pairs, Table
from s2s.pairs.rows import SEPARATORS
from s2s.pairs.sift import keep_within_limits, take_pairs
from s2s.pairs.workbook import read_workbook
from s2s.text import Split, normalise, suggest_split

_ZIP_SIGNATURE = b"PK\x03\x04"
_OLD_OFFICE_SIGNATURE = b"\xd0\xcf\x11\xe0"
# These are full of commas, so they would pass for a table of nonsense.
_OTHER_FORMAT = re.compile(r'\s*(\[\s*)?\{\s*"[^"\n]*"\s*:[^\t\n]*(\n|$)|%PDF-|\{\\rtf|<\?xml |<!DOCTYPE ')


def read_pairs(
    content: bytes | str,
    name: str = "pasted text",
    *,
    columns: tuple[str, str] | None = None,
    header: bool | None = None,
    source_split: Split | None = None,
    target_split: Split | None = None,
    separator: str | None = None,
) -> Pairs:
    """Read a file's bytes, or pasted text. An option left as None is worked out from the content."""
    _check_options(columns, source_split, target_split, separator)
    chosen = None if columns is None else (normalise(str(columns[0])), normalise(str(columns[1])))
    table = _read_table(content, name, separator)
    chosen_names = {each.casefold() for each in chosen or () if not re.fullmatch(r"(?i)(column )?\d+", each)}
    layout = find_layout(table, header, chosen_names)
    if not layout.body:
        raise Refusal(f"There is only a header in {name}; add pairs below it, or say that it has no header.")

    names, notes = name_columns(layout), list(table.notes)
    used = find_columns(chosen, names) if chosen else guess_columns(layout, names, notes)
    pairs, left_out = take_pairs(layout, used, table.separator, name)
    source_split = source_split or suggest_split(pair.source for pair in pairs)
    target_split = target_split or suggest_split(pair.target for pair in pairs)
    pairs, too_long = keep_within_limits(pairs, source_split, target_split, name)
    return Pairs(
        name=name,
        sources=[pair.source for pair in pairs],
        targets=[pair.target for pair in pairs],
        source_split=source_split,
        target_split=target_split,
        column_names=names,
        columns=used,
        has_header=layout.header is not None,
        left_out=sorted(left_out + too_long, key=lambda row: row.line),
        notes=notes,
        separator=separator,
    )


def read_pairs_file(path: str | Path, **options: Any) -> Pairs:
    """Takes the options of `read_pairs`. The pairs are named after the file, without its folder."""
    file = Path(path)
    try:
        if file.is_dir():
            raise Refusal(f"Could not read {path}, which is a folder; choose a file of pairs.")
        limits.check_size(file.stat().st_size, file.name)
        with file.open("rb") as stream:
            content = stream.read(limits.MAX_BYTES + 1)  # a pipe has no size to check beforehand
    except Refusal:
        raise
    except (OSError, ValueError) as error:
        cause = getattr(error, "strerror", None) or str(error)
        raise Refusal(f"Could not read {path} ({cause.lower()}); check its name and permissions.") from error
    return read_pairs(content, **{"name": file.name, **options})


def _check_options(
    columns: tuple[str, str] | None, source_split: str | None, target_split: str | None, separator: str | None
) -> None:
    if columns is not None and (isinstance(columns, str) or len(columns) != 2):
        raise Refusal("Choose exactly two columns: the source, then the target.")
    for split in (source_split, target_split):
        if split is not None and split not in get_args(Split):
            raise Refusal(f"Text cannot be split into “{split}”; choose characters or words.")
    if separator is not None and separator not in SEPARATORS:
        raise Refusal(f"There is no separator called “{separator}”; choose tab, comma or semicolon.")


def _read_table(content: bytes | str, name: str, separator: str | None) -> Table:
    limits.check_size(len(content), name)
    try:
        raw = content.encode() if isinstance(content, str) else content
    except UnicodeEncodeError as error:
        raise Refusal(f"There is half of a character in {name}; copy the text again.") from error
    limits.check_size(len(raw), name)
    if raw.startswith(_OLD_OFFICE_SIGNATURE):
        raise Refusal(f"Could not open {name}, an old xls or password-protected file; save it as plain xlsx.")
    if separator is None and _OTHER_FORMAT.match(raw[:1_000].decode(errors="ignore")):
        raise Refusal(f"Could not read {name}, which is JSON or a document; save the pairs as CSV or xlsx.")

    table = (
        read_workbook(raw, name) if raw.startswith(_ZIP_SIGNATURE) else read_text(content, name, separator)
    )
    if not table.rows:
        raise Refusal(f"There is nothing in {name}; give one pair a line, the source and then the target.")
    if any(len(row.cells) > limits.MAX_COLUMNS for row in table.rows):
        raise limits.too_many_cells(name)
    if not any(filled_cells(row) > 1 for row in table.rows):
        fix = "choose another separator" if table.separator else "put sources and targets in two columns"
        raise Refusal(f"No row of {name} has two filled cells; {fix}.")
    return table
