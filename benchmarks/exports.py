"""Exports, where the lab cannot be imported: `python -m benchmarks.exports [answers|training|notebooks]`.

It exits with status 1 on any miss. The tests use the same functions on fewer cases.
"""

import json
import os
import random
import re
import subprocess
import sys
import tempfile
import warnings
from dataclasses import replace
from pathlib import Path

import numpy as np

import s2s
from benchmarks.report import chosen, table
from s2s import api
from s2s.config.catalogue import MODELS
from s2s.config.settings import SPECS
from s2s.errors import Remark
from s2s.experiments import pretrained
from s2s.runs import own_code, own_data
from s2s.runs.run import Arrays
from s2s.tasks import TASKS

EXAMPLES = Path(__file__).parents[1] / "examples"
OWN = {"model": EXAMPLES / "gru_attention.py", "task": EXAMPLES / "run_lengths.py"}
BUILT_IN = [name for name, model in MODELS.items() if not model.own]
LEARNED = 0.97
ONE_THREAD = {"TF_NUM_INTRAOP_THREADS": "1", "TF_NUM_INTEROP_THREADS": "1"}  # quicker, for models so small
NO_LAB = 'import sys; sys.modules["s2s"] = None'
# Many scripts in one process, since TensorFlow takes seconds to load.
RUNNER = f"""{NO_LAB}
import io, json, runpy, traceback
results = []
for script, arguments, typed in json.load(open("jobs.json")):
    streams = [io.TextIOWrapper(io.BytesIO(text.encode()), "ascii") for text in (typed, "")] + [io.StringIO()]
    (sys.stdin, sys.stdout, sys.stderr), sys.argv = streams, [script, *arguments]
    try:
        runpy.run_path(script, run_name="__main__")
    except SystemExit as ending:
        status = ending.code
    except Exception:
        status = traceback.format_exc()
    sys.stdout.flush()
    results.append([status, sys.stdout.buffer.getvalue().decode(), sys.stderr.getvalue()])
    sys.stdin, sys.stdout, sys.stderr = sys.__stdin__, sys.__stdout__, sys.__stderr__
json.dump(results, open("results.json", "w"))
"""


def run_scripts(folder, jobs):
    """From (script, arguments, standard input) to (exit status, standard output, standard error)."""
    (folder / "jobs.json").write_text(json.dumps(jobs, default=str))
    subprocess.run([sys.executable, "-I", "-c", RUNNER], cwd=folder, env=os.environ | ONE_THREAD, check=True)
    return json.loads((folder / "results.json").read_text())


def run_notebook(path, **replacements):
    """What it printed, and how many pictures it drew."""
    import nbformat
    from nbclient import NotebookClient

    book = nbformat.read(path, 4)
    nbformat.validate(book)
    for cell in book.cells:
        for name, value in replacements.items():
            cell.source = re.sub(f"(?m)^{name} = .*", lambda _, n=name, v=value: f"{n} = {v!r}", cell.source)
    book.cells.insert(0, nbformat.v4.new_code_cell(NO_LAB))
    with tempfile.TemporaryDirectory() as empty:
        NotebookClient(book, resources={"metadata": {"path": empty}}).execute(env=os.environ | ONE_THREAD)
    outputs = [output for cell in book.cells for output in cell.get("outputs", ())]
    return "".join(each.get("text", "") for each in outputs), sum(
        "image/png" in e.get("data", ()) for e in outputs
    )


def score_in(printed):
    match = re.search(r"Exact match: .*\((\d+) of (\d+)", printed)
    return int(match[1]) / int(match[2]) if match else 0.0


def korean_pairs(folder):
    """Made-up words in Latin letters, and the same in Hangul."""
    syllables, rng = {"ga": "가", "no": "노", "mul": "물", "han": "한", "si": "시"}, random.Random(0)
    words = sorted({tuple(rng.choices(list(syllables), k=rng.randint(2, 5))) for _ in range(1500)})
    rows = (f"{''.join(word)},{''.join(map(syllables.get, word))}\n" for word in words)
    (path := folder / "korean.csv").write_text("source,target\n" + "".join(rows), "utf-8")
    return path


def untrained(data=None, **given):
    """With weights large enough for every part to matter, and for the answers to follow the input."""
    small = {"hidden": 12} | ({} if data else {"examples": 200})
    model = api.begin(*own_data.settle(own_code.with_names(small | given), data))
    rng = np.random.default_rng(0)
    weights = {name: rng.normal(0, 0.8, w.shape).astype("float32") for name, w in model.run.weights.items()}
    model.run = replace(model.run, arrays=Arrays(weights))
    return model


def inputs_for(model, count):
    """Held-out sources, and where the task has lengths, shorter and longer ones than were trained on."""
    task, rng = model.settings.task_spec, random.Random(0)
    sources = list(model.data.held_out)[:count]
    if task.longest_trained:
        return sources + [task.sample(rng, length) for length in (1, model.settings.length + 3)]
    return sources if task.generated else [*sources, f"{sources[0]} Ω", sources[0] * 4]


def with_every_choice(given, *names):
    """These settings with each choice of each of the named ones, where it applies."""
    for name in names:
        for choice in SPECS[name].choices or (False, True):
            if name in MODELS[given["model"]].options:
                yield given | {name: choice}


def answers(folder):
    pairs, decoders = korean_pairs(folder), [m for m in BUILT_IN if MODELS[m].link != "position"]
    cases = [
        *(each for m in BUILT_IN for each in [*with_every_choice({"model": m}, "cell")] or [{"model": m}]),
        *({"model": m, "layers": 2, "length": "2-6", "dropout": 0.1} for m in BUILT_IN),
        *with_every_choice({"model": "attention"}, "attention", "input", "reverse_source", "bidirectional"),
        {"start_token": "zero", "digits": "1-9"},
        *({"task": name, "model": "attention"} for name, task in TASKS.items() if task.generated),
        *({"model": m, "data": pairs} for m in (*decoders, OWN["model"])),
        *(
            {"data": pairs, "source_split": each, "target_split": each}
            for each in SPECS["source_split"].choices
        ),
        {"model": OWN["model"], "length": "2-6"},
        {"task": OWN["task"]},
        OWN,
    ]
    models = {_label(given): untrained(**given) for given in cases}
    models |= {name: s2s.load(name) for name in pretrained.NAMES}
    typed = [inputs_for(model, 25) for model in models.values()]
    scripts = [model.export(folder / f"run_{n}.py") for n, model in enumerate(models.values())]
    results = run_scripts(folder, [(s, [], "\n".join(t)) for s, t in zip(scripts, typed, strict=True)])
    for (name, model), lines, (status, printed, _) in zip(models.items(), typed, results, strict=True):
        same = sum(map(str.__eq__, printed.split("\n")[:-1], model.predict(lines, beam=1), strict=False))
        yield (
            name,
            status or f"{same} of {len(lines)} answers are the lab's",
            same == len(lines) and not status,
        )


def training(folder):
    pairs = korean_pairs(folder)
    cases = [
        *({"model": m, "task": "copy" if m == "one-way" else "reverse"} for m in BUILT_IN),
        *with_every_choice({"model": SPECS["model"].default}, "cell"),
        {"data": pairs, "hidden": 48, "epochs": 15, "learning_rate": 0.01},
        OWN | {"hidden": 32, "examples": 4000, "epochs": 10, "learning_rate": 0.01},
    ]
    jobs = []
    for n, given in enumerate(cases):
        asked = own_code.with_names({name: value for name, value in given.items() if name != "data"})
        script = api.begin(*own_data.settle(asked, given.get("data"))).export(folder / f"new_{n}.py")
        jobs.append((script, ["--train", *[pairs] * ("data" in given)], ""))
    for given, (status, _, notes) in zip(cases, run_scripts(folder, jobs), strict=True):
        yield _label(given), status or f"{score_in(notes):.1%} exact match", score_in(notes) >= LEARNED


def notebooks(folder):
    pairs = korean_pairs(folder)
    short = {"EPOCHS": 1, "EXAMPLES": 300, "MOST_SCORED": 20}
    cases = {name: (s2s.load(name), short) for name in (f"reverse/{model}" for model in BUILT_IN)}
    cases[pretrained.DEFAULT] = s2s.load(pretrained.DEFAULT), {}
    cases["own pairs"] = untrained(pairs), short | {"FILE": str(pairs)}
    cases["own model and task"] = untrained(**OWN), short
    for name, (model, changes) in cases.items():
        printed, pictures = run_notebook(model.export(folder / "run.ipynb"), **changes)
        typed, _, answer = next(line for line in printed.split("\n") if " → " in line).partition(" → ")
        holds = answer == model.predict(typed, beam=1) and pictures >= 2
        yield name, f"{pictures} plots", holds and bool(changes or score_in(printed) >= LEARNED)


def _label(given):
    return ", ".join(f"{name} {getattr(value, 'name', value)}" for name, value in given.items())


if __name__ == "__main__":
    warnings.simplefilter("ignore", Remark)  # untrained models are often cut off
    misses = 0
    for part in chosen({each.__name__: each for each in (answers, training, notebooks)}):
        with tempfile.TemporaryDirectory() as place:
            rows = list(part(Path(place)))
        table(
            (part.__name__.capitalize(), "Result", ""), [(*r[:2], "holds" if r[2] else "MISS") for r in rows]
        )
        misses += sum(not row[2] for row in rows)
    sys.exit(1 if misses else 0)
