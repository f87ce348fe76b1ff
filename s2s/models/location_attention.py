"""Attention by position: a pointer walks along the source.

After Ray Chowdhury and Caragea, "Monotonic Location Attention for Length Generalization" (2023). A gate
picks the direction, and each step moves the pointer on by up to one place. Nothing depends on how long the
source is, so a walk learned on 10 digits holds for 500. It fails where the answer is no such walk.
"""

from typing import Any, NamedTuple

import tensorflow as tf

from s2s.config.settings import Settings
from s2s.models.base import Decoded, Encoded, Mask, Sizes
from s2s.models.layers import Dense, masked_softmax
from s2s.models.teacher_forced import TeacherForced

SHARPNESS = 5.0  # pushes the gate and the moves towards exactly 0 or 1
NARROWEST = 0.27


class Memory(NamedTuple):
    values: tf.Tensor  # (B, S, 2H), in the order of the walk
    forwards: tf.Tensor  # (B, 1, 1): the gate
    mirror: tf.Tensor  # (B, S): each position's opposite within the unpadded source
    allowed: Mask


class LocationAttention(TeacherForced):
    def __init__(self, settings: Settings, sizes: Sizes) -> None:
        super().__init__(settings, sizes)
        self.direction = Dense(1, name="direction")
        self.walk = Dense(2, name="move_and_width")
        self.combine = Dense(settings.hidden, "tanh", name="combine")

    def encode(self, source: tf.Tensor, mask: Mask, training: bool = False) -> Encoded:
        values, state, traces = self.read(source, mask, training)  # (B, S, 2H)
        real = tf.ones_like(source) if mask is None else tf.cast(mask, tf.int32)  # (B, S)
        mirror = tf.cumsum(real, axis=1, exclusive=True, reverse=True)  # (B, S): n - 1, ..., 1, 0
        forwards = tf.sigmoid(SHARPNESS * self.direction(state[-1][0]))[:, None]  # (B, 1, 1)
        backwards = tf.matmul(tf.one_hot(mirror, tf.shape(source)[1]), values)  # (B, S, 2H)
        values = forwards * values + (1 - forwards) * backwards
        pointer = tf.zeros_like(forwards[:, 0]) - 1  # (B, 1): one move before the first position
        return Encoded(Memory(values, forwards, mirror, mask), (state, pointer), traces)

    def decode(self, fed: tf.Tensor, state: Any, memory: Memory, training: bool = False) -> Decoded:
        state, pointer = state
        x, state, traces = self.decoder.run(self.decoder_input(fed, training), state, training=training)
        move, width = tf.split(tf.transpose(self.walk(x), [1, 0, 2]), 2, axis=-1)  # each (T, B, 1)
        move, width = tf.sigmoid(SHARPNESS * move), tf.nn.relu(width) + NARROWEST
        places = tf.range(tf.shape(memory.values)[1], dtype=tf.float32)  # (S,)

        def attend(centre: tf.Tensor, width: tf.Tensor) -> tf.Tensor:
            return masked_softmax(-0.5 * tf.square((places - centre) / width), memory.allowed)  # (..., B, S)

        def advance(pointer: tf.Tensor, step: tuple[tf.Tensor, tf.Tensor]) -> tf.Tensor:
            # The pointer settles on the mean attended place, so small errors do not add up.
            return tf.reduce_sum(attend(pointer + step[0], step[1]) * places, axis=-1, keepdims=True)

        if fed.shape[1] == 1:
            after = advance(pointer, (move[0], width[0]))[None]
        else:
            after = tf.scan(advance, (move, width), pointer)  # (T, B, 1)
        before = tf.concat([pointer[None], after[:-1]], axis=0)  # (T, B, 1)
        weights = tf.transpose(attend(before + move, width), [1, 0, 2])  # (B, T, S)
        context = tf.matmul(weights, memory.values)  # (B, T, 2H)
        logits = self.scores(self.combine(context))  # (B, T, V)
        return Decoded(logits, (state, after[-1]), traces, on_source(weights, memory)[:, None, None])


def on_source(weights: tf.Tensor, memory: Memory) -> tf.Tensor:
    """The same weights, on the source as it was typed and not in the order of the walk."""
    mirrored = tf.gather(weights, memory.mirror, axis=2, batch_dims=1)  # (B, T, S)
    weights = memory.forwards * weights + (1 - memory.forwards) * mirrored
    return weights if memory.allowed is None else tf.where(memory.allowed[:, None], weights, 0.0)
