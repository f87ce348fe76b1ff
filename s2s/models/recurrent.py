"""The one recurrent layer. Its weights and results are those of Keras's LSTM and GRU."""

from typing import Any, NamedTuple

import keras
import tensorflow as tf

from s2s.models.cells import CELLS, State
from s2s.models.scan import scan, size_of


class Trace(NamedTuple):
    """Everything that one layer did, in the order of its input."""

    last: State  # each (B, H)
    states: State  # h and, for an LSTM, c; each (B, T, H)
    gates: State  # each (B, T, H)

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
        self.bias = self.add_weight((*self.cell.biases, width), "zeros", name="bias")

    def zero_state(self, x: tf.Tensor) -> State:
        return (tf.zeros((size_of(x, 0), self.units)),) * len(self.cell.states)

    def run(self, x: tf.Tensor, state: State | None = None, mask: tf.Tensor | None = None) -> Trace:
        """`x` is (B, T, features). Steps where `mask` (B, T) is false leave the state as it was."""
        if not self.built:
            self.build(x.shape)
        state = state or self.zero_state(x)
        matrix = self.cell.matrix(*map(tf.convert_to_tensor, (self.kernel, self.recurrent_kernel, self.bias)))
        if x.shape[1] == 1 and mask is None:  # one step of decoding needs no loop
            sums = tf.matmul(tf.concat([x[:, 0], state[0]], axis=1), matrix[:-1]) + matrix[-1]
            four = tf.transpose(tf.reshape(sums, (-1, 4, self.units)), [1, 0, 2])
            last, gates = self.cell.forward(four, state)
            states, gates = [part[:, None] for part in last], [gate[:, None] for gate in gates]
        else:
            mask = None if mask is None else self._to_scan(mask[..., None])
            last, every, opened = scan(self.cell, self._to_scan(x), matrix, _transposed(state), mask)
            last = _transposed(last)
            states, gates = [*map(self._from_scan, every)], [*map(self._from_scan, opened)]
        return Trace(last, tuple(states), tuple(gates[: len(self.cell.gates)]))

    def call(self, x: tf.Tensor) -> tf.Tensor:
        trace = self.run(x)
        return trace.outputs if self.return_sequences else trace.last[0]

    def compute_output_shape(self, input_shape: tuple[int | None, ...]) -> tuple[int | None, ...]:
        return (*input_shape[: 2 if self.return_sequences else 1], self.units)

    def _to_scan(self, x: tf.Tensor) -> tf.Tensor:
        x = tf.transpose(x, [1, 2, 0])
        return tf.reverse(x, [0]) if self.backwards else x

    def _from_scan(self, x: tf.Tensor) -> tf.Tensor:
        return tf.transpose(tf.reverse(x, [0]) if self.backwards else x, [2, 0, 1])


def _transposed(state: State) -> State:
    return tuple(map(tf.transpose, state))
