"""Judging a worker's turn from outside, since a job that is stuck or swelling cannot stop itself."""

from s2s.errors import Refusal
from s2s.server.limits import Limits
from s2s.server.scheduler import Job
from s2s.workers.process import Process

CHECK_SECONDS = 0.1
HUNG_SECONDS = 30.0  # without using the processor
ABANDONED_SECONDS = 5.0  # about what a new worker costs, so a turn that nobody wants gets this long to end
LEAST_PROGRESS = 0.1  # seconds of processor time; idle threads use a little too


class Turn:
    """Time is counted in checks, so that a laptop's sleep does not look like a hang."""

    def __init__(self, job: Job, process: Process, limits: Limits) -> None:
        self.job, self.process, self.limits = job, process, limits
        self.refusal: Refusal | None = None  # the limit that the job broke
        self.start = process.usage()
        self._progress, self._stalled, self._abandoned = self.start.seconds, 0.0, 0.0

    def must_end(self) -> bool:
        """To be called every CHECK_SECONDS."""
        job, now = self.job, self.process.usage()
        if now.seconds > self._progress + LEAST_PROGRESS:
            self._progress, self._stalled = now.seconds, 0
        self._stalled += CHECK_SECONDS
        self._abandoned += CHECK_SECONDS * job.future.cancelled()
        if now.megabytes - self.start.megabytes > self.limits.job_megabytes:
            self.refusal = job.too_much(f"needs over {self.limits.job_megabytes:,} MB of memory")
        elif now.seconds - self.start.seconds > (most := self.limits.turn_seconds * job.allowance):
            self.refusal = job.too_much(f"held a worker for over {most:g} s")
        return bool(self.refusal) or self._stalled > HUNG_SECONDS or self._abandoned > ABANDONED_SECONDS
