"""The result of testing a run, which lengths to test, and the sentence that says what happened."""

import math
import re
import unicodedata
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from s2s.config.settings import Settings
from s2s.data.measures import BROKEN, EXACT_MATCH, HOLDS, MEASURES, Kind, tabled
from s2s.data.metrics import Marked, Score, percent
from s2s.errors import Refusal
from s2s.runs.run import Run
from s2s.tasks.base import quoted
from s2s.text import counted

MOST_SEQUENCES = 1000
MOST_LENGTHS = 100


@dataclass(frozen=True)
class Group:
    """The test sequences of one length, operator or form."""

    label: int | str
    score: Score
    by_position: tuple[float, ...]
    rows: tuple[Marked, ...]


@dataclass(frozen=True)
class Evaluation:
    grouped_by: str
    groups: tuple[Group, ...]
    trained: tuple[int, int] | None  # the range of lengths, where groups are lengths
    overall: Score | None = None  # where the groups are parts of one test set
    notes: tuple[str, ...] = ()
    kind: Kind = "exact"

    def __getitem__(self, label: int | str) -> Score:
        return {group.label: group.score for group in self.groups}[label]

    def __str__(self) -> str:
        return self.sentence

    @property
    def sentence(self) -> str:
        return _about_groups(self) if self.overall else _about_lengths(self)


def trained_range(run: Run) -> tuple[int, int] | None:
    task = run.settings.task_spec
    if task.longest_trained:
        return run.settings.min_length, run.settings.length
    return None if task.generated else run.facts.source_lengths


def nearby_lengths(settings: Iterable[Settings]) -> list[int]:
    """The ends of what was trained on, and one either side."""
    ends = ((each.min_length - 1, each.min_length, each.length, each.length + 1) for each in settings)
    return sorted({length for four in ends for length in four} - {0})


def wider_lengths(settings: Sequence[Settings]) -> list[int]:
    """The nearby lengths, and a few more from one to twice the longest that was trained on."""
    longest = max(each.length for each in settings)
    top = min(2 * longest, settings[0].task_spec.longest_tested)
    return sorted({*nearby_lengths(settings), 1, math.ceil(longest / 2), min(longest + 2, top), top})


def sequences_at(length: int) -> int:
    """Long sequences cost more each, so fewer are tested unless more are asked for."""
    return max(100, min(MOST_SEQUENCES, 20_000 // length))


def read_lengths(typed: object, settings: Settings) -> list[int]:
    """From `4 5 6`, `4,5,6`, `1-10, 100`, or numbers."""
    task = settings.task_spec
    if not task.longest_trained:
        raise Refusal(f"The {task.name} task has no length to choose; it is scored by {task.grouped_by}.")
    if isinstance(typed, Iterable) and not isinstance(typed, str):
        typed = " ".join(map(str, typed))
    text = re.sub(r"\s*(?:-|–|\.\.|to)\s*", "-", unicodedata.normalize("NFKC", str(typed)).lower())
    lengths: set[int] = set()
    for part in re.findall(r"[^\s,;\[\]()]+", text):
        if not re.fullmatch(r"[0-9]{1,9}(-[0-9]{1,9})?", part):
            raise Refusal(
                f"{quoted(part)} is not a length: use whole numbers or ranges, as in 4 5 6 or 1-10."
            )
        ends = sorted(map(int, part.split("-")))
        if ends[0] < 1 or ends[-1] > task.longest_tested:
            raise Refusal(
                f"Lengths for {task.name} run from 1 to {task.longest_tested}, so {part} is out of range."
            )
        lengths.update(range(ends[0], ends[-1] + 1))
    if not lengths:
        raise Refusal("No length was given: type some, as in 4 5 6.")
    if len(lengths) > MOST_LENGTHS:
        raise Refusal(f"That is {len(lengths)} lengths, and the most at once is {MOST_LENGTHS}.")
    return sorted(lengths)


def score_table(result: Evaluation, generated: bool = True) -> list[list[str]]:
    """A heading row, then a row for each group."""
    measures = tabled(MEASURES[result.kind], generated)
    rows = [[result.grouped_by.capitalize(), "Inputs", *(each.title for each in measures)]]
    scores = [(group.label, group.score) for group in result.groups]
    for label, score in scores + ([("all", result.overall)] if result.overall else []):
        rows.append([str(label), f"{score.count:,}", *(each.with_range(score) for each in measures)])
    return rows


def _about_lengths(result: Evaluation) -> str:
    low, high = result.trained or (0, 0)
    exact = {int(group.label): group.score.exact_match for group in result.groups}
    inside = {length: share for length, share in exact.items() if low <= length <= high}
    opening = f"Trained at length {low}" if low == high else f"Trained at lengths {low} to {high}"

    def at(length: int) -> str:
        return f"{percent(exact[length])} at length {length}"

    parts = []
    if inside:
        where = "there" if low == high else f"at length {max(inside)}"
        parts.append(f"gets {percent(exact[max(inside)])} right {where}")
        weakest = min(inside, key=lambda length: inside[length])
        if inside[weakest] < min(HOLDS, inside[max(inside)]):
            parts[0] += f" ({at(weakest)})"
        if max(inside.values()) < BROKEN:
            return f"{opening}, it has not learned the task: it {parts[0]}."
    shorter = sorted((length for length in exact if length < low), reverse=True)
    longer = sorted(length for length in exact if length > high)
    for side, outward in (("shorter", shorter), ("longer", longer)):
        weak = next((length for length in outward if exact[length] < HOLDS), None)
        broken = next((length for length in outward if exact[length] < BROKEN), None)
        if weak is None and outward:
            parts.append(f"holds at every {side} length tested ({at(outward[-1])})")
        elif broken is not None:
            steps = at(broken) if weak in (None, broken) else f"{at(weak or 0)}, {at(broken)}"
            parts.append(f"breaks on {side} inputs ({steps})")
        elif weak is not None:
            parts.append(f"slips on {side} inputs ({at(min(outward, key=lambda length: exact[length]))})")
    return f"{opening}, it " + (f"{', '.join(parts[:-1])} and {parts[-1]}." if parts[1:] else f"{parts[0]}.")


def _about_groups(result: Evaluation) -> str:
    assert result.overall
    lead, inputs = MEASURES[result.kind][0], counted(result.overall.count, "input")
    value = lead.of(result.overall)
    opening = (
        f"It gets {percent(value)} of {inputs} exactly right"
        if lead == EXACT_MATCH
        else f"It scores {lead.named(value)} on {inputs}"
    )
    if len(result.groups) < 2:
        return f"{opening}."
    worst = min(result.groups, key=lambda group: max(map(lead.merit, lead.interval(group.score))))
    best = max(result.groups, key=lambda group: min(map(lead.merit, lead.interval(group.score))))
    if not lead.clearly_ahead([best.score], [worst.score]):
        return f"{opening}, with no clear difference by {result.grouped_by}."
    better, worse = (f"{group.label} ({lead.text(lead.of(group.score))})" for group in (best, worst))
    return f"{opening}; by {result.grouped_by}, it does better at {better} than at {worse}."
