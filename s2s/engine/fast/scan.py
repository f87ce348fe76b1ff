"""The loop over time, with back-propagation through time written out. It is tuned for speed.

Arrays are laid out (time, features, batch). A gate or a state is then one unbroken run of H x B numbers,
which fills the processor's vectors at any size. XLA transposes slowly, but a product transposes its right
operand at almost no cost, so inside the loops only those are.
"""

from collections.abc import Callable, Sequence
from typing import Any

import tensorflow as tf

from s2s.engine.fast.cells import Cell, State
from s2s.engine.fast.sum_over_time import sum_over_time


def _traced_once(loop: Callable[..., Any]) -> Callable[..., Any]:
    """Layers of one shape, such as the two directions of an encoder, then share what was traced."""
    function = tf.function(loop, autograph=False)
    return lambda *arguments: function.get_concrete_function(*arguments)(*arguments)


def scan(
    cell: Cell, x: tf.Tensor, matrix: tf.Tensor, state: State, mask: tf.Tensor | None
) -> tuple[State, State, State]:
    """The last state (H, B), and every step's states and gates, each (T, H, B).

    Where `mask` (T, 1, B) is false, the state passes through unchanged. Gradients flow from the last state
    and from every h; the cell states and gates on the way are only for looking at.
    """
    parts, hidden = len(cell.states), matrix.shape[1] // cell.sums
    steps, batch = size_of(x, 0), size_of(x, 2)
    mask = None if mask is None else tf.tile(mask, (1, hidden, 1))

    @tf.custom_gradient
    def run(x: tf.Tensor, matrix: tf.Tensor, *first: tf.Tensor) -> tuple[Any, Callable[..., Any]]:
        last, gates, befores = _forward(cell, x, matrix, mask, first)
        afters = [tf.concat([befores[1:, part], last[part][None]], axis=0) for part in range(parts)]

        def gradient(*d_outputs: tf.Tensor) -> State:
            return _backward(cell, x, matrix, mask, gates, befores, d_outputs[:parts], d_outputs[parts])

        return (*last, *afters, gates), gradient

    *outputs, gates = run(x, matrix, *map(_flat, state))
    return (
        tuple(tf.reshape(last, (hidden, batch)) for last in outputs[:parts]),
        tuple(tf.reshape(every, (steps, hidden, batch)) for every in outputs[parts:]),
        tuple(tf.unstack(tf.reshape(gates, (steps, cell.sums, hidden, batch)), axis=1)),
    )


@_traced_once
def _forward(
    cell: Cell, x: tf.Tensor, matrix: tf.Tensor, mask: tf.Tensor | None, first: State
) -> tuple[State, tf.Tensor, tf.Tensor]:
    """The last state, and each step's gates (T, sums, H x B) and state before (T, parts, H x B)."""
    transposed, size = tf.transpose(_padded(matrix)), first[0].shape[0]

    def step(t: tf.Tensor, before: State) -> tuple[State, State]:
        sums = tf.matmul(transposed, _inputs(x, t, before[0], matrix))
        after, gates = cell.forward(tf.reshape(sums[: matrix.shape[1]], (cell.sums, -1)), before)
        # XLA does not spend time on scheduling a loop of up to eight operations, so these are stacked.
        return _where_real(mask, t, after, before), (tf.stack(gates), tf.stack(before))

    last, (gates, befores) = _loop(step, x, first, kept=[(cell.sums, size), (len(first), size)])
    return last, gates, befores


@_traced_once
def _backward(
    cell: Cell,
    x: tf.Tensor,
    matrix: tf.Tensor,
    mask: tf.Tensor | None,
    gates: tf.Tensor,
    befores: tf.Tensor,
    d_last: State,
    d_every_h: tf.Tensor,
) -> State:
    """The gradients of x, of the matrix and of the first state."""
    features, (rows, columns) = x.shape[1], matrix.shape
    from_input, from_state = matrix[:features], matrix[features:-1]
    products = sum_over_time(rows + rows % 2, columns, size_of(x, 0), size_of(x, 2))

    def step(t: tf.Tensor, carried: State) -> tuple[State, State]:
        so_far, d_h, *d_rest = carried
        d_after, before = (d_h + _at(d_every_h, t), *d_rest), tuple(tf.unstack(_at(befores, t)))
        d_real = _where_real(mask, t, d_after, (0.0,) * len(before))
        d_parts, (d_h, *d_rest) = cell.backward(d_real, tf.unstack(_at(gates, t)), before)
        d_sums = tf.concat([tf.reshape(d, (columns // cell.sums, -1)) for d in d_parts], axis=0)
        d_before = _where_real(mask, t, (d_h + _flat(tf.matmul(from_state, d_sums)), *d_rest), d_after)
        so_far = products.add(so_far, t, _inputs(x, t, before[0], matrix), d_sums)
        return (so_far, *d_before), (tf.matmul(from_input, d_sums),)

    (every, *d_first), (d_x,) = _loop(step, x, (products.empty, *d_last), [x.shape[1:]], backwards=True)
    return d_x, products.total(every)[:rows], *d_first


def _padded(matrix: tf.Tensor) -> tf.Tensor:
    """With spare rows and columns, which hold anything and count for nothing."""
    if matrix.shape[0] % 2:  # products take the rows in pairs, and an odd one costs a pass of its own
        matrix = tf.concat([matrix, matrix[-1:]], axis=0)
    if matrix.shape[1] % 256 == 0:  # reading down a column would use only one corner of the cache
        matrix = tf.concat([matrix, matrix[:, :16]], axis=1)
    return matrix


def _inputs(x: tf.Tensor, t: tf.Tensor, h: tf.Tensor, matrix: tf.Tensor) -> tf.Tensor:
    """What the padded matrix multiplies: x, h, a one for the bias, and a zero for any spare row."""
    ones = tf.ones((1, size_of(x, 2)))
    spare = [tf.zeros_like(ones)] if matrix.shape[0] % 2 else []
    hidden = matrix.shape[0] - x.shape[1] - 1
    return tf.concat([_at(x, t), tf.reshape(h, (hidden, -1)), ones, *spare], axis=0)


def _where_real(mask: tf.Tensor | None, t: tf.Tensor, real: State, padding: State) -> State:
    if mask is None:
        return real
    now = _flat(_at(mask, t))
    return tuple(tf.where(now, a, b) for a, b in zip(real, padding, strict=True))


def size_of(x: tf.Tensor, axis: int) -> Any:
    """A plain number where it is known while tracing, and else a tensor."""
    return x.shape[axis] or tf.shape(x)[axis]


def _flat(x: tf.Tensor) -> tf.Tensor:
    return tf.reshape(x, [-1])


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
    count = size_of(steps, 0)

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
