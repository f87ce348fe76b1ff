"""Speed beside the peers: `python -m benchmarks.speed [PART…]`.

The parts are one_core, two_cores, attention, translation, shared, classic and addition.
"""

import asyncio
import multiprocessing
import os
import random
import statistics
import time
from concurrent.futures import ProcessPoolExecutor
from contextlib import ExitStack
from unittest import mock

from benchmarks import peers
from benchmarks.peers import Work
from benchmarks.report import Target, chosen, finish, seconds, table
from benchmarks.server import Server
from benchmarks.visitor import Visitor

LAB, BESIDE = "Lab", "JAX"  # no target is set against the second
CONTENDERS = {
    LAB: "in_lab:contender",
    "Keras `fit`": "in_keras:fit",
    "Keras, compiled": "in_keras:compiled",
    "PyTorch": "in_pytorch:eager",
    "PyTorch, compiled": "in_pytorch:compiled",
    BESIDE: "in_jax:scan",
}
EVERYWHERE = (LAB, "Keras, compiled", "PyTorch")
ROUNDS = 5
# Left alone, glibc hands large buffers back after every step and faults them in again, which would be
# timed as a peer's own work. It reads these as a process starts. The lab sees to its own heap.
KEEP_THE_HEAP = {
    "MALLOC_MMAP_THRESHOLD_": str(2**30),
    "MALLOC_TRIM_THRESHOLD_": str(2**32),
    "MALLOC_TOP_PAD_": str(2**26),
}


def process(contender, cores):
    module = contender.partition(":")[0]
    pool = ProcessPoolExecutor(1, multiprocessing.get_context("spawn"), peers.confine, (module, cores))
    with mock.patch.dict(os.environ, {} if module == "in_lab" else KEEP_THE_HEAP):
        pool.submit(int)  # which starts the process
    return pool


def steps(cores, targets, *others):
    """`targets` maps each piece of work to the least lead that is aimed for, if there is one."""
    names, rows = [name for name in CONTENDERS if name in (*EVERYWHERE, *others)], []
    with ExitStack() as stack:
        pools = {name: stack.enter_context(process(CONTENDERS[name], cores)) for name in names}
        for work, least in targets.items():
            count = 6 if work.sentences else max(16, min(800, 64_000 // (work.hidden * work.length)))
            # They take turns, so that a noisy moment falls on all of them alike.
            first, *rounds = [
                {n: pools[n].submit(peers.time_an_epoch, CONTENDERS[n], work, count).result() for n in names}
                for _ in range(1 + ROUNDS)
            ]
            epoch = {name: statistics.median(each[name] for each in rounds) for name in names}
            fastest = min({*names} - {LAB, BESIDE}, key=epoch.get)
            lead = statistics.median(each[fastest] / each[LAB] for each in rounds)
            times = (f"{1000 * epoch[n] / count:.2f} ({max(0, first[n] - epoch[n]):.0f} s)" for n in names)
            target = Target(f"{least:g}×", lead >= least) if least else ""
            what = f"`{work.model}`, hidden {work.hidden}, length {work.length}"
            rows.append((what, *times, f"**{lead:.2f}×**", target))
    on = "one core" if cores == 1 else "two cores"
    table((f"Milliseconds a step (and start-up), {on}", *names, "Lead", "Target"), rows)


def classics(targets):
    return {Work("teacher-forced", *shape): least for shape, least in targets.items()}


def one_core():
    drawn = {(random.randint(8, 256), random.randint(2, 50)): 1.4 for _ in range(2)}
    steps(
        1, classics({(16, 5): 6, (128, 5): 2, (128, 30): 1.5, (128, 50): 1.5} | drawn), "Keras `fit`", BESIDE
    )


def two_cores():
    steps(2, classics({(128, 30): 1.5, (128, 50): 1.5}), BESIDE)


def attention():
    steps(1, dict.fromkeys(Work(model, 64, 12) for model in ("attention", "transformer", "gpt")))


def translation():
    steps(
        2,
        {Work(model, 128, 16, sentences=True): 1.3 for model in ("transformer", "gpt")},
        "PyTorch, compiled",
    )


def shared():
    """One long run, in a process that may use one core and in one that may use two."""
    settings = {"hidden": 256, "length": 20, "batch_size": 64, "examples": 4000, "epochs": 4}
    (one, loss), (two, same) = (alone("in_lab:steps_and_loss", cores, **settings) for cores in (1, 2))
    gain, equal = Target("1.5×", one / two >= 1.5), Target("equal", loss == same)
    row = (seconds(one), seconds(two), f"**{one / two:.1f}×**", gain, f"{loss!r}, {same!r}", equal)
    heading = ("The steps on one core", "On two", "Sooner", "Target", "Last loss of each", "Target")
    table(heading, [row])


def alone(function, cores=2, **arguments):
    with process(function, cores) as pool:
        return pool.submit(peers.call, function, **arguments).result()


def classic():
    async def default_run(server):
        async with Visitor(server.url) as visitor:
            await visitor.arrive()
            started = time.monotonic()
            assert "Finished" in await visitor.do({"train.seed": random.randrange(10**6)}, "train")
            return time.monotonic() - started

    rounds = [
        (
            alone("in_keras:classic"),
            alone("in_lab:whole_run", recipe="classic-teacher-forced")[0],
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
    keras, lab = alone("in_keras:addition"), alone("in_lab:whole_run", task="addition")[1]
    rows = [
        ("The Keras example's recipe", seconds(keras), ""),
        ("`--task addition`", seconds(lab), f"**{keras / lab:.1f}×**"),
    ]
    table(("Three-digit addition to 99% exact match", "Time", "Sooner"), rows)


if __name__ == "__main__":
    parts = one_core, two_cores, attention, translation, shared, classic, addition
    for part in chosen({each.__name__: each for each in parts}):
        part()
    finish()
