"""A run's model, ready to decode: the bridge from TensorFlow's traced steps to the search."""

from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
import tensorflow as tf

from s2s.data.vocabulary import END, Sequences
from s2s.engine.network import network_for
from s2s.engine.search import Choice, Found, search
from s2s.runs.run import Run

TOKENS_AT_ONCE = 20_000  # bounds memory, and keeps the working set in the processor's cache
CELLS_AT_ONCE = 4_000_000  # source by source, or candidate by symbol
SPARE_STEPS = 2


class Decoder:
    def __init__(self, run: Run) -> None:
        self.settings, self.facts = run.settings, run.facts
        self.network = network_for(run.settings, run.facts)
        self.weights = [tf.constant(array) for array in self.network.ordered(run.weights)]
        self.start = run.facts.start_token(run.settings)
        self.end = END if run.facts.target_vocabulary.marks else None

    def limits(self, source_lengths: np.ndarray) -> np.ndarray:
        """The most tokens written: the source's length if that is given, or else a cap."""
        if self.end is None:
            return source_lengths
        return np.maximum(source_lengths, self.facts.longest_target + 1) + SPARE_STEPS

    def chunks(self, sources: Sequences, width: int = 1) -> Iterator[np.ndarray]:
        """Row numbers, in batches of like length."""
        order = np.argsort(-sources.lengths, kind="stable")
        while len(order):
            longest = int(sources.lengths[order[0]])
            cells = max(longest**2 // 4, width * len(self.facts.target_vocabulary))
            size = max(8, min(max(64, TOKENS_AT_ONCE // longest) // width, CELLS_AT_ONCE // cells))
            # Far shorter rows wait for a batch of their own, unless there are few rows in all.
            size = min(size, max(128, int(np.sum(sources.lengths[order] * 1.5 >= longest))))
            yield order[:size]
            order = order[size:]

    def encode(self, sources: Sequences, rows: np.ndarray) -> Any:
        ids = sources.padded(rows)
        mask = np.arange(ids.shape[1]) < sources.lengths[rows, None]
        return self.network.encode(self.weights, ids, mask)

    def search(
        self,
        encoded: Any,
        limits: np.ndarray,
        width: int = 1,
        forced: np.ndarray | None = None,
        watch: Callable[[Choice], None] | None = None,
        attention: list[np.ndarray] | None = None,
        stop_at_end: bool = True,
    ) -> Found:
        """Each step's attention (N x K, layers, heads, S) is added to the list, if one is given."""
        memory, state = encoded if width == 1 else _each(lambda part: tf.repeat(part, width, axis=0), encoded)

        def step(tokens: np.ndarray, parents: np.ndarray | None) -> np.ndarray:
            nonlocal state
            if parents is not None:
                state = rows_of(state, parents)
            log_p, state, weights = self.network.step(self.weights, tokens, state, memory)
            if attention is not None and weights is not None:
                attention.append(weights.numpy()[:, :, :, 0])
            return log_p.numpy()

        return search(step, limits, self.start, self.end if stop_at_end else None, width, forced, watch)

    def answer(self, sources: Sequences, width: int = 1) -> list[list[int]]:
        answers: list[list[int]] = [[]] * len(sources)
        for rows in self.chunks(sources, width):
            found = self.search(self.encode(sources, rows), self.limits(sources.lengths[rows]), width)
            for row, ids in zip(rows.tolist(), found.best(), strict=True):
                answers[row] = ids
        return answers


def rows_of(tensors: Any, rows: np.ndarray) -> Any:
    return _each(lambda part: tf.raw_ops.GatherV2(params=part, indices=rows, axis=0), tensors)


def _each(function: Callable[[tf.Tensor], tf.Tensor], nest: Any) -> Any:
    return tf.nest.map_structure(lambda part: None if part is None else function(part), nest)
