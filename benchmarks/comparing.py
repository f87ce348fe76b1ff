"""`s2s compare` on every core, against one: `python -m benchmarks.comparing [quick models seeds vary]`."""

import json
import os
import subprocess
import sys
import time

from benchmarks.report import Target, chosen, finish, seconds, table

# Its flags, and how many times as quick it must be. Two timings of one command differ by a tenth.
PARTS = {
    "quick": ("--models one-way bidirectional --epochs 1", 0.9),
    "models": ("--models repeat-vector teacher-forced attention", 1.1),
    "seeds": ("--models repeat-vector teacher-forced attention --seeds 3", 1.3),
    "vary": ("--models teacher-forced --vary hidden --values 64 96 --seeds 2", 1.3),
}


def timed(flags, **environment):
    started, command = time.monotonic(), [sys.executable, "-m", "s2s", "compare", *flags.split(), "--json"]
    done = subprocess.run(command, env=os.environ | environment, capture_output=True, check=True)
    runs = [run | {"training_seconds": None} for run in json.loads(done.stdout)["runs"]]
    return time.monotonic() - started, runs


def row(flags, least):
    (in_turn, expected), (at_once, runs) = timed(flags, S2S_WORKERS="1"), timed(flags)
    gain = Target(f"{in_turn / at_once:.2f}, against {least}", in_turn / at_once >= least)
    return f"`{flags}`", seconds(in_turn), seconds(at_once), gain, Target("the same", runs == expected)


if __name__ == "__main__":
    heading = ("`s2s compare`", "In turn", "Side by side", "Times as quick", "Scores")
    table(heading, (row(*part) for part in chosen(PARTS)))
    finish()
