"""What must hold for every model."""

from dataclasses import replace

import numpy as np
import pytest

import s2s
from s2s import api
from s2s.config.catalogue import MODELS
from s2s.config.recipes import RECIPES
from s2s.data import dataset
from s2s.engine import inspection, trainer
from s2s.engine.decoding import Decoder
from s2s.experiments import pretrained
from s2s.runs.defaults import resolve
from s2s.runs.run import Arrays

VARIANTS = [
    *({"model": model} for model in MODELS),
    {"model": "attention", "attention": "additive", "cell": "gru", "layers": 2, "input": "embedding"},
    {"model": "repeat-vector", "layers": 2, "input": "number", "reverse_source": True},
    {"model": "transformer", "layers": 2, "heads": 3, "task": "addition"},
]


@pytest.fixture(scope="module", params=VARIANTS, ids=lambda given: " ".join(map(str, given.values())))
def untrained(request):
    """With weights large enough for every part to matter."""
    settings = resolve(request.param | {"hidden": 10, "examples": 200})
    run, rng = trainer.begin(settings, dataset.generate(settings)), np.random.default_rng(0)
    weights = {name: rng.normal(0, 0.5, w.shape).astype(np.float32) for name, w in run.weights.items()}
    return api.Trained(replace(run, arrays=Arrays(weights)))


def sources_of(model):
    return (
        ["84237+1", "5+9", "61+70"]
        if model.settings.task == "addition"
        else ["8 4 2 3 7 1 1", "5 9", "6 1 7 0"]
    )


def stepped(model, sources):
    """The tokens (N, T) and log-probabilities (N, T, V) of greedy decoding, as one batch."""
    decoder, choices = Decoder(model.run), []
    encoded = model.run.facts.encode_sources(model.settings, sources)
    rows = np.arange(len(sources))
    found = decoder.search(
        decoder.encode(encoded, rows), encoded.lengths, watch=choices.append, stop_at_end=False
    )
    return found.tokens[:, 0], np.stack([choice.log_probabilities[:, 0] for choice in choices], axis=1)


def test_stepping_equals_the_training_pass(untrained):
    source = sources_of(untrained)[:1]
    tokens, log_p = stepped(untrained, source)
    ids = untrained.run.facts.encode_sources(untrained.settings, source).values[None]
    fed = np.array([[Decoder(untrained.run).start, *tokens[0, :-1]]], np.int32)
    logits = untrained.keras_model().unroll(ids, None, fed).numpy()
    np.testing.assert_allclose(log_p, logits - np.log(np.exp(logits).sum(-1, keepdims=True)), atol=1e-4)


def test_padding_changes_nothing(untrained):
    _, together = stepped(untrained, sources_of(untrained))
    for row, source in enumerate(sources_of(untrained)):
        (alone,) = stepped(untrained, [source])[1]
        np.testing.assert_allclose(together[row, : len(alone)], alone, atol=1e-4)


def test_beam_one_is_greedy_and_a_reload_gives_the_same(untrained, tmp_path):
    sources = sources_of(untrained)
    answers = untrained.predict(sources)
    assert [inspection.beam(untrained.run, source, 1).best for source in sources] == answers
    assert s2s.load(untrained.save(tmp_path / "run.safetensors")).predict(sources) == answers


@pytest.mark.parametrize("model", MODELS)
def test_it_learns_with_its_defaults(model):
    trained = s2s.train(model=model, task="copy" if model == "one-way" else "reverse")
    assert trained.score.exact_match >= 0.99
    assert trained.run.points[0].val_exact_match < 0.5


def test_one_way_gets_only_the_digits_that_it_has_read():
    (group,) = s2s.load("reverse/one-way").evaluate([5]).groups
    assert max(group.by_position[:2]) < 0.15 < 0.99 < min(group.by_position[2:])


def test_repeat_vector_is_a_real_sequential():
    import keras

    model = s2s.load("reverse/repeat-vector").keras_model()
    assert isinstance(model, keras.Sequential)
    assert model(np.array([[8, 4, 2, 3, 7]])).numpy().argmax(-1).tolist() == [[7, 3, 2, 4, 8]]


@pytest.mark.parametrize(
    "recipe", [recipe for recipe in RECIPES.values() if recipe.parameters], ids=lambda r: r.name
)
def test_a_recipe_has_the_tutorials_parameter_count(recipe):
    settings = resolve({"recipe": recipe.name, "examples": 100})
    assert trainer.begin(settings, dataset.generate(settings)).parameters == recipe.parameters


@pytest.mark.parametrize("name", pretrained.NAMES)
def test_a_pretrained_run_has_todays_settings_and_earns_its_score(name):
    model = s2s.load(name)
    assert model.settings == pretrained.settings_of(name)
    assert model.run.facts == model.data.facts
    held_out = model.data.sample()
    right = [
        answer in truth
        for answer, truth in zip(model.predict(list(held_out)), held_out.values(), strict=True)
    ]
    assert np.mean(right) == pytest.approx(model.score.exact_match, abs=0.002)


def test_location_attention_carries_on_to_500_digits_and_attention_does_not():
    assert s2s.load("reverse/location-attention@1-10").evaluate([500])[500].exact_match >= 0.99
    assert s2s.load("reverse/attention@1-10").evaluate([30])[30].exact_match < 0.05
