"""Every claim of every unit on every seed, through the real server: `python -m benchmarks.lesson [UNIT…]`.

`--course FOLDER` adds a teacher's own units. What each seed measured goes to standard error.
A step that uses an earlier step's runs finds them trained, as it would in class.
"""

import argparse
import asyncio
import sys
import time

from benchmarks.report import all_of, finish, seconds, table, within
from benchmarks.server import Server
from benchmarks.visitor import Screen, Visitor, lesson_step
from s2s.experiments.lesson import SEEDS
from s2s.server import course

MOST_SECONDS = 15
HEADING = ("Claim", "Seeds on which it holds", "Target", "Most processor time", "Longest wait", "Target")


async def row(server, visitor, step):
    held, costs, waits = 0, [], []
    for seed in SEEDS:
        started, spent = time.monotonic(), server.processor_seconds()
        screen = await visitor.do(*lesson_step(step, seed))
        waits.append(time.monotonic() - started)
        costs.append(server.processor_seconds() - spent)
        held += step.claim in screen.text and not screen.error
        said = screen.error or Screen(visitor.views["lesson.result"].partition("</div>")[0]).text
        print(f"{step.key}, seed {seed}: {said}", file=sys.stderr)
    return (
        f"{step.number}. {step.claim}",
        *all_of(held, len(SEEDS)),
        seconds(max(costs)),
        *within(max(waits), MOST_SECONDS),
    )


async def walk(server, units):
    async with Visitor(server.url) as visitor:
        for unit in units:
            print(f"{unit.title}\n")
            table(HEADING, [await row(server, visitor, step) for step in unit.steps])


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("units", nargs="*", metavar="UNIT")
    parser.add_argument("--course", metavar="FOLDER")
    asked = parser.parse_args()
    offered = course.load(asked.course).units
    if unknown := set(asked.units) - set(offered):
        parser.error(f"There is no unit named {unknown.pop()}: choose from {', '.join(offered)}.")
    folder = ("--course", asked.course) if asked.course else ()
    with Server(command=(sys.executable, "-m", "s2s", "serve", *folder)) as lab:
        lab.settle()
        asyncio.run(walk(lab, [offered[name] for name in asked.units or offered]))
    finish()
