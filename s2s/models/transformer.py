"""A small Transformer (Vaswani et al., "Attention Is All You Need", 2017), normalised before each part.

There is no recurrence: every position attends to the others, and knows its own place only from a pattern
of sines that is added to its token. It fails at lengths that it was not trained on, whose patterns are new.
Shapes: B batch, S source length, T target length, H hidden, V vocabulary, N heads, D numbers a head.
"""

import math

import keras
import numpy as np
from keras import ops


def build(source_symbols, fed_symbols, target_symbols, hidden=32, layers=1, heads=4, dropout=0.0, padding=-1):
    source = keras.Input((None,), dtype="int32", name="source")  # (B, S)
    fed = keras.Input((None,), dtype="int32", name="fed")  # (B, T): the start token, then the output so far
    real = ops.not_equal(source, padding)  # (B, S): false where a short source was filled up
    readable = real[:, None, None]  # (B, 1, 1, S)

    x = embed(source, places_of(source), source_symbols, hidden, dropout, "source_tokens")  # (B, S, H)
    for n in range(1, layers + 1):
        x = block(hidden, heads, dropout, f"encoder_{n}")([x, readable])
    encoded = norm("encoder_norm")(x)  # (B, S, H)

    places = places_of(fed)  # (1, T, 1)
    earlier = (ops.swapaxes(cached(places, "places"), 1, 2) <= places)[:, None]  # (1, 1, T, T): none ahead
    x = embed(fed, places, fed_symbols, hidden, dropout, "fed_tokens")  # (B, T, H)
    for n in range(1, layers + 1):
        x = block(hidden, heads, dropout, f"decoder_{n}", reads_source=True)([x, earlier, encoded, readable])
    logits = keras.layers.Dense(target_symbols, name="scores")(norm("decoder_norm")(x))  # (B, T, V)
    return keras.Model((source, fed), logits, name="transformer")


def block(hidden, heads, dropout, name, reads_source=False):
    """A model to call on x (B, T, H). Each of its parts adds something to x."""
    inputs = [keras.Input((None, hidden)), keras.Input((1, None, None), dtype="bool")]
    x, allowed = inputs

    normed = norm("self_norm")(x)
    x = x + keras.layers.Dropout(dropout)(attention(hidden, heads, "self")([normed, normed, allowed]))
    if reads_source:
        encoded, readable = keras.Input((None, hidden)), keras.Input((1, None, None), dtype="bool")
        inputs += [encoded, readable]
        read = attention(hidden, heads, "source")([norm("source_norm")(x), encoded, readable])
        x = x + keras.layers.Dropout(dropout)(read)
    wide = keras.layers.Dense(2 * hidden, "relu", name="widen")(norm("feed_norm")(x))  # (B, T, 2H)
    x = x + keras.layers.Dropout(dropout)(keras.layers.Dense(hidden, name="narrow")(wide))
    return keras.Model(inputs, x, name=name)


def attention(hidden, heads, kind):
    """A model in which each position of x (B, T, H) reads those of `other` (B, S, H) that it is allowed."""
    x, other = keras.Input((None, hidden)), keras.Input((None, hidden))
    allowed = keras.Input((1, None, None), dtype="bool")  # (B, 1, T, S)
    depth = math.ceil(hidden / heads)

    def by_head(x):
        return ops.swapaxes(keras.layers.Reshape((-1, heads, depth))(x), 1, 2)

    queries = by_head(keras.layers.Dense(heads * depth, name="queries")(x))  # (B, N, T, D)
    keys, values = ops.split(keras.layers.Dense(2 * heads * depth, name="keys_values")(other), 2, axis=-1)
    keys, values = cached(by_head(keys), "keys"), cached(by_head(values), "values")  # each (B, N, S, D)

    match = ops.einsum("bntd,bnsd->bnts", queries / depth**0.5, keys)  # (B, N, T, S)
    weights = keras.layers.Softmax(name=f"{kind}_weights")(ops.where(allowed, match, -1e9))
    read = ops.einsum("bnts,bnsd->bntd", weights, values)  # (B, N, T, D)

    read = keras.layers.Reshape((-1, heads * depth))(ops.swapaxes(read, 1, 2))  # (B, T, N x D)
    merged = keras.layers.Dense(hidden, name="merge")(read)  # (B, T, H)
    return keras.Model([x, other, allowed], merged, name=f"{kind}_attention")


def embed(ids, places, symbols, hidden, dropout, name):
    """Each token's vector, plus the sines of its place. An unknown token is -1, and enters as a blank."""
    x = ops.where(ids[:, :, None] >= 0, keras.layers.Embedding(symbols, hidden, name=name)(ids), 0.0)
    unit = np.arange(hidden)
    speed, phase = 10_000.0 ** -(unit // 2 * 2 / hidden), unit % 2 * np.pi / 2  # odd units are cosines
    sines = ops.sin(places * speed.astype("float32") + phase.astype("float32"))  # (1, T, H)
    return keras.layers.Dropout(dropout)(x * hidden**0.5 + sines)  # scaled up, so as not to be drowned


def places_of(ids):
    return ops.cumsum(ops.ones_like(ids[:1, :], "float32"), axis=1)[:, :, None] - 1  # (1, T, 1): 0, 1, 2, ...


def norm(name):
    return keras.layers.LayerNormalization(epsilon=1e-5, center=False, name=name)


def cached(x, name):
    """Changes nothing. It marks what a decoder keeps from step to step, so as to compute nothing twice."""
    return keras.layers.Identity(name=f"cached_{name}")(x)
