"""The classic encoder-decoder (Sutskever, Vinyals and Le, "Sequence to Sequence Learning", 2014).

The encoder's last state is the decoder's first, so it fails when the source outgrows that one state.
While it trains, the decoder can be fed one of three things:
- the true previous token (teacher forcing). It never meets a mistake until it makes one (exposure bias);
- zeros (Srivastava et al., 2015). The state must then also count how much has been written;
- its own predictions (the far end of scheduled sampling, Bengio et al., 2015). Early on, those are noise.
Shapes: B batch, S source length, T target length, H hidden, V vocabulary.
"""

import warnings

import keras
from keras import ops

# Keras warns that a recurrent layer does not pass its mask on. Here each layer is handed the mask itself.
warnings.filterwarnings("ignore", r"Layer '\w*encoder_\d' .* mask")

CELLS = {"lstm": keras.layers.LSTM, "gru": keras.layers.GRU, "rnn": keras.layers.SimpleRNN}


def build(
    source_symbols,
    fed_symbols,
    target_symbols,
    hidden=32,
    zero_input=False,
    bidirectional=False,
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
    _, states = encode(x, real, hidden, cell, layers, bidirectional, dropout)  # only these are passed on

    if zero_input:
        x = ops.zeros_like(fed, "float32")[:, :, None]  # (B, T, 1), whatever came before
    else:
        x = vectors(fed, fed_symbols, input, embedding_size, dropout, "fed_tokens")  # (B, T, features)
    for n, state in enumerate(states, 1):
        layer = CELLS[cell](hidden, return_sequences=True, name=f"decoder_{n}")
        x = keras.layers.Dropout(dropout)(layer(x, initial_state=state))  # (B, T, H)
    logits = keras.layers.Dense(target_symbols, name="scores")(x)  # (B, T, V)
    return keras.Model((source, fed), logits, name="encoder_decoder")


def encode(x, real, hidden, cell, layers, bidirectional, dropout):
    """The top layer's output at every position (B, S, H or 2H), and each layer's last state."""
    states = []
    for n in range(1, layers + 1):
        layer = CELLS[cell](hidden, return_sequences=True, return_state=True, name=f"encoder_{n}")
        if bidirectional:
            x, *both = keras.layers.Bidirectional(layer, name=layer.name)(x, mask=real)
            half = len(both) // 2  # the two directions' states are added, so the decoder needs only H units
            state = [both[part] + both[half + part] for part in range(half)]
        else:
            x, *state = layer(x, mask=real)
        x = keras.layers.Dropout(dropout)(x)
        states.append(state)
    return x, states


def vectors(ids, symbols, input, size, dropout, name):
    """Token numbers (B, T) as vectors (B, T, features). An unknown token is -1, and enters as a blank."""
    if input == "one-hot":
        return ops.one_hot(ids, symbols)
    if input == "number":
        return ops.cast(ids, "float32")[:, :, None]
    x = keras.layers.Embedding(symbols, size, name=name)(ids)
    return keras.layers.Dropout(dropout)(ops.where(ids[:, :, None] >= 0, x, 0.0))


class FreeRunning(keras.Model):
    """Fit `FreeRunning(model)` in place of `model`, and its decoder trains on its own predictions."""

    def __init__(self, model):
        super().__init__()
        self.model = model

    def call(self, inputs, training=False):
        source, fed = inputs

        def choose(_, fed):  # each pass settles one more token; no gradient goes through a choice
            chosen = ops.cast(ops.argmax(self.model((source, fed), training=False), axis=-1), fed.dtype)
            return ops.reshape(ops.concatenate([fed[:, :1], chosen[:, :-1]], axis=1), ops.shape(fed))

        own = ops.fori_loop(1, ops.shape(fed)[1], choose, fed)  # (B, T): only the start token is kept
        return self.model((source, own), training=training)
