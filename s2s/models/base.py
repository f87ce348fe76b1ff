"""What every model offers the trainer and the decoder.

A model writes `encode` and `decode`. Training decodes all T steps at once; generating decodes one at a time.
Shapes: B batch, S source length, T target length, H hidden, V vocabulary.
"""

from typing import Any, NamedTuple, TypeAlias

import keras
import tensorflow as tf

from s2s.models.recurrent import Trace

Mask: TypeAlias = tf.Tensor | None  # (B, S), true at real tokens; None when nothing is padded


class Sizes(NamedTuple):
    source: int  # symbols that the encoder reads
    fed: int  # symbols that the decoder reads: the target's, and the start token
    target: int  # symbols that it writes
    steps: int  # the output length that it is trained at


class Encoded(NamedTuple):
    memory: Any  # what the decoder may look at, and never changes
    state: Any  # what the decoder starts from; batch first
    traces: tuple[Trace, ...] = ()


class Decoded(NamedTuple):
    logits: tf.Tensor  # (B, T, V)
    state: Any
    traces: tuple[Trace, ...] = ()
    attention: tf.Tensor | None = None  # (B, layers, heads, T, S)


class Seq2Seq(keras.Model):
    def encode(self, source: tf.Tensor, mask: Mask, training: bool = False) -> Encoded:
        raise NotImplementedError

    def decode(self, fed: tf.Tensor, state: Any, memory: Any, training: bool = False) -> Decoded:
        """`fed` (B, T) holds the token before each output: the start token, then the output so far."""
        raise NotImplementedError

    def step(self, token: tf.Tensor, state: Any, memory: Any) -> Decoded:
        return self.decode(token[:, None], state, memory)

    def unroll(self, source: tf.Tensor, mask: Mask, fed: tf.Tensor, training: bool = False) -> tf.Tensor:
        """The whole-sequence pass that is trained; `fed` is the true target, shifted right by one."""
        memory, state, _ = self.encode(source, mask, training)
        return self.decode(fed, state, memory, training).logits  # (B, T, V)

    def call(self, inputs: tuple[tf.Tensor, tf.Tensor], training: bool = False) -> tf.Tensor:
        source, fed = inputs
        return self.unroll(source, None, fed, training)
