"""A two-way GRU encoder and a GRU decoder, joined by Keras's own attention layer.

s2s train --model examples/gru_attention.py
"""

import keras


def build(source_symbols, fed_symbols, target_symbols, hidden):
    source = keras.Input((None,), dtype="int32")  # (B, S)
    fed = keras.Input((None,), dtype="int32")  # (B, T): the start token, then the output so far

    x = keras.layers.Embedding(source_symbols, hidden)(source)  # (B, S, H)
    both_ways = keras.layers.Bidirectional(keras.layers.GRU(hidden, return_sequences=True, return_state=True))
    encoded, forward, backward = both_ways(x)  # (B, S, 2H), and each direction's last state

    x = keras.layers.Embedding(fed_symbols, hidden)(fed)  # (B, T, H)
    state = keras.layers.Concatenate()([forward, backward])
    x = keras.layers.GRU(2 * hidden, return_sequences=True)(x, initial_state=state)  # (B, T, 2H)
    context = keras.layers.Attention()([x, encoded])  # (B, T, 2H)

    logits = keras.layers.Dense(target_symbols)(keras.layers.Concatenate()([x, context]))  # (B, T, V)
    return keras.Model((source, fed), logits)
