"""Tables as CSV that Excel opens correctly."""

import csv
import io
import re
from collections.abc import Iterable, Sequence

from s2s.experiments.evaluation import Evaluation
from s2s.runs.run import Run

# A spreadsheet would run these as formulas, or turn them into other numbers or dates.
_NOT_SAFE_AS_TEXT = re.compile(
    r"\s*[=+\-@＝＋－＠]|[\t\r]|0[0-9]+$|[0-9]{12,}$|[0-9.]+[eE][+-]?[0-9]+$|[0-9]+([-/:][0-9]+)+$"
)


def to_csv(rows: Iterable[Sequence[object]]) -> bytes:
    """With a byte-order mark, without which Excel misreads UTF-8. An apostrophe keeps risky text as text."""
    file = io.StringIO()
    csv.writer(file, quoting=csv.QUOTE_NONNUMERIC).writerows(
        [f"'{cell}" if isinstance(cell, str) and _NOT_SAFE_AS_TEXT.match(cell) else cell for cell in row]
        for row in rows
    )
    return file.getvalue().encode("utf-8-sig")


def history_rows(runs: Sequence[tuple[str, Run]]) -> list[Sequence[object]]:
    rows = [{"run": name, "seed": run.settings.seed} | row for name, run in runs for row in run.history]
    return (
        [list(rows[0]), *(list(row.values()) for row in rows)] if rows else [["run", "seed", "step", "epoch"]]
    )


def prediction_rows(results: Sequence[tuple[str, Evaluation]]) -> list[Sequence[object]]:
    rows: list[Sequence[object]] = [
        ("run", results[0][1].grouped_by, "input", "expected", "predicted", "right")
    ]
    for name, result in results:
        for group in result.groups:
            rows += [(name, group.label, r.source, r.expected, r.predicted, int(r.right)) for r in group.rows]
    return rows
