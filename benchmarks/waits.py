"""What a user waits for: `python -m benchmarks.waits [start new_shapes page inspect python command_line]`."""

import asyncio
import itertools
import random
import re
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from benchmarks.classroom import train
from benchmarks.report import chosen, finish, seconds, table, within
from benchmarks.server import Server
from benchmarks.visitor import Visitor, choosing
from s2s.config.catalogue import MODELS
from s2s.ui.looks import LOOKS

EMPTY_APP = """
import gradio as gr, time
with gr.Blocks(analytics_enabled=False) as blocks:
    gr.Button()
print("It is at", blocks.launch(prevent_thread_lock=True, quiet=True, ssr_mode=False)[1], flush=True)
time.sleep(60)
"""


def digits(count):
    return "".join(random.choices("0123456789", k=count))


def pairs_text(count):
    words = ("".join(random.choices("abcdefghijklmnop", k=8)) for _ in range(count))
    return "".join(f"{word}\t{word.upper()}\n" for word in words)


def timed(function, *arguments, **options):
    started = time.monotonic()
    function(*arguments, **options)
    return seconds(time.monotonic() - started)


def start():
    async def first_run(server):
        async with Visitor(server.url) as visitor:
            await visitor.arrive()
            assert "Finished" in await visitor.do("train")
            return time.monotonic() - server.started

    def served(server):
        import httpx

        httpx.get(server.url, trust_env=False, verify=False).raise_for_status()
        return time.monotonic() - server.started

    rounds = []
    for _ in range(6):
        with Server(command=(sys.executable, "-c", EMPTY_APP)) as server:
            empty = served(server)
        with Server() as server:
            rounds.append((empty, served(server), asyncio.run(first_run(server))))
    empty, page, run = map(statistics.median, zip(*rounds[1:], strict=True))
    rows = [
        ("An empty Gradio app is served", seconds(empty), ""),
        ("The lab's page is served", seconds(page), ""),
        ("The one over the other", *within(page / empty, 1.5, "×")),
        ("A first default run has finished", *within(run, 10)),
    ]
    table(("From launch, median of five", "Measured", "Target"), rows)


def new_shapes():
    async def rows(server):
        async with Visitor(server.url) as visitor:
            await visitor.arrive()
            found = [
                ("The default settings", *within((await train(visitor, {"seed": 1})).first_point, 1), "", "")
            ]
            for name, model in MODELS.items():
                waits = []
                for pause in (0, 0, 0, 3):
                    server.settle()
                    shape = {"hidden": 4 * random.randint(2, 32), "length": random.randint(3, 20)}
                    await anext(visitor.watch(choosing(model=name, epochs=1, **shape)))
                    await asyncio.sleep(pause)
                    waits.append((await train(visitor, {})).first_point)
                usual = within(statistics.median(waits[:3]), 4 if model.link == "attention" else 2)
                found.append((f"`{name}`", *usual, seconds(max(waits[:3])), seconds(waits[3])))
            return found

    with Server() as server:
        server.settle()
        heading = (
            "First point, at a random size and length",
            "Median of three",
            "Target",
            "Slowest",
            "Clicking 3 s after the slider",
        )
        table(heading, asyncio.run(rows(server)))


def page():
    async def rows(server):
        async with Visitor(server.url) as visitor:

            async def wait(action):
                started = time.monotonic()
                reply = await action
                assert not getattr(reply, "error", ""), reply.error
                return seconds(time.monotonic() - started)

            async def row(label, *several):
                return label, *[await wait(visitor.do(*events)) for events in several]

            def lengths(*texts):
                return ([{"generalise.lengths": text}] for text in texts)

            testing = [{"tab": "generalise"}]
            await visitor.arrive()
            found = [await row("Generalise as it opens, three pretrained runs", testing)]
            await visitor.do({"tab": "train"}, choosing(seed=1), "train")
            found += [
                await row("Generalise, default, own run", testing),
                await row("Generalise at lengths 1-10; 1-100", *lengths("1-10", "1-100")),
                await row("Generalise at length 101; 500", *lengths("101", "500")),
                await row(
                    "Compare, compiling; over three seeds",
                    [{"tab": "compare"}, "compare"],
                    [{"compare.repeat": True}, "compare"],
                ),
            ]
            await visitor.do({"tab": "train"}, choosing(task="pairs"))
            files = (
                visitor.upload("pairs.upload", pairs_text(count).encode(), "pairs.tsv")
                for count in (20_000, 200_000)
            )
            found.append(("Upload and preview 20,000 pairs; 200,000", *[await wait(file) for file in files]))
            found.append(
                (
                    "Figure as PNG, first; again",
                    *[await wait(visitor.download("train.download", "png")) for _ in range(2)],
                )
            )
            return [(*each, "")[:3] for each in found]

    with Server() as server:
        server.settle()
        table(("In the page", "Usual", "Large"), asyncio.run(rows(server)))


def inspect():
    """Each view of a run of one's own, on new inputs, once the workers have met the model."""

    async def rows(server):
        async with Visitor(server.url) as visitor:

            async def wait(look, length):
                events = {"inspect.look": look, "inspect.typed": digits(length)}
                if look == "heads":
                    events["heads.off"] = {"run": visitor.state["run"], "heads": [next(switched)]}
                await visitor.do({"inspect.look": "code" if look != "code" else "past"})
                started, work = time.monotonic(), server.processor_seconds()
                screen = await visitor.do(events)
                assert not screen.error, screen.error
                return time.monotonic() - started, server.processor_seconds() - work

            found, switched = {}, itertools.product(range(3), range(4))
            await visitor.arrive()
            for model in ("transformer", "teacher-forced"):
                await visitor.do({"tab": "train"}, choosing(model=model), "train")
                offered = re.findall(
                    'name="inspect.look" value="(.*?)"', await visitor.do({"tab": "inspect"})
                )
                for look in offered:
                    if look not in found:
                        first, *usual, long = [await wait(look, length) for length in (5, 5, 5, 5, 30)]
                        took, work = map(statistics.median, zip(*usual, strict=True))
                        found[look] = (*within(took, 0.3), *map(seconds, (work, first[1], long[1])))
            return [(LOOKS[look].title, *cells) for look, cells in found.items()]

    with Server() as server:
        server.settle()
        heading = ("Inspect", "Median wait", "Target", "Processor time", "The first time", "At length 30")
        table(heading, asyncio.run(rows(server)))


def python():
    import s2s
    from s2s.data import dataset
    from s2s.pairs import read_pairs
    from s2s.runs.defaults import resolve

    model, large = s2s.train(), s2s.train(hidden=128, epochs=1)
    with tempfile.TemporaryDirectory() as folder:
        files = [(each, Path(folder, str(n))) for n, each in enumerate((model, large))]
        rows = [
            (
                "Make 4,000 examples; 40,000",
                *(timed(dataset.generate, resolve({"examples": n, "seed": 9})) for n in (4000, 40_000)),
            ),
            ("Train with scoring, 20 epochs; 200", *(timed(s2s.train, epochs=n, seed=1) for n in (20, 200))),
            ("Evaluate lengths 1-10; 1-100", *(timed(model.evaluate, range(1, n + 1)) for n in (10, 100))),
            ("Evaluate length 50; 500", *(timed(model.evaluate, [n]) for n in (50, 500))),
            ("Beam 3 on 1,000 inputs; beam 30", *(timed(model.evaluate, [5], beam=n) for n in (3, 30))),
            (
                "Predict 1,000; 10,000",
                *(timed(model.predict, [digits(5) for _ in range(n)]) for n in (1000, 10_000)),
            ),
            ("Read 20,000 pairs; 200,000", *(timed(read_pairs, pairs_text(n)) for n in (20_000, 200_000))),
            (
                f"Save {model.parameters:,} parameters; {large.parameters:,}",
                *(timed(m.save, path) for m, path in files),
            ),
            ("Load them", *(timed(s2s.load, path) for _, path in files)),
        ]
    table(("In Python, TensorFlow loaded", "Usual", "Ten times"), rows)


def command_line():
    def run(words, typed="", program=("-m", "s2s")):
        return timed(
            subprocess.run,
            [sys.executable, *program, *words.split()],
            input=typed.encode(),
            capture_output=True,
            check=True,
        )

    with tempfile.TemporaryDirectory() as folder:
        out, files = Path(folder, "run"), [Path(folder, f"{count}.tsv") for count in (20_000, 200_000)]
        for file in files:
            file.write_text(pairs_text(int(file.stem)))
        piped = ("".join(f"{digits(5)}\n" for _ in range(count)) for count in (1000, 10_000))
        rows = [
            ("`--help`; `list`", run("--help"), run("list")),
            ("Loading TensorFlow and Keras alone", run("", program=("-c", "import s2s.engine, keras")), ""),
            ("`train`; with 200 epochs", run(f"train --out {out}"), run(f"train --epochs 200 --out {out}")),
            ("`predict`, 1,000 piped lines; 10,000", *(run(f"predict {out}", typed) for typed in piped)),
            ("`evaluate`; `--lengths 1-100`", run(f"evaluate {out}"), run(f"evaluate {out} --lengths 1-100")),
            ("`compare`; `--seeds 3`", run("compare"), run("compare --seeds 3")),
            ("`pairs`, 20,000; 200,000", *(run(f"pairs {file}") for file in files)),
        ]
    table(("On the command line", "Usual", "Large"), rows)


if __name__ == "__main__":
    for part in chosen(
        {each.__name__: each for each in (start, new_shapes, page, inspect, python, command_line)}
    ):
        part()
    finish()
