"""The quick layers against Keras's own."""

from functools import partial

import numpy as np
import pytest

import s2s.engine  # noqa: F401  (sets TensorFlow up)

# isort: split
import keras
import tensorflow as tf

from s2s.engine.fast.layers import matmul_by_head
from s2s.engine.fast.swap import swap


@pytest.mark.parametrize("masked", [False, True])
@pytest.mark.parametrize("backwards", [False, True])
@pytest.mark.parametrize("cell", ["LSTM", "GRU", "SimpleRNN"])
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
    state = [noise(3, units) for _ in range(2 if cell == "LSTM" else 1)]
    mask = tf.sequence_mask([6, 2, 4]) if masked else None
    options = {"return_sequences": True, "return_state": True, "go_backwards": backwards}
    theirs, ours = (getattr(keras.layers, cell)(units, **options) for _ in range(2))
    swap([ours])
    assert "call" in vars(ours)
    for layer in (theirs, ours):
        layer.build(x.shape)
    weights = [noise(*weight.shape).numpy() * (7 / units) ** 0.5 for weight in theirs.weights]

    def results(layer, x):
        with tf.GradientTape() as tape:
            tape.watch([x, *state])
            outputs, *last = layer(x, initial_state=state, mask=mask)
            loss = tf.reduce_sum(outputs * weigh) + tf.reduce_sum(tf.stack(last) ** 2)
        return [outputs, *last, *tape.gradient(loss, [x, *state, *layer.trainable_weights])]

    for layer in (theirs, ours):
        layer.set_weights(weights)
    our_results = partial(results, ours)
    if mode != "eager":
        spec = tf.TensorSpec((None, None, features) if "any size" in mode else x.shape)
        our_results = tf.function(our_results, [spec], autograph=False, jit_compile="compiled" in mode)
    for expected, found in zip(results(theirs, x), our_results(x), strict=True):
        np.testing.assert_allclose(found, expected, atol=2e-5)


L = keras.layers
STOCK = {
    "two ways": lambda: L.Bidirectional(L.GRU(3, return_sequences=True, return_state=True)),
    "two ways, last": lambda: L.Bidirectional(L.LSTM(3)),
    "two ways, summed": lambda: L.Bidirectional(L.LSTM(3, return_sequences=True), merge_mode="sum"),
    "zeros when masked": lambda: L.LSTM(3, zero_output_for_mask=True),
    "another activation": lambda: L.LSTM(3, activation="relu"),
    "the older GRU": lambda: L.GRU(3, reset_after=False),
    "no bias": lambda: L.GRU(3, use_bias=False),
    "norm": L.LayerNormalization,
    "norm over time": lambda: L.LayerNormalization(axis=1),
    "at each step": lambda: L.TimeDistributed(L.Dense(3)),
    "dense": lambda: L.Dense(3, "gelu"),
    "embedding": lambda: L.Embedding(9, 3),
}


@pytest.mark.parametrize("name", STOCK)
def test_the_swap_changes_no_layers_result(name):
    layer, rng = STOCK[name](), np.random.default_rng(0)
    x = rng.integers(-1, 9, (2, 4)) if name == "embedding" else rng.normal(size=(2, 4, 5)).astype("float32")
    mask = tf.constant([[False, True, False, True], [True, True, False, False]])
    call = partial(
        layer, tf.constant(x), **{"mask": mask} if isinstance(layer, L.RNN | L.Bidirectional) else {}
    )
    call()
    layer.set_weights([rng.normal(size=weight.shape) for weight in layer.weights])
    before = tf.nest.flatten(call())
    swap(layer._flatten_layers())
    for expected, found in zip(
        before,
        tf.nest.flatten(tf.function(lambda: call(), jit_compile=name == "embedding", autograph=False)()),
        strict=True,
    ):
        np.testing.assert_allclose(found, expected, atol=2e-5)


@pytest.mark.parametrize("rate", [0.1, 0.6])
def test_dropout_silences_its_share_afresh_each_time_and_keeps_the_mean(rate):
    swap([layer := L.Dropout(rate, seed=1)])
    first, second = (layer(tf.ones((200, 200)), training=True).numpy() for _ in range(2))
    assert np.mean(first == 0) == pytest.approx(rate, abs=0.01)
    assert np.mean((first == 0) & (second == 0)) == pytest.approx(rate**2, abs=0.01)
    assert first.mean() == pytest.approx(1, abs=0.03)
    assert layer(tf.ones(9)).numpy().all()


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
