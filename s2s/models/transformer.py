"""A small Transformer (Vaswani et al., "Attention Is All You Need", 2017), normalised before each part.

There is no recurrence: every position attends to the others, and knows its own place only from a pattern
of sines that is added to its token. It fails at lengths that it was not trained on, whose patterns are new.
Shapes: N heads, D numbers a head.
"""

import math
from typing import Any

import keras
import numpy as np
import tensorflow as tf

from s2s.config.settings import Settings
from s2s.models.base import Decoded, Encoded, Mask, Seq2Seq, Sizes
from s2s.models.layers import Dense, Dropout, Tokens, masked_softmax, matmul_by_head

KeysValues = tuple[tf.Tensor, tf.Tensor]  # each (B, N, S, D)


def sines(places: tf.Tensor, hidden: int) -> tf.Tensor:
    unit = np.arange(hidden)
    speed, phase = 10_000.0 ** -(unit // 2 * 2 / hidden), unit % 2 * np.pi / 2  # odd units are cosines
    return tf.sin(tf.cast(places, tf.float32)[:, None] * speed + phase)  # (T, H)


class MultiHead(keras.layers.Layer):
    def __init__(self, settings: Settings, name: str) -> None:
        super().__init__(name=name)
        self.heads, self.depth = settings.heads, math.ceil(settings.hidden / settings.heads)
        self.kind = f"Attention({settings.heads} heads)"
        self.queries = Dense(self.heads * self.depth, name="queries")
        self.keys_values = Dense(2 * self.heads * self.depth, name="keys_values")
        self.merge = Dense(settings.hidden, name="merge")
        self.built = True

    def by_head(self, x: tf.Tensor) -> tf.Tensor:
        batch, steps = tf.shape(x)[0], tf.shape(x)[1]
        return tf.transpose(tf.reshape(x, (batch, steps, self.heads, self.depth)), [0, 2, 1, 3])

    def offer(self, x: tf.Tensor) -> KeysValues:
        keys, values = tf.split(self.keys_values(x), 2, axis=-1)
        return self.by_head(keys), self.by_head(values)

    def attend(self, x: tf.Tensor, offered: KeysValues, allowed: Mask) -> tuple[tf.Tensor, tf.Tensor]:
        keys, values = offered
        queries = self.by_head(self.queries(x)) / self.depth**0.5  # (B, N, T, D)
        weights = masked_softmax(matmul_by_head(queries, keys, transpose_b=True), allowed)  # (B, N, T, S)
        read = tf.transpose(matmul_by_head(weights, values), [0, 2, 1, 3])  # (B, T, N, D)
        read = tf.reshape(read, (tf.shape(x)[0], tf.shape(x)[1], self.heads * self.depth))
        return self.merge(read), weights  # (B, T, H)


class Norm(keras.layers.Layer):
    """Layer normalisation: each position's H numbers get mean 0 and variance 1, then a learned scale."""

    kind = "LayerNorm"

    def build(self, input_shape: tuple[int | None, ...]) -> None:
        self.gamma = self.add_weight(input_shape[-1:], "ones", name="gamma")

    def call(self, x: tf.Tensor) -> tf.Tensor:
        x -= tf.reduce_mean(x, axis=-1, keepdims=True)
        return x * tf.math.rsqrt(tf.reduce_mean(x * x, axis=-1, keepdims=True) + 1e-5) * self.gamma


class Block(keras.layers.Layer):
    def __init__(self, settings: Settings, reads_source: bool, name: str) -> None:
        super().__init__(name=name)
        self.own_norm, self.own = Norm(name="self_norm"), MultiHead(settings, "self_attention")
        if reads_source:
            self.source_norm, self.source = Norm(name="source_norm"), MultiHead(settings, "source_attention")
        self.feed_norm = Norm(name="feed_norm")
        self.widen = Dense(2 * settings.hidden, "relu", name="widen")
        self.narrow = Dense(settings.hidden, name="narrow")
        self.built = True

    def feed_forward(self, x: tf.Tensor) -> tf.Tensor:
        return self.narrow(self.widen(self.feed_norm(x)))  # (B, T, H)


class Transformer(Seq2Seq):
    def __init__(self, settings: Settings, sizes: Sizes) -> None:
        super().__init__()
        self.hidden, levels = settings.hidden, range(1, settings.layers + 1)
        self.source_tokens = Tokens(sizes.source, "embedding", self.hidden, name="source_tokens")
        self.encoder = [Block(settings, False, f"encoder_{level}") for level in levels]
        self.encoder_norm = Norm(name="encoder_norm")
        self.fed_tokens = Tokens(sizes.fed, "embedding", self.hidden, name="fed_tokens")
        self.decoder = [Block(settings, True, f"decoder_{level}") for level in levels]
        self.decoder_norm = Norm(name="decoder_norm")
        self.scores = Dense(sizes.target, name="scores")
        self.dropout = Dropout(settings.dropout)

    def encode(self, source: tf.Tensor, mask: Mask, training: bool = False) -> Encoded:
        allowed = None if mask is None else mask[:, None, None]  # (B, 1, 1, S)
        x = self.place(self.source_tokens(source), tf.range(tf.shape(source)[1]), training)  # (B, S, H)
        for block in self.encoder:
            normed = block.own_norm(x)
            x += self.dropout(
                block.own.attend(normed, block.own.offer(normed), allowed)[0], training=training
            )
            x += self.dropout(block.feed_forward(x), training=training)
        x = self.encoder_norm(x)
        offered = tuple(block.source.offer(x) for block in self.decoder)
        nothing_written = tuple((keys[:, :, :0], values[:, :, :0]) for keys, values in offered)
        return Encoded(memory=(offered, allowed), state=nothing_written)

    def decode(self, fed: tf.Tensor, state: Any, memory: Any, training: bool = False) -> Decoded:
        """The state is each block's keys and values for the output so far, so none is computed twice."""
        offered, allowed = memory
        written = tf.shape(state[0][0])[2]
        places = written + tf.range(tf.shape(fed)[1])  # (T,)
        earlier = tf.range(written + tf.shape(fed)[1]) <= places[:, None]  # no position may see ahead
        x = self.place(self.fed_tokens(fed), places, training)  # (B, T, H)
        after, maps = [], []
        for block, before, source in zip(self.decoder, state, offered, strict=True):
            normed = block.own_norm(x)
            own = tuple(tf.concat(pair, axis=2) for pair in zip(before, block.own.offer(normed), strict=True))
            x += self.dropout(block.own.attend(normed, own, earlier)[0], training=training)
            read, weights = block.source.attend(block.source_norm(x), source, allowed)  # weights (B, N, T, S)
            x += self.dropout(read, training=training)
            x += self.dropout(block.feed_forward(x), training=training)
            after.append(own)
            maps.append(weights)
        return Decoded(self.scores(self.decoder_norm(x)), tuple(after), attention=tf.stack(maps, axis=1))

    def place(self, vectors: tf.Tensor, places: tf.Tensor, training: bool) -> tf.Tensor:
        # Embeddings start small; scaled up, they are not drowned by the sines.
        return self.dropout(vectors * self.hidden**0.5 + sines(places, self.hidden), training=training)
