"""A lecture hall on the real server: `python -m benchmarks.hall [hall deadline ceiling]`.

`deadline` is the hall again, given up after two minutes. They need Chromium.
"""

import asyncio
import math
import random
import re
import sys
import time
from functools import partial
from typing import NamedTuple

from benchmarks.browser import Browser, fetched_by_chromium
from benchmarks.classroom import meanwhile, p95
from benchmarks.report import Target, all_of, chosen, finish, seconds, table, within
from benchmarks.server import Server
from benchmarks.visitor import choosing
from s2s.cli.machine import allow_open_files

HALL, DOOR_SECONDS, END_SECONDS = 300, 10, 120
PAGE_SECONDS, REPLY_SECONDS = 5, 1
LONG_WAIT = 5  # seconds without a curve, after which a place in the queue must have been shown


class Seat(NamedTuple):
    page: float  # from arriving to the first screen
    informed: bool
    places: list[int]
    finished: bool
    error: str
    end: float  # from the doors' opening


async def attend(url, paths, seed, opened, delay, patience):
    await asyncio.sleep(delay)
    async with Browser(url, paths) as visitor:
        await visitor.arrive()
        pressed, first, places = time.monotonic(), math.inf, []
        async for screen in visitor.watch(choosing(seed=seed), "train"):
            places += map(int, re.findall(r"number (\d+) in the queue", screen.status))
            if screen.has_curve:
                first = min(first, time.monotonic() - pressed)
            if time.monotonic() - opened > patience:
                break
    informed, finished = bool(places) or first < LONG_WAIT, "Finished" in screen.status
    return Seat(pressed - opened - delay, informed, places, finished, screen.error, time.monotonic() - opened)


def arrivals(server, paths, patience):
    opened, rng = time.monotonic(), random.Random(0)
    return [
        attend(server.url, paths, n + 1, opened, rng.uniform(0, DOOR_SECONDS), patience) for n in range(HALL)
    ]


def processor_seconds(server):
    """Of the web process, the workers, and these visitors."""
    web = server.web_seconds()
    return web, server.processor_seconds() - web, time.process_time()


async def hall(paths, patience=math.inf):
    with Server() as server:
        server.settle()
        before = processor_seconds(server)
        seats, waits, memory = await meanwhile(
            server, lambda: asyncio.gather(*arrivals(server, paths, patience)), 1
        )
        used = [now - then for now, then in zip(processor_seconds(server), before, strict=True)]
        if "Traceback" in (log := server.log.read_text()):
            sys.exit(log)
    ends = [seat.end for seat in seats if seat.finished]
    refused = sum(bool(seat.error) for seat in seats)
    slipped = max(max(seat.places) - seat.places[0] if seat.places else 0 for seat in seats)
    return f"{HALL} arrive within {DOOR_SECONDS} s and press Train", [
        ("Refused", refused, Target("nobody", not refused)),
        (
            f"The page, its {len(paths) - 1} files and its first screen, 95th percentile",
            *within(p95([seat.page for seat in seats]), PAGE_SECONDS),
        ),
        (
            f"Saw their place in the queue, or a curve within {LONG_WAIT} s",
            *all_of(sum(seat.informed for seat in seats), HALL),
        ),
        ("Most places that anyone lost", slipped, ""),
        ("Finished", len(ends), ""),
        (f"Finished within {END_SECONDS} s", *all_of(sum(end <= END_SECONDS for end in ends), HALL)),
        ("Last of them to finish, from the first arrival", seconds(max(ends, default=0)), ""),
        ("Prediction, 95th percentile", seconds(p95(waits)), ""),
        ("Most memory", *within(memory, 4, " GB")),
        ("Processor time of the web process, the workers, the visitors", ", ".join(map(seconds, used)), ""),
    ]


async def ceiling(paths):
    """The workers are suspended, so each visitor stays in the queue and only the web process is measured."""
    rows, most = [], 0
    for count in (300, 450, 600, 900, 1200):
        with Server(S2S_SERVER_ACTIVE_VISITORS=count, S2S_SERVER_ACTIVE_RUNS=count) as lab:
            lab.settle()
            for worker in lab.workers():
                worker.suspend()
            pages, replies = await queue_up(lab, paths, count)
        print(f"{count:,} visitors: {seconds(pages)}, {seconds(replies)}", file=sys.stderr)
        rows.append((f"{count:,}: page, reply", f"{seconds(pages)}, {seconds(replies)}", ""))
        if pages > PAGE_SECONDS or replies > REPLY_SECONDS:
            break
        most = count
    rows.append(("The most with a page in 5 s and replies in 1 s", most, Target(f"{HALL}", most >= HALL)))
    return f"The web process alone: arrivals within {DOOR_SECONDS} s, 95th percentiles", rows


async def queue_up(server, paths, count):
    """The waits for the page, and for a reply once everyone is in the queue."""
    pages, replies, opened, rng = [], [], time.monotonic(), random.Random(count)

    async def wait(seed, delay):
        await asyncio.sleep(delay)
        async with Browser(server.url, paths) as visitor:
            await visitor.arrive()
            pages.append(time.monotonic() - opened - delay)
            async for screen in visitor.watch(choosing(seed=seed), "train"):
                assert not screen.error, screen.error
                if len(pages) == count:
                    replies.append(visitor.latest_wait)
                if len(replies) > 2 * count:
                    return

    await asyncio.gather(*(wait(n + 1, rng.uniform(0, DOOR_SECONDS)) for n in range(count)))
    return p95(pages), p95(replies)


if __name__ == "__main__":
    allow_open_files()
    parts = chosen({"hall": hall, "deadline": partial(hall, patience=END_SECONDS), "ceiling": ceiling})
    with Server() as other:  # so that the lab that is measured has served nothing yet
        paths = fetched_by_chromium(other.url)
    for part in parts:
        title, rows = asyncio.run(part(paths))
        table((title, "Measured", "Target"), rows)
    finish()
