"""A small GPT (Radford et al., "Language Models are Unsupervised Multitask Learners", 2019).

There is no encoder. The source, a separator and the target are one sequence, in which each position attends
only to itself and those before it, and predicts the next token. Only the target's predictions are trained.
It fails at lengths that it was not trained on, where the target begins at a place that is new.
Shapes: B batch, S source length, T target length, L = S + T, H hidden, V vocabulary, N heads of D numbers.
"""

import math

import keras
import numpy as np
from keras import ops


def build(
    source_symbols,
    fed_symbols,
    target_symbols,
    hidden=32,
    layers=2,
    heads=4,
    positions="learned",
    longest_source=32,
    longest_target=32,
    dropout=0.0,
    padding=-1,
):
    source = keras.Input((None,), dtype="int32", name="source")  # (B, S)
    fed = keras.Input((None,), dtype="int32", name="fed")  # (B, T): the separator, then the output so far
    tokens = [
        look_up(source, source_symbols, hidden, "source_tokens"),
        look_up(fed, fed_symbols, hidden, "fed_tokens"),
    ]
    x = ops.concatenate(tokens, axis=1) * hidden**0.5  # (B, L, H); scaled up, so as not to be drowned

    # A short source is filled up with padding, which takes no place and is never read.
    real = ops.concatenate([ops.not_equal(source, padding), ops.ones_like(fed, "bool")], axis=1)[:, :, None]
    places = ops.cumsum(ops.cast(real, "float32"), axis=1) - 1  # (B, L, 1): 0, 1, 2, ...
    readable = cached(ops.where(real, places, 1e9), "places")
    earlier = (ops.swapaxes(readable, 1, 2) <= places)[:, None]  # (B, 1, L, L): the causal mask

    if positions == "sines":
        x = x + sines(places, hidden)
    elif positions == "learned":  # a place beyond the longest in training has no vector
        count = longest_source + longest_target
        x = x + look_up(ops.cast(places[:, :, 0], "int32"), count, hidden, "places") * hidden**0.5
    x = keras.layers.Dropout(dropout)(x)
    for n in range(1, layers + 1):
        x = block(hidden, heads, positions == "rotary", dropout, f"decoder_{n}")([x, places, earlier])
    x = norm("decoder_norm")(x)  # (B, L, H)

    last = -ops.flip(ops.cumsum(ops.ones_like(fed[0]), axis=0), axis=0)  # -T, ..., -2, -1
    logits = keras.layers.Dense(target_symbols, name="scores")(ops.take(x, last, axis=1))  # (B, T, V)
    return keras.Model((source, fed), logits, name="gpt")


def block(hidden, heads, rotary, dropout, name):
    """A model to call on x (B, L, H). Each of its two parts adds something to x."""
    inputs = [keras.Input((None, hidden)), keras.Input((None, 1)), keras.Input((1, None, None), dtype="bool")]
    x, places, allowed = inputs

    read = attention(hidden, heads, rotary)([norm("self_norm")(x), places, allowed])
    x = x + keras.layers.Dropout(dropout)(read)
    wide = keras.layers.Dense(4 * hidden, "relu", name="widen")(norm("feed_norm")(x))  # (B, L, 4H)
    x = x + keras.layers.Dropout(dropout)(keras.layers.Dense(hidden, name="narrow")(wide))
    return keras.Model(inputs, x, name=name)


def attention(hidden, heads, rotary):
    """A model in which each position of x (B, L, H) reads those that it is allowed."""
    x, places = keras.Input((None, hidden)), keras.Input((None, 1))
    allowed = keras.Input((1, None, None), dtype="bool")  # (B, 1, L, L)
    depth = math.ceil(hidden / heads)
    depth += depth % 2 * rotary  # numbers are turned in pairs

    def by_head(x):
        return ops.swapaxes(keras.layers.Reshape((-1, heads, depth))(x), 1, 2)

    queries = by_head(keras.layers.Dense(heads * depth, name="queries")(x))  # (B, N, L, D)
    keys, values = ops.split(keras.layers.Dense(2 * heads * depth, name="keys_values")(x), 2, axis=-1)
    keys, values = by_head(keys), by_head(values)  # each (B, N, L, D)
    if rotary:
        queries, keys = rotated(queries, places), rotated(keys, places)
    keys, values = cached(keys, "keys"), cached(values, "values")

    match = ops.einsum("bntd,bnsd->bnts", queries / depth**0.5, keys)  # (B, N, L, L)
    weights = keras.layers.Softmax(name="self_weights")(ops.where(allowed, match, -1e9))
    read = ops.einsum("bnts,bnsd->bntd", weights, values)  # (B, N, L, D)

    read = keras.layers.Reshape((-1, heads * depth))(ops.swapaxes(read, 1, 2))  # (B, L, N x D)
    merged = keras.layers.Dense(hidden, name="merge")(read)  # (B, L, H)
    return keras.Model([x, places, allowed], merged, name="self_attention")


def look_up(ids, count, hidden, name):
    """A learned vector for each number from 0 to `count` - 1. Any other, such as -1, enters as a blank."""
    known = ops.logical_and(ids >= 0, ids < count)
    vectors = keras.layers.Embedding(count, hidden, name=name)(ops.where(known, ids, 0))
    return ops.where(known[:, :, None], vectors, 0.0)


def sines(places, hidden):
    """A fixed pattern for each place: waves from short to long, a sine and a cosine of each."""
    unit = np.arange(hidden)
    speed, phase = 10_000.0 ** -(unit // 2 * 2 / hidden), unit % 2 * np.pi / 2  # odd units are cosines
    return ops.sin(places * speed.astype("float32") + phase.astype("float32"))


def rotated(x, places):
    """Rotary positions (Su et al., "RoFormer", 2021): each pair of numbers is turned by an angle that grows
    with the place, so a query's product with a key depends on how far apart they are, and not on where.
    """
    first, second = ops.split(x, 2, axis=-1)  # D / 2 pairs
    speed = 10_000.0 ** -(np.arange(first.shape[-1]) / first.shape[-1])
    angle = places[:, None] * speed.astype("float32")
    cos, sin = ops.cos(angle), ops.sin(angle)
    return ops.concatenate([first * cos - second * sin, first * sin + second * cos], axis=-1)


def norm(name):
    return keras.layers.LayerNormalization(epsilon=1e-5, center=False, name=name)


def cached(x, name):
    """Changes nothing. It marks what a decoder keeps from step to step, so as to compute nothing twice."""
    return keras.layers.Identity(name=f"cached_{name}")(x)
