"""A recurrent matrix's gradient, the sum over time of `inputs @ d_sums.T`, by whichever way is quicker."""

from typing import Any

import tensorflow as tf
from tensorflow.compiler.tf2xla.python import xla

FITS_THE_CACHE = 50_000  # numbers in a matrix that is quick to add to at every step


class RunningSum:
    """One small product at each step."""

    def __init__(self, rows: int, columns: int) -> None:
        self.empty = tf.zeros((rows, columns))

    def add(self, so_far: Any, t: tf.Tensor, inputs: tf.Tensor, d_sums: tf.Tensor) -> Any:
        return so_far + tf.matmul(inputs, d_sums, transpose_b=True)

    def total(self, every: Any) -> tf.Tensor:
        return every


class ProductAtTheEnd:
    """One large product of every step's operands, laid side by side. Only XLA can do that in place."""

    def __init__(self, rows: int, columns: int, steps: Any, batch: Any) -> None:
        self.empty = tuple(tf.zeros((size, steps, batch)) for size in (rows, columns))

    def add(self, so_far: Any, t: tf.Tensor, inputs: tf.Tensor, d_sums: tf.Tensor) -> Any:
        pairs = zip(so_far, (inputs, d_sums), strict=True)
        return tuple(xla.dynamic_update_slice(every, one[:, None], [0, t, 0]) for every, one in pairs)

    def total(self, every: Any) -> tf.Tensor:
        return tf.matmul(*(tf.reshape(side, (side.shape[0], -1)) for side in every), transpose_b=True)


def sum_over_time(rows: int, columns: int, steps: Any, batch: Any) -> RunningSum | ProductAtTheEnd:
    if rows * columns > FITS_THE_CACHE and tf.__internal__.get_enclosing_xla_context():
        return ProductAtTheEnd(rows, columns, steps, batch)
    return RunningSum(rows, columns)
