"""The one decoder: beam search, of which greedy decoding is width 1. It needs only a step function.

N sequences are decoded together, each with K candidates. A candidate's score is its log-probability,
with no reward for length, so a wide enough beam finds exactly the likeliest output.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

# From tokens to feed (N x K,), and the candidate that each continues (None: itself), to log-probabilities.
Step = Callable[[np.ndarray, np.ndarray | None], np.ndarray]


class Choice(NamedTuple):
    """What the search saw and did at one step."""

    log_probabilities: np.ndarray  # (N, K, V)
    totals: np.ndarray  # (N, K, V): the score of each way to go on; minus infinity where there is none
    parents: np.ndarray  # (N, K)
    tokens: np.ndarray  # (N, K)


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
) -> Found:
    """Decode each sequence to its `end` token or its limit (N,). `forced` (N, T) fixes tokens >= 0."""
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
        symbols = np.arange(log_p.shape[-1])
        gains = log_p
        if forced is not None and t < forced.shape[1]:
            wanted = forced[:, t, None, None]
            gains = np.where((wanted < 0) | (symbols == wanted), gains, -np.inf)
        if finished.any():  # a finished candidate goes on in one way only, at no cost
            gains = np.where(finished[..., None], np.where(symbols == 0, 0, -np.inf), gains)
        totals = scores[..., None] + gains
        flat = totals.reshape(count, -1)
        picks = flat.argmax(axis=1)[:, None] if width == 1 else largest(flat, width)
        parents, tokens, scores = (
            picks // len(symbols),
            (picks % len(symbols)).astype(np.int32),
            flat[rows, picks],
        )
        finished = finished[rows, parents]
        lengths = lengths[rows, parents] + ~finished
        finished = finished | (tokens == (-1 if end is None else end)) | (t + 1 >= limits)[:, None]
        trail.append((parents, tokens))
        if watch:
            watch(Choice(log_p, totals, parents, tokens))
        if finished[:, 0].all():  # scores only fall, so nothing can overtake a finished leader
            break

    paths, candidates = [], np.arange(width)[None]
    for parents, tokens in reversed(trail):
        paths.append(tokens[rows, candidates])
        candidates = parents[rows, candidates]
    return Found(np.stack(paths[::-1], axis=-1), lengths, scores)


def largest(values: np.ndarray, count: int) -> np.ndarray:
    some = np.argpartition(-values, count - 1, axis=1)[:, :count]
    order = np.argsort(-np.take_along_axis(values, some, axis=1), axis=1, kind="stable")
    return np.take_along_axis(some, order, axis=1)
