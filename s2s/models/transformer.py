"""A small Transformer (Vaswani et al., "Attention Is All You Need", 2017), normalised before each part.

There is no recurrence: every position attends to the others, and knows its own place only from `positions`:
"sines" or a "learned" vector added to its token, or a "rotary" turn of queries and keys. With "none" the
source is a bag of tokens. It fails at lengths that it was not trained on, whose places are new.
Shapes: B batch, S source length, T target length, H hidden, V vocabulary, N heads, D numbers a head.
"""

import math
from functools import partial

import keras
import numpy as np
from keras import ops


def build(
    source_symbols,
    fed_symbols,
    target_symbols,
    hidden=32,
    layers=1,
    heads=4,
    positions="sines",
    tied=False,
    longest_source=32,
    longest_target=32,
    dropout=0.0,
    padding=-1,
):
    source = keras.Input((None,), dtype="int32", name="source")  # (B, S)
    fed = keras.Input((None,), dtype="int32", name="fed")  # (B, T): the start token, then the output so far
    real = ops.not_equal(source, padding)  # (B, S): false where a short source was filled up
    readable = real[:, None, None]  # (B, 1, 1, S)
    rotary = positions == "rotary"

    places = places_of(source)  # (1, S, 1)
    x = look_up(source, source_symbols, hidden, "source_tokens")  # (B, S, H)
    x = placed(x, places, hidden, positions, longest_source, "source")
    x = keras.layers.Dropout(dropout)(x)
    for n in range(1, layers + 1):
        x = block(hidden, heads, rotary, dropout, f"encoder_{n}")([x, places, readable])
    encoded = norm("encoder_norm")(x)  # (B, S, H)

    places = places_of(fed)  # (1, T, 1)
    earlier = (ops.swapaxes(cached(places, "places"), 1, 2) <= places)[:, None]  # (1, 1, T, T): none ahead
    if tied:  # one vector for each token, both to read it and to score it (Press and Wolf, 2017)
        table = keras.layers.ReversibleEmbedding(fed_symbols, hidden, name="fed_tokens")
        x = ops.where(fed[:, :, None] >= 0, table(ops.maximum(fed, 0)), 0.0)  # (B, T, H)
    else:
        x = look_up(fed, fed_symbols, hidden, "fed_tokens")  # (B, T, H)
    x = placed(x, places, hidden, positions, longest_target, "fed")
    x = keras.layers.Dropout(dropout)(x)
    for n in range(1, layers + 1):
        decoder = block(hidden, heads, rotary, dropout, f"decoder_{n}", reads_source=True)
        x = decoder([x, places, earlier, encoded, readable])
    x = norm("decoder_norm")(x)
    scores = partial(table, reverse=True) if tied else keras.layers.Dense(target_symbols, name="scores")
    logits = scores(x)  # (B, T, V)
    return keras.Model((source, fed), logits, name="transformer")


def block(hidden, heads, rotary, dropout, name, reads_source=False):
    """A model to call on x (B, T, H). Each of its parts adds something to x."""
    inputs = [keras.Input((None, hidden)), keras.Input((None, 1)), keras.Input((1, None, None), dtype="bool")]
    x, places, allowed = inputs

    normed = norm("self_norm")(x)
    read = attention(hidden, heads, "self", rotary)([normed, normed, places, allowed])
    x = x + keras.layers.Dropout(dropout)(read)
    if reads_source:
        encoded, readable = keras.Input((None, hidden)), keras.Input((1, None, None), dtype="bool")
        inputs += [encoded, readable]
        read = attention(hidden, heads, "source")([norm("source_norm")(x), encoded, places, readable])
        x = x + keras.layers.Dropout(dropout)(read)
    wide = keras.layers.Dense(2 * hidden, "relu", name="widen")(norm("feed_norm")(x))  # (B, T, 2H)
    x = x + keras.layers.Dropout(dropout)(keras.layers.Dense(hidden, name="narrow")(wide))
    return keras.Model(inputs, x, name=name)


def attention(hidden, heads, kind, rotary=False):
    """A model in which each position of x (B, T, H) reads those of `other` (B, S, H) that it is allowed."""
    x, other, places = keras.Input((None, hidden)), keras.Input((None, hidden)), keras.Input((None, 1))
    allowed = keras.Input((1, None, None), dtype="bool")  # (B, 1, T, S)
    depth = math.ceil(hidden / heads)
    depth += depth % 2 * rotary  # numbers are turned in pairs

    def by_head(x):
        return ops.swapaxes(keras.layers.Reshape((-1, heads, depth))(x), 1, 2)

    queries = by_head(keras.layers.Dense(heads * depth, name="queries")(x))  # (B, N, T, D)
    keys, values = ops.split(keras.layers.Dense(2 * heads * depth, name="keys_values")(other), 2, axis=-1)
    keys, values = by_head(keys), by_head(values)  # each (B, N, S, D)
    if rotary:
        queries, keys = rotated(queries, places), rotated(keys, places)
    keys, values = cached(keys, "keys"), cached(values, "values")

    match = ops.einsum("bntd,bnsd->bnts", queries / depth**0.5, keys)  # (B, N, T, S)
    weights = keras.layers.Softmax(name=f"{kind}_weights")(ops.where(allowed, match, -1e9))
    read = ops.einsum("bnts,bnsd->bntd", weights, values)  # (B, N, T, D)

    read = keras.layers.Reshape((-1, heads * depth))(ops.swapaxes(read, 1, 2))  # (B, T, N x D)
    merged = keras.layers.Dense(hidden, name="merge")(read)  # (B, T, H)
    return keras.Model([x, other, places, allowed], merged, name=f"{kind}_attention")


def placed(x, places, hidden, positions, longest, side):
    """Each token's vector (B, T, H), plus that of its place if `positions` gives it one."""
    x = x * hidden**0.5  # scaled up, so as not to be drowned
    if positions == "sines":
        return x + sines(places, hidden)
    if positions == "learned":  # a place beyond the longest in training has no vector
        return (
            x + look_up(ops.cast(places[:, :, 0], "int32"), longest, hidden, f"{side}_places") * hidden**0.5
        )
    return x


def places_of(ids):
    return ops.cumsum(ops.ones_like(ids[:1, :], "float32"), axis=1)[:, :, None] - 1  # (1, T, 1): 0, 1, 2, ...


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
