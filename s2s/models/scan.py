"""The loop over time, with back-propagation through time written out. All the tuning lives here.

Arrays are laid out (time, features, batch). Each gate is then one unbroken block, whatever the hidden size.
XLA transposes slowly, but a product transposes its right operand at almost no cost, so only those are.
"""

from collections.abc import Callable, Sequence
from typing import Any

import tensorflow as tf
from tensorflow.compiler.tf2xla.python import xla

from s2s.models.cells import Cell, State

FITS_THE_CACHE = 50_000  # numbers in a matrix that is quick to add to at every step


def scan(
    cell: Cell, x: tf.Tensor, matrix: tf.Tensor, state: State, mask: tf.Tensor | None
) -> tuple[State, State, State]:
    """The last state (H, B), and every step's states and gates, each (T, H, B).

    Where `mask` (T, 1, B) is false, the state passes through unchanged. Gradients flow from the last state
    and from every h; the cell states and gates on the way are only for looking at.
    """
    (steps, features, batch), (rows, columns) = x.shape, matrix.shape
    parts, hidden = len(cell.states), columns // 4

    def where_real(t: tf.Tensor, real: State, padding: State) -> State:
        if mask is None:
            return real
        return tuple(tf.where(_at(mask, t), a, b) for a, b in zip(real, padding, strict=True))

    @tf.custom_gradient
    def run(x: tf.Tensor, matrix: tf.Tensor, *first: tf.Tensor) -> tuple[Any, Callable[..., Any]]:
        transposed, ones = tf.transpose(_padded(matrix)), tf.ones_like(first[0][:1])
        constant = [ones, 0 * ones] if rows % 2 else [ones]  # for the bias, and for a spare row

        def inputs(t: tf.Tensor, before: State) -> tf.Tensor:
            return tf.concat([_at(x, t), before[0], *constant], axis=0)

        def forward(t: tf.Tensor, before: State) -> tuple[State, State]:
            sums = tf.matmul(transposed, inputs(t, before))[:columns]
            after, gates = cell.forward(tf.reshape(sums, (4, hidden, -1)), before)
            return where_real(t, after, before), (tf.stack(gates), tf.stack(before))

        # XLA runs a loop of at most eight operations without scheduling them, so these two are stacked.
        last, (gates, befores) = _loop(forward, x, first, [(4, hidden, batch), (parts, hidden, batch)])
        afters = [tf.concat([befores[1:, part], last[part][None]], axis=0) for part in range(parts)]

        def gradient(*d_outputs: tf.Tensor) -> list[tf.Tensor]:
            d_last, d_every_h = d_outputs[:parts], d_outputs[parts]
            from_input, from_state = matrix[:features], matrix[features:-1]
            large = rows * columns > FITS_THE_CACHE and tf.__internal__.get_enclosing_xla_context()
            products = (_ProductAtTheEnd if large else _RunningSum)(
                transposed.shape[1], columns, steps, batch
            )

            def backward(t: tf.Tensor, carried: State) -> tuple[State, State]:
                so_far, d_h, *d_rest = carried
                d_after, before = (d_h + _at(d_every_h, t), *d_rest), tuple(tf.unstack(_at(befores, t)))
                d_real = where_real(t, d_after, (0.0,) * parts)
                d_four, d_before = cell.backward(d_real, tf.unstack(_at(gates, t)), before)
                d_sums = tf.concat(d_four, axis=0)
                d_before = (d_before[0] + tf.matmul(from_state, d_sums), *d_before[1:])
                so_far = products.add(so_far, t, inputs(t, before), d_sums)
                return (so_far, *where_real(t, d_before, d_after)), (tf.matmul(from_input, d_sums),)

            carried = (products.none, *d_last)
            (every, *d_first), (d_x,) = _loop(backward, x, carried, [(features, batch)], backwards=True)
            return [d_x, products.total(every)[:rows], *d_first]

        return (*last, *afters, gates), gradient

    *outputs, gates = run(x, matrix, *state)
    return tuple(outputs[:parts]), tuple(outputs[parts:]), tuple(tf.unstack(gates, axis=1))


class _RunningSum:
    """The matrix's gradient is the sum over time of inputs x d_sums transposed. This adds as it goes."""

    def __init__(self, rows: int, columns: int, steps: int, batch: int) -> None:
        self.none = tf.zeros((rows, columns))

    def add(self, so_far: Any, t: tf.Tensor, inputs: tf.Tensor, d_sums: tf.Tensor) -> Any:
        return so_far + tf.matmul(inputs, d_sums, transpose_b=True)

    def total(self, every: Any) -> tf.Tensor:
        return every


class _ProductAtTheEnd(_RunningSum):
    """The same sum as one product of every step's operands side by side, which only XLA can lay in place."""

    def __init__(self, rows: int, columns: int, steps: int, batch: int) -> None:
        self.none = tuple(tf.zeros((size, steps, batch)) for size in (rows, columns))

    def add(self, so_far: Any, t: tf.Tensor, inputs: tf.Tensor, d_sums: tf.Tensor) -> Any:
        pairs = zip(so_far, (inputs, d_sums), strict=True)
        return tuple(xla.dynamic_update_slice(every, one[:, None], [0, t, 0]) for every, one in pairs)

    def total(self, every: Any) -> tf.Tensor:
        return tf.matmul(*(tf.reshape(side, (side.shape[0], -1)) for side in every), transpose_b=True)


def _padded(matrix: tf.Tensor) -> tf.Tensor:
    """With spare rows and columns, which hold anything and count for nothing."""
    if matrix.shape[0] % 2:  # products take the rows in pairs, and an odd one costs a pass of its own
        matrix = tf.concat([matrix, matrix[-1:]], axis=0)
    if matrix.shape[1] % 256 == 0:  # reading down a column would use only one corner of the cache
        matrix = tf.concat([matrix, matrix[:, :16]], axis=1)
    return matrix


def _at(steps: tf.Tensor, t: tf.Tensor) -> tf.Tensor:
    return tf.raw_ops.GatherV2(params=steps, indices=t, axis=0)


def _loop(
    body: Callable[[tf.Tensor, State], tuple[State, State]],
    steps: tf.Tensor,
    state: State,
    kept: Sequence[tuple[int | None, ...]],
    backwards: bool = False,
) -> tuple[State, State]:
    """Carry `state` through `body` for each of `steps`, and stack what it gives, of the shapes in `kept`."""
    count = steps.shape[0] or tf.shape(steps)[0]

    def one_step(done: tf.Tensor, state: State, arrays: State) -> tuple[tf.Tensor, State, State]:
        t = count - 1 - done if backwards else done
        state, values = body(t, state)
        return done + 1, state, tuple(array.write(t, v) for array, v in zip(arrays, values, strict=True))

    # Told the shapes, XLA translates the loop once and not twice.
    arrays = tuple(tf.TensorArray(tf.float32, count, element_shape=shape) for shape in kept)
    _, state, arrays = tf.while_loop(
        lambda done, *_: done < count, one_step, (0, tuple(state), arrays), parallel_iterations=1
    )
    return state, tuple(array.stack() for array in arrays)
