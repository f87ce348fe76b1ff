"""A convolution reads neighbouring tokens together, and a GRU encoder-decoder does the rest."""

import keras


def build(source_symbols, fed_symbols, target_symbols, hidden):
    source = keras.Input((None,), dtype="int32")  # (B, S)
    fed = keras.Input((None,), dtype="int32")  # (B, T)

    x = keras.layers.Embedding(source_symbols, hidden)(source)  # (B, S, H)
    x = keras.layers.Conv1D(hidden, 3, padding="same", activation="relu")(x)  # (B, S, H)
    state = keras.layers.GRU(hidden)(x)  # (B, H)

    x = keras.layers.Embedding(fed_symbols, hidden)(fed)  # (B, T, H)
    x = keras.layers.GRU(hidden, return_sequences=True)(x, initial_state=state)  # (B, T, H)
    return keras.Model((source, fed), keras.layers.Dense(target_symbols)(x))  # (B, T, V)
