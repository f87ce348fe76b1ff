"""Driving runs through the workers, a slice at a time. Pausing is sending no next slice."""

import math
import threading
import time
from collections.abc import Hashable, Sequence
from concurrent.futures import Future
from dataclasses import replace
from functools import partial

from s2s.config.settings import Settings
from s2s.errors import Refusal
from s2s.experiments.cost import decoding_seconds
from s2s.runs import plan
from s2s.runs.estimate import SCORING, parameters, run_seconds
from s2s.runs.run import Run
from s2s.server.entry import NO_PAIRS, Entry, PairsFile
from s2s.server.limits import Limits
from s2s.server.pool import Pool
from s2s.server.scheduler import Job
from s2s.server.sharing import Sharing
from s2s.server.store import Store, light

CHECKPOINT_SECONDS = 5.0
SLOW_MOTION_SECONDS = 0.7
SLOWEST_PACE = 4.0
COMPILING_ALLOWANCE = 5  # a slice may have to compile, which takes far longer than any other turn
SMALLER_RUN = "reduce the batch size, the hidden size, the length or the beam width"


def shape_of(settings: Settings, pairs: PairsFile | None) -> Hashable:
    return repr((settings.compiled_shape, pairs and pairs.identity))  # text is quick to look up


def _validation_seconds(entry: Entry) -> float:
    """One point of the curves, which cannot be interrupted. It scores 200 sources, where they are long."""
    if not (facts := entry.run.facts if entry.run else entry.facts):
        return 0
    rows = min(200, facts.held_out_count)
    return decoding_seconds(entry.settings, facts, rows, facts.mean_tokens[0], entry.settings.beam)


class Training:
    def __init__(self, pool: Pool, store: Store, limits: Limits) -> None:
        self.pool, self.store, self.limits = pool, store, limits
        self._lock, self._sharing = threading.RLock(), Sharing(pool)
        self._busy: set[Entry] = set()
        self.pace = 1.0  # how long steps have taken on this machine, against their estimate

    def busy(self) -> list[Entry]:
        with self._lock:
            return list(self._busy)

    def job_behind(self, entry: Entry) -> Job | None:
        """The job that it waits for, which is another's if they share the work."""
        return (job := entry.job) and (self._sharing.leader_of(entry.origin, job) or job)

    def check_places(self, visitor: str, entering: Sequence[Entry], leaving: Sequence[Entry] = ()) -> None:
        limits = self.limits
        staying = {entry for entry in self.busy() if entry.active and not entry.stopping} - {
            *entering,
            *leaving,
        }
        if sum(entry.payer == visitor for entry in staying) + len(entering) > limits.visitor_active_runs:
            raise Refusal(
                f"You can train {limits.visitor_active_runs} runs at once: stop some, "
                "or compare fewer models, seeds or values."
            )
        active = [*staying, *entering]
        weights = sum(e.run.parameters if e.run else parameters(e.settings, e.facts) for e in active)
        if (
            len({visitor, *(entry.payer for entry in staying)}) > limits.server_active_visitors
            or len(active) > limits.server_active_runs
            or weights > limits.server_parameters
        ):
            raise Refusal(
                f"The lab is full, with {len(staying)} runs training: wait a minute, then try again."
            )

    def resume(
        self, entries: Sequence[Entry], visitor: str, one_epoch: bool = False, more: int | None = None
    ) -> None:
        """Start or go on: to the end of the plan, for one epoch, or for `more` epochs beyond it."""
        with self._lock:
            self.check_places(visitor, entries)
            for entry in entries:
                self._check_resumable(entry, more)
                run = self.store.whole(entry)
                entry.run = run = run.continued(more) if run and (run.ending or more) else run
                entry.until = math.floor(run.epoch if run else 0) + 1 if one_epoch else None
                entry.active, entry.payer, entry.note = True, visitor, ""
                entry.asked = entry.watched = entry.saved = time.monotonic()
                if not entry.job:
                    self._send(entry)

    def _check_resumable(self, entry: Entry, more: int | None) -> None:
        if entry.job and (more or entry.stopping):
            raise Refusal("This run is still training: wait for it to finish, or stop it first.")
        if not entry.settings.task_spec.generated and not entry.pairs:
            raise Refusal(NO_PAIRS)
        if run := entry.run:  # it may have been uploaded, and never have met the limits
            epochs = more or max(1, run.epochs - math.floor(run.epoch))
            self.limits.check_run(replace(entry.settings, epochs=epochs), run.facts)

    def pause(self, entry: Entry) -> None:
        """The slice in hand is kept."""
        with self._lock:
            entry.active = False
            self._hurry(entry)

    def abandon(self, entry: Entry) -> None:
        """Not even the slice in hand is wanted."""
        with self._lock:
            entry.active = False
            if entry.job:
                entry.job.future.cancel()

    def stop(self, entry: Entry) -> None:
        with self._lock:
            if entry.ended or entry.stopping:
                return
            if not entry.run:  # there is nothing to keep, unless its first slice is in a worker already
                self.pause(entry)
            if not entry.job:
                entry.run = self.store.whole(entry)
                if not entry.run:
                    return
            entry.stopping, entry.active, entry.payer = True, True, entry.payer or entry.owner
            if entry.job:
                self._hurry(entry)
            else:
                self._send(entry)

    def close(self) -> None:
        for entry in self.busy():
            entry.active = False
            if entry.run and entry.owner:
                self.store.checkpoint(entry)

    def _hurry(self, entry: Entry) -> None:
        if (job := entry.job) and (self.pool.withdraw(job) or self._sharing.leader_of(entry.origin, job)):
            job.future.cancel()

    def _send(self, entry: Entry) -> None:
        run, origin = entry.run, (entry.settings, entry.pairs and entry.pairs.identity, entry.input)
        own_way = run and (entry.stopping or len(run.segments) > 1 or entry.origin != origin)
        entry.origin = None if own_way else origin
        if run and entry.stopping:
            job = Job(entry.payer, "s2s.server.jobs:stop", (run, entry.pairs))
        else:
            until = entry.until * run.steps_per_epoch if run and entry.until else None
            if run and entry.slow:
                until = min(until or run.last_step, plan.next_point(run))
            crowded = self.pool.crowded and not entry.slow and not entry.until
            arguments = (entry.settings, run, entry.pairs, until, entry.input, crowded)
            job = Job(entry.payer, "s2s.server.jobs:train", arguments, asked=entry.asked)
            job.shape, job.seconds_left = shape_of(entry.settings, entry.pairs), entry.seconds_left(self.pace)
            if run and entry.slow and not run.tally:
                job.not_before += SLOW_MOTION_SECONDS
        job.allowance, job.advice = COMPILING_ALLOWANCE, SMALLER_RUN
        job.turn_seconds = _validation_seconds(entry)
        entry.job = job
        self._busy.add(entry)
        if own_way or entry.slow or entry.until:
            self.pool.submit(job)
        else:
            self._sharing.submit(origin, run, job)
        job.future.add_done_callback(partial(self._returned, entry))

    def _returned(self, entry: Entry, future: Future[Run]) -> None:
        failure = None if future.cancelled() else future.exception()
        if failure:
            entry.note = str(failure)
        elif not future.cancelled():
            entry.run = future.result()
        run, now = entry.run, time.monotonic()
        if run and run.ending == "finished" and len(run.segments) == 1 and run.training_seconds > 0.1:
            pace = SCORING * run.training_seconds / run_seconds(run.settings, run.facts)
            self.pace = (self.pace + min(pace, SLOWEST_PACE)) / 2
        with self._lock:
            stepped = run and entry.until and run.epoch >= entry.until
            if failure or entry.ended or (stepped and not entry.stopping):
                entry.active = False
            elif not entry.stopping and now - entry.watched > 60 * self.limits.unwatched_minutes:
                entry.active = False
                entry.note = f"Nobody had watched it for {self.limits.unwatched_minutes:g} minutes."
            if entry.active and now - entry.saved < CHECKPOINT_SECONDS:
                return self._send(entry)
        if run and entry.owner:
            self.store.checkpoint(entry)  # without the lock, since a disk can be slow
        with self._lock:
            if entry.active and not entry.ended:
                return self._send(entry)
            if run and entry.owner and not entry.unsaved:
                entry.run = light(run)
            entry.job, entry.active, entry.stopping = None, False, False
            self._busy.discard(entry)
