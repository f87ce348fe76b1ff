"""Many optimiser steps in one compiled call. It knows no architecture.

Weights travel as one flat vector, so clipping and AdamW are a few operations whatever the model. Everything
that is only a number (rates, counts, seeds) is an argument, so changing it compiles nothing.
"""

import os
from functools import cache, lru_cache
from typing import Any, NamedTuple

import tensorflow as tf

from s2s.engine.network import Network
from s2s.engine.traced import Traced

BLOCK = 100  # the most steps in one call
BETA1, EPSILON = 0.9, 1e-7  # as in Keras
TALLY = ("loss", "right tokens", "tokens", "right sequences", "sequences")


class Shape(NamedTuple):
    batch: int
    source: int
    target: int
    padded: bool
    smoothed: bool
    start: int


class Block(NamedTuple):
    """The next steps' batches and numbers, one row a step."""

    source: Any  # (steps, B, S)
    target: Any  # (steps, B, T)
    lengths: Any  # (steps, 2, B): of each source and target
    rates: Any  # (steps, 2): Adam's bias-corrected rate, and the share of each weight that decays
    count: Any
    seed: Any  # (2,): the run's seed and the first step's number
    constants: Any  # (3,): beta 2, the largest gradient norm, label smoothing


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
    function(*tf.nest.map_structure(lambda spec: tf.zeros(spec.shape, spec.dtype), function.specs))
    return function


def _trace(network: Network, shape: Shape) -> Any:
    """(flat weights, Adam's two moments, tally, block) to the first four after the block's steps."""

    def gradient(flat: tf.Tensor, block: Block, n: tf.Tensor) -> tuple[tf.Tensor, tf.Tensor]:
        source, target, lengths = (tf.gather(rows, n) for rows in block[:3])
        source_lengths, target_lengths = tf.unstack(lengths)
        mask = tf.sequence_mask(source_lengths, shape.source) if shape.padded else None
        real = tf.sequence_mask(target_lengths, shape.target, tf.float32)  # padding never counts
        fed = tf.pad(target[:, :-1], [[0, 0], [1, 0]], constant_values=shape.start)

        parts = tf.split(flat, network.counts)
        weights = [tf.reshape(part, s) for part, s in zip(parts, network.shapes.values(), strict=True)]
        with network.using(weights, _step_seed(block.seed, n)):
            logits = network.model.unroll(source, mask, fed, training=True)  # (B, T, V)

        # One row for each symbol, (V, B x T): sums over a few symbols then run along long rows.
        symbols, real = logits.shape[-1], tf.reshape(real, [-1])
        scores = tf.transpose(tf.reshape(logits, (-1, symbols)))
        scores -= tf.reduce_max(scores, axis=0)
        odds, truth = tf.exp(scores), tf.one_hot(tf.reshape(target, [-1]), symbols, axis=0)
        total, true_score = tf.reduce_sum(odds, axis=0), tf.reduce_sum(scores * truth, axis=0)
        wanted = truth + block.constants[2] * (1 / symbols - truth) if shape.smoothed else truth
        tokens = tf.reduce_sum(real)
        d_scores = (odds / total - wanted) * (real / tokens)  # of the mean cross-entropy
        d_logits = tf.reshape(tf.transpose(d_scores), (*target.shape, symbols))
        gradients = tf.gradients(logits, weights, d_logits, unconnected_gradients="zero")

        wrong = real * tf.cast(true_score < 0, tf.float32)
        tally = [
            tf.reduce_sum((tf.math.log(total) - true_score) * real),
            tokens - tf.reduce_sum(wrong),
            tokens,
            shape.batch - tf.reduce_sum(tf.reduce_max(tf.reshape(wrong, target.shape), axis=1)),
            float(shape.batch),
        ]
        return tf.concat([tf.reshape(g, [-1]) for g in gradients], 0), tf.stack(tally)

    def steps(flat: tf.Tensor, mean: tf.Tensor, square: tf.Tensor, tally: tf.Tensor, block: Block) -> Any:
        beta2, largest_norm, _ = tf.unstack(block.constants)

        def step(n: tf.Tensor, flat: tf.Tensor, mean: tf.Tensor, square: tf.Tensor, tally: tf.Tensor) -> Any:
            g, counted = gradient(flat, block, n)
            g *= tf.minimum(1.0, largest_norm * tf.math.rsqrt(tf.reduce_sum(g * g)))
            mean += (g - mean) * (1 - BETA1)
            square += (g * g - square) * (1 - beta2)
            rate, decay = tf.unstack(tf.gather(block.rates, n))
            flat = flat * (1 - decay) - rate * mean / (tf.sqrt(square) + EPSILON)
            return n + 1, flat, mean, square, tally + counted

        state = (0, flat, mean, square, tally)
        return tf.while_loop(lambda n, *_: n < block.count, step, state, parallel_iterations=1)[1:]

    flat = tf.TensorSpec([sum(network.counts)])
    specs = Block(
        source=tf.TensorSpec([BLOCK, shape.batch, shape.source], tf.int32),
        target=tf.TensorSpec([BLOCK, shape.batch, shape.target], tf.int32),
        lengths=tf.TensorSpec([BLOCK, 2, shape.batch], tf.int32),
        rates=tf.TensorSpec([BLOCK, 2]),
        count=tf.TensorSpec([], tf.int32),
        seed=tf.TensorSpec([2], tf.int64),
        constants=tf.TensorSpec([3]),
    )
    return Traced(steps, flat, flat, flat, tf.TensorSpec([len(TALLY)]), specs, compiled=xla_available())


def _step_seed(seed: tf.Tensor, n: tf.Tensor) -> tf.Tensor:
    # Dropout layers count their calls in the second number, so the step goes into the first.
    return tf.stack([seed[0] * 1_000_003 + seed[1] + tf.cast(n, tf.int64), 0])
