"""The workers: one for each core to train, and one more to answer. Each is tended by a thread."""

import threading
import time
from collections.abc import Callable, Hashable
from functools import partial

from s2s.errors import Refusal
from s2s.runs.estimate import duration
from s2s.server.cluster import Cluster, Remote
from s2s.server.executor import Done, Executor, Local
from s2s.server.limits import Limits
from s2s.server.scheduler import Job, Scheduler, Unfinished, Worker
from s2s.workers.process import Died

LOOK_SECONDS = 1.0
NO_WORKERS = "The cluster has no workers just now: training goes on when one joins."
MOST_DEATHS = 3
MOST_FULLNESS, SHORT_RUN_SECONDS = 1.3, 30
LEAST_WORK_BEFORE_RECYCLING = 20  # seconds; a worker that is large because of one run would only grow again


class Pool:
    def __init__(self, limits: Limits, warm_up: Job, cluster: Cluster | None = None) -> None:
        """The first trainer starts at once, and the others at `open`, so that they do not slow the page."""
        self.workers: list[Worker] = []
        self.executors: dict[Worker, Executor] = {}
        self.trouble = ""  # why the workers cannot start, if they cannot
        self._scheduler, self._changed = Scheduler(self.workers), threading.Condition()
        self._limits, self._warm_up = limits, warm_up
        self._opened, self._closed = threading.Event(), False
        for number in range(0 if cluster else limits.workers):
            self._add(Worker(trains=True), partial(Local, limits, True), at_once=not number)
        self._answerer = self._add(Worker(trains=False), partial(Local, limits, False))
        if cluster:
            threading.Thread(target=self._follow, args=(cluster,), daemon=True).start()

    @property
    def ready(self) -> bool:
        return any(worker.ready and worker.trains for worker in self.workers)

    @property
    def trainers(self) -> int:
        return max(1, len(self.workers) - 1)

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

    def can_take(self, job: Job) -> bool:
        return not self.trouble or self.ready or (job.quick and self._answerer.ready)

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
            executors = list(self.executors.values())
        self._opened.set()
        for executor in executors:
            executor.end()

    def _add(self, worker: Worker, make: Callable[[], Executor], at_once: bool = False) -> Worker:
        with self._changed:
            self.workers.append(worker)
        threading.Thread(target=self._tend, args=(worker, make, at_once), daemon=True).start()
        return worker

    def _follow(self, cluster: Cluster) -> None:
        """One trainer for each of the cluster's workers, as they come and go."""
        known: dict[str, Worker] = {}
        while not self._closed:
            addresses = cluster.look()
            with self._changed:
                for address in known.keys() - addresses:
                    self.workers.remove(known.pop(address))
                for address in addresses - known.keys():
                    known[address] = self._add(Worker(trains=True), partial(Remote, cluster, address), True)
                if not known or self.trouble == NO_WORKERS:
                    self.trouble = "" if known else NO_WORKERS
            time.sleep(LOOK_SECONDS)

    def _tend(self, worker: Worker, make: Callable[[], Executor], at_once: bool) -> None:
        if not at_once:
            self._opened.wait()
        while True:
            with self._changed:
                if self._closed or worker not in self.workers:
                    self.executors.pop(worker, None)
                    return
                executor = self.executors[worker] = make()
            try:
                self._start(worker, executor)
                self._serve(worker, executor)
            except Died as death:
                if not worker.ready and not self._closed:
                    self.trouble = str(death.why or "A worker could not start; the server's log says why.")
                    time.sleep(5)
            with self._changed:
                worker.ready, worker.shapes = False, set()
                self._changed.notify_all()
            executor.end()

    def _start(self, worker: Worker, executor: Executor) -> None:
        executor.start(Job("", self._warm_up.function, (*self._warm_up.arguments, worker.trains)))
        with self._changed:
            worker.ready, worker.shapes = True, {self._warm_up.shape} if worker.trains else set()
            if self.ready:
                self.trouble = ""

    def _serve(self, worker: Worker, executor: Executor) -> None:
        """Until the pool closes, or the process is due for replacement: compiled code is never freed."""
        worked = 0.0
        while job := self._next(worker, executor):
            try:
                done = executor.run(job)
            except Died as death:
                self._end_turn(worker, job, time.monotonic() - worker.since)
                self._after_death(job, death)
                raise
            self._end_turn(worker, job, done.seconds)  # so a machine that is busy costs nobody their place
            worked += time.monotonic() - worker.since
            if isinstance(done.outcome, Unfinished):
                self._go_on(job, done)
            else:
                job.settle(done.outcome)
            if worked > LEAST_WORK_BEFORE_RECYCLING and self._retires(worker, done.megabytes):
                return

    def _end_turn(self, worker: Worker, job: Job, seconds: float) -> None:
        with self._changed:
            self._scheduler.charge(job, seconds)
            worker.job = None
            self._changed.notify_all()

    def _go_on(self, job: Job, done: Done) -> None:
        job.function, job.arguments = done.outcome
        job.shape, job.not_before = None, time.monotonic()  # any worker can score
        job.turns, job.seconds, job.turn_seconds = job.turns + 1, job.seconds + done.seconds, done.seconds
        if job.seconds > (most := 60 * self._limits.question_minutes):
            job.settle(job.too_much(f"took over {duration(most)}"))
        else:
            self.submit(job)

    def _next(self, worker: Worker, executor: Executor) -> Job | None:
        with self._changed:
            while not self._closed and executor.alive and worker in self.workers:
                if job := self._scheduler.take(worker):
                    self._changed.notify_all()  # what is left may now suit another worker
                    return job
                self._changed.wait(0.05 if self._scheduler.waiting else 1)
        return None

    def _retires(self, worker: Worker, megabytes: float) -> bool:
        """It gets more room while it has short runs to finish, or covers for a worker on a long turn."""
        if (fullness := megabytes / self._limits.worker_megabytes) < 1:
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

    def _after_death(self, job: Job, death: Died) -> None:
        """A job is a pure function of its arguments, so sending it again loses nothing."""
        job.deaths += 1
        if self._closed:
            return
        if death.why:
            job.settle(death.why)
        elif job.deaths < MOST_DEATHS:
            self.submit(job)
        else:
            why = f"This ended its worker {MOST_DEATHS} times, most likely for lack of memory: {job.advice}."
            job.settle(Refusal(why))
