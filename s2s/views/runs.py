"""A list of runs."""

from collections.abc import Sequence

from s2s.lab.entry import Entry
from s2s.metrics import percent
from s2s.views.markup import Html, table


def runs_table(entries: Sequence[Entry]) -> Html:
    return table([("Run", "State", "Epochs", "Held-out exact match", "Parameters"), *map(_row, entries)])


def _row(entry: Entry) -> tuple[str, ...]:
    run = entry.run
    ending = {"": "paused", "early": "finished early"}.get(run.ending, run.ending) if run else "paused"
    state = " ".join(filter(None, ("training" if entry.busy else ending, entry.unsaved and "(not saved)")))
    if not run:
        return entry.label, entry.note or state, "0", "–", "–"
    score = f"{percent(run.score.exact_match)} of {run.score.count:,}" if run.score else "–"
    return entry.label, state, f"{run.epoch:.3g}", score, f"{run.parameters:,}"
