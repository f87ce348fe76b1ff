"""The loop over time, with back-propagation through time written out. All the tuning lives here.

Arrays are laid out (time, features, batch). Each gate is then one unbroken block, and the matrix products
run at nearly the processor's peak, because it is the small operand that gets repacked at every step.
"""

from collections.abc import Callable
from typing import Any

import tensorflow as tf

from s2s.models.cells import Cell, State


def scan(
    cell: Cell, x: tf.Tensor, matrix: tf.Tensor, state: State, mask: tf.Tensor | None
) -> tuple[State, State, State]:
    """The last state (H, B), and every step's states and gates, each (T, H, B).

    Where `mask` (T, 1, B) is false, the state passes through unchanged. Gradients flow from the last state
    and from every h; the cell states and gates on the way are only for looking at.
    """
    parts, features = len(cell.states), x.shape[1]

    def where_real(t: tf.Tensor, real: State, padding: State) -> State:
        if mask is None:
            return real
        return tuple(tf.where(_at(mask, t), a, b) for a, b in zip(real, padding, strict=True))

    @tf.custom_gradient
    def run(x: tf.Tensor, matrix: tf.Tensor, *first: tf.Tensor) -> tuple[Any, Callable[..., Any]]:
        transposed, ones = tf.transpose(matrix), tf.ones_like(x[0, :1])

        def forward(t: tf.Tensor, before: State) -> tuple[State, State]:
            sums = tf.matmul(transposed, tf.concat([_at(x, t), before[0], ones], axis=0))
            after, gates = cell.forward(tf.split(sums, 4), before)
            return where_real(t, after, before), (*gates, *before)

        last, kept = _loop(forward, x, first, kept=4 + parts)
        gates, befores = kept[:4], kept[4:]
        afters = [tf.concat([before[1:], end[None]], 0) for before, end in zip(befores, last, strict=True)]

        def gradient(*d_outputs: tf.Tensor) -> list[tf.Tensor]:
            d_last, d_every_h = d_outputs[:parts], d_outputs[parts]
            from_input, from_state = matrix[:features], matrix[features:-1]

            def backward(t: tf.Tensor, d_after: State) -> tuple[State, State]:
                d_after = (d_after[0] + _at(d_every_h, t), *d_after[1:])
                then = tuple(_at(steps, t) for steps in kept)
                d_four, d_before = cell.backward(where_real(t, d_after, (0.0,) * parts), then[:4], then[4:])
                d_sums = tf.concat(d_four, axis=0)
                d_before = (d_before[0] + tf.matmul(from_state, d_sums), *d_before[1:])
                return where_real(t, d_before, d_after), (d_sums,)

            # Only what the next step needs is inside the loop; the rest is one product over all steps.
            d_first, (d_sums,) = _loop(backward, x, d_last, kept=1, backwards=True)
            inputs = tf.concat([x, befores[0], tf.ones_like(x[:, :1])], axis=1)
            d_x = tf.einsum("ig,tgb->tib", from_input, d_sums)
            return [d_x, tf.einsum("tib,tgb->ig", inputs, d_sums), *d_first]

        return (*last, *afters, *gates), gradient

    outputs = run(x, matrix, *state)
    return tuple(outputs[:parts]), tuple(outputs[parts:-4]), tuple(outputs[-4:])


def _at(steps: tf.Tensor, t: tf.Tensor) -> tf.Tensor:
    return tf.raw_ops.GatherV2(params=steps, indices=t, axis=0)


def _loop(
    body: Callable[[tf.Tensor, State], tuple[State, State]],
    steps: tf.Tensor,
    state: State,
    kept: int,
    backwards: bool = False,
) -> tuple[State, State]:
    """Carry `state` through `body` for each of `steps`, and stack the `kept` tensors that it gives."""
    count = steps.shape[0] or tf.shape(steps)[0]

    def one_step(done: tf.Tensor, state: State, arrays: State) -> tuple[tf.Tensor, State, State]:
        t = count - 1 - done if backwards else done
        state, values = body(t, state)
        return done + 1, state, tuple(array.write(t, v) for array, v in zip(arrays, values, strict=True))

    arrays = tuple(tf.TensorArray(tf.float32, count) for _ in range(kept))
    _, state, arrays = tf.while_loop(
        lambda done, *_: done < count, one_step, (0, tuple(state), arrays), parallel_iterations=1
    )
    return state, tuple(array.stack() for array in arrays)
