"""A challenge: a task, a goal and limits, and the secret inputs that it is scored on."""

import hmac
import secrets
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from random import Random
from typing import Any

from s2s.config.settings import SPECS, Settings, Spec
from s2s.data.dataset import Answers, is_held_out
from s2s.errors import Refusal
from s2s.experiments import toml_file
from s2s.experiments.evaluation import read_lengths
from s2s.experiments.toml_file import at
from s2s.runs.defaults import resolve
from s2s.runs.run import Run
from s2s.server.classroom.room import read_name

SHIPPED = Path(__file__).parent / "challenges"
INPUTS, FEWEST_INPUTS = 500, 100  # in the live set, and as many in the final one
LONGEST_ABOUT = 600
PROBE = 10_000  # draws; if none repeats, there are tens of millions of inputs or more

# What can be limited or ranked by. A file's parameters are counted as it is opened; the rest it only claims.
COSTS = {
    "parameters": "parameters",
    "steps": "training steps",
    "examples": "examples",
    "length": "longest training length",
}
NUMBERS = {
    "pass_mark": Spec("The pass mark", "", 0.95, 0.01, 1),
    "attempts": Spec("Attempts", "", 5, 1, 100),
}
RANK = Spec("The ranking", "", "", choices=("exact_match", *COSTS))


@dataclass(frozen=True)
class Challenge:
    """Its fields are the keys of its file."""

    title: str
    about: str
    task: str
    test_lengths: list[int]  # none for a task that has no length
    pass_mark: float
    rank_by: str
    attempts: int
    limits: dict[str, int]

    @property
    def usual(self) -> Settings:
        """The task's defaults, at the length nearest to the test's that is allowed."""
        settings = resolve({"task": self.task})
        if not self.test_lengths:
            return settings
        longest = self.limits.get("length", settings.task_spec.longest_trained)
        length = min(self.test_lengths[-1], longest, settings.task_spec.longest_trained)
        return resolve({"task": self.task, "length": max(length, int(SPECS["length"].low))})

    def check(self, run: Run, trained_here: bool) -> None:
        """Refuses a run that does not qualify."""
        if run.settings.task != self.task:
            raise Refusal(f"This challenge is on {self.task}, and that run learned {run.settings.task}.")
        if not trained_here and (why := self.why_no_files()):
            raise Refusal(f"This challenge takes only runs that were trained on this server, since {why}.")
        for name, most in self.limits.items():
            if (cost := costs(run)[name]) > most:
                raise Refusal(f"That run is over the limit on {COSTS[name]}: {cost:,}, against {most:,}.")

    def why_no_files(self) -> str:
        """Empty if an uploaded run can be trusted as far as one trained here."""
        for name in (*self.limits, self.rank_by):
            if name in COSTS and name != "parameters":
                return f"a file cannot prove its {COSTS[name]}"
        if _is_small(self.task, tuple(self.test_lengths)):
            return "there are so few inputs that a file could have been trained on all of them"
        return ""

    def draw_inputs(self) -> tuple[Answers, Answers]:
        """A live set and a final one, from a seed that nobody knows.

        They come from the held-out side of the split, which no seed or length moves, so no run of the lab's
        trains on them. Sources that give each other away share a key, and go to the same set.
        """
        task, secret = self.usual.task_spec, secrets.token_bytes(32)
        rng, lengths = Random(secret), self.test_lengths or [self.usual.length]
        sets: tuple[Answers, Answers] = {}, {}
        for _ in range(100 * INPUTS):
            source = task.sample(rng, rng.choice(lengths))
            side = sets[hmac.digest(secret, task.key(source).encode(), "sha256")[0] % 2]
            if len(side) < INPUTS and is_held_out(task, source):
                side[source] = (task.solve(source) or "",)
            if min(map(len, sets)) == INPUTS:
                break
        if min(map(len, sets)) < FEWEST_INPUTS:
            raise Refusal(
                f"{self.task} has too few held-out inputs there for two secret sets of {FEWEST_INPUTS}: "
                "test at a greater length."
            )
        return sets


def costs(run: Run) -> dict[str, int]:
    settings = run.settings
    return dict(zip(COSTS, (run.parameters, run.step, settings.examples, settings.length), strict=True))


def read(given: Mapping[str, Any]) -> Challenge:
    toml_file.check_keys(given, Challenge.__annotations__, ("title", "task"))
    with at("title"):
        title = read_name(str(given["title"]))
    with at("about"):
        if len(about := " ".join(str(given.get("about", "")).split())) > LONGEST_ABOUT:
            raise Refusal(f"A description has at most {LONGEST_ABOUT} characters, not {len(about)}.")
    with at("task"):
        settings = resolve({"task": given["task"]})
        if not settings.task_spec.generated:
            raise Refusal("A challenge needs a task that makes its own examples, to draw secret ones from.")
    with at("test_lengths"):
        has_length = settings.task_spec.longest_trained > 0
        typed = given.get("test_lengths") or (settings.length if has_length else None)
        lengths = read_lengths(typed, settings) if typed else []
    numbers = {}
    for name, spec in NUMBERS.items():
        with at(name):
            numbers[name] = spec.read(given.get(name, spec.default))
    with at("rank_by"):
        rank_by = RANK.read(given.get("rank_by", RANK.choices[0]))
    with at("limits"):
        toml_file.check_keys(given.get("limits", {}), COSTS)
    limits = {}
    for name, most in given.get("limits", {}).items():
        with at("limits", name):
            least = SPECS[name].low if name in SPECS else 1
            limits[name] = Spec(f"The limit on {COSTS[name]}", "", 1, least, 10**9).read(most)
    if not has_length and "length" in (*limits, rank_by):
        with at("limits", "length") if "length" in limits else at("rank_by"):
            raise Refusal(f"The {settings.task} task has no length.")
    return Challenge(title, about, settings.task, lengths, rank_by=rank_by, limits=limits, **numbers)


def load(path: Path, tried: bool = True) -> Challenge:
    """With `tried`, it is also shown to have enough inputs."""
    with toml_file.reading(path) as given:
        challenge = read(given)
        with at("test_lengths"):
            if tried:
                challenge.draw_inputs()
        return challenge


@cache
def shipped() -> dict[str, Challenge]:
    return {path.stem: load(path, tried=False) for path in sorted(SHIPPED.glob("*.toml"))}


@cache
def _is_small(task: str, lengths: tuple[int, ...]) -> bool:
    settings, rng = resolve({"task": task}), Random(0)
    spec, shortest = settings.task_spec, min(lengths, default=settings.length)
    return len({spec.key(spec.sample(rng, shortest)) for _ in range(PROBE)}) < PROBE
