"""A labeller: one output for each input position, and no decoder.

Read one way, a position knows only what came before it, so it can copy and cannot reverse. Read both ways
(Schuster and Paliwal, "Bidirectional Recurrent Neural Networks", 1997), it sees the whole source.
It fails when the output has a length of its own, and at any length that it was not trained on.
Shapes: B batch, S source length, T target length, H hidden, V vocabulary.
"""

import warnings

import keras
from keras import ops

# Keras warns that a recurrent layer does not pass its mask on. Here each layer is handed the mask itself.
warnings.filterwarnings("ignore", r"Layer '\w*reader_\d' .* mask")

CELLS = {"lstm": keras.layers.LSTM, "gru": keras.layers.GRU, "rnn": keras.layers.SimpleRNN}


def build(
    source_symbols,
    fed_symbols,
    target_symbols,
    hidden=32,
    two_way=True,
    cell="lstm",
    layers=1,
    input="one-hot",
    embedding_size=32,
    dropout=0.0,
    padding=-1,
):
    source = keras.Input((None,), dtype="int32", name="source")  # (B, S)
    fed = keras.Input((None,), dtype="int32", name="fed")  # taken like the other models, and never read
    real = ops.not_equal(source, padding)  # (B, S): false where a short source was filled up

    x = vectors(source, source_symbols, input, embedding_size, dropout, "source_tokens")  # (B, S, features)
    for n in range(1, layers + 1):
        layer = CELLS[cell](hidden, return_sequences=True, name=f"reader_{n}")
        if two_way:
            layer = keras.layers.Bidirectional(layer, name=layer.name)
        x = keras.layers.Dropout(dropout)(layer(x, mask=real))  # (B, S, H), or 2H both ways
    logits = keras.layers.Dense(target_symbols, name="scores")(x)  # (B, S, V)
    return keras.Model((source, fed), logits, name="labeller")


def vectors(ids, symbols, input, size, dropout, name):
    """Token numbers (B, T) as vectors (B, T, features). An unknown token is -1, and enters as a blank."""
    if input == "one-hot":
        return ops.one_hot(ids, symbols)
    if input == "number":
        return ops.cast(ids, "float32")[:, :, None]
    x = keras.layers.Embedding(symbols, size, name=name)(ids)
    return keras.layers.Dropout(dropout)(ops.where(ids[:, :, None] >= 0, x, 0.0))
