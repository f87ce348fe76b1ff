"""Drawing a token at random: temperature, then top-k, then top-p, each on what the one before has left."""

from dataclasses import dataclass

import numpy as np

from s2s.config.settings import SAMPLING, SPECS, Spec
from s2s.errors import Refusal

COUNT = Spec("Count", "How many lines to write.", 10, 1, 1_000_000)


@dataclass(frozen=True)
class Sampling:
    temperature: float = 1.0
    top_k: int = 0
    top_p: float = 1.0
    seed: int = 0
    first_line: int = 0  # how many lines have had their draws already

    @classmethod
    def read(cls, **given: object) -> Sampling:
        """From flags, controls or Python; None means left out."""
        return cls(**{name: SAMPLING[name].read(value) for name, value in given.items() if value is not None})

    @classmethod
    def asked_for(cls, beam: object, *options: object) -> Sampling | None:
        """None if all of the `options` are left out. They come in the order of `SAMPLING`."""
        if all(option is None for option in options):
            return None
        if beam is not None and SPECS["beam"].read(beam) > 1:
            raise Refusal("A beam searches and sampling draws, so ask for one or the other.")
        return cls.read(**dict(zip(SAMPLING, options, strict=True)))

    def reshaped(self, log_p: np.ndarray) -> np.ndarray:
        """The probabilities (N, V) that tokens are drawn with."""
        behind = log_p.astype(np.float64) - log_p.max(axis=1, keepdims=True)
        with np.errstate(over="ignore"):
            odds = np.exp(behind / (self.temperature or 1))
        most = self.top_k if self.temperature else 1
        if most or self.top_p < 1:
            order = np.argsort(-behind, axis=1, kind="stable")[:, : most or None]
            best = np.take_along_axis(odds, order, axis=1)
            before = np.cumsum(best, axis=1) - best
            best[:, 1:] *= before[:, 1:] < self.top_p * best.sum(axis=1, keepdims=True)
            odds = np.zeros_like(odds)
            np.put_along_axis(odds, order, best, axis=1)
        return odds / odds.sum(axis=1, keepdims=True)

    def luck(self, lines: np.ndarray, steps: int) -> np.ndarray:
        """(N, T), uniform. A line's numbers depend on its place alone, and not on how lines are batched."""
        return np.array(
            [np.random.default_rng([self.seed, n]).random(steps) for n in lines + self.first_line]
        )

    def draw(self, log_p: np.ndarray, luck: np.ndarray) -> np.ndarray:
        """One token for each row."""
        reached = np.cumsum(self.reshaped(log_p), axis=1)
        return (reached <= luck[:, None] * reached[:, -1:]).sum(axis=1)
