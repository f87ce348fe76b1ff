"""An encoder-decoder whose decoder is fed nothing but zeros.

It is the unconditioned decoder of Srivastava et al., "Unsupervised Learning of Video Representations using
LSTMs" (2015). Training and generating are the same, so there is no exposure bias. It fails on long inputs:
the state alone must hold the source and count how much of it has been written.
"""

import tensorflow as tf

from s2s.models.teacher_forced import TeacherForced


class ZeroInput(TeacherForced):
    def decoder_input(self, fed: tf.Tensor, training: bool) -> tf.Tensor:
        return tf.zeros_like(fed, tf.float32)[..., None]  # (B, T, 1), whatever came before
