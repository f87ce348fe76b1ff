"""One step of an LSTM and of a GRU, forwards and backwards, with Keras's order of gates.

LSTM: Hochreiter and Schmidhuber, "Long Short-Term Memory" (1997).
GRU: Cho et al., "Learning Phrase Representations using RNN Encoder-Decoder" (2014).
`from_input` is x W + b and `from_state` is h U, each with one block of H columns a gate.
"""

import tensorflow as tf

State = tuple[tf.Tensor, ...]  # (h, c) for an LSTM, (h,) for a GRU; each (B, H)


class LSTM:
    gates = ("input gate", "forget gate", "candidate", "output gate")
    states = 2
    one_gradient = True  # `from_input` and `from_state` are simply added, so they share a gradient

    @staticmethod
    def forward(from_input: tf.Tensor, from_state: tf.Tensor, state: State) -> tuple[State, tf.Tensor]:
        i, f, g, o = tf.split(from_input + from_state, 4, axis=-1)
        i, f, g, o = tf.sigmoid(i), tf.sigmoid(f), tf.tanh(g), tf.sigmoid(o)  # each (B, H)
        c = f * state[1] + i * g  # keep some of the old cell, write some of the candidate
        h = o * tf.tanh(c)  # show some of the cell
        return (h, c), tf.concat([i, f, g, o], axis=-1)

    @staticmethod
    def backward(d_state: State, gates: tf.Tensor, before: State) -> tuple[State, State]:
        """Gradients of (`from_input`,), and of the state before by every path but `from_state`."""
        d_h, d_c = d_state
        i, f, g, o = tf.split(gates, 4, axis=-1)
        shown = tf.tanh(f * before[1] + i * g)
        d_c += d_h * o * (1 - shown * shown)
        d_gates = [d_c * g * i * (1 - i), d_c * before[1] * f * (1 - f), d_c * i * (1 - g * g)]
        d_gates.append(d_h * shown * o * (1 - o))
        return (tf.concat(d_gates, axis=-1),), (tf.zeros_like(d_h), d_c * f)


class GRU:
    gates = ("update gate", "reset gate", "candidate")
    states = 1
    one_gradient = False

    @staticmethod
    def forward(from_input: tf.Tensor, from_state: tf.Tensor, state: State) -> tuple[State, tf.Tensor]:
        x_z, x_r, x_n = tf.split(from_input, 3, axis=-1)
        h_z, h_r, h_n = tf.split(from_state, 3, axis=-1)
        z, r = tf.sigmoid(x_z + h_z), tf.sigmoid(x_r + h_r)  # each (B, H)
        n = tf.tanh(x_n + r * h_n)  # the candidate sees some of the old state
        h = z * state[0] + (1 - z) * n  # keep some of the old state, take the rest from the candidate
        return (h,), tf.concat([z, r, n, h_n], axis=-1)

    @staticmethod
    def backward(d_state: State, gates: tf.Tensor, before: State) -> tuple[State, State]:
        """Gradients of (`from_input`, `from_state`), and of the state before by every other path."""
        (d_h,) = d_state
        z, r, n, h_n = tf.split(gates, 4, axis=-1)
        d_n = d_h * (1 - z) * (1 - n * n)
        d_z, d_r = d_h * (before[0] - n) * z * (1 - z), d_n * h_n * r * (1 - r)
        return (tf.concat([d_z, d_r, d_n], axis=-1), tf.concat([d_z, d_r, d_n * r], axis=-1)), (d_h * z,)


Cell = type[LSTM] | type[GRU]
CELLS: dict[str, Cell] = {"lstm": LSTM, "gru": GRU}
