"""A run is plain data: everything needed to predict, to draw its curves and to go on training."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from itertools import groupby
from typing import Literal, NamedTuple

import numpy as np

from s2s.config.settings import SPECS, Settings
from s2s.data.dataset import Facts
from s2s.data.metrics import Score, applying, perplexity
from s2s.data.picture import Picture
from s2s.data.vocabulary import END, MARKS
from s2s.errors import Refusal
from s2s.tasks import Task

Weights = dict[str, np.ndarray]
Ending = Literal["", "finished", "early", "stopped", "diverged"]


@dataclass(frozen=True)
class Segment:
    """A stretch of training with a rate schedule of its own."""

    planned: int
    done: int = 0


class Tally(NamedTuple):
    """Sums over the training steps since the last point."""

    loss: float = 0.0
    right_tokens: float = 0.0
    tokens: float = 0.0
    right_sequences: float = 0.0
    sequences: float = 0.0
    steps: float = 0.0  # those whose gradient norm was recorded
    gradient_norm: float = 0.0
    largest_gradient_norm: float = 0.0


@dataclass(frozen=True)
class Point:
    """Training figures are means since the point before; held-out figures are taken at this step."""

    step: int
    epoch: float
    seconds: float  # of work since the start, compiling included
    loss: float
    token_accuracy: float  # as trained: with the true previous token, as often as the model is fed it
    exact_match: float
    val_loss: float
    val_token_accuracy: float  # free-running
    val_forced_token_accuracy: float  # always with the true previous token, if the model trains on any
    val_exact_match: float
    val_character_error_rate: float
    val_count: int
    gradient_norm: float | None = None  # before clipping; format version 1 did not record it
    largest_gradient_norm: float | None = None
    val_bleu: float | None = None  # for sentences
    val_chrf: float | None = None

    @property
    def val_perplexity(self) -> float:
        return perplexity(self.val_loss)


@dataclass(frozen=True)
class Frame:
    """What the model made of the fixed examples at one point."""

    epoch: float
    answers: tuple[tuple[str, ...], ...]  # tokens
    attention: str = ""  # of the first example, in a frame from before pictures: as in `picture.Pass`
    picture: Picture | None = None
    copies: tuple[
        bool, ...
    ] = ()  # a language model's answers are samples: which are lines that it trained on


@dataclass(frozen=True)
class Layer:
    name: str
    kind: str
    parameters: int


@dataclass(frozen=True)
class Arrays:
    weights: Weights
    moments: np.ndarray | None = None  # (2, parameters): Adam's running mean and square
    best: Weights | None = None


@dataclass(frozen=True, eq=False)
class Run:
    settings: Settings
    facts: Facts
    layers: tuple[Layer, ...]
    segments: tuple[Segment, ...]
    points: tuple[Point, ...] = ()
    examples: tuple[tuple[str, str], ...] = ()  # fixed and held out
    frames: tuple[Frame, ...] = ()
    tally: tuple[float, ...] = ()  # a `Tally`, or empty
    best_step: int = 0
    ending: Ending = ""
    score: Score | None = None  # of the final weights, once the run has ended
    seconds: float = 0.0
    training_seconds: float = 0.0  # optimiser steps alone: no compiling, queueing or scoring
    watched: str = ""  # the source that its next pictures are of, if not the first example
    name: str = ""  # as its owner called it in the page
    check: tuple[float, ...] = ()  # what its model's code computed: see engine/self_check.py
    arrays: Arrays = field(default=Arrays({}), repr=False)

    @property
    def task(self) -> Task:
        return self.facts.task(self.settings)

    @property
    def step(self) -> int:
        return sum(segment.done for segment in self.segments)

    @property
    def last_step(self) -> int:
        return self.step - self.segments[-1].done + self.segments[-1].planned

    @property
    def steps_per_epoch(self) -> int:
        return steps_per_epoch(self.settings, self.facts.training_count)

    @property
    def epoch(self) -> float:
        return self.step / self.steps_per_epoch

    @property
    def epochs(self) -> int:
        return self.last_step // self.steps_per_epoch

    @property
    def parameters(self) -> int:
        return sum(layer.parameters for layer in self.layers)

    @property
    def uses_best(self) -> bool:
        return self.ending in ("finished", "early") and 0 < self.best_step != self.step

    @property
    def answering_epoch(self) -> float:
        return (self.best_step if self.uses_best else self.step) / self.steps_per_epoch

    @property
    def weights(self) -> Weights:
        """The weights that answer: the best epoch's, if the run kept them and has finished."""
        return self.arrays.best if self.uses_best and self.arrays.best else self.arrays.weights

    @property
    def history(self) -> list[dict[str, float]]:
        """One row for each whole epoch; training figures are means over that epoch."""
        rows, before = [], 0
        for epoch, group in groupby(self.points, lambda point: math.ceil(point.step / self.steps_per_epoch)):
            points = list(group)
            steps = np.diff([before, *(point.step for point in points)])
            before = points[-1].step
            if before == epoch * self.steps_per_epoch:
                means = {
                    name: float(np.average([getattr(point, name) for point in points], weights=steps))
                    for name in ("loss", "token_accuracy", "exact_match")
                }
                if all(point.gradient_norm is not None for point in points):
                    norms = np.array([(p.gradient_norm, p.largest_gradient_norm) for p in points])
                    means["gradient_norm"] = float(np.average(norms[:, 0], weights=steps))
                    means["largest_gradient_norm"] = float(norms[:, 1].max())
                rows.append(applying(vars(points[-1]) | means | {"epoch": epoch}, self.facts.kind == "lines"))
        return rows

    @property
    def why_diverged(self) -> str:
        return (
            f"The loss stopped being a number after epoch {self.epoch:.3g}: lower the learning rate "
            f"({self.settings.learning_rate:g}) or clip the gradients."
        )

    def written(self, tokens: Sequence[str]) -> str:
        """The text of a frame's answer."""
        return self.task.join([token for token in tokens if token != MARKS[END]])

    def epochs_to(self, exact_match: float) -> float | None:
        return next((point.epoch for point in self.points if point.val_exact_match >= exact_match), None)

    def continued(self, epochs: int | None = None) -> Run:
        """Ready to train again: to the end of its plan, or for that many epochs on a new schedule."""
        if self.ending == "diverged":
            raise Refusal("This run's loss stopped being a number, so it cannot be trained further.")
        segments = self.segments
        if epochs is not None:
            last = (math.ceil(self.epoch) + SPECS["epochs"].read(epochs)) * self.steps_per_epoch
            segments = (*segments, Segment(last - self.step))
        elif self.ending in ("finished", "early"):
            raise Refusal("This run has finished: say how many more epochs to train it for.")
        return replace(self, segments=segments, ending="", score=None)

    def to_answer(self) -> Run:
        """Only what answering needs, which is far less to send to a worker."""
        return replace(self, points=(), frames=(), best_step=0, arrays=Arrays(self.weights))

    def without_pairs(self) -> Run:
        """Safe to hand to someone else: nothing of the user's own pairs but the vocabularies and subwords."""
        return (
            self if self.settings.task_spec.generated else replace(self, examples=(), frames=(), watched="")
        )


def steps_per_epoch(settings: Settings, training_count: int) -> int:
    return math.ceil(training_count / settings.batch_size)
