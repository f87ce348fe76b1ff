"""The model files' attention and positions, against the papers' formulas in NumPy."""

import numpy as np
import pytest

import s2s.engine  # noqa: F401  (sets TensorFlow up)

# isort: split
import keras

from s2s.config.settings import SPECS
from s2s.models import attention, gpt, transformer

H = 8
SOURCE, FED = np.array([[8, 4, 2, 3, 7]]), np.array([[10, 7, 3, 2]])
POSITIONS = SPECS["positions"].choices


def built(file, **arguments):
    model, rng = file.build(10, 11, 10, H, **arguments), np.random.default_rng(0)
    model.set_weights([rng.normal(0, 0.5, weight.shape) for weight in model.weights])
    return model


def softmax(scores):
    odds = np.exp(scores - scores.max(axis=-1, keepdims=True))
    return odds / odds.sum(axis=-1, keepdims=True)


@pytest.mark.parametrize("bidirectional", [False, True])
@pytest.mark.parametrize("score", SPECS["attention"].choices)
def test_each_score_is_its_papers_formula(score, bidirectional):
    model = built(attention, attention=score, bidirectional=bidirectional, cell="rnn")
    encoder, decoder, weights = (
        model.get_layer(n).output for n in ("encoder_1", "decoder_1", "source_weights")
    )
    outputs = keras.Model(model.inputs, [encoder[0], decoder, weights])([SOURCE, FED])
    states, queries, found = (each.numpy()[0] for each in outputs)
    learned = {layer.name: layer.get_weights() for layer in model.layers if "attention_" in layer.name}

    def formula(q, h):
        if score == "dot":
            assert not learned
            return q @ h.reshape(-1, H).sum(axis=0)
        if score == "multiplicative":
            return q @ (learned["attention_keys"][0].T / np.sqrt(H)) @ h
        (w, b), (u,), (v,) = (learned[f"attention_{name}"] for name in ("queries", "keys", "energy"))
        return v[:, 0] @ np.tanh(q @ w + h @ u + b)

    expected = softmax(np.array([[formula(q, h) for h in states] for q in queries]))
    np.testing.assert_allclose(found, expected, atol=1e-5)


@pytest.mark.parametrize("positions", POSITIONS)
def test_gpt_is_one_causal_sequence(positions):
    """The table of learned places is two short here, so the last two tokens get none."""
    model = built(gpt, layers=2, heads=2, positions=positions, longest_source=4, longest_target=3)

    def weights(layer, name):
        return layer.get_layer(name).get_weights()

    def dense(layer, name, x):
        kernel, bias = weights(layer, name)
        return x @ kernel + bias

    def norm(layer, name, x):
        return (
            (x - x.mean(1, keepdims=True)) / np.sqrt(x.var(1, keepdims=True) + 1e-5) * weights(layer, name)[0]
        )

    def turned(x):
        pairs = (x[:, :2] + 1j * x[:, 2:]) * np.exp(1j * place * 10_000 ** -np.array([0, 0.5]))
        return np.hstack([pairs.real, pairs.imag]) if positions == "rotary" else x

    place = np.arange(9)[:, None]
    x = np.vstack([weights(model, "source_tokens")[0][SOURCE[0]], weights(model, "fed_tokens")[0][FED[0]]])
    x *= np.sqrt(H)
    if positions == "learned":
        x[:7] += weights(model, "places")[0] * np.sqrt(H)
    if positions == "sines":
        angle = place / 10_000 ** (np.arange(0, H, 2) / H)
        x += np.stack([np.sin(angle), np.cos(angle)], axis=-1).reshape(9, H)
    for block in (model.get_layer(f"decoder_{n}") for n in (1, 2)):
        normed, heads, read = norm(block, "self_norm", x), block.get_layer("self_attention"), []
        parts = np.split(np.hstack([dense(heads, name, normed) for name in ("queries", "keys_values")]), 6, 1)
        for q, k, v in (parts[0::2], parts[1::2]):
            read.append(softmax(np.where(np.tri(9), turned(q) @ turned(k).T / 2, -np.inf)) @ v)
        x = x + dense(heads, "merge", np.hstack(read))
        x = x + dense(block, "narrow", dense(block, "widen", norm(block, "feed_norm", x)).clip(0))
    expected = dense(model, "scores", norm(model, "decoder_norm", x))[5:]
    np.testing.assert_allclose(model((SOURCE, FED))[0], expected, atol=1e-4)


@pytest.mark.parametrize("source", [SOURCE, SOURCE[:, :1], SOURCE[:, :0]], ids=["five", "one", "empty"])
def test_gpt_cannot_see_ahead(source):
    fed = np.where(np.eye(4), 5, FED)  # row t has another token at step t
    logits = built(gpt)((source.repeat(5, 0), np.vstack([FED, fed]))).numpy()
    changed = np.abs(logits[1:] - logits[0]).max(axis=-1) > 1e-5
    np.testing.assert_array_equal(changed, np.tri(4).T)


@pytest.mark.parametrize("positions", POSITIONS)
def test_the_transformer_knows_order_only_from_its_positions(positions):
    model = built(transformer, positions=positions, longest_source=3, longest_target=2)
    one, other = model((np.vstack([SOURCE, SOURCE[:, [1, 0, 2, 3, 4]]]), FED.repeat(2, 0)))
    assert np.allclose(one, other, atol=1e-5) == (positions == "none")
    one, other = model((np.vstack([SOURCE, SOURCE[:, [0, 1, 2, 4, 3]]]), FED.repeat(2, 0)))  # past the table
    assert np.allclose(one, other, atol=1e-5) == (positions in ("none", "learned"))
