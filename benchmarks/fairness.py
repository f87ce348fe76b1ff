"""One visitor asks for the heaviest tests that the page allows, and another trains the default run.

python -m benchmarks.fairness        exits with 1 if a target is missed
"""

import asyncio
import sys
import tempfile
import time
from pathlib import Path

from benchmarks.report import finish, seconds, table, within
from s2s.runs.defaults import resolve
from s2s.server.lab import Lab
from s2s.server.limits import Limits

HEAVY = {"hidden": 256, "beam": 32, "examples": 100, "epochs": 1}
MODELS = ("attention", "transformer", "teacher-forced")
LENGTHS = (500, 499)
RUNS = 5


async def until(condition):
    started = time.monotonic()
    while not condition():
        if time.monotonic() - started > 300:
            sys.exit("Nothing happened for five minutes.")
        await asyncio.sleep(0.01)
    return time.monotonic() - started


async def train(lab, visitor, given):
    (entry,) = lab.start(visitor, [resolve(given)])
    waited = await until(lambda: not entry.busy)
    if not entry.ended:
        sys.exit(f"{entry.name} did not finish: {entry.note}")
    return entry, waited


async def predict(lab, typed):
    started = time.monotonic()
    await lab.questions.answers("other", lab.mine("other")[0], typed)
    return time.monotonic() - started


async def measure(lab):
    """Rows of what was measured, its seconds and its target."""
    await until(lambda: lab.pool.idle)
    _, alone = await train(lab, "other", {})
    heavy = [(await train(lab, "greedy", HEAVY | {"model": model}))[0] for model in MODELS]
    tests = [
        asyncio.create_task(lab.questions.test("greedy", entry, [length]))
        for entry in heavy
        for length in LENGTHS
    ]
    runs, predictions = [], []
    for number in range(1, RUNS + 1):
        await asyncio.sleep(1.5)
        runs.append((await train(lab, "other", {"seed": number}))[1])
        predictions.append(await predict(lab, str(12340 + number)))
    if ended := [test for test in tests if test.done()]:
        sys.exit(f"A heavy test ended before the measuring did: {ended[0].exception() or 'it finished'}")
    for test in tests:
        test.cancel()
    freed = await until(lambda: not any(worker.job for worker in lab.pool.workers))
    return [
        ("The default run, alone", alone, None),
        (f"The default run beside {len(tests)} heavy tests, slowest of {RUNS}", max(runs), 5),
        (f"A prediction beside them, slowest of {RUNS}", max(predictions), 1),
        ("The tests end after their visitor leaves", freed, 10),
    ]


def main():
    with tempfile.TemporaryDirectory() as home:
        lab = Lab(Path(home), Limits.from_environment())
        try:
            lab.pool.open()
            rows = asyncio.run(measure(lab))
        finally:
            lab.close()
    table(
        [f"Hidden 256, length 500, beam 32; training workers: {lab.pool.trainers}", "Measured", "Target"],
        [(what, *(within(took, most) if most else (seconds(took), ""))) for what, took, most in rows],
    )
    finish()


if __name__ == "__main__":
    main()
