"""A class on the real server: `python -m benchmarks.classroom [burst mixed same lesson soak]`."""

import asyncio
import itertools
import math
import random
import sys
import time
from contextlib import AsyncExitStack, asynccontextmanager
from typing import NamedTuple

import numpy as np

from benchmarks.report import Target, all_of, chosen, finish, seconds, table, within
from benchmarks.server import Server
from benchmarks.visitor import Visitor, choosing, lesson_step
from s2s.config.catalogue import MODELS
from s2s.experiments import pretrained
from s2s.experiments.lesson import SEEDS
from s2s.experiments.units import UNITS

CLASS = 30
LONG = {"epochs": 100}
MAXIMAL = {"length": 50, "hidden": 256, "epochs": 100, "model": "attention"}
MIXED = (
    {"model": "bidirectional"},
    {"model": "repeat-vector", "hidden": 48},
    {"model": "attention", "length": 12},
    {"model": "transformer"},
    {"model": "location-attention", "length": 8},
    {"model": "one-way", "task": "copy"},
    {"task": "sort", "length": 8, "hidden": 64},
    {"task": "dates", "model": "attention", "epochs": 3},
    {"task": "addition", "epochs": 2},
    {"task": "logic", "epochs": 2},
    {"hidden": 128},
    {"hidden": 20, "length": 7},
    {"model": "zero-input", "length": 6},
    {"model": "free-running"},
)


class Outcome(NamedTuple):
    first_point: float
    end: float
    finished: bool
    error: str


async def train(visitor, settings):
    started, first = time.monotonic(), math.inf
    async for screen in visitor.watch(choosing(**settings), "train"):
        if screen.has_curve:
            first = min(first, time.monotonic() - started)
    finished = "Finished" in screen.status and not screen.error
    return Outcome(first, time.monotonic() - started, finished, screen.error)


@asynccontextmanager
async def a_class(server, size):
    async with AsyncExitStack() as stack:
        visitors = [await stack.enter_async_context(Visitor(server.url)) for _ in range(size)]
        await asyncio.gather(*(visitor.arrive() for visitor in visitors))
        yield visitors


async def meanwhile(server, work, pause=0.15):
    """The work's result, the waits for predictions of ever new inputs during it, and the most memory."""
    async with Visitor(server.url) as asker:
        await asker.arrive(f"runs={pretrained.DEFAULT}")
        task, waits, memory, rng = asyncio.ensure_future(work()), [], [], random.Random(0)
        while not task.done():
            started = time.monotonic()
            await asker.until("True answer", {"train.typed": f"{rng.randrange(10**5):05}"})
            waits.append(time.monotonic() - started)
            memory.append(server.gigabytes())
            await asyncio.sleep(pause)
        return task.result(), waits, max(memory)


def p95(values):
    return np.percentile(values, 95, method="higher")


def count(outcomes):
    return all_of(sum(each.finished for each in outcomes), len(outcomes))


async def burst(server, a_class=a_class):
    async with a_class(server, CLASS) as visitors:
        outcomes, waits, memory = await meanwhile(
            server, lambda: asyncio.gather(*(train(v, {"seed": n + 1}) for n, v in enumerate(visitors)))
        )
    return "Thirty default runs at once", [
        ("Finished", *count(outcomes)),
        ("First point, 95th percentile", *within(p95([each.first_point for each in outcomes]), 2)),
        (f"Prediction, 95th percentile of {len(waits)}", *within(p95(waits), 0.3)),
        ("Last to finish", *within(max(each.end for each in outcomes), 30)),
        ("Most memory", *within(memory, 3, " GB")),
    ]


async def mixed(server, a_class=a_class):
    choices = [each for other in MIXED for each in (other, {})] + [{}]
    async with a_class(server, CLASS) as (greedy, *visitors):

        async def work():
            huge = asyncio.ensure_future(train(greedy, MAXIMAL))
            pairs = enumerate(zip(visitors, choices, strict=True))
            outcomes = await asyncio.gather(*(train(v, c | {"seed": n + 1}) for n, (v, c) in pairs))
            huge.cancel()
            return outcomes, "Stopped at" in (await greedy.do("train.stop")).status  # it would take an hour

        (outcomes, stopped), waits, memory = await meanwhile(server, work)
    defaults = [outcome for outcome, choice in zip(outcomes, choices, strict=True) if not choice]
    return f"{len(defaults)} default runs, {len(MIXED)} of other shapes, and one maximal", [
        ("Finished", *count(outcomes)),
        (
            "The maximal run trained, and kept its weights when stopped",
            "yes" if stopped else "no",
            Target("yes", stopped),
        ),
        ("First point of a default run, slowest", *within(max(each.first_point for each in defaults), 5)),
        ("Default runs finish, slowest", seconds(max(each.end for each in defaults)), ""),
        ("First point of any run, slowest", *within(max(each.first_point for each in outcomes), 8)),
        (f"Prediction, slowest of {len(waits)}", *within(max(waits), 1)),
        ("Last to finish", seconds(max(each.end for each in outcomes)), ""),
        ("Most memory", f"{memory:.2f} GB", ""),
    ]


async def lesson(server):
    step = UNITS["attention"].steps[-1]
    async with a_class(server, CLASS) as visitors:
        started = time.monotonic()
        asked = (v.do(*lesson_step(step, SEEDS[n % len(SEEDS)])) for n, v in enumerate(visitors))
        replies = await asyncio.gather(*asked)
        return "Thirty on the lesson's last and slowest step, over all five seeds", [
            ("Have a result", *all_of(sum(step.claim in reply.text for reply in replies), CLASS)),
            ("Last result", *within(time.monotonic() - started, 120)),
        ]


async def same(server):
    async def cost(visitors, seed):
        before, started = server.processor_seconds() - server.web_seconds(), time.monotonic()
        outcomes = await asyncio.gather(*(train(v, LONG | {"seed": seed}) for v in visitors))
        work = server.processor_seconds() - server.web_seconds() - before
        return outcomes, work, time.monotonic() - started

    async with a_class(server, CLASS) as visitors:
        _, one, alone = await cost(visitors[:1], 1)
        outcomes, thirty, together = await cost(visitors, 2)
    return "Thirty ask for the same settings and seed", [
        ("Finished", *count(outcomes)),
        ("The workers' processor time, against one such run's", *within(thirty / one, 2, " times")),
        ("Last to finish; one run alone", f"{seconds(together)}; {seconds(alone)}", ""),
    ]


async def soak(server):
    rng, models = random.Random(0), itertools.cycle(MODELS)
    shapes = [{"model": next(models), "hidden": 8 + 2 * n, "length": rng.randint(3, 14)} for n in range(50)]
    queue, memory = [shape | {"seed": seed, "epochs": 2} for seed in range(4) for shape in shapes], []
    waiting, outcomes = iter(queue), []

    async def student():
        for settings in waiting:
            async with Visitor(server.url) as visitor:
                await visitor.arrive()
                outcomes.append(await train(visitor, settings))
                await visitor.do({"train.typed": "1" * settings["length"]})
            memory.append(server.gigabytes())

    await asyncio.gather(*(student() for _ in range(4)))
    peaks = ", ".join(f"{max(part):.2f}" for part in np.array_split(memory, 4))
    return f"A soak: {len(queue)} runs of {len(shapes)} shapes", [
        ("Finished", *count(outcomes)),
        ("Most memory in each quarter", f"{peaks} GB", Target("under 4 GB", max(memory) < 4)),
    ]


if __name__ == "__main__":
    for part in chosen({each.__name__: each for each in (burst, mixed, same, lesson, soak)}):
        with Server() as lab:
            lab.settle()
            title, rows = asyncio.run(part(lab))
            table((title, "Measured", "Target"), rows)
            if "Traceback" in (log := lab.log.read_text()):
                sys.exit(log)
    finish()
