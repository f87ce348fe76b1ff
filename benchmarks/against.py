"""Step time and first-point time beside another checkout: `python -m benchmarks.against PATH [CASE]`.

The two train at the same moment on the same core, and each counts its own processor time. So whatever slows
the machine slows both alike. The exit status is 1 if any figure is more than a tenth higher here.
"""

import json
import os
import subprocess
import sys
import time
from contextlib import ExitStack
from pathlib import Path

import psutil

ALLOWED = 1.10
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


def step(settings):
    """Of a shape that is compiled already."""
    import s2s

    run = s2s.train(**settings | {"epochs": 6}).run
    return run.training_seconds / run.step


MEASURES = {"first point": first_point, "step": step}


def serve():
    """Only the public names are used, so that this runs on any version."""
    psutil.Process().cpu_affinity(psutil.Process().cpu_affinity()[:1])
    import s2s

    s2s.train(hidden=5, examples=100, epochs=1)  # what any first run loads
    print(0, flush=True)
    for measure, case in map(json.loads, sys.stdin):
        print(1000 * MEASURES[measure](CASES[case]), flush=True)


def compare(other, only=""):
    from benchmarks.report import Target, finish, table

    checkouts = (Path(other).resolve(), Path(__file__).parents[1])
    if not (checkouts[0] / "s2s").is_dir():
        sys.exit(f"{other} is not a checkout of the lab.")
    with ExitStack() as stack:
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
        command = [sys.executable, "-P", __file__, "--serve"]
        sides = [
            stack.enter_context(
                subprocess.Popen(command, env=os.environ | {"PYTHONPATH": str(each)}, **pipes)
            )
            for each in checkouts
        ]

        def answers():
            return [float(side.stdout.readline()) for side in sides]

        def cells(measure, case):
            for side in sides:
                print(json.dumps([measure, case]), file=side.stdin, flush=True)
            there, here = answers()
            return f"{there:.4g}", f"{here:.4g}", Target(f"{here / there:.2f}", here <= ALLOWED * there)

        answers()
        rows = [(case, *cells("first point", case), *cells("step", case)) for case in CASES if only in case]
    table(("Milliseconds", "First point there", "Here", "Ratio", "A step there", "Here", "Ratio"), rows)
    finish()


if __name__ == "__main__":
    serve() if sys.argv[1] == "--serve" else compare(*sys.argv[1:])
