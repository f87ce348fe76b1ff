"""One input's way through a model at one moment, small enough to keep at every point of training.

Arrays are text, in base 64. States are in steps of `STATE_STEP`, for a sample of at most `MOST_UNITS` units.
"""

import base64
from dataclasses import dataclass

import numpy as np

MOST_UNITS, MOST_STEPS = 24, 64
STATE_STEP, SHARE_STEP = 1 / 40, 1 / 10_000
WHOLE_VOCABULARY, LIKELIEST = 16, 5  # up to the first size every symbol is kept, and beyond it the likeliest


def packed(array: np.ndarray, kind: str) -> str:
    limits = np.iinfo(kind)
    whole = np.clip(np.nan_to_num(array).round(), limits.min, limits.max).astype(kind)
    return base64.b64encode(whole.tobytes()).decode()


def unpacked(text: str, kind: str) -> np.ndarray:
    return np.frombuffer(base64.b64decode(text), kind)


@dataclass(frozen=True)
class Pass:
    """The decoder's steps, greedy. A part that the model does not have is empty."""

    steps: int
    symbols: str  # <u2 (T, K): the likeliest first
    shares: str  # <u2 (T, K): their probabilities, in steps of `SHARE_STEP`
    states: str  # i1 (T, units): the top layer's
    attention: str  # u1 (T, S), in 255ths: the top layer's, its heads averaged

    @property
    def likeliest(self) -> np.ndarray:
        return unpacked(self.symbols, "<u2").reshape(self.steps, -1)


@dataclass(frozen=True)
class Picture:
    source: str
    expected: str | None
    encoder: str  # i1 (S, units)
    context: str  # i1 (units,): what the encoder hands to the decoder
    context_size: int
    free: Pass
    forced: Pass | None = None  # fed the true tokens; None where that is no different

    @property
    def passes(self) -> list[Pass]:
        return [self.free, *filter(None, [self.forced])]

    @property
    def size(self) -> int:
        each = (len(p.symbols + p.shares + p.states + p.attention) for p in self.passes)
        return len(self.source) + len(self.encoder) + sum(each)

    def fits(self, symbols: int) -> bool:
        """Whether one that was read from a file can be drawn, for a vocabulary of this size."""
        texts = [text for p in self.passes for text in (p.symbols, p.shares, p.states, p.attention)]
        try:
            for text in (self.encoder, self.context, *texts):
                base64.b64decode(text, validate=True)
            sound = all(0 < p.steps <= MOST_STEPS and p.likeliest.max() < symbols for p in self.passes)
        except ValueError:
            return False
        return sound and bool(self.source.strip())
