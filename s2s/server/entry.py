"""One run while the server is up: its stored record, its latest checkpoint, and the scheduler's state."""

import contextlib
import threading
import time
from collections.abc import Hashable
from dataclasses import dataclass, field

from s2s.data.dataset import Facts
from s2s.errors import Refusal
from s2s.runs.estimate import run_seconds, seconds_left
from s2s.runs.run import Run
from s2s.server.record import PairsFile as PairsFile
from s2s.server.record import Record
from s2s.server.scheduler import Job
from s2s.tasks import EXAMPLES

NO_PAIRS = "This run came without its pairs: give it the same file in the Runs tab."


@dataclass(eq=False, kw_only=True)
class Entry(Record):
    facts: Facts | None = None  # of the pairs, for estimates before the first step
    run: Run | None = None  # None before the first step; without its arrays while they are only on disk
    pretrained: bool = False

    # The scheduler's state.
    active: bool = False  # it wants more turns
    job: Job | None = None
    origin: Hashable = None  # all that its checkpoints depend on, until its owner changes its course
    payer: str = ""  # whose turns it uses
    until: int | None = None  # pause at this epoch
    stopping: bool = False
    slow: bool = False
    input: str = ""  # what its pictures are of, if not a held-out example
    note: str = ""  # why it paused or failed
    unsaved: str = ""  # why its latest state is not on disk
    asked: float = 0.0  # when it was last set going
    watched: float = field(default_factory=time.monotonic)
    saved: float = 0.0
    saving: threading.RLock = field(default_factory=threading.RLock)

    @property
    def label(self) -> str:
        return f"{self.id}. {self.name}" if self.owner else self.name

    def input_for(self, typed: str) -> str:
        """What was typed if it suits this run's task, or else something that does."""
        task, run = self.settings.task_spec, self.run
        with contextlib.suppress(Refusal):
            source = task.parse_all(typed)[0]
            tokens = run.task.source_tokens(source) if run else [source]
            unknown = run.facts.source_vocabulary.unknown(tokens) if run else ()
            if task.language_model and typed not in EXAMPLES:
                return typed
            if (typed == task.example or typed not in EXAMPLES) and len(unknown) < len(set(tokens)) / 2:
                return typed
        first = run.examples[0][0] if run and run.examples else ""
        return task.example or (first[:2] if task.language_model else first)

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
            return seconds_left(run)
        return pace * run_seconds(self.settings, run.facts if run else self.facts)
