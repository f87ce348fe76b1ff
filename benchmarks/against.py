"""Step time and first-point time beside another checkout: `python -m benchmarks.against PATH [CASE]`.

The two train at the same moment on the same core, and each counts its own processor time. So whatever slows
the machine slows both alike. Each figure is from the round with the median ratio, and the exit status is 1 if
any is more than a tenth higher here.
"""

import json
import os
import subprocess
import sys
import time
from contextlib import ExitStack
from functools import partial
from pathlib import Path

import psutil

ALLOWED, ROUNDS = 1.10, 3
MODELS = "teacher-forced bidirectional repeat-vector free-running attention location-attention transformer"
CASES = {
    **{model: {"model": model} for model in MODELS.split()},
    "attention, 1-10": {"model": "attention", "length": "1-10", "input": "embedding", "dropout": 0.1},
    "hidden 128, length 20": {"hidden": 128, "length": 20, "examples": 1000},
    "transformer, length 20": {"model": "transformer", "hidden": 64, "length": "2-20", "examples": 1000},
}


class FirstPoint(Exception):
    pass


def first_point(settings):
    import s2s

    def watch(model):
        if model.run.points:
            raise FirstPoint

    started = time.process_time()
    try:
        s2s.train(**settings, watch=watch)
    except FirstPoint:
        return time.process_time() - started


def thousand_steps(settings):
    """Of a shape that is compiled already."""
    import s2s

    run = s2s.train(**settings | {"epochs": 3}).run
    return 1000 * run.training_seconds / run.step


MEASURES = {"first point": first_point, "steps": thousand_steps}


def serve():
    """Only the public names are used, so that this runs on any version."""
    psutil.Process().cpu_affinity(psutil.Process().cpu_affinity()[:1])
    import s2s

    s2s.train(hidden=5, examples=100, epochs=1)  # what any first run loads
    print(0, flush=True)
    for measure, case in map(json.loads, sys.stdin):
        print(MEASURES[measure](CASES[case]), flush=True)


def one_round(checkouts, cases):
    """Each side's figure, by measure and case. The processes are new, so nothing is compiled yet."""
    command = [sys.executable, "-P", __file__, "--serve"]
    start = partial(subprocess.Popen, command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True)
    with ExitStack() as stack:
        sides = [stack.enter_context(start(env=os.environ | {"PYTHONPATH": str(each)})) for each in checkouts]

        def answers():
            return [float(side.stdout.readline()) for side in sides]

        def ask(*question):
            for side in sides:
                print(json.dumps(question), file=side.stdin, flush=True)
            return answers()

        answers()
        return {(measure, case): ask(measure, case) for case in cases for measure in MEASURES}


def compare(other, only=""):
    from benchmarks.report import Target, finish, seconds, table

    checkouts, cases = (Path(other).resolve(), Path(__file__).parents[1]), [c for c in CASES if only in c]
    if not (checkouts[0] / "s2s").is_dir():
        sys.exit(f"{other} is not a checkout of the lab.")
    rounds = [one_round(checkouts, cases) for _ in range(ROUNDS)]

    def cells(*question):
        there, here = sorted((each[question] for each in rounds), key=lambda pair: pair[1] / pair[0])[
            ROUNDS // 2
        ]
        return seconds(there), seconds(here), Target(f"{here / there:.2f}", here <= ALLOWED * there)

    rows = [(case, *cells("first point", case), *cells("steps", case)) for case in cases]
    table(
        ("Processor time", "First point there", "Here", "Ratio", "1,000 steps there", "Here", "Ratio"), rows
    )
    finish()


if __name__ == "__main__":
    serve() if sys.argv[1] == "--serve" else compare(*sys.argv[1:])
