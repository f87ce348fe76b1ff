"""Every claim of the lesson on every seed, through the real server: `python -m benchmarks.lesson`."""

import asyncio
import sys
import time

from benchmarks.report import all_of, finish, seconds, table
from benchmarks.server import Server
from benchmarks.visitor import Screen, Visitor, lesson_step
from s2s.experiments.lesson import SEEDS, STEPS


async def walk(server):
    async with Visitor(server.url) as visitor:
        for number, step in enumerate(STEPS, 1):
            held, waits = 0, []
            for seed in SEEDS:
                started = time.monotonic()
                reply = await visitor.do(*lesson_step(number, seed))
                waits.append(time.monotonic() - started)
                held += step.claim in reply.text
                print(
                    f"{number}, seed {seed}: {Screen(visitor.views['lesson.result']).text[:400]}",
                    file=sys.stderr,
                )
            yield f"{number}. {step.claim}", *all_of(held, len(SEEDS)), seconds(max(waits))


async def rows(server):
    return [row async for row in walk(server)]


if __name__ == "__main__":
    with Server() as lab:
        lab.settle()
        table(("Claim", "Seeds on which it holds", "Target", "Longest wait"), asyncio.run(rows(lab)))
    finish()
