"""What a model's code computes, in a few numbers, so that a run can tell if that code has changed.

The inputs and the weights are made up. So the numbers show nothing of anyone's pairs, hold for the latest
weights and the best alike, and are worked out once for each shape of model and not for each slice.
"""

from typing import TYPE_CHECKING

import numpy as np
import tensorflow as tf

if TYPE_CHECKING:
    from s2s.engine.network import Network

ROWS, SOURCE_TOKENS, STEPS, SYMBOLS_KEPT = 2, 6, 4, 6
TOLERANCE = 1e-4  # of the largest number; processors differ by a hundredth of this


def made_up_weights(network: Network) -> list[tf.Tensor]:
    """Large enough for every part to matter, and small enough for rounding errors not to grow."""
    rng = np.random.RandomState(0)  # NumPy promises that this generator's numbers never change
    scales = (
        2.5 / min(shape[0], 4 * shape[-1]) ** 0.5 if shape[1:] else 1 for shape in network.shapes.values()
    )
    pairs = zip(network.shapes.values(), scales, strict=True)
    return [tf.constant(rng.uniform(-scale, scale, shape), tf.float32) for shape, scale in pairs]


def made_up_tokens(symbols: int, length: int) -> np.ndarray:
    """(ROWS, length), from the last symbol downwards."""
    return ((-1 - np.arange(ROWS * length).reshape(ROWS, length)) % symbols).astype(np.int32)


def computed(network: Network) -> tuple[float, ...]:
    """The log-probabilities of the last few symbols, at each step of decoding."""
    weights, (source_symbols, fed_symbols, *_) = made_up_weights(network), network.arguments.values()
    source = made_up_tokens(source_symbols, SOURCE_TOKENS)
    if network.architecture.skips_padding:
        source[1, STEPS:] = network.arguments["padding"]
    (memory, state, _), kept = network.encode(weights, source), []
    for token in made_up_tokens(fed_symbols, STEPS).T:
        log_p, state, *_ = network.step(weights, token, state, memory)
        kept.append(log_p.numpy()[:, -SYMBOLS_KEPT:])
    return tuple(np.nan_to_num(np.ravel(kept)).astype(float).round(6).tolist())


def agree(first: np.ndarray, second: np.ndarray) -> bool:
    margin = TOLERANCE * (1 + np.abs(first).max())
    return first.shape == second.shape and np.allclose(first, second, 0, margin, equal_nan=True)
