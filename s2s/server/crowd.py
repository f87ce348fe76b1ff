"""How long a visitor has to wait, and behind how many others."""

import time
from collections.abc import Sequence
from typing import NamedTuple

from s2s.server.entry import Entry
from s2s.server.pool import Pool
from s2s.server.scheduler import CROWD_SECONDS, Job
from s2s.server.training import Training

FRESH_SECONDS = 0.5  # a whole hall asks, so the queue is read once for them all


class Wait(NamedTuple):
    visitors: int  # who are training
    place: int  # in the queue, from 1; 0 if these runs are not queueing
    seconds: float  # until they end


class Crowd:
    def __init__(self, pool: Pool, training: Training) -> None:
        self._pool, self._training = pool, training
        self._read = 0.0
        self._places: dict[Job, tuple[int, float]] = {}  # with the seconds of work that go before it
        self._work: dict[str, float] = {}  # the seconds that each visitor's runs still need
        self._visitors = 0

    def place(self, entries: Sequence[Entry]) -> int:
        return self._first(entries)[0]

    def wait(self, entries: Sequence[Entry]) -> Wait:
        place, before = self._first(entries)
        own = [job.seconds_left if (job := entry.job) else 0 for entry in entries]
        if place and (total := sum(own)) <= CROWD_SECONDS:
            shared = before + total
        else:  # turns are equal, so each other visitor takes as much as these runs do, or finishes first
            shared = sum(min(seconds, sum(own)) for seconds in self._work.values())
        return Wait(self._visitors, place, max(shared / self._pool.trainers, *own))

    def _first(self, entries: Sequence[Entry]) -> tuple[int, float]:
        if not self._places or time.monotonic() - self._read > FRESH_SECONDS:
            self._look()
        jobs = [job for entry in entries if (job := self._training.job_behind(entry))]
        if not self._places or not jobs or any(worker.job in jobs for worker in self._pool.workers):
            return 0, 0.0
        if not any(job in self._places for job in jobs):  # it has only just joined
            self._look()
        return min((self._places[job] for job in jobs if job in self._places), default=(0, 0.0))

    def _look(self) -> None:
        places, visitors, before = {}, set(), 0.0
        for job in self._pool.queue():
            visitors.add(job.visitor)
            places[job] = len(visitors), before
            before += min(job.seconds_left, CROWD_SECONDS)
        busy, work = [entry for entry in self._training.busy() if entry.job], dict[str, float]()
        for job in {*filter(None, map(self._training.job_behind, busy))}:
            work[job.visitor] = work.get(job.visitor, 0) + job.seconds_left
        self._places, self._work, self._read = places, work, time.monotonic()
        self._visitors = len({entry.payer for entry in busy})
