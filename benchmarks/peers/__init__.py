"""The same training in the lab and in each peer, which runs in a process of its own.

A contender takes the work and a number of steps, and gives a function that takes those steps.
"""

import importlib
import os
import pkgutil
import time
from functools import cache
from typing import NamedTuple

import numpy as np
import psutil

HEADS = 4


class Work(NamedTuple):
    """Digits enter one-hot and train with plain Adam. Sentences train as the translation defaults have it."""

    model: str
    hidden: int
    length: int
    sentences: bool = False

    @property
    def batch(self):
        return 64 if self.sentences else 32

    @property
    def symbols(self):
        return 3400 if self.sentences else 10

    @property
    def layers(self):
        return 2 if self.sentences or self.model == "gpt" else 1

    @property
    def noise(self):
        """The rate of dropout, and of label smoothing."""
        return 0.1 * self.sentences

    def examples(self, steps):
        """The sources, what the decoder is fed, and the targets."""
        source = np.random.default_rng(0).integers(0, self.symbols, (steps * self.batch, self.length))
        target = source[:, ::-1].copy()
        return source, np.pad(target[:, :-1], [(0, 0), (1, 0)]), target


def confine(module, cores):
    """Importing is left out of every figure."""
    psutil.Process().cpu_affinity(psutil.Process().cpu_affinity()[:cores])
    os.environ |= {"OMP_NUM_THREADS": str(cores), "TF_CPP_MIN_LOG_LEVEL": "3"}
    os.environ |= {"TF_NUM_INTRAOP_THREADS": str(cores), "TF_NUM_INTEROP_THREADS": str(cores)}
    importlib.import_module(f"{__name__}.{module}")


def call(name, *arguments, **named):
    """By name, so that the process that asks loads none of the libraries."""
    return pkgutil.resolve_name(f"{__name__}.{name}")(*arguments, **named)


_prepared = cache(call)


def time_an_epoch(contender, work, steps):
    """The first call for some work includes building and compiling."""
    started = time.perf_counter()
    idle = _prepared(contender, work, steps)() or 0
    return time.perf_counter() - started - idle
