"""The classic encoder-decoder (Sutskever, Vinyals and Le, "Sequence to Sequence Learning", 2014).

The encoder's last state is the decoder's first. While training, the decoder is fed the true previous token
(teacher forcing); when generating, it is fed its own. It fails when the source outgrows that one state, and
after a mistake, since training never showed it one (exposure bias).
"""

from typing import Any

import tensorflow as tf

from s2s.config.settings import Settings
from s2s.models.base import Decoded, Encoded, Mask, Seq2Seq, Sizes
from s2s.models.layers import Dense, Stack, tokens


class TeacherForced(Seq2Seq):
    def __init__(self, settings: Settings, sizes: Sizes) -> None:
        super().__init__()
        two_way = settings.bidirectional or settings.architecture.two_way
        self.source_tokens = tokens(settings, sizes.source, "source_tokens")
        self.encoder = Stack(settings, two_way, name="encoder")
        if settings.architecture.reads_tokens:
            self.fed_tokens = tokens(settings, sizes.fed, "fed_tokens")
        self.decoder = Stack(settings, name="decoder")
        self.scores = Dense(sizes.target, name="scores")

    def read(self, source: tf.Tensor, mask: Mask, training: bool) -> tuple[tf.Tensor, Any, Any]:
        x = self.source_tokens(source, training=training)  # (B, S, features)
        return self.encoder.run(x, mask=mask, training=training)  # outputs (B, S, H), last state, traces

    def encode(self, source: tf.Tensor, mask: Mask, training: bool = False) -> Encoded:
        _, state, traces = self.read(source, mask, training)
        return Encoded(memory=(), state=state, traces=traces)  # only the last state, (B, H), is passed on

    def decoder_input(self, fed: tf.Tensor, training: bool) -> tf.Tensor:
        return self.fed_tokens(fed, training=training)  # (B, T, features)

    def decode(self, fed: tf.Tensor, state: Any, memory: Any, training: bool = False) -> Decoded:
        x = self.decoder_input(fed, training)  # (B, T, features)
        x, state, traces = self.decoder.run(x, state, training=training)  # (B, T, H)
        return Decoded(self.scores(x), state, traces)  # (B, T, V)
