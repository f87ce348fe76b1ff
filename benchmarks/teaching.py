"""The teacher's side: `python -m benchmarks.teaching [live burst mixed marking challenges]`."""

import asyncio
import csv
import io
import random
import re
import subprocess
import sys
import tempfile
import time
from bisect import bisect
from contextlib import AsyncExitStack, asynccontextmanager
from dataclasses import replace
from pathlib import Path

import s2s
from benchmarks import classroom
from benchmarks.classroom import CLASS
from benchmarks.report import Target, all_of, chosen, finish, seconds, table, within
from benchmarks.server import ROOT, Server
from benchmarks.teacher import InClass, Teacher, key_of
from s2s import api
from s2s.data import dataset
from s2s.data.metrics import percent
from s2s.server.classroom import challenge
from s2s.ui.classroom import student, teacher

FILES, SEEDS = 60, range(3)
# One way to pass each challenge, on top of its task's defaults. None is the best possible.
SOLUTIONS = {
    "1-smallest": {"model": "location-attention", "hidden": 8, "dropout": 0},
    "2-far": {"model": "location-attention", "length": "1-8"},
    "3-few-examples": {"examples": 250, "epochs": 100, "batch_size": 16, "dropout": 0.1},
    "4-few-steps": {
        "model": "attention",
        "examples": 16_000,
        "epochs": 1,
        "batch_size": 64,
        "learning_rate": 0.02,
    },
    "5-adder": {"hidden": 40, "epochs": 15},
}


async def listening(visitor, interval, seen=None):
    """As an open page does, for ever. `seen` gets the time of each reply, with its screen."""
    while True:
        async for screen in visitor.watch():
            if seen is not None:
                seen.append((time.monotonic(), screen))
        await asyncio.sleep(interval)


@asynccontextmanager
async def in_session(server, size):
    """A class whose every page, and the teacher's, keeps asking as it does in a browser."""
    async with AsyncExitStack() as stack:
        lecturer = await stack.enter_async_context(Teacher(server.url, key_of(server)))
        code, seen = await lecturer.start_class(), []
        await lecturer.do({"tab": "students"})
        students = [await stack.enter_async_context(InClass(server.url)) for _ in range(size)]
        tasks = [asyncio.create_task(listening(lecturer, teacher.INTERVAL, seen))]
        for number, each in enumerate(students):
            await each.arrive()
            await each.join(code, f"Student {number}")
            idle = await stack.enter_async_context(InClass(server.url, each.token))
            tasks.append(asyncio.create_task(listening(idle, student.INTERVAL)))
        stack.callback(lambda: [task.cancel() for task in tasks])
        yield lecturer, students, seen


@asynccontextmanager
async def joined(server, size):
    async with in_session(server, size) as (_, students, _):
        yield students


async def arrivals(seen, words, act, students, apart=0.0):
    """The slowest of the times to the teacher's tally: from a student's press, and from their own answer."""

    async def timed(number, each):
        await asyncio.sleep(number * apart)
        pressed = time.monotonic()
        assert not (screen := await act(each)).error, screen.error
        return pressed, time.monotonic()

    def shown_at(count):
        tallies = ((at, re.search(rf"<b>(\d+)</b> of {CLASS} {words}", screen)) for at, screen in seen)
        return next((at for at, tally in tallies if tally and int(tally[1]) >= count), None)

    seen.clear()
    times = await asyncio.gather(*(timed(*each) for each in enumerate(students)))
    async with asyncio.timeout(30):
        while not shown_at(len(students)):
            await asyncio.sleep(0.05)
    shown = [shown_at(count) for count in range(1, len(students) + 1)]
    return [
        max(0, *(b - a for a, b in zip(sorted(each), shown, strict=True)))
        for each in zip(*times, strict=True)
    ]


async def live(server):
    async with in_session(server, CLASS) as (lecturer, students, seen):
        await lecturer.do({"tab": "predict", "poll.ask": "attention/1"})
        vote, _ = await arrivals(
            seen, "have predicted", lambda each: each.do({"class.vote": [1, 0]}), students
        )

        await lecturer.do({"tab": "experiment", "experiment.vary": "epochs", "experiment.values": "2 5 20"})
        await lecturer.do("experiment.share")
        started = time.monotonic()
        _, point = await arrivals(seen, "have added", lambda each: each.do({"class.train": 2}), students)
        plotted, scores = time.monotonic() - started, []

        for id, apart in ((3, 0.5), (4, 0)):
            await lecturer.do({"tab": "challenge", "challenge.test_lengths": "5", "challenge.parameters": ""})
            await lecturer.do("challenge.open")
            sent = {"class.submit": [id, "1"]}
            scores.append(
                await arrivals(seen, "have submitted", lambda each, sent=sent: each.do(sent), students, apart)
            )
    return "Thirty students: the slowest to reach the teacher's page", [
        ("A vote, all at once, from the press", *within(vote, 1)),
        ("A shared experiment's score, from the run's end", *within(point, 1)),
        ("Its thirty runs (2, 5 and 20 epochs), from the press to the full plot", seconds(plotted), ""),
        ("A challenge's score, two a second, from the press", *within(scores[0][0], 1)),
        ("All at once, from the student's seeing it", *within(scores[1][1], 1)),
        ("All at once, from the press: 30,000 inputs to decode", seconds(scores[1][0]), ""),
    ]


def on_a_server(name, scenario):
    def part():
        with Server() as lab:
            lab.settle()
            title, rows = asyncio.run(scenario(lab))
            table((name or title, "Measured", "Target"), rows)
            assert "Traceback" not in (log := lab.log.read_text()), log

    return part


def marking():
    """A class's pile: four models at three sizes, each file with a seed of its own, and two damaged."""
    rng, models = random.Random(0), ("teacher-forced", "attention", "bidirectional", "transformer")
    with tempfile.TemporaryDirectory() as folder:
        for number in range(FILES):
            run = s2s.train(model=models[number % 4], hidden=(16, 32, 64)[number % 3], epochs=1, seed=number)
            path = run.save(Path(folder, f"{number}.safetensors"))
            if number < 2:
                path.write_bytes(path.read_bytes()[: 100 * number])
        sources = (f"{each:05}" for each in rng.sample(range(10**5), 1000))
        (secret := Path(folder, "secret.tsv")).write_text("".join(f"{s}\t{s[::-1]}\n" for s in sources))
        command = [sys.executable, "-m", "s2s", "evaluate", folder, "--data", secret, "--csv"]
        started = time.monotonic()
        output = subprocess.run(command, cwd=ROOT, check=True, capture_output=True, text=True).stdout
        took, rows = time.monotonic() - started, list(csv.DictReader(io.StringIO(output)))
    figures = [
        ("The whole command", *within(took, 20)),
        ("Sound files scored", *all_of(sum(bool(row["exact_match"]) for row in rows), FILES - 2)),
        ("Damaged files explained", *all_of(sum(bool(row["error"]) for row in rows), 2)),
    ]
    table(("Marking sixty files of twelve shapes on 1,000 inputs", "Measured", "Target"), figures)


def attempt(rules, inputs, **settings):
    """The run's exact match on secret inputs, and whether it keeps to the limits."""
    usual = rules.usual.applied()
    model = s2s.train(**{name: usual[name] for name in ("task", "length") if name in usual} | settings)
    answers = zip(model.predict([*inputs]), inputs.values(), strict=True)
    costs = challenge.costs(model.run)
    within_limits = all(costs[name] <= most for name, most in rules.limits.items())
    return sum(answer in truth for answer, truth in answers) / len(inputs), within_limits


def trimmed(rules):
    """The defaults, with only the obvious change that brings them inside the limits."""
    usual, most = rules.usual, rules.limits
    if "examples" in most:
        return {"examples": most["examples"]}
    if "parameters" in most:

        def parameters(hidden):
            return api.begin(replace(usual, hidden=hidden), dataset.generate(usual)).parameters

        return {"hidden": 3 + bisect(range(4, usual.hidden), most["parameters"], key=parameters)}
    return {"epochs": 1, "examples": most["steps"] * usual.batch_size * 5 // 4} if "steps" in most else {}


def challenges():
    rows = []
    for name, rules in challenge.shipped().items():
        inputs = rules.draw_inputs()[1]
        solved = [attempt(rules, inputs, **SOLUTIONS[name], seed=seed) for seed in SEEDS]
        passes = all(fits and share >= rules.pass_mark for share, fits in solved)
        cells = [Target(", ".join(percent(share) for share, _ in solved), passes)]
        for settings in ({}, trimmed(rules)):
            share, fits = attempt(rules, inputs, **settings)
            cells.append(
                Target(percent(share) + ", over the limit" * (not fits), not fits or share < rules.pass_mark)
            )
        rows.append((rules.title, percent(rules.pass_mark), *cells))
    heading = (
        "Challenge",
        "Pass mark",
        "A solution, on three seeds",
        "The defaults",
        "The defaults, cut to the limits",
    )
    table(heading, rows)


if __name__ == "__main__":
    parts = {
        "live": on_a_server("", live),
        "burst": on_a_server(
            "Thirty default runs at once, in a class", lambda lab: classroom.burst(lab, joined)
        ),
        "mixed": on_a_server("Thirty mixed runs, in a class", lambda lab: classroom.mixed(lab, joined)),
    }
    for part in chosen(parts | {"marking": marking, "challenges": challenges}):
        part()
    finish()
