"""Read the two sides of a parallel corpus as a table."""

from s2s.errors import Refusal
from s2s.pairs import limits
from s2s.pairs.archives import Parallel, unpack
from s2s.pairs.decoding import decode
from s2s.pairs.records import Row, Table
from s2s.text import counted


def read_parallel(files: Parallel, name: str, encoding: str | None) -> Table:
    notes: list[str] = []
    (sources, first), (targets, second) = (
        _lines(content, side, encoding, notes) for content, side in zip(files[:2], files.names, strict=True)
    )
    if len(sources) != len(targets):  # blank lines at the very end shift nothing
        for lines in (sources, targets):
            while lines and not lines[-1]:
                lines.pop()
    if len(sources) != len(targets):
        raise Refusal(
            f"The two sides need the same number of lines, but {files.names[0]} has "
            f"{counted(len(sources), 'line')} and {files.names[1]} has {len(targets):,}."
        )
    rows = [
        Row(line, [*cells]) for line, cells in enumerate(zip(sources, targets, strict=True), 1) if any(cells)
    ]
    if len(rows) > limits.MAX_ROWS:
        raise limits.too_many_rows(name)
    if rows and all("\t" in cell for row in rows for cell in row.cells):
        raise Refusal(
            f"Every line of {name} has a tab, so each file seems to hold whole pairs; "
            "give one as the data and the other as the validation."
        )
    return Table(rows, None, notes, first if first == second else None, ["sources", "targets"])


def _lines(content: bytes, name: str, encoding: str | None, notes: list[str]) -> tuple[list[str], str | None]:
    plain = unpack(content, name)
    if isinstance(plain, Parallel):
        raise Refusal(f"Both sides are already in {name}; give it alone.")
    text, encoding = decode(plain, name, encoding, notes)
    # Crawled sentences hold stray carriage returns, which would shift one side against the other.
    lines = text.removesuffix("\n").split("\n") if "\n" in text else text.split("\r")
    return [line.strip() for line in lines], encoding
