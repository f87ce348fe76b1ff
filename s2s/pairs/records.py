"""The plain data that reading passes along and returns."""

from dataclasses import dataclass, field
from typing import NamedTuple

from s2s.text import Split


class Row(NamedTuple):
    line: int
    cells: list[str]  # trimmed, and at least one is filled


@dataclass(frozen=True)
class Table:
    rows: list[Row]
    separator: str | None  # None for a workbook, where no cell can have been split by accident
    notes: list[str]


@dataclass(frozen=True)
class LeftOut:
    line: int
    reason: str

    def __str__(self) -> str:
        return f"Line {self.line} was left out: {self.reason.rstrip('.')}."


class Reading(NamedTuple):
    """The options that read a file the same way again. They hold none of its text."""

    columns: tuple[str, str]  # by number, from 1
    header: bool
    separator: str | None


@dataclass(frozen=True)
class Pairs:
    name: str
    sources: list[str]
    targets: list[str]
    source_split: Split
    target_split: Split
    column_names: list[str]
    columns: tuple[int, int]
    has_header: bool
    left_out: list[LeftOut]
    # Sentences on what the user should check: unused columns, other sheets, an older encoding.
    notes: list[str] = field(default_factory=list)
    separator: str | None = None  # if one was chosen

    @property
    def reading(self) -> Reading:
        return Reading((str(self.columns[0] + 1), str(self.columns[1] + 1)), self.has_header, self.separator)
