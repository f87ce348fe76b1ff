"""The loop over time, with back-propagation through time written out. All the tuning lives here.

Only what depends on the step before is inside the loops. The inputs are projected in one product
beforehand, and the weights' gradient is formed in one product afterwards. Time is the first axis.
"""

from collections.abc import Callable
from typing import Any

import tensorflow as tf

from s2s.models.cells import Cell, State


def scan(
    cell: Cell, projected: tf.Tensor, weights: tuple[tf.Tensor, ...], state: State, mask: tf.Tensor | None
) -> tuple[State, State, tf.Tensor]:
    """The last state, every state (T, B, H) and every step's gates (T, B, 4H).

    `weights` is the recurrent kernel and, for a GRU, its bias. Where `mask` (T, B, 1) is false, the state
    passes through unchanged. Gradients flow through the last state and through every h.
    """

    @tf.custom_gradient
    def run(projected: tf.Tensor, *tensors: tf.Tensor) -> tuple[Any, Callable[..., Any]]:
        first, (kernel, *bias) = tensors[: cell.states], tensors[cell.states :]

        def forward(t: tf.Tensor, state: State) -> tuple[State, State]:
            from_state = tf.matmul(state[0], kernel)
            after, gates = cell.forward(_at(projected, t), sum(bias, from_state), state)
            if mask is not None:
                after = tuple(tf.where(_at(mask, t), new, old) for new, old in zip(after, state, strict=True))
            return after, (*state, gates)

        last, (*befores, gates) = _loop(forward, projected, first, cell.states + 1)
        afters = [tf.concat([before[1:], end[None]], 0) for before, end in zip(befores, last, strict=True)]

        def gradient(*d_outputs: tf.Tensor) -> list[tf.Tensor]:
            d_last, d_every_h = d_outputs[: cell.states], d_outputs[cell.states]
            transposed = tf.transpose(kernel)

            def backward(t: tf.Tensor, d_state: State) -> tuple[State, State]:
                d_state = (d_state[0] + _at(d_every_h, t), *d_state[1:])
                d_real = d_state if mask is None else tuple(tf.where(_at(mask, t), d, 0.0) for d in d_state)
                d_gates, d_before = cell.backward(d_real, _at(gates, t), tuple(_at(b, t) for b in befores))
                d_before = (d_before[0] + tf.matmul(d_gates[-1], transposed), *d_before[1:])
                if mask is not None:
                    pairs = zip(d_before, d_state, strict=True)
                    d_before = tuple(tf.where(_at(mask, t), real, passed) for real, passed in pairs)
                return d_before, d_gates

            d_first, d_gates = _loop(backward, projected, d_last, 2 - cell.one_gradient, backwards=True)
            d_kernel = tf.einsum("tbh,tbg->hg", befores[0], d_gates[-1])
            return [d_gates[0], *d_first, d_kernel, *(tf.reduce_sum(d_gates[-1], [0, 1]) for _ in bias)]

        return (*last, *afters, gates), gradient

    outputs = run(projected, *state, *weights)
    return tuple(outputs[: cell.states]), tuple(outputs[cell.states : -1]), outputs[-1]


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
