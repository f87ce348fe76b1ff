"""A list of runs."""

from collections.abc import Sequence

from markupsafe import Markup

from s2s.data.metrics import percent
from s2s.server.entry import Entry
from s2s.views.markup import table


def runs_table(entries: Sequence[Entry]) -> Markup:
    return table([("Run", "Held-out exact match", "State", "Epochs", "Parameters"), *map(_row, entries)])


def _row(entry: Entry) -> tuple[str, ...]:
    run, name = entry.run, entry.id if entry.pretrained else entry.label
    ending = {"": "paused", "early": "finished early"}.get(run.ending, run.ending) if run else "paused"
    state = ("training" if entry.busy else ending) + " (not saved)" * bool(entry.unsaved)
    if not run:
        return name, "–", entry.note or state, "0", "–"
    score = f"{percent(run.score.exact_match)} of {run.score.count:,}" if run.score else "–"
    return name, score, state, f"{run.epoch:.3g}", f"{run.parameters:,}"
