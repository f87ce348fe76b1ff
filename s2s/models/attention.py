"""An encoder-decoder that looks back at the source at every step.

Each decoder state scores every source position, by a dot product (Luong, Pham and Manning, 2015) or by a
small network (additive: Bahdanau, Cho and Bengio, 2015), and reads their weighted mean. The source need
not fit in one state. It fails beyond the trained lengths, where it has not learned to tell positions apart.
"""

from typing import Any, NamedTuple

import tensorflow as tf

from s2s.config.settings import Settings
from s2s.models.base import Decoded, Encoded, Mask, Sizes
from s2s.models.layers import Dense, Dropout, masked_softmax
from s2s.models.teacher_forced import TeacherForced


class Memory(NamedTuple):
    keys: tf.Tensor  # (B, S, H): what each position is found by
    values: tf.Tensor  # (B, S, H or 2H): what is read from it
    allowed: tf.Tensor | None  # (B, 1, S)


class Attention(TeacherForced):
    def __init__(self, settings: Settings, sizes: Sizes) -> None:
        super().__init__(settings, sizes)
        self.hidden, self.additive = settings.hidden, settings.attention == "additive"
        self.keys = Dense(settings.hidden, use_bias=False, name="attention_keys")
        if self.additive:
            self.queries = Dense(settings.hidden, name="attention_queries")
            self.energy = Dense(1, use_bias=False, name="attention_energy")
        self.combine = Dense(settings.hidden, "tanh", name="combine")
        self.dropout = Dropout(settings.dropout)

    def encode(self, source: tf.Tensor, mask: Mask, training: bool = False) -> Encoded:
        values, state, traces = self.read(source, mask, training)  # (B, S, H or 2H): every position is kept
        return Encoded(
            Memory(self.keys(values), values, None if mask is None else mask[:, None]), state, traces
        )

    def decode(self, fed: tf.Tensor, state: Any, memory: Memory, training: bool = False) -> Decoded:
        x = self.decoder_input(fed, training)  # (B, T, features)
        queries, state, traces = self.decoder.run(x, state, training=training)  # (B, T, H)
        if self.additive:
            pairs = self.queries(queries)[:, :, None] + memory.keys[:, None]  # (B, T, S, H)
            match = self.energy(tf.tanh(pairs))[..., 0]  # (B, T, S)
        else:
            match = tf.matmul(queries, memory.keys, transpose_b=True) / self.hidden**0.5  # (B, T, S)
        weights = masked_softmax(match, memory.allowed)  # (B, T, S); each row sums to one
        context = tf.matmul(weights, memory.values)  # (B, T, H or 2H)
        x = self.dropout(self.combine(tf.concat([queries, context], axis=-1)), training=training)  # (B, T, H)
        return Decoded(self.scores(x), state, traces, weights[:, None, None])
