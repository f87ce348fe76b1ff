"""Doing the same work once. The same settings give the same weights, so one run's slices serve everyone who
asks for it. A checkpoint is never changed, so each of them can go on from it in their own way.
"""

import threading
from collections import OrderedDict
from collections.abc import Hashable
from concurrent.futures import Future
from dataclasses import dataclass, field
from functools import partial

from s2s.runs.run import Run
from s2s.server.pool import Pool
from s2s.server.scheduler import Job

MOST_RUNS, MOST_PARAMETERS = 50, 4_000_000  # remembered, of runs that nobody is training


@dataclass
class Work:
    run: Run | None = None  # the furthest checkpoint
    leader: Job | None = None  # the slice that goes on from it
    followers: list[Job] = field(default_factory=list)  # the same slice; these never reach the pool


class Sharing:
    def __init__(self, pool: Pool) -> None:
        self._pool, self._lock = pool, threading.Lock()
        self._work: OrderedDict[Hashable, Work] = OrderedDict()

    def submit(self, origin: Hashable, run: Run | None, job: Job) -> None:
        """`job` is the next slice of `run`. Its result may be any later checkpoint of the same origin."""
        with self._lock:
            work = self._work.setdefault(origin, Work())
            self._work.move_to_end(origin)
            # With a worker to spare, a run starts afresh, so that its owner can watch it learn.
            if not work.leader and (_step(run) > _step(work.run) or (not run and self._pool.has_room)):
                work.run = run
            if _step(run) < _step(work.run):
                return job.settle(work.run)
            if _step(run) == _step(work.run):
                if work.leader:
                    return work.followers.append(job)
                work.leader = job
                job.future.add_done_callback(partial(self._returned, work))
        self._pool.submit(job)

    def leader_of(self, origin: Hashable, job: Job) -> Job | None:
        with self._lock:
            return work.leader if (work := self._work.get(origin)) and job in work.followers else None

    def _returned(self, work: Work, future: Future[Run]) -> None:
        outcome = None if future.cancelled() else future.exception() or future.result()
        with self._lock:
            followers, work.followers, work.leader = work.followers, [], None
            if isinstance(outcome, Run):
                work.run = outcome
            self._forget()
        for job in followers:  # the first of them leads next, so they take turns to pay
            if outcome:
                job.settle(outcome)
            else:
                job.future.cancel()

    def _forget(self) -> None:
        resting = [(origin, work.run) for origin, work in reversed(self._work.items()) if not work.leader]
        parameters = 0
        for count, (origin, run) in enumerate(resting):
            parameters += run.parameters if run else 0
            if count and (count >= MOST_RUNS or parameters > MOST_PARAMETERS):
                del self._work[origin]


def _step(run: Run | None) -> int:
    return run.step if run else 0
