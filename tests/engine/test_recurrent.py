"""The lab's recurrent layer against Keras's own."""

from functools import partial

import numpy as np
import pytest

import s2s.engine  # noqa: F401  (sets TensorFlow up)

# isort: split
import keras
import tensorflow as tf

from s2s.models.layers import matmul_by_head
from s2s.models.recurrent import Recurrent


@pytest.mark.filterwarnings("ignore:Layer .* was passed an input with a mask")
@pytest.mark.parametrize("masked", [False, True])
@pytest.mark.parametrize("backwards", [False, True])
@pytest.mark.parametrize("cell", ["lstm", "gru"])
@pytest.mark.parametrize(
    ("units", "features", "mode"),
    [(7, 5, "eager"), (7, 4, "any size"), (128, 6, "compiled"), (128, 5, "compiled for any size")],
)
def test_outputs_and_gradients_equal_those_of_keras(units, features, mode, cell, backwards, masked):
    """The sizes cover odd and even rows, spare columns, and both ways of summing over time."""
    rng = np.random.default_rng(0)

    def noise(*shape):
        return tf.constant(rng.normal(0, 0.5, shape), tf.float32)

    x, weigh = noise(3, 6, features), noise(3, 6, units)
    state = [noise(3, units) for _ in range(2 if cell == "lstm" else 1)]
    mask = tf.sequence_mask([6, 2, 4]) if masked else None
    real = tf.cast(mask, tf.float32)[..., None] if masked else 1.0
    theirs = getattr(keras.layers, cell.upper())(
        units, return_sequences=True, return_state=True, go_backwards=backwards
    )
    ours = Recurrent(units, cell, backwards)
    for layer in (theirs, ours):
        layer.build(x.shape)
    weights = [noise(*weight.shape).numpy() * (7 / units) ** 0.5 for weight in theirs.weights]

    def with_keras(x):
        outputs, *last = theirs(x, initial_state=state, mask=mask)
        return outputs[:, ::-1] if backwards else outputs, last

    def with_ours(x):
        trace = ours.run(x, tuple(state), mask)
        return trace.outputs, trace.last

    def results(layer, run, x):
        with tf.GradientTape() as tape:
            tape.watch([x, *state])
            outputs, last = run(x)
            loss = tf.reduce_sum(outputs * weigh * real) + tf.reduce_sum(tf.stack(last) ** 2)
        return [outputs * real, *last, *tape.gradient(loss, [x, *state, *layer.trainable_weights])]

    for layer in (theirs, ours):
        layer.set_weights(weights)
    our_results = partial(results, ours, with_ours)
    if mode != "eager":
        spec = tf.TensorSpec((None, None, features) if "any size" in mode else x.shape)
        our_results = tf.function(our_results, [spec], autograph=False, jit_compile="compiled" in mode)
    for expected, found in zip(results(theirs, with_keras, x), our_results(x), strict=True):
        np.testing.assert_allclose(found, expected, atol=2e-5)


@pytest.mark.parametrize("transpose_b", [False, True])
def test_products_by_head_have_the_gradients_of_plain_ones(transpose_b):
    rng = np.random.default_rng(0)
    shapes = (2, 3, 4, 5), (2, 3, 6, 5) if transpose_b else (2, 3, 5, 6), (2, 3, 4, 6)
    a, b, weigh = (tf.constant(rng.normal(size=shape), tf.float32) for shape in shapes)
    results = []
    for multiply in (tf.matmul, matmul_by_head):
        with tf.GradientTape() as tape:
            tape.watch([a, b])
            product = multiply(a, b, transpose_b=transpose_b)
        results.append([product, *tape.gradient(product, [a, b], weigh)])
    for expected, found in zip(*results, strict=True):
        np.testing.assert_allclose(found, expected, atol=1e-5)
