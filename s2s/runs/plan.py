"""What each step does, from the settings and the step's number alone: its batch, its rate, its scoring."""

import math
from functools import lru_cache

import numpy as np

from s2s.config.settings import Settings
from s2s.data.dataset import Facts
from s2s.runs.run import Run

LEAST_POINTS = 20
FIRST_POINT = 5  # an early point, so that a curve starts near chance and a slow run shows life
EARLY_EPOCHS, EARLY_POINTS = 3, 4  # most of the change comes early, so look more often there
WATCHED_TOKENS, ROUGH_TOKENS = 10_000, 3_000
WARM_UP_STEPS = 20
DECAY_SHARE = 0.4
LENGTH_QUANTILES = (0.3, 0.55, 0.8, 0.96, 1.0)
LINE_QUANTILES = (0.85, 1.0)  # few, since a batch of one length teaches that length
BATCHES_TOGETHER = 4  # of one length in a row, since each change of length is a new call


def next_point(run: Run) -> int:
    """The next step after which the run is scored."""
    size = run.steps_per_epoch
    epoch, within = divmod(run.step, size)
    points = max(math.ceil(LEAST_POINTS / run.settings.epochs), EARLY_POINTS if epoch < EARLY_EPOCHS else 1)
    marks = (math.ceil(size * (number + 1) / points) for number in range(points))
    step = epoch * size + next(mark for mark in marks if mark > within)
    return min(step, FIRST_POINT) if run.step < FIRST_POINT else step


def watching(settings: Settings, facts: Facts) -> tuple[int, int]:
    """About how many held-out tokens are decoded at each point, and with what beam.

    Sentences are slow to decode, so they get a rougher look unless the points decide something.
    """
    rough = facts.kind == "sentences" and not (settings.keep_best or settings.patience)
    return (ROUGH_TOKENS, 1) if rough else (WATCHED_TOKENS, settings.beam)


def rates(run: Run, count: int) -> np.ndarray:
    """The learning rates of the next `count` steps."""
    segment = run.segments[-1]
    if run.settings.schedule == "constant":
        return np.full(count, run.settings.learning_rate)
    steps = segment.done + np.arange(count)
    warm_up = (steps + 1) / WARM_UP_STEPS
    decay = (segment.planned - steps) / (DECAY_SHARE * segment.planned)
    return run.settings.learning_rate * np.minimum(1, np.minimum(warm_up, decay))


class Batches:
    """Which examples make up each step, and the (source, target) width that they are padded to.

    Examples of like length go together, in a width for each of the `quantiles`: each has to be compiled.
    """

    def __init__(self, lengths: np.ndarray, batch_size: int, seed: int, quantiles: tuple[float, ...]) -> None:
        self.batch_size, self.seed = batch_size, seed
        self.widths = np.unique(np.quantile(lengths, quantiles, axis=0, method="higher"), axis=0)  # (n, 2)
        self.width_of = np.argmax((lengths[:, None] <= self.widths).all(axis=2), axis=1)  # for each example
        self.of_epoch = lru_cache(maxsize=1)(self._of_epoch)

    def take(self, step: int, most: int) -> tuple[np.ndarray, list[int]]:
        """Examples (steps, batch) for up to `most` steps from `step` that share a width, and that width."""
        epoch, first = divmod(step, math.ceil(len(self.width_of) / self.batch_size))
        rows = self.of_epoch(epoch)[first : first + most]
        widths = self.width_of.take(rows).max(axis=1)
        alike = np.cumprod(widths == widths[0]).sum()
        return rows[:alike], self.widths[widths[0]].tolist()

    def _of_epoch(self, epoch: int) -> np.ndarray:
        rng, count = np.random.default_rng([self.seed, epoch]), len(self.width_of)
        steps = math.ceil(count / self.batch_size)
        order = np.resize(rng.permutation(count), steps * self.batch_size)  # the last batch wraps round
        if len(self.widths) == 1:
            return order.reshape(steps, -1)
        batches = order[np.argsort(self.width_of[order], kind="stable")].reshape(steps, -1)
        turns = rng.permutation(steps)[np.arange(steps) // BATCHES_TOGETHER]
        return batches[np.argsort(turns, kind="stable")]
