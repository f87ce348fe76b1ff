"""Whose job goes next. Turns are fair between visitors, and compiled code is reused where it can be."""

import contextlib
import time
from collections import Counter, defaultdict
from collections.abc import Callable, Container, Hashable, Sequence
from concurrent.futures import Future, InvalidStateError
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from s2s.errors import Refusal
from s2s.runs.estimate import COMPILE_SECONDS

HEAD_START = 0.5  # seconds of credit for a newcomer, so that a first point comes before anyone's tenth
PATIENCE = 1.5  # seconds after which a job is worth compiling for on a second worker
LONG_TURN = 1.5  # seconds; turns that are longer never fill every worker
# With more visitors waiting than this for each trainer, a slice for everyone would leave everyone waiting to
# the end. So it is first come, first served, until a visitor has had CROWD_SECONDS more than the others.
CROWD, CROWD_SECONDS = 20, 3.0
START_SECONDS = 30  # a worker that is not ready by then is no longer counted on


@dataclass(eq=False)
class Job:
    visitor: str  # empty for work that nobody is waiting for yet
    function: str  # module:name
    arguments: tuple[Any, ...]
    quick: bool = False  # a prediction or a look inside: it has a worker of its own
    shape: Hashable = None  # what a worker must compile before it can do this
    seconds_left: float = 0.0  # in the whole run that this is a slice of
    turn_seconds: float = 0.0  # its longest piece that cannot be interrupted: estimated, then measured
    allowance: float = 1.0  # how many times the usual limit one of its turns may take
    advice: str = "use a smaller model or a narrower beam"  # if it passes a limit
    not_before: float = field(default_factory=time.monotonic)
    asked: float = field(default_factory=time.monotonic)  # when the visitor began to wait for the whole
    future: Future[Any] = field(default_factory=Future)
    compiling: bool = False
    deaths: int = 0
    turns: int = 0  # that it has had, and come back from unfinished
    seconds: float = 0.0  # of processor time, in those turns

    def too_much(self, what: str) -> Refusal:
        return Refusal(f"This {what}, the most on this server: {self.advice}.")

    def settle(self, outcome: Any) -> None:
        with contextlib.suppress(InvalidStateError):  # cancelled while it ran
            if isinstance(outcome, Refusal):
                self.future.set_exception(outcome)
            else:
                self.future.set_result(outcome)


class Unfinished(NamedTuple):
    """A job's result when its slice is over before its work is: what to call at its next turn."""

    function: str
    arguments: tuple[Any, ...]


@dataclass(eq=False)
class Worker:
    """What the choice needs to know about a worker."""

    trains: bool
    ready: bool = False
    job: Job | None = None
    since: float = field(default_factory=time.monotonic)  # when it took its latest job
    shapes: set[Hashable] = field(default_factory=set)

    @property
    def on_long_turn(self) -> bool:
        return bool((job := self.job) and job.turn_seconds > LONG_TURN)

    @property
    def starting(self) -> bool:
        return not self.ready and time.monotonic() - self.since < START_SECONDS


class Scheduler:
    def __init__(self, workers: Sequence[Worker]) -> None:
        self.workers = workers
        self.waiting: list[Job] = []
        self._used: dict[str, float] = {}  # seconds of work that each visitor has had
        self._clock = 0.0  # what the least served visitor had, at the last turn
        self._last_to_compile: Worker | None = None

    @property
    def crowded(self) -> bool:
        trainers = max(1, sum(worker.trains for worker in self.workers))
        return len({job.visitor for job in self.waiting}) > CROWD * trainers

    def queue(self) -> list[Job]:
        """In a crowd, the jobs that wait for a trainer, in the order that they will be served."""
        order = self._order()
        return sorted((job for job in self.waiting if not job.quick), key=order) if self.crowded else []

    def _order(self, cold: Container[Job] = ()) -> Callable[[Job], tuple[float, ...]]:
        used, level = self._used, self._clock + CROWD_SECONDS
        if self.crowded:
            return lambda job: (not job.quick, max(used.get(job.visitor, 0), level), job.asked)
        # A turn is charged only when it ends, so whoever is having one goes behind those who are not.
        holding = Counter(job.visitor for worker in self.workers if worker.trains and (job := worker.job))
        # Of two first points, the one that needs no compiling goes first.
        return lambda job: (
            not job.quick,
            holding[job.visitor],
            used.get(job.visitor, 0),
            job in cold,
            job.not_before,
        )

    def add(self, job: Job) -> None:
        # Time away earns no more than the head start, and work done long ago is forgiven.
        self._used[job.visitor] = max(self._used.get(job.visitor, -HEAD_START), self._clock - HEAD_START)
        self.waiting.append(job)

    def charge(self, job: Job, seconds: float) -> None:
        if job.compiling:  # the visitor is waiting for a first point, and others will share the code
            seconds = min(seconds, HEAD_START / 2)
        self._used[job.visitor] = self._used.get(job.visitor, self._clock) + seconds

    def take(self, worker: Worker) -> Job | None:
        now = time.monotonic()
        self.waiting = [job for job in self.waiting if not job.future.cancelled()]
        # Predictions go to the trainers while their own worker is away, or held longer than was foreseen.
        answering = any(
            other.ready and not other.trains and not (other.job and now - other.since > LONG_TURN)
            for other in self.workers
        )
        trainers = [other for other in self.workers if other is not worker and other.trains]
        others = [other for other in trainers if other.ready]
        due = [job for job in self.waiting if job.not_before <= now]
        if trainers and all(other.on_long_turn or other.starting for other in trainers):
            due = [job for job in due if job.turn_seconds <= LONG_TURN]
        mine = [job for job in due if job.quick != worker.trains or (job.quick and not answering)]
        warm = [job for job in mine if job.shape is None or job.shape in worker.shapes]
        cold = [job for job in mine if not (job.shape is None or job.shape in worker.shapes)]
        choices = warm + self._worth_compiling(worker, others, cold, bool(warm), now)
        if not choices:
            return None
        job = min(choices, key=self._order(set(cold)))
        self.waiting.remove(job)
        self._advance_clock(job)
        worker.job, worker.since, job.compiling = job, now, job in cold
        if job.compiling:
            worker.shapes.add(job.shape)
            self._last_to_compile = worker
        return job

    def _worth_compiling(
        self, worker: Worker, others: list[Worker], cold: list[Job], has_work: bool, now: float
    ) -> list[Job]:
        """A compile blocks its worker for seconds, so one that has other work is spared it for a while."""
        compiling = all(other.job and other.job.compiling and other.job.visitor for other in others)
        patience = 0.0
        if others and (compiling or (has_work and self._last_to_compile is worker)):
            patience = PATIENCE
        chosen = []
        backlog: dict[Hashable, float] = defaultdict(float)
        for job in cold:
            backlog[job.shape] += job.seconds_left
        for job in (job for job in cold if now - job.not_before >= patience):
            holders = [other for other in others if job.shape in other.shapes]
            held_up = all(other.job and not other.job.compiling for other in holders)
            if not holders or (held_up and not has_work and backlog[job.shape] > COMPILE_SECONDS):
                chosen.append(job)
        return chosen

    def _advance_clock(self, job: Job) -> None:
        lead = CROWD_SECONDS * self.crowded
        self._clock = max(self._clock, self._used.get(job.visitor, 0) - lead)
        if len(self._used) > 4 * len(self.waiting) + 1000:
            self._used = {who: used for who, used in self._used.items() if used > self._clock - HEAD_START}
