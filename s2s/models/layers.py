"""Small parts that the models share: tokens in, stacks of recurrent layers, scores out."""

from typing import Any

import keras
import tensorflow as tf

from s2s.config.settings import Settings
from s2s.models.base import Mask
from s2s.models.cells import State
from s2s.models.recurrent import Recurrent, Trace
from s2s.models.scan import size_of

SMALL_VOCABULARY = 64  # up to here, a product with one-hot rows trains faster than a look-up


def project(x: tf.Tensor, matrix: tf.Tensor) -> tf.Tensor:
    """`x @ matrix`, as one flat product over all positions: its gradient is several times quicker."""
    flat = tf.matmul(tf.reshape(x, (-1, matrix.shape[0])), matrix)
    return tf.reshape(flat, [*(size_of(x, axis) for axis in range(x.shape.rank - 1)), matrix.shape[1]])


def matmul_by_head(a: tf.Tensor, b: tf.Tensor, transpose_b: bool = False) -> tf.Tensor:
    """`tf.matmul` of (B, N, rows, columns). XLA is slow at many small products that transpose on the left."""

    def left_transposed(a: tf.Tensor, b: tf.Tensor) -> tf.Tensor:
        # Merging B and N after the transposition keeps XLA from folding it back into the product.
        merged = (
            tf.reshape(x, (-1, *tf.unstack(tf.shape(x)[2:]))) for x in (tf.linalg.matrix_transpose(a), b)
        )
        return tf.matmul(*merged)

    @tf.custom_gradient
    def product(a: tf.Tensor, b: tf.Tensor) -> Any:
        def gradient(d: tf.Tensor) -> tuple[tf.Tensor, tf.Tensor]:
            d_b = left_transposed(d, a) if transpose_b else left_transposed(a, d)
            return tf.matmul(d, b, transpose_b=not transpose_b), tf.reshape(d_b, tf.shape(b))

        return tf.matmul(a, b, transpose_b=transpose_b), gradient

    return product(a, b)


class Dropout(keras.layers.Dropout):
    """Keras's Dropout, with its noise from an integer hash: TensorFlow's own costs more than an LSTM does."""

    def call(self, x: tf.Tensor, training: bool = False) -> tf.Tensor:
        if not (training and self.rate):
            return x
        first, second = tf.unstack(tf.cast(self.seed_generator.next(), tf.uint32))
        noise = _mix(tf.cast(tf.range(tf.size(x)), tf.uint32) * 0x9E3779B1 + _mix(_mix(first) + second))
        kept = tf.reshape(noise >= int(self.rate * 2**32), tf.shape(x))
        return tf.where(kept, x / (1 - self.rate), 0.0)


def _mix(n: tf.Tensor) -> tf.Tensor:
    """The last stage of MurmurHash3: every bit of the result depends on every bit of `n`."""
    for shift, factor in ((16, 0x85EBCA6B), (13, 0xC2B2AE35)):
        n = tf.bitwise.bitwise_xor(n, tf.bitwise.right_shift(n, shift)) * factor
    return n


class Dense(keras.layers.Dense):
    def call(self, x: tf.Tensor) -> tf.Tensor:
        y = project(x, self.kernel)
        return self.activation(y + self.bias if self.use_bias else y)

    @property
    def kind(self) -> str:
        return f"Dense({self.units})"


class Tokens(keras.layers.Layer):
    """Token numbers (B, T) to vectors (B, T, width). A negative number is an unknown token: all zeros."""

    def __init__(self, symbols: int, form: str, size: int, dropout: float = 0.0, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.symbols, self.form = symbols, form
        self.width = {"one-hot": symbols, "embedding": size, "number": 1}[form]
        self.kind = {"one-hot": f"One-hot({symbols})", "number": "Raw number"}.get(form, "")
        if form == "embedding":
            self.kind = f"Embedding({symbols}, {size})"
            self.embeddings = self.add_weight((symbols, size), "zeros", name="embeddings")
            self.dropout = Dropout(dropout)

    def call(self, ids: tf.Tensor, training: bool = False) -> tf.Tensor:
        ids = tf.cast(ids, tf.int32)
        if self.form == "number":
            return tf.cast(ids, tf.float32)[..., None]
        if self.form == "one-hot":
            return tf.one_hot(ids, self.symbols)
        if self.symbols <= SMALL_VOCABULARY:
            vectors = project(tf.one_hot(ids, self.symbols), self.embeddings)
        else:
            vectors = tf.where(ids[..., None] >= 0, tf.gather(self.embeddings, tf.maximum(ids, 0)), 0.0)
        return self.dropout(vectors, training=training)

    def compute_output_shape(self, input_shape: tuple[int | None, ...]) -> tuple[int | None, ...]:
        return (*input_shape, self.width)


def tokens(settings: Settings, symbols: int, name: str) -> Tokens:
    return Tokens(symbols, settings.input, settings.embedding_size, settings.dropout, name=name)


class Stack(keras.layers.Layer):
    """Recurrent layers on top of one another, each read one way or both, with dropout after each."""

    def __init__(self, settings: Settings, two_way: bool = False, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        directions = ("forward", "backward") if two_way else ("layer",)
        self.levels = [
            [
                Recurrent(settings.hidden, settings.cell, way == "backward", name=f"{way}_{level + 1}")
                for way in directions
            ]
            for level in range(settings.layers)
        ]
        self.dropout = Dropout(settings.dropout)
        self.built = True

    def run(
        self, x: tf.Tensor, states: tuple[State, ...] | None = None, mask: Mask = None, training: bool = False
    ) -> tuple[tf.Tensor, tuple[State, ...], tuple[Trace, ...]]:
        """The top outputs (B, T, H or 2H), each level's last state, and every layer's trace."""
        last, traces = [], []
        for number, level in enumerate(self.levels):
            ways = [layer.run(x, states[number] if states else None, mask) for layer in level]
            x = self.dropout(tf.concat([way.outputs for way in ways], axis=-1), training=training)
            # The two directions' last states are added, so a decoder needs only H units.
            last.append(tuple(tf.add_n(parts) for parts in zip(*(way.last for way in ways), strict=True)))
            traces += ways
        return x, tuple(last), tuple(traces)


def masked_softmax(scores: tf.Tensor, allowed: tf.Tensor | None) -> tf.Tensor:
    """Weights that sum to one along the last axis, with none where `allowed` is false."""
    return tf.nn.softmax(scores if allowed is None else tf.where(allowed, scores, -1e30))
