"""Heads, positions and embeddings, against a Transformer and a GPT written in NumPy."""

import re
from dataclasses import replace

import numpy as np
import pytest

import s2s
from benchmarks.visitor import Screen
from s2s.config.catalogue import MODELS
from s2s.data import dataset
from s2s.data.internals import Head
from s2s.data.vocabulary import Vocabulary
from s2s.engine import embeddings, heads, positions, trainer
from s2s.errors import Refusal
from s2s.runs import own_code
from s2s.runs.defaults import resolve
from s2s.views.embeddings import scatter
from s2s.views.heads import weights_map, worked_out
from s2s.views.positions import shuffled

SOURCE = "8 4 2 3 7"


def untrained(**given):
    settings = resolve(
        {"model": "transformer", "hidden": 8, "heads": 2, "examples": 100} | given, strict=False
    )
    return trainer.begin(settings, dataset.generate(settings))


def softmax(x):
    return np.exp(x - np.logaddexp.reduce(x, axis=-1, keepdims=True))


def sines(count, size):
    angles = np.arange(count)[:, None] / 10_000 ** (np.arange(0, size, 2) / size)
    return np.stack([np.sin(angles), np.cos(angles)], axis=-1).reshape(count, size)


def in_numpy(run, fed, off):
    """The output's probabilities, and each attention's queries, keys, values and weights by its name."""
    w, size, seen = run.weights, run.settings.hidden, {}

    def dense(name, x):
        return x @ w[f"{name}/kernel"] + w[f"{name}/bias"]

    def norm(name, x):
        return (x - x.mean(-1, keepdims=True)) / np.sqrt(x.var(-1, keepdims=True) + 1e-5) * w[f"{name}/gamma"]

    def attend(name, x, other, causal):
        parts = dense(f"{name}/queries", x), *np.split(dense(f"{name}/keys_values", other), 2, axis=1)
        q, k, v = (np.stack(np.split(part, run.settings.heads, axis=1)) for part in parts)
        scores = q @ k.swapaxes(1, 2) / np.sqrt(q.shape[-1])
        weights = softmax(np.where(np.tri(len(x)), scores, -np.inf) if causal else scores)
        seen[name] = q, k, v, weights
        read = [each * ((name, n) not in off) for n, each in enumerate(weights @ v)]
        return dense(f"{name}/merge", np.concatenate(read, axis=1))

    def stack(side, x, encoded=None):
        for name in (f"{side}_{n + 1}" for n in range(run.settings.layers)):
            normed = norm(f"{name}/self_norm", x)
            x = x + attend(f"{name}/self_attention", normed, normed, side == "decoder")
            if encoded is not None:
                x = x + attend(f"{name}/source_attention", norm(f"{name}/source_norm", x), encoded, False)
            wide = np.maximum(0, dense(f"{name}/widen", norm(f"{name}/feed_norm", x)))
            x = x + dense(f"{name}/narrow", wide)
        return norm(f"{side}_norm", x)

    read = w["source_tokens/embeddings"][[*map(int, SOURCE.split())]] * size**0.5
    written = w["fed_tokens/embeddings"][[10, *map(int, fed[1:])]] * size**0.5
    if run.settings.model == "gpt":
        x = stack("decoder", np.vstack([read, written]) + w["places/embeddings"] * size**0.5)[5:]
    else:
        x = stack("decoder", written + sines(5, size), stack("encoder", read + sines(5, size)))
    return softmax(dense("scores", x)), seen


NAMES = {"encoder": "encoder_{}/self_attention", "decoder": "decoder_{}/self_attention"}
NAMES["cross"] = "decoder_{}/source_attention"


@pytest.mark.parametrize("off", [(), (Head(0, 1), Head(1, 0), Head(1, 3))], ids=["whole", "heads off"])
@pytest.mark.parametrize("model", ["transformer", "gpt"])
def test_every_head_is_numpys(model, off):
    run = s2s.load(f"reverse/{model}").run
    opened = heads.opened(run, None, SOURCE, off)
    names = [NAMES[each.kind].format(each.layer) for each in opened.attentions]
    output, seen = in_numpy(run, opened.decoding.fed, [(names[place], number) for place, number in off])
    assert sorted(names) == sorted(seen)
    for name, each in zip(names, opened.attentions, strict=True):
        for shown, expected in zip(
            (each.queries, each.keys, each.values, each.weights), seen[name], strict=True
        ):
            np.testing.assert_allclose(shown, expected, atol=2e-4)
        np.testing.assert_allclose(softmax(each.scores(2)), each.weights[2], atol=1e-4)
        assert each.weights.shape[1:] == (len(each.rows), len(each.columns))
        ahead = np.tri(len(each.rows)) == 0
        assert (np.isnan(weights_map(each, 0).values) == (ahead & (each.kind == "decoder"))).all()
    shown = [step[0].probability for step in opened.decoding.likeliest]
    np.testing.assert_allclose(shown, output.max(axis=1), atol=1e-4)


def test_the_worked_weight_is_written_with_the_models_numbers():
    run = s2s.load("reverse/transformer").run
    opened = heads.opened(run, None, SOURCE)
    q, k, v, weights = (
        part[1] for part in in_numpy(run, opened.decoding.fed, ())[1][NAMES["decoder"].format(1)]
    )
    masked = next(each for each in opened.attentions if each.kind == "decoder")
    text = Screen(worked_out(masked, 1, 3, 2)).text.replace("−", "-")

    def after(words, count):
        return [*map(float, re.findall(r"-?\d+\.\d+", text.partition(words)[2])[:count])]

    product = q[3] @ k[2]
    np.testing.assert_allclose(after("add up", 25), [product, *q[3], *k[2], *q[3] * k[2]], atol=0.006)
    np.testing.assert_allclose(after("Scale", 2), [product, product / 8**0.5], atol=0.006)
    np.testing.assert_allclose(after("gives it", 1), 100 * weights[3, 2], atol=0.06)
    expected = [*v[2], weights[3, 2], *weights[3, 2] * v[2], *weights[3] @ v]
    np.testing.assert_allclose(after("value of", 25), expected, atol=0.006)
    assert "masked" not in text and "masked" in worked_out(masked, 1, 2, 3)


def with_stock_attention(source_symbols, fed_symbols, target_symbols, hidden):
    import keras

    source, fed = keras.Input((None,), dtype="int32"), keras.Input((None,), dtype="int32")
    read = keras.layers.Embedding(source_symbols, hidden, name="read")(source)
    x = keras.layers.Embedding(fed_symbols, hidden)(fed)
    x = keras.layers.MultiHeadAttention(2, 3)(x, x, use_causal_mask=True)
    x = keras.layers.MultiHeadAttention(2, 3, value_dim=5, name="cross")(x, value=read)
    return keras.Model((source, fed), keras.layers.Dense(target_symbols)(x))


@pytest.fixture
def stock_model():
    yield (name := own_code.register("model", with_stock_attention))
    del MODELS[name]


def test_keras_own_multi_head_attention_opens_too(stock_model):
    run = untrained(model=stock_model)
    masked, cross = heads.opened(run, None, SOURCE).attentions
    assert (masked.kind, cross.kind) == ("decoder", "cross")
    assert (masked.allowed == np.tri(5)).all() and cross.allowed.all()
    read = run.weights["read/embeddings"][[8, 4, 2, 3, 7]]
    values = read @ run.weights["cross/value/kernel"][:, 1] + run.weights["cross/value/bias"][1]
    np.testing.assert_allclose(cross.values[1], values, atol=1e-5)
    for each in (masked, cross):
        np.testing.assert_allclose(softmax(each.scores(1)), each.weights[1], atol=1e-5)
    deaf = (heads.opened(run, None, s, [Head(1, 0), Head(1, 1)]).decoding for s in (SOURCE, "1 1 0 9 5"))
    assert len({each.likeliest for each in deaf}) == 1  # the source no longer matters
    assert [each.name for each in embeddings.projected(run, None)] == ["Source tokens", "Output tokens"]


def test_too_many_weights_are_refused(monkeypatch):
    monkeypatch.setattr(heads, "MOST_WEIGHTS", 299)  # three layers of four heads, five by five
    with pytest.raises(Refusal, match="shorter input"):
        heads.opened(s2s.load("reverse/transformer").run, None, SOURCE)


def test_the_picture_of_added_positions_is_the_formula_or_the_learned_table():
    np.testing.assert_allclose(
        positions.places(s2s.load("reverse/transformer").run, None).added, sines(16, 32), atol=1e-5
    )
    run = s2s.load("reverse/gpt").run
    table = run.weights["places/embeddings"] * run.settings.hidden**0.5
    np.testing.assert_allclose(positions.places(run, None).added, np.pad(table, [(0, 6), (0, 0)]), atol=1e-5)


def test_rotary_positions_add_nothing_and_turn_the_key_a_radian_a_place():
    places = positions.places(untrained(positions="rotary"), None)
    fastest = places.keys[:, 0] + 1j * places.keys[:, 2]
    np.testing.assert_allclose(fastest, fastest[0] * np.exp(1j * np.arange(16)), atol=1e-5)
    assert not places.added.any()


def test_only_without_positions_do_shuffled_sources_give_one_answer():
    blind = untrained(positions="none")
    assert np.ptp(positions.places(blind, None).keys, axis=0).max() < 1e-6
    assert "All 4 orders gave the same answer" in shuffled(positions.orders(blind, None, SOURCE))
    orders = positions.orders(s2s.load("reverse/transformer").run, None, SOURCE)
    assert all(each.written == each.expected == each.source[::-1] for each in orders)
    assert "4 orders gave 4 different answers" in shuffled(orders)
    assert "only one order" in shuffled(positions.orders(blind, None, "1 1"))


def test_embeddings_are_projected_on_their_first_two_principal_components():
    model = s2s.load("reverse/gpt")
    tables = ("source_tokens", "fed_tokens")
    for name, shown in zip(tables, embeddings.projected(model.run, model.data), strict=True):
        vectors = model.run.weights[f"{name}/embeddings"][[*map(int, shown.tokens)]]
        variances, directions = np.linalg.eigh(np.cov(vectors.T))
        expected = (vectors - vectors.mean(axis=0)) @ directions[:, :-3:-1]
        np.testing.assert_allclose(shown.points, expected * np.sign(expected[0] * shown.points[0]), atol=1e-5)
        assert shown.kept == pytest.approx(variances[-2:].sum() / variances.sum())


def test_of_a_big_vocabulary_the_commonest_are_drawn():
    data = dataset.generate(settings := resolve({"model": "transformer", "hidden": 8, "examples": 100}))
    words = Vocabulary((*(f"<w{n}>" for n in range(5000)), *"0123456789"), marks=False)
    data = replace(data, facts=replace(data.facts, source_vocabulary=words))
    shown, _ = embeddings.projected(trainer.begin(settings, data), data)
    assert set(shown.tokens[:10]) == set("0123456789")
    assert "The commonest 60 of 5,010 tokens" in (drawn := scatter(shown)) and "<w1>" not in drawn
