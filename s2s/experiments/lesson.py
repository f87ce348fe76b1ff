"""A unit is a few experiments. Each makes one claim, says how to check it, and explains its own figures.

`python -m benchmarks.lesson` checks every claim on every seed that the page offers.
"""

import asyncio
import math
import operator
from collections.abc import Mapping
from dataclasses import dataclass, replace
from string import Template
from typing import NamedTuple

from s2s.config.settings import Settings
from s2s.experiments.quantities import QUANTITIES, Subject

SEEDS = range(5)
ACROSS = {"highest": max, "lowest": min}
ARITHMETIC = {"-": operator.sub, "/": lambda top, bottom: top / bottom if bottom else top * math.inf}
RELATIONS = {"<": operator.lt, "<=": operator.le, ">": operator.gt, ">=": operator.ge}

Figures = Mapping[str, float]  # what was measured, by name


class Measurement(NamedTuple):
    what: str  # one of `QUANTITIES`
    runs: tuple[str, ...]
    options: Mapping[str, object]
    across: str = "highest"  # which of several runs counts

    async def take(self, subjects: Mapping[str, Subject]) -> float:
        each = (QUANTITIES[self.what].of(subjects[name], self.options) for name in self.runs)
        return ACROSS[self.across](await asyncio.gather(*each))


class Check(NamedTuple):
    """As in `forced - free >= 0.1`."""

    first: str
    arithmetic: str | None
    second: str | None
    relation: str
    bound: float

    def value(self, figures: Figures) -> float:
        if self.arithmetic and self.second:
            return ARITHMETIC[self.arithmetic](figures[self.first], figures[self.second])
        return figures[self.first]

    def holds(self, figures: Figures) -> bool:
        return RELATIONS[self.relation](self.value(figures), self.bound)


@dataclass(frozen=True)
class Step:
    unit: str
    number: int  # from 1
    title: str  # a neutral name, since the claim would give the answer away
    question: str
    options: tuple[str, ...]
    answer: int
    runs: Mapping[str, Settings]  # by name
    lengths: tuple[int, ...]
    input: str  # empty for the last run's first held-out example, or a line's very beginning
    figures: tuple[str, ...]  # charts of every run, or Inspect's views of the last
    view: Mapping[str, str]  # where those views' controls start
    measurements: Mapping[str, Measurement]
    claim: str
    checks: tuple[Check, ...]
    explanation: Template

    @property
    def key(self) -> str:
        return f"{self.unit}/{self.number}"

    @property
    def label(self) -> str:
        return f"{self.number}. {self.title}"

    def settings(self, seed: int) -> list[Settings]:
        """A run's own seed is added, so that runs which differ in it always do."""
        return [replace(each, seed=each.seed + seed) for each in self.runs.values()]

    async def measure(self, subjects: Mapping[str, Subject]) -> Figures:
        taken = await asyncio.gather(*(each.take(subjects) for each in self.measurements.values()))
        return dict(zip(self.measurements, taken, strict=True))

    def holds(self, figures: Figures) -> bool:
        return all(check.holds(figures) for check in self.checks)

    def explain(self, figures: Figures) -> str:
        written = {
            name: QUANTITIES[each.what].text(figures[name]) for name, each in self.measurements.items()
        }
        return self.explanation.substitute(written)


class Unit(NamedTuple):
    name: str  # in links
    title: str
    steps: tuple[Step, ...]
