"""Asking the workers about a run: predictions, test scores and looks inside. Answers are remembered."""

import asyncio
from collections import OrderedDict
from collections.abc import Hashable, Sequence
from concurrent.futures import Future
from dataclasses import replace
from typing import Any

from s2s.data.insights import Answer
from s2s.errors import Refusal
from s2s.experiments import evaluation
from s2s.experiments.evaluation import Evaluation
from s2s.runs.run import Run
from s2s.server.entry import Entry, PairsFile
from s2s.server.pool import Pool
from s2s.server.preview import Preview
from s2s.server.store import Store
from s2s.server.turns import Job

REMEMBERED = 400
MOST_WAITING = 200  # jobs of one visitor
TOKENS_IN_A_JOB = 40_000  # a long test is cut into jobs, so that others get turns in between
ROWS_KEPT = 10
MOST_PAIRS_READ_QUICKLY = 20_000
SHORT_INPUT = 120  # characters; what is seen inside a longer one is too large to remember


class Questions:
    def __init__(self, pool: Pool, store: Store) -> None:
        self.pool, self.store = pool, store
        self._remembered: OrderedDict[Hashable, Future[Any]] = OrderedDict()

    async def answers(self, visitor: str, entry: Entry, typed: str) -> list[Answer]:
        return await self.look(visitor, entry, "answer", tuple(entry.settings.task_spec.parse_all(typed)))

    async def look(self, visitor: str, entry: Entry, name: str, source: Any, *more: Any) -> Any:
        small = len(source) <= SHORT_INPUT and (name != "inside" or entry.pretrained)
        # A look needs the run's examples, and reading a large file would hold up everyone's predictions.
        quick = not entry.pairs or trained(entry).facts.training_count <= MOST_PAIRS_READ_QUICKLY
        return await self._about(
            visitor, entry, "server.jobs:look", (entry.pairs, name, source, *more), quick, small
        )

    async def beam(self, visitor: str, entry: Entry, source: str, width: int) -> Any:
        small = len(source) <= SHORT_INPUT
        return await self._about(visitor, entry, "engine.inspection:beam", (source, width), True, small)

    async def failures(self, visitor: str, entry: Entry) -> Any:
        return await self._about(
            visitor, entry, "server.jobs:failures", (entry.pairs,), quick=entry.pretrained
        )

    async def test(
        self,
        visitor: str,
        entry: Entry,
        lengths: Sequence[int],
        count: int | None = None,
        every_row: bool = False,
    ) -> Evaluation:
        """At these lengths, or on the held-out inputs if the task has no length."""
        task, rows = entry.settings.task_spec, None if every_row else ROWS_KEPT
        if not task.longest_trained:
            return await self._about(
                visitor, entry, "server.jobs:on_held_out", (entry.pairs, rows), False, not every_row
            )
        groups, entry = [], replace(entry)  # as it is now, so that every length is tested on the same weights
        # One part after another, so that a visitor who leaves costs nothing more.
        for part in _parts(lengths, count, entry.settings.beam):
            arguments = (part, count, None, rows)
            groups += await self._about(
                visitor, entry, "experiments.scoring:at_lengths", arguments, False, not every_row
            )
        return Evaluation(task.grouped_by, tuple(groups), evaluation.trained_range(trained(entry)))

    async def preview(self, visitor: str, file: PairsFile) -> Preview:
        return await self.ask(visitor, "server.jobs:preview", (file,), key=file)

    async def ask(
        self,
        visitor: str,
        function: str,
        arguments: tuple[Any, ...],
        quick: bool = False,
        key: Hashable = None,
    ) -> Any:
        future = self._recall(key)
        if not future:
            if self.pool.trouble:
                raise Refusal(self.pool.trouble)
            if self.pool.waiting_for(visitor) >= MOST_WAITING:
                raise Refusal("You have many requests waiting already: let them finish, then try again.")
            future = self.pool.submit(Job(visitor, f"s2s.{function}", arguments, quick)).future
            if key is not None:
                self._remembered[key] = future
                while len(self._remembered) > REMEMBERED:
                    self._remembered.popitem(last=False)
        waiting = asyncio.wrap_future(future)
        return await (waiting if key is None else asyncio.shield(waiting))  # others may be waiting for it too

    def _recall(self, key: Hashable) -> Future[Any] | None:
        future = self._remembered.get(key)
        if not future or (future.done() and future.exception()):
            return None
        self._remembered.move_to_end(key)
        return future

    async def _about(
        self,
        visitor: str,
        entry: Entry,
        function: str,
        more: tuple[Any, ...],
        quick: bool,
        remember: bool = True,
    ) -> Any:
        run = trained(entry)
        key = (
            (entry.owner, entry.id, entry.created, run.step, run.ending, function, more) if remember else None
        )
        if future := self._recall(key):
            return await asyncio.shield(asyncio.wrap_future(future))
        whole = run if run.arrays.weights else await asyncio.to_thread(self.store.whole, entry)
        assert whole
        return await self.ask(visitor, function, (whole.to_answer(), *more), quick, key)


def trained(entry: Entry) -> Run:
    if not entry.run:
        raise Refusal(f"{entry.name} has not taken a training step yet.")
    return entry.run


def _parts(lengths: Sequence[int], count: int | None, beam: int) -> list[tuple[int, ...]]:
    parts: list[tuple[int, ...]] = []
    tokens = TOKENS_IN_A_JOB
    for length in lengths:
        size = beam * length * (count or evaluation.sequences_at(length))
        if tokens + size > TOKENS_IN_A_JOB:
            parts.append(())
            tokens = 0
        parts[-1] += (length,)
        tokens += size
    return parts
