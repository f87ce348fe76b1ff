"""The workers: one for each core to train, and one more to answer. Each is tended by a thread."""

import contextlib
import threading
import time
from collections.abc import Hashable
from concurrent.futures import InvalidStateError
from typing import Any

from s2s.errors import Refusal
from s2s.server.process import Died, Process
from s2s.server.turns import Job, Seat, Turns

TRAINING_NICENESS = 10
MOST_DEATHS = 3
MOST_FULLNESS, SHORT_RUN_SECONDS = 1.3, 30
LEAST_WORK_BEFORE_RECYCLING = 20  # seconds; a worker that is large because of one run would only grow again


class Pool:
    def __init__(self, trainers: int, worker_megabytes: float, warm_up: Job) -> None:
        """The first trainer starts at once, and the others at `open`, so that they do not slow the page."""
        self.seats = [
            Seat(trains=True),
            Seat(trains=False),
            *(Seat(trains=True) for _ in range(trainers - 1)),
        ]
        self.processes: dict[Seat, Process] = {}
        self.trouble = ""  # why the workers cannot start, if they cannot
        self._turns, self._changed = Turns(self.seats), threading.Condition()
        self._megabytes, self._warm_up = worker_megabytes, warm_up
        self._opened, self._closed = threading.Event(), False
        for seat in self.seats:
            threading.Thread(target=self._tend, args=(seat,), daemon=True).start()

    @property
    def ready(self) -> bool:
        return any(seat.ready and seat.trains for seat in self.seats)

    @property
    def trainers(self) -> int:
        return len(self.seats) - 1

    @property
    def idle(self) -> bool:
        return not self._turns.waiting and all(seat.ready and not seat.job for seat in self.seats)

    def holds(self, shape: Hashable) -> bool:
        return any(shape in seat.shapes for seat in self.seats)

    def compiling(self, shape: Hashable) -> bool:
        return any((job := seat.job) and job.compiling and job.shape == shape for seat in self.seats)

    def waiting_for(self, visitor: str) -> int:
        with self._changed:
            return sum(job.visitor == visitor for job in self._turns.waiting)

    def open(self) -> None:
        self._opened.set()

    def submit(self, job: Job) -> Job:
        with self._changed:
            self._turns.add(job)
            self._changed.notify_all()
        return job

    def withdraw(self, job: Job) -> bool:
        """Take a job back, unless a worker has it already."""
        with self._changed:
            if waiting := job in self._turns.waiting:
                self._turns.waiting.remove(job)
            return waiting

    def close(self) -> None:
        with self._changed:
            self._closed = True
            self._changed.notify_all()
            processes = list(self.processes.values())
        self._opened.set()
        for process in processes:
            process.end()

    def _tend(self, seat: Seat) -> None:
        if seat is not self.seats[0]:
            self._opened.wait()
        while True:
            with self._changed:
                if self._closed:
                    return
                process = self.processes[seat] = Process(TRAINING_NICENESS if seat.trains else 0)
            try:
                self._start(seat, process)
                self._serve(seat, process)
            except Died:
                if not seat.ready and not self._closed:
                    self.trouble = "A worker could not start; the server's log says why."
                    time.sleep(5)
            with self._changed:
                seat.ready, seat.shapes = False, set()
                self._changed.notify_all()
            process.end()

    def _start(self, seat: Seat, process: Process) -> None:
        if isinstance(process.call(self._warm_up.function, (*self._warm_up.arguments, seat.trains)), Refusal):
            raise Died
        with self._changed:
            seat.ready, seat.shapes, self.trouble = True, {self._warm_up.shape} if seat.trains else set(), ""

    def _serve(self, seat: Seat, process: Process) -> None:
        """Until the pool closes, or the process is due for replacement: compiled code is never freed."""
        worked = 0.0
        while job := self._next(seat, process):
            started = time.monotonic()
            try:
                outcome = process.call(job.function, job.arguments)
            except Died:
                self._after_death(seat, job)
                raise
            with self._changed:
                worked += (seconds := time.monotonic() - started)
                self._turns.charge(job, seconds)
                seat.job = None
                self._changed.notify_all()
            _settle(job, outcome)
            if worked > LEAST_WORK_BEFORE_RECYCLING and self._retires(seat, process):
                return

    def _next(self, seat: Seat, process: Process) -> Job | None:
        with self._changed:
            while not self._closed and process.alive:
                if job := self._turns.take(seat):
                    self._changed.notify_all()  # what is left may now suit another worker
                    return job
                self._changed.wait(0.05 if self._turns.waiting else 1)
        return None

    def _retires(self, seat: Seat, process: Process) -> bool:
        """Short runs would rather finish than compile again, so they earn their worker some more room."""
        if (fullness := process.megabytes / self._megabytes) < 1:
            return False
        with self._changed:
            held = seat.shapes - {self._warm_up.shape}
            jobs = [job for job in self._turns.waiting if job.shape in held]
            wasteful = len({job.shape for job in jobs}) <= 0.75 * len(held)
            spared = fullness < MOST_FULLNESS and any(job.seconds_left < SHORT_RUN_SECONDS for job in jobs)
            if wasteful and not spared and all(other.ready for other in self.seats):  # one at a time
                seat.ready = False
            return not seat.ready

    def _after_death(self, seat: Seat, job: Job) -> None:
        """A job is a pure function of its arguments, so sending it again loses nothing."""
        seat.job, job.deaths = None, job.deaths + 1
        if self._closed:
            return
        if job.deaths < MOST_DEATHS:
            self.submit(job)
        else:
            why = f"This ended its worker {MOST_DEATHS} times, most likely for lack of memory: reduce it."
            _settle(job, Refusal(why))


def _settle(job: Job, outcome: Any) -> None:
    with contextlib.suppress(InvalidStateError):  # cancelled while it ran
        if isinstance(outcome, Refusal):
            job.future.set_exception(outcome)
        else:
            job.future.set_result(outcome)
