"""An encoder-decoder that looks back at the source at every step.

Each decoder state scores every source position, and reads their weighted mean. The score is "dot" or
"multiplicative" (the dot and general of Luong, Pham and Manning, 2015), or "additive" (Bahdanau, Cho and
Bengio, 2015). The source need not fit in one state. It fails beyond the trained lengths, where it has not
learned to tell positions apart.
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
    hidden=48,
    attention="multiplicative",
    bidirectional=True,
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
    values, states = encode(x, real, hidden, cell, layers, bidirectional, dropout)  # every position is kept

    x = vectors(fed, fed_symbols, input, embedding_size, dropout, "fed_tokens")  # (B, T, features)
    for n, state in enumerate(states, 1):
        layer = CELLS[cell](hidden, return_sequences=True, name=f"decoder_{n}")
        x = keras.layers.Dropout(dropout)(layer(x, initial_state=state))  # (B, T, H)

    match = score(x, values, hidden, attention)  # (B, T, S)
    match = ops.where(real[:, None], match, -1e9)  # padding gets no weight
    weights = keras.layers.Softmax(name="source_weights")(match)  # (B, T, S); each row sums to one
    context = ops.matmul(weights, values)  # (B, T, H or 2H)

    x = keras.layers.Dense(hidden, "tanh", name="combine")(ops.concatenate([x, context], axis=-1))
    logits = keras.layers.Dense(target_symbols, name="scores")(keras.layers.Dropout(dropout)(x))  # (B, T, V)
    return keras.Model((source, fed), logits, name="attention")


def score(queries, values, hidden, attention):
    """How well each decoder state (B, T, H) matches each source position (B, S, H or 2H): (B, T, S)."""
    if attention == "dot":  # q . h, with no weights; two directions are added, so that the sizes agree
        keys = ops.add(*ops.split(values, 2, axis=-1)) if values.shape[-1] > hidden else values
        return ops.einsum("bth,bsh->bts", queries, keys)
    keys = keras.layers.Dense(hidden, use_bias=False, name="attention_keys")(values)  # (B, S, H)
    if attention == "multiplicative":  # q . W h, where W is the layer's kernel over the root of H
        return ops.einsum("bth,bsh->bts", queries, keys) / hidden**0.5
    queries = keras.layers.Dense(hidden, name="attention_queries")(queries)  # additive: v . tanh(W q + U h)
    pairs = ops.tanh(keys[:, None] + queries[:, :, None])  # (B, T, S, H)
    return keras.layers.Dense(1, use_bias=False, name="attention_energy")(pairs)[:, :, :, 0]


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
