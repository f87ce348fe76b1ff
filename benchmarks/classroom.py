"""A class on the real server: `python -m benchmarks.classroom [burst mixed lesson crowd soak]`."""

import asyncio
import itertools
import random
import time
from contextlib import AsyncExitStack, asynccontextmanager
from typing import NamedTuple

import numpy as np

from benchmarks.report import chosen, seconds, table
from benchmarks.server import Server
from benchmarks.visitor import Visitor
from s2s.config.catalogue import MODELS

CLASS = 30
MAXIMAL = {"Sequence length": 50, "Hidden size": 256, "Epochs": 100, "Model": "attention"}
MIXED = (
    {"Model": "bidirectional"},
    {"Model": "repeat-vector", "Hidden size": 48},
    {"Model": "attention", "Sequence length": 12},
    {"Model": "transformer"},
    {"Model": "location-attention", "Sequence length": 8},
    {"Model": "one-way", "Task": "copy"},
    {"Task": "sort", "Sequence length": 8, "Hidden size": 64},
    {"Task": "dates", "Model": "attention", "Epochs": 3},
    {"Task": "addition", "Epochs": 2},
    {"Task": "logic", "Epochs": 2},
    {"Hidden size": 128},
    {"Hidden size": 20, "Sequence length": 7},
    {"Model": "zero-input", "Sequence length": 6},
    {"Model": "free-running"},
)


class Outcome(NamedTuple):
    first_point: float
    end: float
    finished: bool
    error: str


async def train(visitor, widgets):
    started, first = time.monotonic(), None
    async for reply in visitor.watch("train", widgets):
        first = first or (reply.has_curve and time.monotonic() - started)
    return Outcome(first, time.monotonic() - started, "Finished" in reply, reply.error)


@asynccontextmanager
async def a_class(server, size):
    async with AsyncExitStack() as stack:
        visitors = [await stack.enter_async_context(Visitor(server.url)) for _ in range(size)]
        await asyncio.gather(*(visitor.arrive() for visitor in visitors))
        yield visitors


async def meanwhile(server, work):
    """The work's result, the waits for predictions of ever new inputs during it, and the most memory."""
    async with Visitor(server.url) as asker:
        await asker.arrive()
        task, waits, memory, rng = asyncio.ensure_future(work()), [], [], random.Random(0)
        while not task.done():
            started = time.monotonic()
            reply = await asker.do("predict", {"Try your own input": f"{rng.randrange(10**5):05}"})
            assert "True answer" in reply, reply.text
            waits.append(time.monotonic() - started)
            memory.append(server.gigabytes())
            await asyncio.sleep(0.15)
        return task.result(), waits, max(memory)


def p95(values):
    return seconds(np.percentile(values, 95))


def count(outcomes):
    return f"{sum(each.finished for each in outcomes)} of {len(outcomes)}"


async def burst(server):
    async with a_class(server, CLASS) as visitors:
        outcomes, waits, memory = await meanwhile(
            server, lambda: asyncio.gather(*(train(v, {"Seed": n + 1}) for n, v in enumerate(visitors)))
        )
    return "Thirty default runs at once", [
        ("Finished", count(outcomes), "all"),
        ("First point, 95th percentile", p95([each.first_point for each in outcomes]), "2 s"),
        (f"Prediction, 95th percentile of {len(waits)}", p95(waits), "300 ms"),
        ("Last to finish", seconds(max(each.end for each in outcomes)), "30 s"),
        ("Most memory", f"{memory:.2f} GB", "3 GB"),
    ]


async def mixed(server):
    choices = [each for other in MIXED for each in (other, {})] + [{}]
    async with a_class(server, CLASS) as (greedy, *visitors):

        async def work():
            huge = asyncio.ensure_future(train(greedy, MAXIMAL))
            pairs = enumerate(zip(visitors, choices, strict=True))
            outcomes = await asyncio.gather(*(train(v, c | {"Seed": n + 1}) for n, (v, c) in pairs))
            stopped = await greedy.do("stop")  # it would take an hour
            await huge
            return outcomes, stopped

        (outcomes, stopped), waits, memory = await meanwhile(server, work)
    defaults = [outcome for outcome, choice in zip(outcomes, choices, strict=True) if not choice]
    return f"{len(defaults)} default runs, {len(MIXED)} of other shapes, and one maximal", [
        ("Finished", count(outcomes), "all"),
        (
            "The maximal run trained, and kept its weights when stopped",
            "yes" if "Stopped at" in stopped else "no",
            "yes",
        ),
        ("First point of a default run, slowest", seconds(max(each.first_point for each in defaults)), "5 s"),
        ("Default runs finish, slowest", seconds(max(each.end for each in defaults)), ""),
        ("First point of any run, slowest", seconds(max(each.first_point for each in outcomes)), ""),
        (f"Prediction, slowest of {len(waits)}", seconds(max(waits)), "1 s"),
        ("Last to finish", seconds(max(each.end for each in outcomes)), ""),
        ("Most memory", f"{memory:.2f} GB", ""),
    ]


async def lesson(server):
    async with a_class(server, CLASS) as visitors:
        started = time.monotonic()
        asked = (v.do("lesson", {"Lesson step": 7, "Lesson seed": n % 5}) for n, v in enumerate(visitors))
        replies = await asyncio.gather(*asked)
        return "Thirty on the lesson's last and slowest step, over all five seeds", [
            (
                "Have a result",
                f"{sum('does not extrapolate' in reply for reply in replies)} of {CLASS}",
                "all",
            ),
            ("Last result", seconds(time.monotonic() - started), "2 min"),
        ]


async def crowd(server):
    started = time.monotonic()
    async with a_class(server, 10 * CLASS) as visitors:
        arrived = time.monotonic() - started
        outcomes, waits, memory = await meanwhile(
            server, lambda: asyncio.gather(*(train(v, {"Seed": n + 1}) for n, v in enumerate(visitors)))
        )
        after = await train(visitors[-1], {"Seed": 0})
    told = [each for each in outcomes if "wait a minute" in each.error]
    return "Three hundred at once", [
        ("All have the page", seconds(arrived), ""),
        ("Finished", count(outcomes), ""),
        ("Told to wait", len(told), "all the rest"),
        ("Slowest to be told", seconds(max((each.end for each in told), default=0)), ""),
        ("Last to finish", seconds(max(each.end for each in outcomes)), ""),
        ("Prediction, 95th percentile", p95(waits), ""),
        ("A default run afterwards", seconds(after.end) if after.finished else "failed", "as before"),
        ("Most memory", f"{memory:.2f} GB", ""),
    ]


async def soak(server):
    rng, models = random.Random(0), itertools.cycle(MODELS)
    shapes = [
        {"Model": next(models), "Hidden size": 8 + 2 * n, "Sequence length": rng.randint(3, 14)}
        for n in range(50)
    ]
    queue, memory = [shape | {"Seed": seed, "Epochs": 2} for seed in range(4) for shape in shapes], []
    waiting, outcomes = iter(queue), []

    async def student():
        for widgets in waiting:
            async with Visitor(server.url) as visitor:
                await visitor.arrive()
                outcomes.append(await train(visitor, widgets))
                await visitor.do("predict")
            memory.append(server.gigabytes())

    await asyncio.gather(*(student() for _ in range(4)))
    peaks = ", ".join(f"{max(part):.2f}" for part in np.array_split(memory, 4))
    return f"A soak: {len(queue)} runs of {len(shapes)} shapes", [
        ("Finished", count(outcomes), "all"),
        ("Most memory in each quarter", f"{peaks} GB", "level, under 4 GB"),
    ]


if __name__ == "__main__":
    for part in chosen({each.__name__: each for each in (burst, mixed, lesson, crowd, soak)}):
        with Server() as lab:
            lab.settle()
            title, rows = asyncio.run(part(lab))
            table((title, "Measured", "Target"), rows)
            if "Traceback" in (log := lab.log.read_text()):
                print(log)
