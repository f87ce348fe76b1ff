"""What the pool needs of a worker, wherever it is, and the worker that is a process on this machine."""

import math
import sys
import threading
from collections.abc import Mapping
from dataclasses import replace
from typing import Any, NamedTuple, Protocol

from s2s.errors import Refusal
from s2s.server import watchdog
from s2s.server.limits import Limits
from s2s.server.scheduler import Job
from s2s.workers.process import Died, Process


class Done(NamedTuple):
    outcome: Any  # a `Refusal` if the job failed
    seconds: float  # of processor time
    megabytes: float  # the worker's size afterwards


class Executor(Protocol):
    """It does one job at a time. `start` and `run` raise `Died`, with the limit that was broken if any."""

    @property
    def alive(self) -> bool: ...

    def start(self, warm_up: Job) -> None: ...

    def run(self, job: Job) -> Done: ...

    def end(self) -> None: ...


class Local:
    def __init__(self, limits: Limits, trains: bool, environment: Mapping[str, str] = {}) -> None:
        self.process, self._limits = Process(limits.training_niceness * trains, environment), limits
        self._turn: watchdog.Turn | None = None
        self._ended, self._judging = threading.Event(), threading.Lock()
        threading.Thread(target=self._watch, daemon=True).start()

    @property
    def alive(self) -> bool:
        return self.process.alive

    def start(self, warm_up: Job) -> None:
        unbounded = replace(self._limits, job_megabytes=sys.maxsize, turn_seconds=math.inf)  # but for a hang
        if isinstance(self._run(warm_up, unbounded).outcome, Refusal):
            raise Died

    def run(self, job: Job) -> Done:
        return self._run(job, self._limits)

    def end(self) -> None:
        self._ended.set()
        self.process.end()

    def _run(self, job: Job, limits: Limits) -> Done:
        turn = self._turn = watchdog.Turn(job, self.process, limits)
        try:
            outcome = self.process.call(job.function, job.arguments)
        except Died:
            raise Died(turn.refusal) from None
        finally:
            with self._judging:
                self._turn = None
        now = self.process.usage()
        return Done(outcome, max(0, now.seconds - turn.start.seconds), now.megabytes)

    def _watch(self) -> None:
        while not self._ended.wait(watchdog.CHECK_SECONDS):
            with self._judging:
                if (turn := self._turn) and turn.must_end():
                    self.process.kill()
