"""Training several runs at once: in this process, and in a helper process for each other core.

A helper compiles before it takes a run, and holds one only for a slice. So this process never waits for a
helper to start, and does by itself whatever a helper cannot.
"""

import contextlib
import os
import pickle
import queue
import sys
import threading
from collections.abc import Hashable, Iterator, Sequence
from dataclasses import replace
from typing import Any

import cloudpickle

from s2s.api import next_slice
from s2s.config.settings import Settings
from s2s.data import dataset
from s2s.data.dataset import Dataset, Facts
from s2s.errors import Refusal
from s2s.runs import own_code
from s2s.runs.estimate import COMPILE_SECONDS, run_seconds
from s2s.runs.run import Run
from s2s.workers import machine
from s2s.workers.process import Died, Process

LOADING_SECONDS = 3.0  # for TensorFlow


def _shape(settings: Settings) -> Hashable:
    return settings.compiled_shape, settings.vocabulary_size


class SideBySide:
    def __init__(self, planned: Sequence[Settings], facts: Facts | None) -> None:
        """Make it before the engine is imported, so that the helpers load TensorFlow at the same time."""
        self._seconds = [run_seconds(settings, facts) for settings in planned]
        self._shapes = [*map(_shape, planned)]
        self._runs: list[Run] = []
        self._data: Sequence[Dataset] = ()
        self._held: set[int] = set()  # runs that are in a slice
        self._working: dict[Process | None, Hashable] = {}  # each process's shape; None is this one
        self._lock, self._begun = threading.Lock(), threading.Event()
        self._returned: queue.SimpleQueue[int] = queue.SimpleQueue()
        self._helpers: list[Process] = []
        spare = sum(self._seconds) - max(self._seconds) + COMPILE_SECONDS * (len({*self._shapes}) - 1)
        if spare < COMPILE_SECONDS + LOADING_SECONDS * ("s2s.engine" in sys.modules):
            return
        try:
            code = cloudpickle.dumps(own_code.used_by(planned))
        except TypeError, pickle.PicklingError:  # a notebook's function that holds an open file, say
            return
        for _ in range(min(machine.workers(), len(planned)) - 1):
            self._helpers.append(helper := Process(0, {"PYTHONPATH": os.pathsep.join(sys.path)}))
            threading.Thread(target=self._help, args=(helper, code), daemon=True).start()

    def close(self) -> None:
        for helper in self._helpers:
            helper.end()
        self._begun.set()

    def train(self, runs: Sequence[Run], data: Sequence[Dataset]) -> Iterator[tuple[int, Run]]:
        """Each run with its number, after each of its slices, until they have all ended."""
        from s2s.engine.network import network_of

        # With its self-check, a run is refused by a helper that reads the user's code differently.
        own = (bool(self._helpers) and run.settings.architecture.own for run in runs)
        self._runs = [
            replace(run, check=network_of(run).check) if checked else run
            for run, checked in zip(runs, own, strict=True)
        ]
        self._data, shown = data, [*self._runs]
        self._choose_shape(None)
        self._begun.set()
        while not all(run.ending for run in shown):
            if (number := self._take(None)) is None and self._choose_shape(None):
                number = self._take(None)
            if number is not None:
                self._give_back(number, next_slice(self._runs[number], data[number]))
            for _ in range(max(1, self._returned.qsize())):
                if (run := self._runs[number := self._returned.get()]) is not shown[number]:
                    shown[number] = run
                    yield number, run

    def _help(self, helper: Process, code: bytes) -> None:
        def call(function: str, *arguments: Any) -> Any:
            if isinstance(outcome := helper.call(f"{__name__}:{function}", arguments), Refusal):
                raise Died
            return outcome

        with contextlib.suppress(Died):
            call("_load", code)
            self._begun.wait()
            while shape := self._choose_shape(helper):
                settings = self._runs[first := self._shapes.index(shape)].settings
                call("_prepare", settings, None if settings.task_spec.generated else self._data[first])
                while (number := self._take(helper)) is not None:
                    run = self._runs[number]
                    try:
                        run = call("_advance", run)
                    finally:
                        self._give_back(number, run)
        with self._lock:
            self._working.pop(helper, None)

    def _free(self) -> list[int]:
        return [n for n, run in enumerate(self._runs) if not run.ending and n not in self._held]

    def _choose_shape(self, process: Process | None) -> Hashable:
        """One that nobody has begun, if there is one, and the longest first."""
        with self._lock:
            self._working.pop(process, None)
            left: dict[Hashable, float] = {}
            for number in self._free():
                run, shape = self._runs[number], self._shapes[number]
                left[shape] = left.get(shape, 0) + self._seconds[number] * (1 - run.step / run.last_step)
            begun = [*self._working.values()]
            self._working[process] = max(left, key=lambda s: (-begun.count(s), left[s]), default=None)
            return self._working[process]

    def _take(self, process: Process | None) -> int | None:
        """One run after another, but the last few by turns, so that every core works to the end."""
        with self._lock:
            free = [number for number in self._free() if self._shapes[number] == self._working[process]]
            if not free:
                return None
            by_turns = self._helpers and len(free) <= len(self._helpers) + 1
            number = (min if by_turns else max)(free, key=lambda number: self._runs[number].step)
            self._held.add(number)
            return number

    def _give_back(self, number: int, run: Run) -> None:
        with self._lock:
            self._runs[number] = run
            self._held.remove(number)
        self._returned.put(number)


# In a helper.

_pairs: list[Dataset] = []


def _load(code: bytes) -> None:
    import s2s.engine  # noqa: F401  before the user's code can import Keras

    own_code.adopt(pickle.loads(code))


def _prepare(settings: Settings, pairs: Dataset | None) -> None:
    from s2s.engine import trainer

    _pairs[:] = [pairs] if pairs else []
    trainer.prepare(settings, pairs or dataset.generate(settings))


def _advance(run: Run) -> Run:
    return next_slice(run, _pairs[0] if _pairs else dataset.generate(run.settings))
