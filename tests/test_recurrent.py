"""The lab's recurrent layer against Keras's own."""

import numpy as np
import pytest

import s2s.engine  # noqa: F401  (sets TensorFlow up)

# isort: split
import keras
import tensorflow as tf

from s2s.models.recurrent import Recurrent


@pytest.mark.filterwarnings("ignore:Layer .* was passed an input with a mask")
@pytest.mark.parametrize("masked", [False, True])
@pytest.mark.parametrize("backwards", [False, True])
@pytest.mark.parametrize("cell", ["lstm", "gru"])
def test_outputs_and_gradients_equal_those_of_keras(cell, backwards, masked):
    rng = np.random.default_rng(0)

    def noise(*shape):
        return tf.constant(rng.normal(0, 0.5, shape), tf.float32)

    x, weigh, state = noise(3, 6, 5), noise(3, 6, 7), [noise(3, 7) for _ in range(2 if cell == "lstm" else 1)]
    mask = tf.sequence_mask([6, 2, 4]) if masked else None
    real = tf.cast(mask, tf.float32)[..., None] if masked else 1.0
    theirs = getattr(keras.layers, cell.upper())(
        7, return_sequences=True, return_state=True, go_backwards=backwards
    )
    ours = Recurrent(7, cell, backwards)
    for layer in (theirs, ours):
        layer.build(x.shape)
    weights = [noise(*weight.shape).numpy() for weight in theirs.weights]

    def with_keras():
        outputs, *last = theirs(x, initial_state=state, mask=mask)
        return outputs[:, ::-1] if backwards else outputs, last

    def with_ours():
        trace = ours.run(x, tuple(state), mask)
        return trace.outputs, trace.last

    results = []
    for layer, run in ((theirs, with_keras), (ours, with_ours)):
        layer.set_weights(weights)
        with tf.GradientTape() as tape:
            tape.watch([x, *state])
            outputs, last = run()
            loss = tf.reduce_sum(outputs * weigh * real) + tf.reduce_sum(tf.stack(last) ** 2)
        results.append([outputs * real, *last, *tape.gradient(loss, [x, *state, *layer.trainable_weights])])
    for expected, found in zip(*results, strict=True):
        np.testing.assert_allclose(found, expected, atol=2e-5)
