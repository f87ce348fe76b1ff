"""What each step does, from the settings and the step's number alone: its batch, its rate, its scoring."""

import math
from functools import lru_cache

import numpy as np

from s2s.run import Run

LEAST_POINTS = 20
FIRST_POINT = 5  # an early point, so that a curve starts near chance and a slow run shows life
EARLY_EPOCHS, EARLY_POINTS = 3, 4  # most of the change comes early, so look more often there
WARM_UP_STEPS = 20
DECAY_SHARE = 0.4
POOL_BATCHES = 30


def next_point(run: Run) -> int:
    """The next step after which the run is scored."""
    size = run.steps_per_epoch
    epoch, within = divmod(run.step, size)
    points = max(math.ceil(LEAST_POINTS / run.settings.epochs), EARLY_POINTS if epoch < EARLY_EPOCHS else 1)
    marks = (math.ceil(size * (number + 1) / points) for number in range(points))
    step = epoch * size + next(mark for mark in marks if mark > within)
    return min(step, FIRST_POINT) if run.step < FIRST_POINT else step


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
    """Which examples make up each step. With `lengths`, examples of like length go together."""

    def __init__(self, count: int, batch_size: int, seed: int, lengths: np.ndarray | None = None) -> None:
        self.count, self.batch_size, self.seed, self.lengths = count, batch_size, seed, lengths
        self.of_epoch = lru_cache(maxsize=1)(self._of_epoch)

    def _of_epoch(self, epoch: int) -> np.ndarray:
        rng = np.random.default_rng([self.seed, epoch])
        steps = math.ceil(self.count / self.batch_size)
        order = np.resize(rng.permutation(self.count), steps * self.batch_size)  # the last batch wraps round
        if self.lengths is None:
            return order.reshape(steps, -1)
        pools = np.arange(len(order)) // (POOL_BATCHES * self.batch_size)
        return rng.permutation(order[np.lexsort((self.lengths[order], pools))].reshape(steps, -1))
