"""Asking the workers about a run: predictions, test scores and looks inside.

Answers are shared and remembered. Cancel the task that awaits one, and its job ends unless others await it.
"""

import asyncio
from collections import Counter, OrderedDict
from collections.abc import Hashable, Sequence
from concurrent.futures import Future
from dataclasses import replace
from typing import Any

from s2s.data.dataset import Answers
from s2s.data.insights import Answer
from s2s.data.internals import Head
from s2s.data.metrics import Score
from s2s.errors import Refusal
from s2s.experiments import evaluation
from s2s.experiments.cost import decoding_seconds
from s2s.experiments.evaluation import Evaluation
from s2s.runs.run import Run
from s2s.server.disk import size_of
from s2s.server.entry import Entry, PairsFile
from s2s.server.pool import Pool
from s2s.server.preview import Preview
from s2s.server.scheduler import Job
from s2s.server.store import Store

REMEMBERED = 400
MOST_WAITING = 200  # jobs of one visitor
TOKENS_IN_A_JOB = 40_000  # bounds the examples and answers that pass from one slice of a test to the next
ROWS_KEPT = 10
QUICK_EXPORT = 200_000  # parameters
QUICK_SECONDS = 0.5  # by the estimate; anything longer would hold up everyone's predictions
SECONDS_FOR_AN_EXAMPLE, SECONDS_FOR_A_MEGABYTE = 2e-5, 0.5  # to draw or read them again
# How many times each look decodes, or what it costs in those terms.
PASSES = {
    "answer": 1,
    "samples": 6,
    "inside": 2,
    "what_if": 3,
    "picture": 2,
    "heads": 3,
    "reach": 10,
    "orders": 4,
}
LARGE = ("inside", "heads")  # remembered only of pretrained runs, which everyone asks about
SHORT_INPUT = 120  # characters; what is seen inside a longer one is too large to remember
SHORTER_INPUT = "use a shorter input, a narrower beam or a smaller model"
SMALLER_TEST = "test fewer or shorter lengths, or a run with a narrower beam or a smaller model"


class Questions:
    def __init__(self, pool: Pool, store: Store) -> None:
        self.pool, self.store, self.limits = pool, store, store.limits
        self._remembered: OrderedDict[Hashable, Future[Any]] = OrderedDict()
        self._waiters: Counter[Future[Any]] = Counter()

    async def answers(self, visitor: str, entry: Entry, typed: str) -> list[Answer]:
        return await self.look(visitor, entry, "answer", tuple(entry.settings.task_spec.parse_all(typed)))

    async def look(self, visitor: str, entry: Entry, name: str, source: Any, *more: Any) -> Any:
        """`source` is a tuple of sources for "answer", and one source otherwise."""
        sources, beam = (source, entry.settings.beam) if name == "answer" else ((source,), 1)
        job = Job(visitor, "s2s.server.jobs:look", (entry.pairs, name, source, *more), advice=SHORTER_INPUT)
        self._weigh(job, PASSES[name] * _look_seconds(entry, sources, beam), _loading_seconds(entry))
        small = max(map(len, sources)) <= SHORT_INPUT and (name not in LARGE or entry.pretrained)
        return await self.about(entry, job, small)

    async def look_at_weights(self, visitor: str, entry: Entry, name: str) -> Any:
        """A look that takes no source."""
        job = Job(visitor, "s2s.server.jobs:look", (entry.pairs, name))
        self._weigh(job, 0, _loading_seconds(entry))
        return await self.about(entry, job)

    async def without_heads(self, visitor: str, entry: Entry, off: tuple[Head, ...]) -> Score:
        """Greedy, on the first of the held-out inputs."""
        job = self._on_held_out(visitor, entry, "without_heads", off)
        job.quick = entry.pretrained
        return await self.about(entry, job)

    async def beam(self, visitor: str, entry: Entry, source: str, width: int) -> Any:
        job = Job(visitor, "s2s.engine.inspection:beam", (source, width), advice=SHORTER_INPUT)
        self._weigh(job, _look_seconds(entry, [source], width + 1))
        return await self.about(entry, job, len(source) <= SHORT_INPUT)

    async def failures(self, visitor: str, entry: Entry) -> Any:
        job = self._on_held_out(visitor, entry, "failures")
        job.quick = entry.pretrained
        return await self.about(entry, job)

    async def test(
        self,
        visitor: str,
        entry: Entry,
        lengths: Sequence[int],
        count: int | None = None,
        every_row: bool = False,
    ) -> Evaluation:
        """At these lengths, or on the held-out inputs if the task has no length."""
        settings, rows = entry.settings, None if every_row else ROWS_KEPT
        task, run = settings.task_spec, trained(entry)
        if not task.longest_trained:
            return await self.on_held_out(visitor, entry, rows)
        counts = {length: count or evaluation.sequences_at(length) for length in lengths}

        def seconds(length: int, rows: int) -> float:
            return decoding_seconds(settings, run.facts, rows, task.typical_tokens(length)[0], settings.beam)

        longest = seconds(max(lengths, default=1), 1)
        self.limits.check_question(longest, sum(seconds(*each) for each in counts.items()), SMALLER_TEST)
        groups, parts, entry = [], _parts(counts), replace(entry)
        if len(parts) > 1:  # every length is tested on the same weights, even if the run trains on meanwhile
            entry.run = await self._whole(entry)
        for part in parts:
            job = Job(visitor, "s2s.server.jobs:at_lengths", (part, count, rows), advice=SMALLER_TEST)
            job.turn_seconds = seconds(max(part), 1)
            groups += await self.about(entry, job, not every_row)
        return Evaluation(task.grouped_by, tuple(groups), evaluation.trained_range(run))

    async def on_held_out(self, visitor: str, entry: Entry, rows: int | None = ROWS_KEPT) -> Evaluation:
        return await self.about(entry, self._on_held_out(visitor, entry, "on_held_out", rows), bool(rows))

    async def scores(self, visitor: str, entry: Entry, sets: list[Answers]) -> list[Score]:
        """On test sets that the caller brings."""
        job = Job(visitor, "s2s.server.jobs:scores", (sets,), advice="use a narrower beam or a smaller model")
        sources, beam = [source for pairs in sets for source in pairs], entry.settings.beam
        job.turn_seconds = _look_seconds(entry, [max(sources, key=len)], beam)
        self.limits.check_question(
            job.turn_seconds, seconds := _look_seconds(entry, sources, beam), job.advice
        )
        job.quick = seconds < QUICK_SECONDS
        return await self.about(entry, job, remember=False)

    async def preview(self, visitor: str, file: PairsFile) -> Preview:
        return await self.ask(_reading(visitor, file, "preview", file), key=file)

    async def check_pairs(self, visitor: str, run: Run, file: PairsFile) -> PairsFile:
        return await self.ask(_reading(visitor, file, "check_pairs", run, file))

    async def check_weights(self, visitor: str, run: Run) -> None:
        await self.ask(Job(visitor, "s2s.server.jobs:check_weights", (run.to_answer(),), quick=True))

    async def export(self, visitor: str, entry: Entry, kind: str) -> tuple[str, bytes]:
        job = Job(visitor, "s2s.export.runs:download", (await self._whole(entry), kind))
        job.quick = trained(entry).parameters < QUICK_EXPORT
        return await self.ask(job)

    async def ask(self, job: Job, key: Hashable = None) -> Any:
        if not (future := self._recall(key)):
            if not self.pool.can_take(job):
                raise Refusal(self.pool.trouble)
            if self.pool.waiting_for(job.visitor) >= MOST_WAITING:
                raise Refusal("You have many requests waiting already: let them finish, then try again.")
            future = self.pool.submit(job).future
            if key is not None:
                self._remembered[key] = future
                while len(self._remembered) > REMEMBERED:
                    self._remembered.popitem(last=False)
        self._waiters[future] += 1
        try:
            return await asyncio.shield(asyncio.wrap_future(future))
        finally:
            self._waiters[future] -= 1
            if not self._waiters[future]:
                del self._waiters[future]
                future.cancel()  # which does nothing to one that has its answer

    def _recall(self, key: Hashable) -> Future[Any] | None:
        future = self._remembered.get(key)
        if not future or future.cancelled() or (future.done() and future.exception()):
            return None
        self._remembered.move_to_end(key)
        return future

    def _weigh(self, job: Job, decoding: float, loading: float = 0) -> None:
        """Admit a look, which takes a single turn, and choose its worker."""
        self.limits.check_question(decoding, decoding, job.advice)
        job.turn_seconds = decoding + loading
        job.quick = job.turn_seconds < QUICK_SECONDS

    def _on_held_out(self, visitor: str, entry: Entry, function: str, *more: Any) -> Job:
        job = Job(visitor, f"s2s.server.jobs:{function}", (entry.pairs, *more))
        settings, facts = entry.settings, trained(entry).facts
        sequence = decoding_seconds(settings, facts, 1, facts.source_lengths[1], settings.beam)
        self.limits.check_question(sequence, sequence, job.advice)
        job.turn_seconds = sequence + _loading_seconds(entry)
        return job

    async def about(self, entry: Entry, job: Job, remember: bool = True) -> Any:
        """Ask, with the run put before the job's other arguments."""
        run = trained(entry)
        version = (entry.owner, entry.id, entry.created, run.step, run.ending)
        key = (version, job.function, job.arguments) if remember else None
        if not self._recall(key):
            job.arguments = ((await self._whole(entry)).to_answer(), *job.arguments)
        return await self.ask(job, key)

    async def _whole(self, entry: Entry) -> Run:
        run = trained(entry)
        whole = run if run.arrays.weights else await asyncio.to_thread(self.store.whole, entry)
        return whole or run


def trained(entry: Entry) -> Run:
    if not entry.run:
        raise Refusal(f"{entry.name} has not taken a training step yet.")
    return entry.run


def _look_seconds(entry: Entry, sources: Sequence[str], beam: int) -> float:
    tokens = max(len(trained(entry).task.source_tokens(source)) for source in sources)
    return decoding_seconds(entry.settings, trained(entry).facts, len(sources), tokens, beam)


def _loading_seconds(entry: Entry) -> float:
    """A worker keeps a pretrained run's examples at hand, since everyone asks about them."""
    return 0 if entry.pretrained else SECONDS_FOR_AN_EXAMPLE * trained(entry).facts.training_count


def _reading(visitor: str, file: PairsFile, function: str, *arguments: Any) -> Job:
    job = Job(visitor, f"s2s.server.jobs:{function}", arguments, advice="use a smaller file")
    job.turn_seconds = SECONDS_FOR_A_MEGABYTE * sum(map(size_of, file.paths)) / 1e6
    return job


def _parts(counts: dict[int, int]) -> list[tuple[int, ...]]:
    parts: list[tuple[int, ...]] = []
    tokens = TOKENS_IN_A_JOB
    for length, count in counts.items():
        if tokens + length * count > TOKENS_IN_A_JOB:
            parts.append(())
            tokens = 0
        parts[-1] += (length,)
        tokens += length * count
    return parts
