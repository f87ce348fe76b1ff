"""An encoder-decoder that is fed its own predictions while it trains.

It is the far end of scheduled sampling (Bengio et al., 2015): training matches generating, so there is no
exposure bias. It learns more slowly, since early on it is fed noise, and it still has only one state.
"""

from typing import Any

import tensorflow as tf

from s2s.models.base import Mask
from s2s.models.teacher_forced import TeacherForced


class FreeRunning(TeacherForced):
    def unroll(self, source: tf.Tensor, mask: Mask, fed: tf.Tensor, training: bool = False) -> tf.Tensor:
        memory, state, _ = self.encode(source, mask, training)

        def choose(before: tuple[tf.Tensor, Any], _: tf.Tensor) -> tuple[tf.Tensor, Any]:
            decoded = self.step(*before, memory)
            return tf.argmax(decoded.logits[:, 0], axis=-1, output_type=tf.int32), decoded.state

        # No gradient passes through a choice, so choose first and then train on the choices in one pass.
        start = fed[:, 0]  # (B,): the only part of the true target's feed that is used
        frozen = tf.nest.map_structure(tf.stop_gradient, state)
        chosen, _ = tf.scan(choose, tf.transpose(fed), (start, frozen))  # (T, B)
        own = tf.concat([start[:, None], tf.transpose(chosen)[:, :-1]], axis=1)  # (B, T)
        return self.decode(own, state, memory, training).logits  # (B, T, V)
