"""A recurrent language model (Mikolov et al., "Recurrent neural network based language model", 2010).

One network reads a token and predicts the next. There is no encoder: a source is read by the same layers, as
the beginning of the text (Zaremba and Sutskever, "Learning to Execute", 2014). For lines of text the source
is empty. It fails when what it must remember outgrows its state.
Shapes: B batch, S source length, T target length, E embedding size, H hidden, V vocabulary.
"""

import warnings

import keras
from keras import ops

# Keras warns that a recurrent layer does not pass its mask on. Here each layer is handed the mask itself.
warnings.filterwarnings("ignore", r"Layer 'reader_\d' .* mask")

CELLS = {"lstm": keras.layers.LSTM, "gru": keras.layers.GRU, "rnn": keras.layers.SimpleRNN}


def build(
    source_symbols, fed_symbols, target_symbols, hidden=32, cell="lstm", layers=1, dropout=0.0, padding=-1
):
    source = keras.Input((None,), dtype="int32", name="source")  # (B, S)
    fed = keras.Input((None,), dtype="int32", name="fed")  # (B, T): the start token, then the text so far
    real = ops.not_equal(source, padding)  # (B, S): false where a short source was filled up

    size = min(hidden, max(32, round(target_symbols**0.5) * 2))
    before = look_up(source, source_symbols, size, "source_tokens")  # (B, S, E)
    x = look_up(fed, fed_symbols, size, "fed_tokens")  # (B, T, E)
    for n in range(1, layers + 1):
        reader = CELLS[cell](hidden, return_sequences=True, return_state=True, name=f"reader_{n}")
        before, *state = reader(before, mask=real)
        x, *_ = reader(x, initial_state=state)  # (B, T, H): the same layer reads on
        x = keras.layers.Dropout(dropout)(x)
    logits = keras.layers.Dense(target_symbols, name="scores")(x)  # (B, T, V)
    return keras.Model((source, fed), logits, name="recurrent_lm")


def look_up(ids, count, size, name):
    """A learned vector for each token. An unknown one is -1, and enters as a blank."""
    return ops.where(ids[:, :, None] >= 0, keras.layers.Embedding(count, size, name=name)(ids), 0.0)
