"""A labeller: one output for each input position, and no decoder.

Read one way, a position knows only what came before it, so it can copy and cannot reverse. Read both ways
(Schuster and Paliwal, "Bidirectional Recurrent Neural Networks", 1997), it sees the whole source.
It fails when the output has a length of its own, and at any length that it was not trained on.
"""

import tensorflow as tf

from s2s.config.settings import Settings
from s2s.models.base import Decoded, Encoded, Mask, Seq2Seq, Sizes
from s2s.models.layers import Dense, Stack, tokens


class Labeller(Seq2Seq):
    two_way = False

    def __init__(self, settings: Settings, sizes: Sizes) -> None:
        super().__init__()
        self.source_tokens = tokens(settings, sizes.source, "source_tokens")
        self.reader = Stack(settings, self.two_way, name="reader")
        self.scores = Dense(sizes.target, name="scores")

    def encode(self, source: tf.Tensor, mask: Mask, training: bool = False) -> Encoded:
        x = self.source_tokens(source, training=training)  # (B, S, features)
        x, _, traces = self.reader.run(x, mask=mask, training=training)  # (B, S, H), or 2H both ways
        position = tf.zeros_like(source[:, 0])  # (B,)
        return Encoded(memory=self.scores(x), state=position, traces=traces)  # memory (B, S, V)

    def decode(self, fed: tf.Tensor, state: tf.Tensor, memory: tf.Tensor, training: bool = False) -> Decoded:
        # Every label is already decided. Decoding only hands them out, and ignores what is fed.
        steps = tf.shape(fed)[1]
        return Decoded(memory[:, state[0] : state[0] + steps], state + steps)

    def unroll(self, source: tf.Tensor, mask: Mask, fed: tf.Tensor, training: bool = False) -> tf.Tensor:
        return self.encode(source, mask, training).memory  # (B, S, V)


class BidirectionalLabeller(Labeller):
    two_way = True
