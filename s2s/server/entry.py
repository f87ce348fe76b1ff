"""One run as the server keeps it: whose it is, its latest state, and what it is doing now."""

import contextlib
import time
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple

from s2s.config.settings import Settings
from s2s.data.dataset import Facts
from s2s.errors import Refusal
from s2s.runs.estimate import run_seconds
from s2s.runs.run import Run
from s2s.server.turns import Job
from s2s.tasks import EXAMPLES

NO_PAIRS = "This run came without its pairs: give it the same file in the Runs tab."
SCORING = 1.25  # scoring adds about a quarter to the time of the steps


class PairsFile(NamedTuple):
    """A visitor's stored file, and how to read it."""

    path: Path
    name: str
    options: tuple[tuple[str, Any], ...]


@dataclass(eq=False)
class Entry:
    id: str
    owner: str  # empty for a run that everyone may see: pretrained, or part of the lesson
    name: str
    settings: Settings
    created: float = field(default_factory=time.time)
    group: str = ""  # shared by the runs of one comparison
    pairs: PairsFile | None = None
    facts: Facts | None = None  # of the pairs, for estimates before the first step
    run: Run | None = None  # None before the first step; without its arrays while they are only on disk
    pretrained: bool = False

    # The rest lasts only as long as the server does.
    active: bool = False  # it wants more turns
    job: Job | None = None
    payer: str = ""  # whose turns it uses
    until: int | None = None  # pause at this epoch
    stopping: bool = False
    slow: bool = False
    note: str = ""  # why it paused or failed
    unsaved: str = ""  # why its latest state is not on disk
    watched: float = field(default_factory=time.monotonic)
    saved: float = 0.0

    @property
    def label(self) -> str:
        return f"{self.id}. {self.name}" if self.owner else self.name

    def input_for(self, typed: str) -> str:
        """What was typed if it suits this run's task, or else something that does."""
        task, run = self.settings.task_spec, self.run
        with contextlib.suppress(Refusal):
            tokens = task.source_tokens(task.parse_all(typed)[0])
            unknown = run.facts.source_vocabulary.unknown(tokens) if run else ()
            if (typed == task.example or typed not in EXAMPLES) and len(unknown) < len(set(tokens)) / 2:
                return typed
        return task.example or (run.examples[0][0] if run and run.examples else "")

    @property
    def busy(self) -> bool:
        return self.active or self.job is not None

    @property
    def ended(self) -> bool:
        return bool(self.run and self.run.ending)

    def seconds_left(self, pace: float) -> float:
        """Of one core's work: measured once there is enough to go on, and estimated until then."""
        run = self.run
        if run and run.step and run.training_seconds > 0.05:
            return SCORING * run.training_seconds / run.step * (run.last_step - run.step)
        return pace * run_seconds(self.settings, run.facts if run else self.facts)
