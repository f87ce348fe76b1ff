"""Compiling for settings that a visitor is looking at, so that it is done by the time they train."""

import asyncio
from collections.abc import Sequence

from s2s.config.settings import Settings
from s2s.server.pool import Pool
from s2s.server.scheduler import Job
from s2s.server.training import shape_of

SETTLED_SECONDS = 0.35  # a slider that has rested this long is worth a worker's time
MOST_LOOKS = 60


class Ahead:
    def __init__(self, pool: Pool) -> None:
        self._pool = pool
        self._expecting: dict[str, asyncio.Task[None]] = {}

    def expect(self, visitor: str, planned: Sequence[Settings]) -> None:
        """In place of whatever this visitor was expected to train."""
        if earlier := self._expecting.get(visitor):
            earlier.cancel()
        self._expecting[visitor] = asyncio.create_task(self._compile(visitor, planned))

    async def _compile(self, visitor: str, planned: Sequence[Settings]) -> None:
        """One at a time, on an idle server with a trainer to spare, since a guess may be wrong."""
        wanted = {shape_of(settings, None): settings for settings in planned if settings.task_spec.generated}
        for _ in range(MOST_LOOKS):
            await asyncio.sleep(SETTLED_SECONDS)
            if not (missing := [shape for shape in wanted if not self._pool.holds(shape)]):
                break
            if self._pool.idle and self._pool.trainers > 1:
                self._pool.submit(Job("", "s2s.server.jobs:prepare", (wanted[missing[0]],), shape=missing[0]))
        del self._expecting[visitor]
