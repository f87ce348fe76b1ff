"""An encoder-decoder as one Keras Sequential: LSTM, RepeatVector, LSTM, Dense.

The encoder's last output is the context vector, and the decoder is given it again at every step (the idea
of Cho et al., "Learning Phrase Representations using RNN Encoder-Decoder", 2014, less the fed-back token).
The decoder never sees what it wrote, and the whole source must fit in H numbers, so long inputs fail.
Shapes: B batch, S source length, T target length, H hidden, V vocabulary.
"""

import warnings

import keras
from keras import ops

# Keras warns that a recurrent layer does not pass its mask on. Here each layer is handed the mask itself.
warnings.filterwarnings("ignore", r"Layer '\w*layer_\d' .* mask")

CELLS = {"lstm": keras.layers.LSTM, "gru": keras.layers.GRU, "rnn": keras.layers.SimpleRNN}


def build(
    source_symbols,
    fed_symbols,
    target_symbols,
    hidden=64,
    steps=5,
    cell="lstm",
    layers=1,
    input="one-hot",
    embedding_size=32,
    dropout=0.0,
    padding=-1,
):
    """The model takes the source alone, and writes `steps` tokens. No weight depends on `steps`."""
    source = keras.Input((None,), dtype="int32", name="source")  # (B, S)
    real = ops.not_equal(source, padding)  # (B, S): false where a short source was filled up
    x = vectors(source, source_symbols, input, embedding_size, dropout, "source_tokens")  # (B, S, features)
    for n in range(1, layers + 1):
        x = CELLS[cell](hidden, return_sequences=n < layers, name=f"layer_{n}")(x, mask=real)
        x = keras.layers.Dropout(dropout)(x)
    encoder = keras.Model(source, x, name="encoder")

    decoder = []
    for n in range(1, layers + 1):
        decoder.append(CELLS[cell](hidden, return_sequences=True, name=f"decoder_{n}"))
        decoder.append(keras.layers.Dropout(dropout))

    return keras.Sequential(
        [
            keras.Input((None,), dtype="int32"),  # (B, S)
            encoder,  # (B, H): the context vector
            keras.layers.RepeatVector(steps, name="repeat"),  # (B, T, H)
            *decoder,  # (B, T, H)
            keras.layers.Dense(target_symbols, name="scores"),  # (B, T, V)
        ],
        name="repeat_vector",
    )


def vectors(ids, symbols, input, size, dropout, name):
    """Token numbers (B, T) as vectors (B, T, features). An unknown token is -1, and enters as a blank."""
    if input == "one-hot":
        return ops.one_hot(ids, symbols)
    if input == "number":
        return ops.cast(ids, "float32")[:, :, None]
    x = keras.layers.Embedding(symbols, size, name=name)(ids)
    return keras.layers.Dropout(dropout)(ops.where(ids[:, :, None] >= 0, x, 0.0))
