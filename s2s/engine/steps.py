"""Many optimiser steps in one compiled call or, for a long run, each on two cores. It knows no architecture.

Weights travel as one flat vector, so clipping and AdamW are a few operations whatever the model. Everything
that is only a number (rates, counts, seeds) is an argument, so changing it compiles nothing.
"""

import os
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import cache, lru_cache, partial
from typing import Any, NamedTuple

import numpy as np
import tensorflow as tf

from s2s.engine.network import Network
from s2s.engine.spare_core import SpareCore
from s2s.engine.traced import Traced
from s2s.runs.run import Tally

BLOCK = 128  # the most steps in one call
FEW_SYMBOLS = 256
BETA1, EPSILON = 0.9, 1e-7  # as in Keras
OTHER_HALF = 2**31  # beyond any step
_COUNT, _SEED = tf.TensorSpec([], tf.int32), tf.TensorSpec([2], tf.int64)
_SPARE_CORE = SpareCore()


class Shape(NamedTuple):
    batch: int
    source: int
    target: int
    padded: bool
    smoothed: bool
    clipped: bool
    own_feed: bool  # the decoder is fed some or all of its own predictions
    halved: bool = False  # each half of a batch gives its own gradient, so that two cores can share a step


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
def compiled_steps(network: Network, shape: Shape) -> Callable[..., Any]:
    """(flat weights, Adam's two moments, block) to the first three after the block, and its log."""
    steps, compile_now = (_in_halves if shape.halved else _in_one_call)(network, shape)
    with ThreadPoolExecutor(1) as thread:
        compiling = thread.submit(compile_now)
        network.warm_up()  # the compiler leaves Python free, and the first point needs the decoder too
        compiling.result()
    return steps


def _compile(function: Traced) -> None:
    """A call on zeros makes XLA compile now, so that compiling is never counted as training."""
    function(*tf.nest.map_structure(_zeros, function.specs))


def _zeros(spec: tf.TensorSpec) -> np.ndarray:
    return np.zeros(spec.shape, spec.dtype.name)


def _gradient(
    network: Network,
    shape: Shape,
    flat: tf.Tensor,
    batch: Sequence[tf.Tensor],
    smoothing: tf.Tensor,
    seed: tf.Tensor,
) -> tuple[tf.Tensor, tf.Tensor, tf.Tensor]:
    """Of the weights, with the two numbers for each token that `tally` takes."""
    source, fed, target, shares = batch
    parts = tf.split(flat, network.counts)
    weights = [tf.reshape(part, s) for part, s in zip(parts, network.shapes.values(), strict=True)]
    with network.using(weights, seed):
        logits = network.passes.unroll(source, fed, shape.padded, shape.own_feed)  # (B, T, V)

    # A few symbols get a row each, (V, B x T), so that sums over them run along long rows.
    symbols = logits.shape[-1]
    axis, turned = (0, tf.transpose) if symbols <= FEW_SYMBOLS else (1, tf.identity)
    scores = turned(tf.reshape(logits, (-1, symbols)))
    scores -= tf.reduce_max(scores, axis, keepdims=True)
    odds, truth = tf.exp(scores), tf.one_hot(target, symbols, axis=axis)
    total, true_score = tf.reduce_sum(odds, axis), tf.reduce_sum(scores * truth, axis)
    wanted = truth + smoothing * (1 / symbols - truth) if shape.smoothed else truth
    # Of the mean cross-entropy.
    d_scores = (odds / tf.expand_dims(total, axis) - wanted) * tf.expand_dims(shares, axis)
    d_logits = tf.reshape(turned(d_scores), (*fed.shape, symbols))
    gradients = tf.gradients(logits, weights, d_logits, unconnected_gradients="zero")
    return tf.concat([tf.reshape(g, [-1]) for g in gradients], 0), true_score, total


def _updated(shape: Shape, state: Sequence[tf.Tensor], g: tf.Tensor, numbers: tf.Tensor) -> Any:
    """The weights and the moments after a step of AdamW, and the gradient's squared norm."""
    (flat, mean, square), (rate, decay, beta2, largest_norm, _) = state, tf.unstack(numbers)
    squared_norm = tf.reduce_sum(g * g)
    if shape.clipped:
        g *= tf.minimum(1.0, largest_norm * tf.math.rsqrt(squared_norm))
    mean += (g - mean) * (1 - BETA1)
    square += (g * g - square) * (1 - beta2)
    flat = flat * (1 - decay) - rate * mean / (tf.sqrt(square) + EPSILON)
    return (flat, mean, square), squared_norm


def _batch_specs(shape: Shape, rows: int, *steps: int) -> list[tf.TensorSpec]:
    return [
        tf.TensorSpec([*steps, rows, shape.source], tf.int32),
        tf.TensorSpec([*steps, rows, shape.target], tf.int32),
        tf.TensorSpec([*steps, rows * shape.target], tf.int32),
        tf.TensorSpec([*steps, rows * shape.target]),
    ]


def _in_one_call(network: Network, shape: Shape) -> tuple[Callable[..., Any], Callable[[], object]]:
    def steps(flat: tf.Tensor, mean: tf.Tensor, square: tf.Tensor, block: Block) -> Any:
        def step(n: tf.Tensor, state: Any, log: Any) -> Any:
            *batch, numbers = (tf.gather(rows, n) for rows in block[:5])
            g, *seen = _gradient(network, shape, state[0], batch, numbers[-1], _step_seed(block.seed, n))
            state, squared_norm = _updated(shape, state, g, numbers)
            return n + 1, state, log.write(n, tf.concat([*seen, squared_norm[None]], 0))

        log = tf.TensorArray(tf.float32, BLOCK, element_shape=[2 * shape.batch * shape.target + 1])
        _, state, log = tf.while_loop(
            lambda n, *_: n < block.count, step, (0, (flat, mean, square), log), parallel_iterations=1
        )
        return *state, log.stack()

    flat = tf.TensorSpec([sum(network.counts)])
    specs = Block._make([*_batch_specs(shape, shape.batch, BLOCK), tf.TensorSpec([BLOCK, 5]), _COUNT, _SEED])
    function = network.traced(steps, flat, flat, flat, specs, compiled=xla_available())
    return function, partial(_compile, function)


def _in_halves(network: Network, shape: Shape) -> tuple[Callable[..., Any], Callable[[], object]]:
    """A batch is cut and summed one way only, so the weights never depend on whether a core was spare."""

    def of_half(flat: tf.Tensor, batch: Any, numbers: tf.Tensor, seed: tf.Tensor, n: tf.Tensor) -> Any:
        return _gradient(network, shape, flat, batch, numbers[-1], _step_seed(seed, n))

    def of_both(state: Any, first: tf.Tensor, second: tf.Tensor, numbers: tf.Tensor) -> Any:
        return _updated(shape, state, first + second, numbers)

    flat, row, half = (
        tf.TensorSpec([sum(network.counts)]),
        tf.TensorSpec([5]),
        _batch_specs(shape, shape.batch // 2),
    )
    gradient = network.traced(of_half, flat, half, row, _SEED, _COUNT, compiled=xla_available())
    update = network.traced(of_both, (flat,) * 3, flat, flat, row, compiled=xla_available())

    def steps(flat: Any, mean: Any, square: Any, block: Block) -> Any:
        state, log = [*map(tf.convert_to_tensor, (flat, mean, square))], []
        for n, numbers in enumerate(block.numbers[: block.count]):
            halves = zip(*(np.split(rows[n], 2) for rows in block[:4]), strict=True)
            seeds = block.seed, block.seed + np.array([0, OTHER_HALF])  # so that dropout differs
            jobs = (
                partial(gradient, state[0], batch, numbers, seed, np.int32(n))
                for batch, seed in zip(halves, seeds, strict=True)
            )
            (first, second), true_scores, totals = zip(*_SPARE_CORE.both(*jobs), strict=True)
            state, squared_norm = update(state, first, second, numbers)
            log.append(np.concatenate([*true_scores, *totals, squared_norm.numpy()[None]]))
        return *state, np.array(log)

    def compile_now() -> None:
        _compile(update)
        _SPARE_CORE.both(*[partial(_compile, gradient)] * 2)  # each device compiles for itself

    return steps, compile_now


@np.errstate(all="ignore")  # a run that diverges is ended with a message of its own
def tally(before: Sequence[float], block: Block, log: tf.Tensor) -> Tally:
    """The running sums after this block. Its log is one array, since each more would be kernels to compile.

    A step's row has each token's true score less the best, each token's sum of every symbol's odds, and the
    gradient's squared norm.
    """
    count, (_, batch, width) = int(block.count), block.fed.shape
    real = block.shares[:count] > 0
    behind, total, squared_norms = np.split(np.asarray(log)[:count], [batch * width, -1], axis=1)
    # A square may overflow where the gradient did not, and clipping then skips the step.
    norms = np.sqrt(np.minimum(squared_norms[:, 0], np.finfo(np.float32).max)).tolist()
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
