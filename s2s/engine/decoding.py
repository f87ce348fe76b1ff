"""A run's model, ready to decode: the bridge from TensorFlow's traced steps to the search."""

from collections.abc import Callable, Iterator
from functools import partial
from typing import Any, NamedTuple

import keras
import numpy as np
import tensorflow as tf

from s2s.data.sampling import Sampling
from s2s.data.vocabulary import END, UNKNOWN, Sequences
from s2s.engine.network import build, network_of, owners_of
from s2s.engine.passes import Encoded
from s2s.engine.search import Choice, Draw, Found, search
from s2s.runs.blueprint import build_arguments
from s2s.runs.run import Run

TOKENS_AT_ONCE = 20_000  # bounds memory, and keeps the working set in the processor's cache
CELLS_AT_ONCE = 4_000_000  # source by source, or candidate by symbol
SPARE_STEPS = 2


class Glimpse(NamedTuple):
    """Inside the model at one step, for each of the N x K candidates; None where it has no such thing."""

    attention: np.ndarray | None  # (N x K, layers, heads, S)
    top: np.ndarray | None  # (N x K, H): the decoder's top state


class Decoder:
    def __init__(self, run: Run) -> None:
        self.settings, self.facts = run.settings, run.facts
        self.network = network_of(run)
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
            if not self.settings.architecture.skips_padding:  # no row may be padded for another's sake
                widths = np.maximum(sources.lengths[order], self.facts.least_width(self.settings))
                size = min(size, int(np.sum(widths == widths[0])))
            yield order[:size]
            order = order[size:]

    def encode(self, sources: Sequences, rows: np.ndarray) -> Encoded:
        return self.network.encode(self.weights, self.facts.source_rows(self.settings, sources, rows))

    def search(
        self,
        encoded: Encoded,
        limits: np.ndarray,
        width: int = 1,
        forced: np.ndarray | None = None,
        watch: Callable[[Choice], None] | None = None,
        glimpses: list[Glimpse] | None = None,
        stop_at_end: bool = True,
        draw: Draw | None = None,
    ) -> Found:
        """Each step's glimpse is added to the list, if one is given."""
        memory, state, _ = encoded
        if width > 1:
            memory, state = _each(lambda part: tf.repeat(part, width, axis=0), (memory, state))

        def step(tokens: np.ndarray, parents: np.ndarray | None) -> np.ndarray:
            nonlocal state
            if parents is not None:
                state = rows_of(state, parents)
            log_p, state, attention, top = self.network.step(self.weights, tokens, state, memory)
            if glimpses is not None:
                glimpses.append(Glimpse(*_each(lambda part: part.numpy()[..., 0, :], (attention, top))))
            return log_p.numpy()

        end = self.end if stop_at_end else None
        return search(step, limits, self.start, end, width, forced, watch, self.settings.length_penalty, draw)

    def answer(
        self,
        sources: Sequences,
        width: int = 1,
        beginnings: Sequences | None = None,
        sampling: Sampling | None = None,
    ) -> list[list[int]]:
        answers: list[list[int]] = [[]] * len(sources)
        for rows in self.chunks(sources, width):
            limits, forced = self.limits(sources.lengths[rows]), None
            if beginnings is not None:
                limits, forced = limits + beginnings.lengths[rows] - 1, beginnings.padded(rows, None, UNKNOWN)
            draw = partial(self._draw, sampling, sampling.luck(rows, int(limits.max()))) if sampling else None
            found = self.search(self.encode(sources, rows), limits, width, forced, draw=draw)
            for row, ids in zip(rows.tolist(), found.best(), strict=True):
                answers[row] = ids
        return answers

    def writable(self, log_p: np.ndarray) -> np.ndarray:
        """Padding and the start token are never output, so they are never drawn."""
        return log_p if self.end is None else np.where(np.arange(log_p.shape[-1]) < END, -np.inf, log_p)

    def _draw(self, sampling: Sampling, luck: np.ndarray, step: int, log_p: np.ndarray) -> np.ndarray:
        return sampling.draw(self.writable(log_p), luck[:, step])


def keras_model(run: Run) -> keras.Model:
    """A stock model of its own, holding a copy of the run's weights."""
    model = build(network_of(run).architecture, build_arguments(run.settings, run.facts))
    for name, (_, variable) in owners_of(model).items():
        variable.assign(run.weights[name])
    return model


def rows_of(tensors: Any, rows: np.ndarray) -> Any:
    return _each(lambda part: tf.raw_ops.GatherV2(params=part, indices=rows, axis=0), tensors)


def _each(function: Callable[[tf.Tensor], tf.Tensor], nest: Any) -> Any:
    return tf.nest.map_structure(lambda part: None if part is None else function(part), nest)
