"""One step of each recurrent cell, forwards and backwards, with Keras's weights.

RNN: Elman, "Finding Structure in Time" (1990).
LSTM: Hochreiter and Schmidhuber, "Long Short-Term Memory" (1997).
GRU: Cho et al., "Learning Phrase Representations using RNN Encoder-Decoder" (2014).
A step begins with one product, [x, h, 1] times `matrix`, which gives the cell's `sums` of H x B numbers each.
`forward` gives as many values for `backward` to use, of which the first are the named `gates`.
"""

from collections.abc import Sequence
from typing import ClassVar

import keras
import numpy as np
import tensorflow as tf

State = tuple[tf.Tensor, ...]  # (h, c) for an LSTM, (h,) for the others
Parts = Sequence[tf.Tensor]
SIGMOID, TANH = 0.5, 1.0


def squash(sums: tf.Tensor, *curves: float) -> Parts:
    """Each sum through its own curve, all in one pass: sigmoid(x) is tanh(x / 2) / 2 + 1 / 2."""
    scale = np.array(curves, np.float32, ndmin=sums.shape.rank).T
    return tf.unstack(tf.tanh(sums * scale) * scale + (1 - scale))


class LSTM:
    gates = ("input gate", "forget gate", "candidate", "output gate")
    states = ("hidden state", "cell state")
    sums = 4
    config: ClassVar = {"activation": "tanh", "recurrent_activation": "sigmoid"}  # of the Keras layer

    @staticmethod
    def matrix(kernel: tf.Tensor, recurrent_kernel: tf.Tensor, bias: tf.Tensor) -> tf.Tensor:
        return tf.concat([kernel, recurrent_kernel, bias[None]], axis=0)  # (features + H + 1, 4H)

    @staticmethod
    def forward(sums: tf.Tensor, before: State) -> tuple[State, Parts]:
        i, f, g, o = squash(sums, SIGMOID, SIGMOID, TANH, SIGMOID)
        c = f * before[1] + i * g  # keep some of the old cell, write some of the candidate
        h = o * tf.tanh(c)  # show some of the cell
        return (h, c), (i, f, g, o)

    @staticmethod
    def backward(d_after: State, gates: Parts, before: State) -> tuple[Parts, State]:
        """The gradients of the sums, and of the state before by every path that avoids them."""
        (d_h, d_c), (i, f, g, o) = d_after, gates
        shown = tf.tanh(f * before[1] + i * g)
        d_c += d_h * o * (1 - shown * shown)
        d_i, d_f = d_c * g * i * (1 - i), d_c * before[1] * f * (1 - f)
        d_g, d_o = d_c * i * (1 - g * g), d_h * shown * o * (1 - o)
        return (d_i, d_f, d_g, d_o), (tf.zeros_like(d_h), d_c * f)


class GRU:
    gates = ("update gate", "reset gate", "candidate")
    states = ("hidden state",)
    sums = 4
    config: ClassVar = LSTM.config | {"reset_after": True}

    @staticmethod
    def matrix(kernel: tf.Tensor, recurrent_kernel: tf.Tensor, bias: tf.Tensor) -> tf.Tensor:
        # The candidate needs its input's part and its state's part apart, so each gets a sum of its own.
        def spread(weights: tf.Tensor, from_state: bool) -> tf.Tensor:
            z, r, n = tf.split(weights, 3, axis=1)
            return tf.concat([z, r, tf.zeros_like(n), n] if from_state else [z, r, n, tf.zeros_like(n)], 1)

        biases = spread(bias[:1], False) + spread(bias[1:], True)
        return tf.concat([spread(kernel, False), spread(recurrent_kernel, True), biases], axis=0)

    @staticmethod
    def forward(sums: tf.Tensor, before: State) -> tuple[State, Parts]:
        z, r = tf.sigmoid(sums[0]), tf.sigmoid(sums[1])
        n = tf.tanh(sums[2] + r * sums[3])  # the candidate sees some of the old state
        h = z * before[0] + (1 - z) * n  # keep some of the old state, take the rest from the candidate
        return (h,), (z, r, n, sums[3])

    @staticmethod
    def backward(d_after: State, gates: Parts, before: State) -> tuple[Parts, State]:
        (d_h,), (z, r, n, from_state) = d_after, gates
        d_n = d_h * (1 - z) * (1 - n * n)
        d_z, d_r = d_h * (before[0] - n) * z * (1 - z), d_n * from_state * r * (1 - r)
        return (d_z, d_r, d_n, d_n * r), (d_h * z,)


class RNN:
    gates = ()
    states = ("hidden state",)
    sums = 1
    config: ClassVar = {"activation": "tanh"}
    matrix = staticmethod(LSTM.matrix)

    @staticmethod
    def forward(sums: tf.Tensor, before: State) -> tuple[State, Parts]:
        h = tf.tanh(sums[0])  # the whole state is written anew
        return (h,), (h,)

    @staticmethod
    def backward(d_after: State, gates: Parts, before: State) -> tuple[Parts, State]:
        (d_h,), (h,) = d_after, gates
        return (d_h * (1 - h * h),), (tf.zeros_like(d_h),)  # no path avoids the matrix and the tanh


Cell = type[LSTM] | type[GRU] | type[RNN]
CELLS: dict[type, Cell] = {keras.layers.LSTM: LSTM, keras.layers.GRU: GRU, keras.layers.SimpleRNN: RNN}
