"""Attention by position: a pointer walks along the source.

After Ray Chowdhury and Caragea, "Monotonic Location Attention for Length Generalization" (2023). A gate
picks the direction, and each step moves the pointer on by up to one place. Nothing depends on how long the
source is, so a walk learned on 10 digits holds for 500. It fails where the answer is no such walk.
Shapes: B batch, S source length, T target length, H hidden, V vocabulary.
"""

import warnings

import keras
import tensorflow as tf
from keras import ops

# Keras warns that a recurrent layer does not pass its mask on. Here each layer is handed the mask itself.
warnings.filterwarnings("ignore", r"Layer '\w*encoder_\d' .* mask")

CELLS = {"lstm": keras.layers.LSTM, "gru": keras.layers.GRU, "rnn": keras.layers.SimpleRNN}
SHARPNESS = 5.0  # pushes the gate and the moves towards exactly 0 or 1
NARROWEST = 0.27


def build(
    source_symbols,
    fed_symbols,
    target_symbols,
    hidden=32,
    cell="lstm",
    layers=1,
    input="one-hot",
    embedding_size=32,
    dropout=0.0,
    padding=-1,
):
    source = keras.Input((None,), dtype="int32", name="source")  # (B, S)
    fed = keras.Input((None,), dtype="int32", name="fed")  # (B, T): the start token, then the output so far
    real = ops.not_equal(source, padding)  # (B, S): false where a short source was filled up

    x = vectors(source, source_symbols, input, embedding_size, dropout, "source_tokens")  # (B, S, features)
    values, states = encode(x, real, hidden, cell, layers, dropout)  # (B, S, 2H)

    # A decoder with a long memory learns to count, and its walk can stall past the trained lengths.
    short_memory = {"unit_forget_bias": False} if cell == "lstm" else {}
    x = vectors(fed, fed_symbols, input, embedding_size, dropout, "fed_tokens")  # (B, T, features)
    for n, state in enumerate(states, 1):
        layer = CELLS[cell](hidden, return_sequences=True, name=f"decoder_{n}", **short_memory)
        x = keras.layers.Dropout(dropout)(layer(x, initial_state=state))  # (B, T, H)

    forwards = ops.sigmoid(SHARPNESS * keras.layers.Dense(1, name="direction")(states[-1][0]))[:, None]
    move, width = ops.split(keras.layers.Dense(2, name="move_and_width")(x), 2, axis=-1)  # each (B, T, 1)
    move, width = ops.sigmoid(SHARPNESS * move), ops.relu(width) + NARROWEST

    ones = ops.cast(real, "float32")[:, None]  # (B, 1, S)
    from_start = ops.cumsum(ones, axis=2) - 1  # 0, 1, ..., n - 1
    from_end = ops.sum(ones, axis=2, keepdims=True) - 1 - from_start  # n - 1, ..., 1, 0
    centre, _ = Pointer()(move, width, from_start, real[:, None])  # (B, T, 1)
    ahead, back = (bell(places, centre, width, real[:, None]) for places in (from_start, from_end))
    weights = keras.layers.Identity(name="source_weights")(forwards * ahead + (1 - forwards) * back)
    context = ops.matmul(weights, values)  # (B, T, S) by (B, S, 2H)

    x = keras.layers.Dense(hidden, "tanh", name="combine")(context)  # (B, T, H)
    logits = keras.layers.Dense(target_symbols, name="scores")(x)  # (B, T, V)
    return keras.Model((source, fed), logits, name="location_attention")


def bell(places, centre, width, real):
    """Weights on the source's places that sum to one, and are highest at `centre`."""
    return ops.softmax(ops.where(real, -0.5 * ops.square((places - centre) / width), -1e30))


@keras.saving.register_keras_serializable("location_attention")
class Pointer(keras.layers.Layer):
    """Where each step looks (B, T, 1), and how far the walk has come after the last (B, 1)."""

    def call(self, move, width, places, real, initial_state=None):
        def step(before, now):
            (walked, _), (move, width) = before, now
            centre = walked - 1 + move  # the walk starts one move before the first place
            weights = bell(places[:, 0], centre, width, real[:, 0])  # (B, S)
            # The pointer settles on the mean attended place, so small errors do not add up.
            return 1 + ops.sum(weights * places[:, 0], axis=1, keepdims=True), centre

        walked = initial_state[0] if initial_state else ops.zeros_like(move[:, 0])
        if move.shape[1] == 1:  # one step of decoding needs no loop
            walked, centre = step((walked, None), (move[:, 0], width[:, 0]))
            return centre[:, None], walked
        steps = ops.swapaxes(move, 0, 1), ops.swapaxes(width, 0, 1)  # each (T, B, 1)
        walked, centres = tf.scan(step, steps, (walked, walked))
        return ops.swapaxes(centres, 0, 1), walked[-1]

    def compute_output_shape(self, move_shape):
        return move_shape, (move_shape[0], 1)


def encode(x, real, hidden, cell, layers, dropout):
    """The top layer's output at every position (B, S, 2H), and each layer's last state."""
    states = []
    for n in range(1, layers + 1):
        layer = CELLS[cell](hidden, return_sequences=True, return_state=True, name=f"encoder_{n}")
        x, *both = keras.layers.Bidirectional(layer, name=layer.name)(x, mask=real)
        x = keras.layers.Dropout(dropout)(x)
        half = len(both) // 2  # the two directions' states are added, so the decoder needs only H units
        states.append([both[part] + both[half + part] for part in range(half)])
    return x, states


def vectors(ids, symbols, input, size, dropout, name):
    """Token numbers (B, T) as vectors (B, T, features). An unknown token is -1, and enters as a blank."""
    if input == "one-hot":
        return ops.one_hot(ids, symbols)
    if input == "number":
        return ops.cast(ids, "float32")[:, :, None]
    x = keras.layers.Embedding(symbols, size, name=name)(ids)
    return keras.layers.Dropout(dropout)(ops.where(ids[:, :, None] >= 0, x, 0.0))
