"""The plain data that reading passes along and returns."""

from dataclasses import dataclass, field
from typing import NamedTuple

from s2s.text import Split

BETWEEN_ITEMS = "\x1f"  # joins a JSON list into one cell; `normalise` takes it for white space
AS_HEADER = "read as the header"  # the one reason for leaving a row out that loses nothing


class Row(NamedTuple):
    line: int
    cells: list[str]  # trimmed, and at least one is filled


@dataclass(frozen=True)
class Table:
    rows: list[Row]
    separator: str | None  # None if the format itself has cells, so that none can have been split by accident
    notes: list[str]
    encoding: str | None = None  # if it was chosen, or is not Unicode
    headings: list[str] | None = None  # if the format names its columns, so that no header is looked for


@dataclass(frozen=True)
class LeftOut:
    line: int
    reason: str

    def __str__(self) -> str:
        return f"Line {self.line} was left out: {self.reason.rstrip('.')}."


class Reading(NamedTuple):
    """The options that read a file the same way again. They hold none of its text."""

    columns: tuple[str, str]  # by number from 1, or joined as in "1+2"
    header: bool | None
    separator: str | None
    encoding: str | None = None
    answer_separator: str | None = None


OPTIONS: tuple[str, ...] = Reading._fields


@dataclass(frozen=True)
class Pairs:
    name: str
    sources: list[str]
    targets: list[str]
    source_split: Split
    target_split: Split
    column_names: list[str]  # the file's own, then any that were joined from them
    columns: tuple[int, int]  # positions in `column_names`
    has_header: bool
    reading: Reading
    left_out: list[LeftOut]
    # Sentences on what the user should check: the first row, unused columns, other sheets, an older encoding.
    notes: list[str] = field(default_factory=list)

    @property
    def column_choices(self) -> list[tuple[str, str]]:
        """Each column's name, and the value of `columns` that chooses it."""
        used = dict(zip(self.columns, self.reading.columns, strict=True))
        return [(name, used.get(index, str(index + 1))) for index, name in enumerate(self.column_names)]
