"""Driving runs through the workers, a slice at a time. Pausing is sending no next slice."""

import math
import threading
import time
from collections.abc import Hashable, Sequence
from concurrent.futures import Future
from functools import partial

from s2s import plan
from s2s.errors import Refusal
from s2s.estimate import run_seconds
from s2s.lab.entry import SCORING, Entry, PairsFile
from s2s.lab.limits import Limits
from s2s.lab.pool import Pool
from s2s.lab.store import Store, light
from s2s.lab.turns import Job
from s2s.run import Run
from s2s.settings import Settings
from s2s.shapes import compiled_shape

SLICE_SECONDS = 0.12
SLICE_SECONDS_FOR_A_MILLION_PARAMETERS = 0.3  # a large run costs more to hand over
CHECKPOINT_SECONDS = 5.0
SLOW_MOTION_SECONDS = 0.7


def shape_of(settings: Settings, pairs: PairsFile | None) -> Hashable:
    return compiled_shape(settings), pairs


class Training:
    def __init__(self, pool: Pool, store: Store, limits: Limits) -> None:
        self.pool, self.store, self.limits = pool, store, limits
        self._lock = threading.RLock()
        self._busy: set[Entry] = set()
        self.pace = 1.0  # how long steps have taken on this machine, against their estimate

    def busy(self) -> list[Entry]:
        with self._lock:
            return list(self._busy)

    def check_places(self, visitor: str, count: int) -> None:
        active = [entry for entry in self.busy() if entry.active and not entry.stopping]
        if sum(entry.payer == visitor for entry in active) + count > self.limits.visitor_active_runs:
            raise Refusal(
                f"You can train {self.limits.visitor_active_runs} runs at once: stop some, "
                "or compare fewer models, seeds or values."
            )
        if len(active) + count > self.limits.server_active_runs:
            raise Refusal(
                f"The lab is full, with {len(active)} runs training: wait a minute, then try again."
            )

    def resume(
        self, entries: Sequence[Entry], visitor: str, one_epoch: bool = False, more: int | None = None
    ) -> None:
        """Start or go on: to the end of the plan, for one epoch, or for `more` epochs beyond it."""
        with self._lock:
            self.check_places(visitor, sum(not entry.active for entry in entries))
            for entry in entries:
                if entry.job and (more or entry.stopping):
                    raise Refusal("This run is still training: wait for it to finish, or stop it first.")
                if not entry.settings.problem.generated and not entry.pairs:
                    raise Refusal("This run came without its pairs: give it the same file in the Runs tab.")
                run = self.store.whole(entry)
                entry.run = run = run.continued(more) if run and (run.ending or more) else run
                entry.until = math.floor(run.epoch if run else 0) + 1 if one_epoch else None
                entry.active, entry.payer, entry.note = True, visitor, ""
                entry.watched = entry.saved = time.monotonic()
                self._busy.add(entry)
                if not entry.job:
                    self._send(entry)

    def pause(self, entry: Entry) -> None:
        """The slice in hand is kept."""
        with self._lock:
            entry.active = False
            self._hurry(entry)

    def stop(self, entry: Entry) -> None:
        with self._lock:
            if entry.ended or entry.stopping:
                return
            entry.stopping, entry.active, entry.payer = True, True, entry.payer or entry.owner
            self._busy.add(entry)
            if entry.job:
                self._hurry(entry)
            else:
                entry.run = self.store.whole(entry)
                self._send(entry)

    def close(self) -> None:
        for entry in self.busy():
            entry.active = False
            if entry.run and entry.owner:
                self.store.checkpoint(entry, entry.run)

    def _hurry(self, entry: Entry) -> None:
        if entry.job and self.pool.withdraw(entry.job):
            entry.job.future.cancel()

    def _send(self, entry: Entry) -> None:
        run = entry.run
        if run and entry.stopping:
            job = Job(entry.payer, "s2s.lab.jobs:stop", (run, entry.pairs))
        else:
            until = entry.until * run.steps_per_epoch if run and entry.until else None
            if run and entry.slow:
                until = min(until or run.last_step, plan.next_point(run))
            seconds = (
                SLICE_SECONDS + SLICE_SECONDS_FOR_A_MILLION_PARAMETERS * (run.parameters if run else 0) / 1e6
            )
            job = Job(entry.payer, "s2s.lab.jobs:train", (entry.settings, run, entry.pairs, seconds, until))
            job.shape, job.seconds_left = shape_of(entry.settings, entry.pairs), entry.seconds_left(self.pace)
            if run and entry.slow and not run.tally:
                job.not_before += SLOW_MOTION_SECONDS
        entry.job = job
        job.future.add_done_callback(partial(self._returned, entry))
        self.pool.submit(job)

    def _returned(self, entry: Entry, future: Future[Run]) -> None:
        failure = None if future.cancelled() else future.exception()
        if failure:
            entry.note = str(failure)
        elif not future.cancelled():
            entry.run = future.result()
        run, now = entry.run, time.monotonic()
        if run and run.ending == "finished" and len(run.segments) == 1 and run.training_seconds > 0.1:
            self.pace += 0.5 * (
                SCORING * run.training_seconds / run_seconds(run.settings, run.facts) - self.pace
            )
        if failure or entry.ended or (run and entry.until and run.epoch >= entry.until):
            entry.active = False
        elif now - entry.watched > 60 * self.limits.unwatched_minutes and not entry.stopping:
            entry.active = False
            entry.note = f"Nobody had watched it for {self.limits.unwatched_minutes:g} minutes."
        saving = bool(run and entry.owner) and (not entry.active or now - entry.saved > CHECKPOINT_SECONDS)
        if run and saving:
            self.store.checkpoint(entry, run)
        with self._lock:
            if entry.active and not entry.ended:
                return self._send(entry)
            if run and saving and not entry.unsaved:
                entry.run = light(run)
            entry.job, entry.active, entry.stopping = None, False, False
            self._busy.discard(entry)
