"""Speed beside the peers: `python -m benchmarks.speed [one_core two_cores shared classic addition]`."""

import asyncio
import multiprocessing
import os
import random
import statistics
import time
from concurrent.futures import ProcessPoolExecutor
from contextlib import ExitStack

from benchmarks import peers
from benchmarks.report import Target, chosen, finish, seconds, table
from benchmarks.server import Server
from benchmarks.visitor import Visitor

LAB = "s2s.engine.trainer"
CONTENDERS = {
    "Lab": (LAB, peers.lab),
    "Keras `fit`": ("keras", peers.keras_fit),
    "Keras, compiled": ("keras", peers.keras_compiled),
    "PyTorch": ("torch", peers.pytorch),
}
ROUNDS, END_TO_END_STEPS = 5, 2000
# Left alone, glibc hands large buffers back after every step and faults them in again, which would be
# timed as the library's own work. It reads these as a process starts, so `peers.confine` is too late.
KEEP_THE_HEAP = {"MALLOC_MMAP_THRESHOLD_": str(2**30), "MALLOC_TRIM_THRESHOLD_": str(2**32)}


def process(library, cores):
    os.environ.update(KEEP_THE_HEAP)
    return ProcessPoolExecutor(1, multiprocessing.get_context("spawn"), peers.confine, (library, cores))


def steps(cores, shapes):
    """`shapes` maps each to the least lead that is aimed for."""
    steady_rows, whole_rows = [], []
    with ExitStack() as stack:
        pools = {
            name: stack.enter_context(process(library, cores)) for name, (library, _) in CONTENDERS.items()
        }
        for (hidden, length), least in shapes.items():
            count = 800 if hidden * length < 200 else 200 if hidden * length < 1000 else 25
            # They take turns, so that a noisy moment falls on all of them alike.
            rounds = [
                [
                    pools[n].submit(peers.time_an_epoch, make, hidden, length, count).result()
                    for n, (_, make) in CONTENDERS.items()
                ]
                for _ in range(1 + ROUNDS)
            ]
            step = [statistics.median(later) / count for later in zip(*rounds[1:], strict=True)]
            compiling = [max(0, first - count * each) for first, each in zip(rounds[0], step, strict=True)]
            whole = [once + END_TO_END_STEPS * each for once, each in zip(compiling, step, strict=True)]
            shape = f"Hidden {hidden}, length {length}"
            lead = min(step[1:]) / step[0]
            times = (f"{each * 1000:.2f}" for each in step)
            steady_rows.append((shape, *times, f"**{lead:.1f}×**", Target(f"{least:g}×", lead >= least)))
            cells = (f"{total:.1f} ({once:.1f})" for total, once in zip(whole, compiling, strict=True))
            whole_rows.append((shape, *cells, f"**{min(whole[1:]) / whole[0]:.1f}×**"))
    on = "one core" if cores == 1 else "two cores"
    table((f"Milliseconds a step, {on}", *CONTENDERS, "Against the fastest", "Target"), steady_rows)
    table(
        (
            f"Seconds for {END_TO_END_STEPS:,} steps (of which compiling), {on}",
            *CONTENDERS,
            "Against the fastest",
        ),
        whole_rows,
    )


def one_core():
    drawn = {(random.randint(8, 256), random.randint(2, 50)): 1.4 for _ in range(2)}
    steps(1, {(16, 5): 6, (128, 5): 2, (128, 30): 1.5, (128, 50): 1.5} | drawn)


def two_cores():
    steps(2, {(128, 30): 1.5, (128, 50): 1.5})


def shared():
    """One long run, in a process that may use one core and in one that may use two."""
    settings = {"hidden": 256, "length": 20, "batch_size": 64, "examples": 4000, "epochs": 4}
    found = []
    for cores in (1, 2):
        with process(LAB, cores) as pool:
            found.append(pool.submit(peers.steps_and_loss, **settings).result())
    (one, loss), (two, same) = found
    gain, equal = Target("1.5×", one / two >= 1.5), Target("equal", loss == same)
    row = (seconds(one), seconds(two), f"**{one / two:.1f}×**", gain, f"{loss!r}, {same!r}", equal)
    heading = ("The steps on one core", "On two", "Sooner", "Target", "Last loss of each", "Target")
    table(heading, [row])


def alone(library, function, **arguments):
    with process(library, 2) as pool:
        return pool.submit(function, **arguments).result()


def classic():
    async def default_run(server):
        async with Visitor(server.url) as visitor:
            await visitor.arrive()
            started = time.monotonic()
            assert "Finished" in await visitor.do({"train.seed": random.randrange(10**6)}, "train")
            return time.monotonic() - started

    rounds = [
        (
            alone("keras", peers.classic_in_keras),
            alone(LAB, peers.in_the_lab, recipe="classic-teacher-forced")[0],
        )
        for _ in range(ROUNDS)
    ]
    keras, lab = map(statistics.median, zip(*rounds, strict=True))
    ratios = sorted(theirs / ours for theirs, ours in rounds)
    with Server() as server:
        server.settle()
        page = statistics.median(asyncio.run(default_run(server)) for _ in range(3))
    rows = [
        ("`classic-teacher-forced` in plain Keras `fit`", seconds(keras), ""),
        (
            "The same in the lab, with compiling and validation",
            seconds(lab),
            f"**{keras / lab:.1f}×** (rounds: {ratios[0]:.1f} to {ratios[-1]:.1f})",
        ),
        ("A default run in the page, click to Finished", seconds(page), f"**{keras / page:.1f}×**"),
    ]
    table(("Whole runs", "Time", "Sooner"), rows)


def addition():
    keras, lab = alone("keras", peers.addition_in_keras), alone(LAB, peers.in_the_lab, task="addition")[1]
    rows = [
        ("The Keras example's recipe", seconds(keras), ""),
        ("`--task addition`", seconds(lab), f"**{keras / lab:.1f}×**"),
    ]
    table(("Three-digit addition to 99% exact match", "Time", "Sooner"), rows)


if __name__ == "__main__":
    for part in chosen({each.__name__: each for each in (one_core, two_cores, shared, classic, addition)}):
        part()
    finish()
