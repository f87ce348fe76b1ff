"""The one decoder: beam search, of which greedy decoding is width 1. It needs only a step function.

N sequences are decoded together, each with K candidates. A candidate's score is its log-probability,
so a wide enough beam finds exactly the likeliest output. That is often too short, since every token costs
something: with a length penalty, candidates are ranked by their score over a power of their length.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

# From tokens to feed (N x K,), and the candidate that each continues (None: itself), to log-probabilities.
Step = Callable[[np.ndarray, np.ndarray | None], np.ndarray]
Draw = Callable[[int, np.ndarray], np.ndarray]  # from a step and its log-probabilities (N, V) to tokens


class Choice(NamedTuple):
    """What the search saw and did at one step."""

    log_probabilities: np.ndarray  # (N, K, V)
    scores: np.ndarray  # (N, K): of the candidates before this step
    finished: np.ndarray  # (N, K): likewise
    parents: np.ndarray  # (N, K)
    tokens: np.ndarray  # (N, K)

    @property
    def totals(self) -> np.ndarray:
        """(N, K, V): the score of each way to go on; minus infinity where there is none."""
        symbols = np.arange(self.log_probabilities.shape[-1])
        return self.scores[..., None] + _unless_finished(self.log_probabilities, symbols, self.finished)


class Found(NamedTuple):
    """Candidates, best first."""

    tokens: np.ndarray  # (N, K, T)
    lengths: np.ndarray  # (N, K), the end token included
    scores: np.ndarray  # (N, K)

    def best(self, rows: np.ndarray | slice = slice(None)) -> list[list[int]]:
        tokens, lengths = self.tokens[rows, 0].tolist(), self.lengths[rows, 0].tolist()
        return [row[:n] for row, n in zip(tokens, lengths, strict=True)]

    def equals(self, targets: np.ndarray, lengths: np.ndarray) -> np.ndarray:
        """(N,): whether each best candidate is its row of the padded `targets` (N, T)."""
        width = min(self.tokens.shape[2], targets.shape[1])
        differs = (self.tokens[:, 0, :width] != targets[:, :width]) & (np.arange(width) < lengths[:, None])
        return (self.lengths[:, 0] == lengths) & ~differs.any(axis=1)


def search(
    step: Step,
    limits: np.ndarray,
    start: int,
    end: int | None,
    width: int = 1,
    forced: np.ndarray | None = None,
    watch: Callable[[Choice], None] | None = None,
    length_penalty: float = 0.0,
    draw: Draw | None = None,
) -> Found:
    """Decode each sequence to its `end` token or its limit (N,).

    `forced` (N, T) fixes tokens >= 0, and `draw` chooses the others, with a width of 1.
    """
    count, longest = len(limits), int(limits.max())
    rows = np.arange(count)[:, None]
    scores = np.full((count, width), -np.inf)
    scores[:, 0] = 0  # the candidates start alike, so only one of them counts
    tokens, parents = np.full((count, width), start, np.int32), np.zeros((count, width), np.int64)
    lengths, finished = np.zeros((count, width), np.int64), np.zeros((count, width), bool)
    trail = []
    for t in range(longest):
        moved = (rows * width + parents).ravel() if width > 1 and t > 0 else None
        log_p = step(tokens.ravel(), moved).reshape(count, width, -1)
        symbols, gains = _shortlist(log_p, width)  # each (N, K, at most K)
        ways = np.arange(symbols.shape[-1])
        wanted = forced[:, t] if forced is not None and t < forced.shape[1] else None
        if draw:
            drawn = draw(t, log_p[:, 0])
            wanted = drawn if wanted is None else np.where(wanted < 0, drawn, wanted)
        if wanted is not None:
            wanted = wanted[:, None, None]
            only = np.where(ways == 0, np.take_along_axis(log_p, wanted, axis=-1), -np.inf)
            symbols, gains = np.where(wanted < 0, symbols, wanted), np.where(wanted < 0, gains, only)
        totals = scores[..., None] + _unless_finished(gains, ways, finished)
        ranks = (totals / (lengths + ~finished)[..., None] ** length_penalty).reshape(count, -1)
        picks = np.zeros((count, 1), int) if width == 1 else largest(ranks, width)
        parents, before = picks // len(ways), (scores, finished)
        scores, finished = totals.reshape(count, -1)[rows, picks], finished[rows, parents]
        tokens = np.where(finished, 0, symbols.reshape(count, -1)[rows, picks]).astype(np.int32)
        lengths = lengths[rows, parents] + ~finished
        finished = finished | (tokens == (-1 if end is None else end)) | (t + 1 >= limits)[:, None]
        trail.append((parents, tokens))
        if watch:
            watch(Choice(log_p, *before, parents, tokens))
        # Scores only fall, so without a length penalty nothing can overtake a finished leader.
        if (finished | (scores == -np.inf) if length_penalty else finished[:, 0]).all():
            break

    paths, candidates = [], np.arange(width)[None]
    for parents, tokens in reversed(trail):
        paths.append(tokens[rows, candidates])
        candidates = parents[rows, candidates]
    return Found(np.stack(paths[::-1], axis=-1), lengths, scores)


def _shortlist(log_p: np.ndarray, width: int) -> tuple[np.ndarray, np.ndarray]:
    """Each candidate's likeliest symbols, with their log-probabilities: no other can enter the beam."""
    left = log_p.reshape(-1, log_p.shape[-1])
    left, rows = left.copy() if width > 1 else left, np.arange(len(left))
    symbols: list[np.ndarray] = []
    gains = []
    for _ in range(min(width, left.shape[1])):  # a few passes of argmax are far quicker than a partition
        if symbols:
            left[rows, symbols[-1]] = -np.inf
        symbols.append(left.argmax(axis=1))
        gains.append(left[rows, symbols[-1]])
    shape = (*log_p.shape[:2], -1)
    return np.stack(symbols, axis=1).reshape(shape), np.stack(gains, axis=1).reshape(shape)


def _unless_finished(gains: np.ndarray, ways: np.ndarray, finished: np.ndarray) -> np.ndarray:
    """A finished candidate goes on in one way only, at no cost."""
    return np.where(finished[..., None], np.where(ways == 0, 0, -np.inf), gains)


def largest(values: np.ndarray, count: int) -> np.ndarray:
    some = np.argpartition(-values, count - 1, axis=1)[:, :count]
    order = np.argsort(-np.take_along_axis(values, some, axis=1), axis=1, kind="stable")
    return np.take_along_axis(some, order, axis=1)
