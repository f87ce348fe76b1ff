"""What the class keeps of a run: plain values, which outlast the run itself and any change of its format."""

from typing import Any, NamedTuple

from s2s.data.measures import EXACT_MATCH
from s2s.data.metrics import Score
from s2s.errors import Refusal
from s2s.runs.defaults import shortest_form
from s2s.runs.run import Run
from s2s.server.classroom.challenge import costs
from s2s.server.entry import Entry
from s2s.server.questions import trained


class Share(NamedTuple):
    """An exact match, with its 95% interval."""

    value: float
    low: float
    high: float
    inputs: int

    @classmethod
    def of(cls, score: Score) -> Share:
        return cls(score.exact_match, *score.exact_match_interval, score.count)

    def __str__(self) -> str:
        return EXACT_MATCH.ranged(self.value, self.low, self.high)


def at_rest(entry: Entry) -> Run:
    if entry.busy:
        raise Refusal("That run is still training: wait for it to finish, or stop it.")
    return trained(entry)


def check_unchanged(entry: Entry, run: Run) -> None:
    """After waiting for a score, which must be of the run that was checked."""
    if at_rest(entry).step != run.step:
        raise Refusal("That run has trained further meanwhile: send it again.")


def described(entry: Entry) -> dict[str, Any]:
    run = trained(entry)
    settings = " ".join(f"{name}={value}" for name, value in shortest_form(run.settings).items())
    return {"run": entry.name, "settings": settings, "trained_here": entry.trained_here} | costs(run)
