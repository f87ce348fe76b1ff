"""Many optimiser steps in one compiled call. It knows no architecture.

Weights travel as one flat vector, so clipping and AdamW are a few operations whatever the model. Everything
that is only a number (rates, counts, seeds) is an argument, so changing it compiles nothing.
"""

import os
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import cache, lru_cache
from typing import Any, NamedTuple

import numpy as np
import tensorflow as tf

from s2s.engine.network import Network
from s2s.runs.run import Tally

BLOCK = 128  # the most steps in one call
FEW_SYMBOLS = 256
BETA1, EPSILON = 0.9, 1e-7  # as in Keras


class Shape(NamedTuple):
    batch: int
    source: int
    target: int
    padded: bool
    smoothed: bool
    clipped: bool
    own_feed: bool  # the decoder is fed some or all of its own predictions


class Block(NamedTuple):
    """The next steps' batches and numbers, one row a step."""

    source: Any  # (steps, B, S)
    fed: Any  # (steps, B, T): the target, shifted right behind the start token; OWN where it is withheld
    target: Any  # (steps, B x T)
    shares: Any  # (steps, B x T): each token's part in the step's mean loss; padding has none
    numbers: Any  # (steps, 5): Adam's corrected rate, decay, beta 2, the largest gradient norm, smoothing
    count: Any
    seed: Any  # (2,): the run's seed and the first step's number


@cache
def xla_available() -> bool:
    if os.environ.get("S2S_XLA") == "0":
        return False
    try:
        tf.function(tf.square, jit_compile=True, autograph=False)(tf.zeros(0))
    except tf.errors.OpError:  # some builds of TensorFlow leave it out
        return False
    return True


@lru_cache(maxsize=64)
def compiled_steps(network: Network, shape: Shape) -> Any:
    function = _trace(network, shape)
    # A call of no steps makes XLA compile now, so that compiling is never counted as training.
    nothing = tf.nest.map_structure(lambda spec: np.zeros(spec.shape, spec.dtype.name), function.specs)
    with ThreadPoolExecutor(1) as thread:
        compiling = thread.submit(function, *nothing)
        network.warm_up()  # the compiler leaves Python free, and the first point needs the decoder too
        compiling.result()
    return function


def _trace(network: Network, shape: Shape) -> Any:
    """(flat weights, Adam's two moments, block) to the first three after the block, and `tally`'s three."""
    tokens = shape.batch * shape.target

    def gradient(flat: tf.Tensor, block: Block, n: tf.Tensor, smoothing: tf.Tensor) -> Any:
        source, fed, target, shares = (tf.gather(rows, n) for rows in block[:4])
        parts = tf.split(flat, network.counts)
        weights = [tf.reshape(part, s) for part, s in zip(parts, network.shapes.values(), strict=True)]
        with network.using(weights, _step_seed(block.seed, n)):
            logits = network.passes.unroll(source, fed, shape.padded, shape.own_feed)  # (B, T, V)

        # A few symbols get a row each, (V, B x T), so that sums over them run along long rows.
        symbols = logits.shape[-1]
        axis, turned = (0, tf.transpose) if symbols <= FEW_SYMBOLS else (1, tf.identity)
        scores = turned(tf.reshape(logits, (tokens, symbols)))
        scores -= tf.reduce_max(scores, axis, keepdims=True)
        odds, truth = tf.exp(scores), tf.one_hot(target, symbols, axis=axis)
        total, true_score = tf.reduce_sum(odds, axis), tf.reduce_sum(scores * truth, axis)
        wanted = truth + smoothing * (1 / symbols - truth) if shape.smoothed else truth
        # Of the mean cross-entropy.
        d_scores = (odds / tf.expand_dims(total, axis) - wanted) * tf.expand_dims(shares, axis)
        d_logits = tf.reshape(turned(d_scores), (*fed.shape, symbols))
        gradients = tf.gradients(logits, weights, d_logits, unconnected_gradients="zero")
        return tf.concat([tf.reshape(g, [-1]) for g in gradients], 0), (true_score, total)

    def steps(flat: tf.Tensor, mean: tf.Tensor, square: tf.Tensor, block: Block) -> Any:
        def step(n: tf.Tensor, flat: tf.Tensor, mean: tf.Tensor, square: tf.Tensor, logs: Any) -> Any:
            rate, decay, beta2, largest_norm, smoothing = tf.unstack(tf.gather(block.numbers, n))
            g, seen = gradient(flat, block, n, smoothing)
            squared_norm = tf.reduce_sum(g * g)
            if shape.clipped:
                g *= tf.minimum(1.0, largest_norm * tf.math.rsqrt(squared_norm))
            mean += (g - mean) * (1 - BETA1)
            square += (g * g - square) * (1 - beta2)
            flat = flat * (1 - decay) - rate * mean / (tf.sqrt(square) + EPSILON)
            logs = [log.write(n, row) for log, row in zip(logs, (*seen, squared_norm), strict=True)]
            return n + 1, flat, mean, square, logs

        logs = [tf.TensorArray(tf.float32, BLOCK, element_shape=row) for row in ([tokens], [tokens], [])]
        _, *state, logs = tf.while_loop(
            lambda n, *_: n < block.count, step, (0, flat, mean, square, logs), parallel_iterations=1
        )
        return *state, *(log.stack() for log in logs)

    flat = tf.TensorSpec([sum(network.counts)])
    specs = Block(
        source=tf.TensorSpec([BLOCK, shape.batch, shape.source], tf.int32),
        fed=tf.TensorSpec([BLOCK, shape.batch, shape.target], tf.int32),
        target=tf.TensorSpec([BLOCK, tokens], tf.int32),
        shares=tf.TensorSpec([BLOCK, tokens]),
        numbers=tf.TensorSpec([BLOCK, 5]),
        count=tf.TensorSpec([], tf.int32),
        seed=tf.TensorSpec([2], tf.int64),
    )
    return network.traced(steps, flat, flat, flat, specs, compiled=xla_available())


@np.errstate(all="ignore")  # a run that diverges is ended with a message of its own
def tally(
    before: Sequence[float], block: Block, true_scores: tf.Tensor, totals: tf.Tensor, squared_norms: tf.Tensor
) -> Tally:
    """The running sums after this block.

    Each token comes as its true symbol's score less the best score, and the sum of every symbol's odds.
    """
    count, (_, batch, width) = int(block.count), block.fed.shape
    real = block.shares[:count] > 0
    behind, total = (np.asarray(log)[:count] for log in (true_scores, totals))
    # A square may overflow where the gradient did not, and clipping then skips the step.
    norms = np.sqrt(np.minimum(np.asarray(squared_norms)[:count], np.finfo(np.float32).max)).tolist()
    loss, *counts, norm, largest_norm = Tally(*before)
    for step_loss, step_norm in zip(
        ((np.log(total) - behind) * real).sum(axis=1).tolist(), norms, strict=True
    ):
        loss, norm = loss + step_loss, norm + step_norm  # step by step, so that slicing a run changes no bit
    tokens, mistakes = np.count_nonzero(real), np.flatnonzero(real & (behind < 0))
    wrong_sequences = np.count_nonzero(np.diff(mistakes // width, prepend=-1))
    added: tuple[Any, ...] = (
        tokens - len(mistakes),
        tokens,
        count * batch - wrong_sequences,
        count * batch,
        count,
    )
    return Tally._make((loss, *np.add(counts, added).tolist(), norm, max(largest_norm, *norms)))


def _step_seed(seed: tf.Tensor, n: tf.Tensor) -> tf.Tensor:
    # Dropout layers count their calls in the second number, so the step goes into the first.
    return tf.stack([seed[0] * 1_000_003 + seed[1] + tf.cast(n, tf.int64), 0])
