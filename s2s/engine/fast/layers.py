"""Keras's layers without a state, as XLA computes them quickest. Each takes the layer that it stands for."""

from typing import Any

import keras
import tensorflow as tf

from s2s.engine.fast.scan import size_of

PRODUCTS = {"bntd,bnsd->bnts": True, "bnts,bnsd->bntd": False, "bth,bsh->bts": True}  # is b transposed?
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


def einsum(operation: Any, a: tf.Tensor, b: tf.Tensor) -> tf.Tensor:
    multiply = matmul_by_head if a.shape.rank == 4 else tf.matmul
    return multiply(a, b, transpose_b=PRODUCTS[operation.subscripts])


def dropout(layer: keras.Layer, inputs: tf.Tensor, training: bool = False) -> tf.Tensor:
    """With its noise from an integer hash: TensorFlow's own costs more than an LSTM does."""
    if not (training and layer.rate):
        return inputs
    first, second = tf.unstack(tf.cast(layer.seed_generator.next(), tf.uint32))
    noise = _mix(tf.cast(tf.range(tf.size(inputs)), tf.uint32) * 0x9E3779B1 + _mix(_mix(first) + second))
    kept = tf.reshape(noise >= int(layer.rate * 2**32), tf.shape(inputs))
    return tf.where(kept, inputs / (1 - layer.rate), 0.0)


def _mix(n: tf.Tensor) -> tf.Tensor:
    """The last stage of MurmurHash3: every bit of the result depends on every bit of `n`."""
    for shift, factor in ((16, 0x85EBCA6B), (13, 0xC2B2AE35)):
        n = tf.bitwise.bitwise_xor(n, tf.bitwise.right_shift(n, shift)) * factor
    return n


def dense(layer: keras.Layer, inputs: tf.Tensor, training: Any = None) -> tf.Tensor:
    y = project(tf.cast(inputs, tf.float32), layer.kernel)
    return layer.activation(y + layer.bias if layer.use_bias else y)


def time_distributed(
    layer: keras.Layer, inputs: tf.Tensor, training: Any = None, mask: Any = None
) -> tf.Tensor:
    """Every step as one batch. Keras's own fails on a single step, if the length is unknown while tracing."""

    def merged(x: tf.Tensor) -> tf.Tensor:
        return tf.reshape(x, (-1, *(size_of(x, axis) for axis in range(2, x.shape.rank))))

    masks = {"mask": merged(mask)} if mask is not None and layer.layer._call_has_mask_arg else {}
    y = layer.layer(merged(inputs), training=training, **masks)
    rest = (size_of(y, axis) for axis in range(1, y.shape.rank))
    return tf.reshape(y, (size_of(inputs, 0), size_of(inputs, 1), *rest))


def embedding(layer: keras.Layer, inputs: tf.Tensor) -> tf.Tensor:
    if not tf.__internal__.get_enclosing_xla_context():  # a look-up is slow only to train
        return type(layer).call(layer, inputs)
    ids = tf.cast(inputs, tf.int32)
    ids = tf.where(ids < 0, ids + layer.input_dim, ids)  # Keras counts these from the end
    return project(tf.one_hot(ids, layer.input_dim), layer.embeddings)


def reversible_embedding(layer: keras.Layer, inputs: tf.Tensor, reverse: bool = False) -> tf.Tensor:
    return project(inputs, tf.transpose(layer.embeddings)) if reverse else type(layer).call(layer, inputs)


def layer_norm(layer: keras.Layer, inputs: tf.Tensor) -> tf.Tensor:
    if list(layer.axis) != [inputs.shape.rank - 1]:
        return type(layer).call(layer, inputs)
    x = inputs - tf.reduce_mean(inputs, axis=-1, keepdims=True)
    x *= tf.math.rsqrt(tf.reduce_mean(x * x, axis=-1, keepdims=True) + layer.epsilon)
    x = x * layer.gamma if layer.scale else x
    return x + layer.beta if layer.center else x
