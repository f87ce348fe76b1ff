"""A list of runs."""

from collections.abc import Sequence

from markupsafe import Markup

from s2s.server.entry import Entry
from s2s.views.controls import button
from s2s.views.markup import table


def runs_table(entries: Sequence[Entry], chosen: str) -> Markup:
    rows = (
        (
            button(entry.label, "runs.choose", entry.id, "link", aria_current=entry.id == chosen and "true"),
            *_row(entry),
        )
        for entry in entries
    )
    return table([("Run", "Held-out score", "State", "Epochs", "Parameters"), *rows], "runs")


def _row(entry: Entry) -> tuple[str, ...]:
    run = entry.run
    ending = {"": "paused", "early": "finished early"}.get(run.ending, run.ending) if run else "paused"
    state = ("training" if entry.busy else ending) + " (not saved)" * bool(entry.unsaved)
    if not run:
        return "–", entry.note or state, "0", "–"
    lead = run.facts.headline
    score = f"{lead.named(lead.of(run.score))} on {run.score.count:,}" if run.score else "–"
    return score, state, "–" if entry.busy else f"{run.epoch:.3g}", f"{run.parameters:,}"
