"""A list for a language model, as pairs: each line is its own source and target."""

from s2s.errors import Refusal
from s2s.pairs import limits
from s2s.pairs.records import LeftOut, Pairs, Reading, Table
from s2s.pairs.sift import Pair, keep_within_limits
from s2s.text import Split, normalise

WHOLE_LINES = "\n"  # the separator that reads a file in this way


def as_pairs(table: Table, name: str, header: bool | None, split: Split | None) -> Pairs:
    if wide := next((row for row in table.rows if sum(map(bool, row.cells)) > 1), None):
        raise Refusal(f"Row {wide.line} of {name} has several cells; keep only the column to learn from.")
    heading, rows = table.rows[: bool(header)], table.rows[bool(header) :]
    if len(rows) > limits.MAX_PAIRS:
        raise limits.too_many_rows(name)
    texts = ((row.line, normalise("".join(row.cells))) for row in rows)
    lines = [Pair(number, text, text) for number, text in texts if text]
    if not lines:
        raise Refusal(f"There is nothing in {name}; give one name, word or short text a line.")
    split = split or "characters"
    lines, too_long = keep_within_limits(lines, split, split, name)
    return Pairs(
        name=name,
        sources=[line.source for line in lines],
        targets=[line.target for line in lines],
        source_split="characters",
        target_split=split,
        column_names=["Line"],
        columns=(0, 0),
        has_header=bool(header),
        reading=Reading(("1", "1"), bool(header), WHOLE_LINES, table.encoding),
        left_out=[*(LeftOut(row.line, "read as the header") for row in heading), *too_long],
        notes=table.notes,
    )
