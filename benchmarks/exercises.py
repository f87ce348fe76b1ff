"""The answers to the exercises in docs/units/, over three seeds: `python -m benchmarks.exercises [UNIT…]`."""

import asyncio
from dataclasses import replace
from functools import cache, partial

import s2s
from benchmarks.report import chosen, table
from s2s.experiments.quantities import QUANTITIES
from s2s.runs.defaults import resolve
from s2s.server import jobs
from s2s.server.scheduler import Unfinished

SEEDS = range(3)
TWELVE = {"length": 12, "examples": 4000, "epochs": 8}
NO_POSITIONS = {"model": "transformer", "positions": "none", "task": "sort"}
FEW_WORDS = {"task": "harmony", "examples": 100, "epochs": 60, "batch_size": 16, "learning_rate": 0.05}
SPANISH = {"task": "translate", "hidden": 32, "batch_size": 16, "learning_rate": 0.02}

# Each is a run's settings, what to measure as a unit's file names it, and the options for that.
EXERCISES = {
    "gates": [
        ({"task": "sort", "length": 20, "examples": 4000, "epochs": 5, "cell": "gru"}, "token_accuracy", {}),
        (TWELVE | {"cell": "rnn", "hidden": 48, "learning_rate": 0.05, "clip": 0}, "exact_match", {}),
    ],
    "attention": [
        ({"model": "one-way"}, "token_accuracy", {}),
        ({"model": "one-way"}, "exact_match", {}),
        ({"recipe": "classic-bidirectional", "learning_rate": 0.01}, "exact_match", {}),
    ],
    "transformer": [
        (NO_POSITIONS, "exact_match", {"off": "decoder"}),
        ({"model": "gpt", "positions": "none", "layers": 1, "epochs": 6}, "exact_match", {}),
    ],
    "language-models": [
        ({"task": "harmony"}, "samples_obeying", {"top_k": 2}),
        ({"task": "harmony"}, "samples_different", {"top_k": 2}),
        ({"task": "harmony"}, "samples_obeying", {"temperature": 3}),
    ],
    "training": [
        ({"examples": 200, "epochs": 50, "weight_decay": 0}, "exact_match", {}),
        (FEW_WORDS | {"patience": 3}, "held_out_loss", {}),
        (FEW_WORDS | {"patience": 3}, "steps", {}),
    ],
    "translation": [
        (SPANISH | {"examples": 400, "epochs": 20}, "bleu", {}),
        (SPANISH | {"examples": 400, "epochs": 20}, "exact_match", {}),
    ],
}


@cache
class Subject:
    """A run, asked in this process what the page would ask a worker."""

    def __init__(self, settings):
        self.run = s2s.train(**settings.applied()).run
        self.source = self.run.examples[0][0]

    async def look(self, name, *arguments):
        return jobs.look(self.run, None, name, *arguments)

    async def without_heads(self, off):
        score = jobs.without_heads(self.run, None, off)
        while isinstance(score, Unfinished):
            score = jobs.go_on(*score.arguments)
        return score


def row(given, what, options):
    quantity, subjects = QUANTITIES[what], (Subject(replace(resolve(given), seed=seed)) for seed in SEEDS)
    values = sorted(asyncio.run(quantity.of(each, options)) for each in subjects)
    flags = " ".join(f"--{name.replace('_', '-')} {value}" for name, value in given.items())
    return f"`{flags}`", f"{what} {options or ''}", quantity.text(values[0]), quantity.text(values[-1])


def answer(unit):
    table((f"{unit}: `s2s train`", "Measured", "Lowest", "Highest"), (row(*each) for each in EXERCISES[unit]))


if __name__ == "__main__":
    for part in chosen({unit: partial(answer, unit) for unit in EXERCISES}):
        part()
