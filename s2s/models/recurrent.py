"""The one recurrent layer. Its weights and results are those of Keras's LSTM and GRU."""

from typing import Any, NamedTuple

import keras
import tensorflow as tf

from s2s.models.cells import CELLS, State
from s2s.models.scan import scan


class Trace(NamedTuple):
    """Everything that one layer did, in the order of its input."""

    last: State  # each (B, H)
    states: State  # h and, for an LSTM, c; each (B, T, H)
    gates: tf.Tensor  # (B, T, gates x H)

    @property
    def outputs(self) -> tf.Tensor:
        return self.states[0]


class Recurrent(keras.layers.Layer):
    def __init__(
        self, units: int, cell: str, backwards: bool = False, return_sequences: bool = True, **kwargs: Any
    ) -> None:
        super().__init__(**kwargs)
        self.units, self.cell, self.kind = units, CELLS[cell], f"{cell.upper()}({units})"
        self.backwards, self.return_sequences = backwards, return_sequences

    def build(self, input_shape: tuple[int | None, ...]) -> None:
        width = len(self.cell.gates) * self.units
        # The trainer supplies the first values, from the run's seed.
        self.kernel = self.add_weight((input_shape[-1], width), "zeros", name="kernel")
        self.recurrent_kernel = self.add_weight((self.units, width), "zeros", name="recurrent_kernel")
        self.bias = self.add_weight((width,) if self.cell.one_gradient else (2, width), "zeros", name="bias")

    def zero_state(self, x: tf.Tensor) -> State:
        return (tf.zeros((x.shape[0] or tf.shape(x)[0], self.units)),) * self.cell.states

    def run(self, x: tf.Tensor, state: State | None = None, mask: tf.Tensor | None = None) -> Trace:
        """`x` is (B, T, features). Steps where `mask` (B, T) is false leave the state as it was."""
        if not self.built:
            self.build(x.shape)
        state = state or self.zero_state(x)
        kernel, bias = tf.convert_to_tensor(self.recurrent_kernel), tf.convert_to_tensor(self.bias)
        bias, *state_bias = [bias] if self.cell.one_gradient else tf.unstack(bias)
        width = len(self.cell.gates) * self.units
        if x.shape[1] == 1 and mask is None:  # one step of decoding needs no loop
            from_input = tf.matmul(x[:, 0], self.kernel) + bias
            last, gates = self.cell.forward(from_input, sum(state_bias, tf.matmul(state[0], kernel)), state)
            return Trace(last, tuple(part[:, None] for part in last), gates[:, None, :width])

        projected = tf.einsum("tbi,ig->tbg", self._time_first(x), self.kernel) + bias
        mask = None if mask is None else self._time_first(mask[..., None])
        last, states, gates = scan(self.cell, projected, (kernel, *state_bias), state, mask)
        return Trace(last, tuple(map(self._batch_first, states)), self._batch_first(gates)[..., :width])

    def call(self, x: tf.Tensor) -> tf.Tensor:
        trace = self.run(x)
        return trace.outputs if self.return_sequences else trace.last[0]

    def compute_output_shape(self, input_shape: tuple[int | None, ...]) -> tuple[int | None, ...]:
        return (*input_shape[: 2 if self.return_sequences else 1], self.units)

    def _time_first(self, x: tf.Tensor) -> tf.Tensor:
        x = tf.transpose(x, [1, 0, 2])
        return tf.reverse(x, [0]) if self.backwards else x

    def _batch_first(self, x: tf.Tensor) -> tf.Tensor:
        return tf.transpose(tf.reverse(x, [0]) if self.backwards else x, [1, 0, 2])
