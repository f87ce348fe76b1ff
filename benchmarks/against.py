"""Step time and first-point time beside another checkout: `python -m benchmarks.against PATH [ROUNDS]`.

Both are processor time, and the least of several rounds, so that a busy machine matters little.
The exit status is 1 if any is more than a tenth slower here. A third argument picks cases by name.
"""

import json
import os
import subprocess
import sys
import time
from pathlib import Path

ALLOWED = 1.10
MODELS = "teacher-forced bidirectional repeat-vector free-running attention location-attention transformer"
CASES = {
    **{model: {"model": model} for model in MODELS.split()},
    "attention, 1-10": {"model": "attention", "length": "1-10", "input": "embedding", "dropout": 0.1},
    "hidden 128, length 20": {"hidden": 128, "length": 20, "examples": 1000},
    "transformer, length 20": {"model": "transformer", "hidden": 64, "length": "2-20", "examples": 1000},
}


def measure(only):
    """Only the public names are used, so that this runs on any version."""
    import s2s

    s2s.train(hidden=5, examples=100, epochs=1)  # what any first run loads
    figures = {}
    for name, settings in CASES.items():
        if only not in name:
            continue
        started, seen = time.process_time(), []

        def watch(model, seen=seen):
            if model.run.points:
                seen.append(time.process_time())

        run = s2s.train(**settings, epochs=8, watch=watch).run
        figures[f"{name}: first point"] = 1000 * (seen[0] - started)
        figures[f"{name}: step"] = 1000 * run.training_seconds / run.step
    print(json.dumps(figures))


def measured(checkout, only):
    command, environment = (
        [sys.executable, "-P", __file__, "--measure", only],
        os.environ | {"PYTHONPATH": str(checkout)},
    )
    return json.loads(subprocess.check_output(command, env=environment))


def compare(other, rounds="3", only=""):
    from benchmarks.report import table

    checkouts = (Path(other).resolve(), Path(__file__).parents[1])
    if not (checkouts[0] / "s2s").is_dir():
        sys.exit(f"{other} is not a checkout of the lab.")
    theirs, ours = zip(
        *([measured(each, only) for each in checkouts] for _ in range(int(rounds))), strict=True
    )
    best = {name: [min(each[name] for each in side) for side in (theirs, ours)] for name in ours[0]}
    rows = [
        (name, f"{a:.3f}", f"{b:.3f}", f"{b / a:.2f}" + " missed" * (b > ALLOWED * a))
        for name, (a, b) in best.items()
    ]
    table(("Milliseconds", "There", "Here", "Ratio"), rows)
    return any(b > ALLOWED * a for a, b in best.values())


if __name__ == "__main__":
    sys.exit(measure(sys.argv[2]) if sys.argv[1] == "--measure" else compare(*sys.argv[1:]))
