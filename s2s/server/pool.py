"""The workers: one for each core to train, and one more to answer. Each is tended by a thread."""

import math
import sys
import threading
import time
from collections.abc import Hashable
from dataclasses import replace
from typing import Any

from s2s.errors import Refusal
from s2s.runs.estimate import duration
from s2s.server import watchdog
from s2s.server.limits import Limits
from s2s.server.process import Died, Process
from s2s.server.scheduler import Job, Scheduler, Unfinished, Worker

TRAINING_NICENESS = 10
MOST_DEATHS = 3
MOST_FULLNESS, SHORT_RUN_SECONDS = 1.3, 30
LEAST_WORK_BEFORE_RECYCLING = 20  # seconds; a worker that is large because of one run would only grow again


class Pool:
    def __init__(self, limits: Limits, warm_up: Job) -> None:
        """The first trainer starts at once, and the others at `open`, so that they do not slow the page."""
        self.workers = [
            Worker(trains=True),
            Worker(trains=False),
            *(Worker(trains=True) for _ in range(limits.workers - 1)),
        ]
        self.processes: dict[Worker, Process] = {}
        self.trouble = ""  # why the workers cannot start, if they cannot
        self._scheduler, self._changed = Scheduler(self.workers), threading.Condition()
        self._limits, self._warm_up = limits, warm_up
        self._turns: set[watchdog.Turn] = set()  # in progress
        self._opened, self._closed = threading.Event(), False
        for worker in self.workers:
            threading.Thread(target=self._tend, args=(worker,), daemon=True).start()
        threading.Thread(target=self._watch, daemon=True).start()

    @property
    def ready(self) -> bool:
        return any(worker.ready and worker.trains for worker in self.workers)

    @property
    def trainers(self) -> int:
        return len(self.workers) - 1

    @property
    def idle(self) -> bool:
        return not self._scheduler.waiting and all(worker.ready and not worker.job for worker in self.workers)

    @property
    def has_room(self) -> bool:
        free = sum(worker.trains and worker.ready and not worker.job for worker in self.workers)
        return free > len(self._scheduler.waiting)

    @property
    def crowded(self) -> bool:
        with self._changed:
            return self._scheduler.crowded

    def queue(self) -> list[Job]:
        with self._changed:
            return self._scheduler.queue()

    def holds(self, shape: Hashable) -> bool:
        return any(shape in worker.shapes for worker in self.workers)

    def compiling(self, shape: Hashable) -> bool:
        return any((job := worker.job) and job.compiling and job.shape == shape for worker in self.workers)

    def waiting_for(self, visitor: str) -> int:
        with self._changed:
            return sum(job.visitor == visitor and not job.future.done() for job in self._scheduler.waiting)

    def open(self) -> None:
        self._opened.set()

    def submit(self, job: Job) -> Job:
        with self._changed:
            self._scheduler.add(job)
            self._changed.notify_all()
        return job

    def withdraw(self, job: Job) -> bool:
        """Take a job back, unless a worker has begun it."""
        with self._changed:
            if waiting := job in self._scheduler.waiting and not job.turns:
                self._scheduler.waiting.remove(job)
            return waiting

    def close(self) -> None:
        with self._changed:
            self._closed = True
            self._changed.notify_all()
            processes = list(self.processes.values())
        self._opened.set()
        for process in processes:
            process.end()

    def _tend(self, worker: Worker) -> None:
        if worker is not self.workers[0]:
            self._opened.wait()
        while True:
            with self._changed:
                if self._closed:
                    return
                process = self.processes[worker] = Process(TRAINING_NICENESS if worker.trains else 0)
            try:
                self._start(worker, process)
                self._serve(worker, process)
            except Died:
                if not worker.ready and not self._closed:
                    self.trouble = "A worker could not start; the server's log says why."
                    time.sleep(5)
            with self._changed:
                worker.ready, worker.shapes = False, set()
                self._changed.notify_all()
            process.end()

    def _watch(self) -> None:
        while not self._closed:
            time.sleep(watchdog.CHECK_SECONDS)
            with self._changed:
                for turn in self._turns:
                    if turn.must_end():
                        turn.process.kill()

    def _call(self, turn: watchdog.Turn) -> Any:
        with self._changed:
            self._turns.add(turn)
        try:
            return turn.process.call(turn.job.function, turn.job.arguments)
        finally:
            with self._changed:
                self._turns.remove(turn)

    def _start(self, worker: Worker, process: Process) -> None:
        job = Job("", self._warm_up.function, (*self._warm_up.arguments, worker.trains))
        unbounded = replace(self._limits, job_megabytes=sys.maxsize, turn_seconds=math.inf)  # but for a hang
        if isinstance(self._call(watchdog.Turn(job, process, unbounded)), Refusal):
            raise Died
        with self._changed:
            worker.ready, worker.shapes, self.trouble = (
                True,
                {self._warm_up.shape} if worker.trains else set(),
                "",
            )

    def _serve(self, worker: Worker, process: Process) -> None:
        """Until the pool closes, or the process is due for replacement: compiled code is never freed."""
        worked = 0.0
        while job := self._next(worker, process):
            turn = watchdog.Turn(job, process, self._limits)
            try:
                outcome = self._call(turn)
            except Died:
                self._end_turn(worker, job)
                self._after_death(turn)
                raise
            worked += self._end_turn(worker, job)
            if isinstance(outcome, Unfinished):
                self._go_on(turn, outcome)
            else:
                job.settle(outcome)
            if worked > LEAST_WORK_BEFORE_RECYCLING and self._retires(worker, process):
                return

    def _end_turn(self, worker: Worker, job: Job) -> float:
        with self._changed:
            self._scheduler.charge(job, seconds := time.monotonic() - worker.since)
            worker.job = None
            self._changed.notify_all()
        return seconds

    def _go_on(self, turn: watchdog.Turn, rest: Unfinished) -> None:
        job = turn.job
        job.function, job.arguments = rest
        job.shape, job.not_before = None, time.monotonic()  # any worker can score
        job.turns, job.seconds = job.turns + 1, job.seconds + turn.seconds
        if job.seconds > (most := 60 * self._limits.question_minutes):
            job.settle(job.too_much(f"took over {duration(most)}"))
        else:
            self.submit(job)

    def _next(self, worker: Worker, process: Process) -> Job | None:
        with self._changed:
            while not self._closed and process.alive:
                if job := self._scheduler.take(worker):
                    self._changed.notify_all()  # what is left may now suit another worker
                    return job
                self._changed.wait(0.05 if self._scheduler.waiting else 1)
        return None

    def _retires(self, worker: Worker, process: Process) -> bool:
        """It gets more room while it has short runs to finish, or covers for a worker on a long turn."""
        if (fullness := process.usage().megabytes / self._limits.worker_megabytes) < 1:
            return False
        with self._changed:
            held = worker.shapes - {self._warm_up.shape}
            jobs = [job for job in self._scheduler.waiting if job.shape in held]
            wasteful = len({job.shape for job in jobs}) <= 0.75 * len(held)
            needed = any(job.seconds_left < SHORT_RUN_SECONDS for job in jobs) or any(
                other.on_long_turn for other in self.workers
            )
            spared = fullness < MOST_FULLNESS and needed
            if wasteful and not spared and all(other.ready for other in self.workers):  # one at a time
                worker.ready = False
            return not worker.ready

    def _after_death(self, turn: watchdog.Turn) -> None:
        """A job is a pure function of its arguments, so sending it again loses nothing."""
        job = turn.job
        job.deaths += 1
        if self._closed:
            return
        if turn.refusal:
            job.settle(turn.refusal)
        elif job.deaths < MOST_DEATHS:
            self.submit(job)
        else:
            why = f"This ended its worker {MOST_DEATHS} times, most likely for lack of memory: {job.advice}."
            job.settle(Refusal(why))
