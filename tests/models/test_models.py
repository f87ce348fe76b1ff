"""What must hold for every model."""

import json
import os
import subprocess
import sys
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
from s2s.runs.blueprint import build_arguments, source_of
from s2s.runs.defaults import resolve
from s2s.runs.run import Arrays

VARIANTS = [
    *({"model": model} for model in MODELS),
    {"model": "attention", "attention": "additive", "cell": "gru", "layers": 2, "input": "embedding"},
    {"model": "repeat-vector", "layers": 2, "input": "number", "reverse_source": True},
    {"model": "transformer", "layers": 2, "heads": 3, "task": "addition"},
    {"model": "attention", "attention": "dot", "cell": "rnn", "layers": 2},
    {"model": "transformer", "positions": "learned"},
    {"model": "transformer", "positions": "rotary"},
    {"model": "gpt", "positions": "rotary", "task": "addition", "layers": 1},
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


def stock_logits(model, source, fed):
    """From Keras's own layers, with nothing swapped."""
    stock, run = model.keras_model(), model.run
    if len(stock.inputs) == 2:
        return stock((source, fed)).numpy()
    longer = run.settings.architecture.builder()(
        **build_arguments(run.settings, run.facts) | {"steps": fed.shape[1]}
    )
    longer.set_weights(stock.get_weights())
    return longer(source).numpy()


def test_stepping_equals_the_stock_model_on_a_padded_batch(untrained):
    run, sources = untrained.run, sources_of(untrained)
    tokens, log_p = stepped(untrained, sources)
    encoded = run.facts.encode_sources(run.settings, sources)
    fed = np.pad(tokens[:, :-1], [(0, 0), (1, 0)], constant_values=Decoder(run).start)
    logits = stock_logits(untrained, run.facts.source_rows(run.settings, encoded, np.arange(3)), fed)
    real = np.arange(fed.shape[1]) < encoded.lengths[:, None]
    expected = logits - np.log(np.exp(logits).sum(-1, keepdims=True))
    np.testing.assert_allclose(log_p[real], expected[real], atol=1e-4)


def test_the_decoder_gives_the_top_states_that_the_scores_are_made_from(untrained):
    run, glimpses = untrained.run, []
    decoder, sources = Decoder(run), run.facts.encode_sources(run.settings, sources_of(untrained)[:1])
    encoded = decoder.encode(sources, np.arange(1))
    decoder.search(encoded, sources.lengths, glimpses=glimpses, stop_at_end=False)
    assert encoded.top.shape[:2] == (1, sources.lengths[0])
    top = encoded.top.numpy()[0] if glimpses[0].top is None else np.concatenate([g.top for g in glimpses])
    if "scores/kernel" in run.weights and "combine/kernel" not in run.weights:
        logits = top @ run.weights["scores/kernel"] + run.weights["scores/bias"]
        (log_p,) = stepped(untrained, sources_of(untrained)[:1])[1]
        np.testing.assert_allclose(logits - logits[:, :1], log_p - log_p[:, :1], atol=1e-4)


ALONE = """
import json, sys, keras, numpy as np
sys.modules["s2s"] = None
for name, (text, arguments) in json.load(open("models.json")).items():
    if "register_keras_serializable" not in text:
        keras.saving.load_model(f"{name}.keras")  # before any of its code has been run
    exec(text, pasted := {})
    source, fed = np.array([[8, 4, 2, 3, 7]]), np.array([[10, 7, 3, 2, 4]])
    loaded, model = keras.saving.load_model(f"{name}.keras"), pasted["build"](**arguments)
    logits = loaded((source, fed) if len(loaded.inputs) == 2 else source).numpy()
    assert logits.argmax(-1).tolist() == [[7, 3, 2, 4, 8]], name
    source = np.array([[8, 4, 2, 3, 7], [5, 1, 9, -1, -1]] * 2)
    inputs = (source, fed.repeat(4, 0)) if len(model.inputs) == 2 else source
    model = pasted["FreeRunning"](model) if name == "free-running" else model
    loss = keras.losses.SparseCategoricalCrossentropy(from_logits=True)
    model.compile(keras.optimizers.Adam(0.03), loss, run_eagerly=name != "transformer")  # quicker
    losses = model.fit(inputs, np.full((4, 5), 3), epochs=3, verbose=0).history["loss"]
    assert losses[-1] < 0.9 * losses[0], name
"""


def test_each_file_trains_alone_under_fit_and_each_saved_model_opens_without_the_lab(tmp_path):
    models = {}
    for name in MODELS.keys() - {"one-way", "zero-input", "teacher-forced"}:  # their files are there already
        model = s2s.load(f"reverse/{name}")
        model.keras_model().save(tmp_path / f"{name}.keras")
        models[name] = source_of(model.settings)[1], build_arguments(model.settings, model.run.facts)
    (tmp_path / "models.json").write_text(json.dumps(models))
    subprocess.run(
        [sys.executable, "-c", ALONE], cwd=tmp_path, env=os.environ | {"PYTHONPATH": ""}, check=True
    )


def test_looking_inside_shows_the_attention_that_decoding_used(untrained):
    run, glimpses, source = untrained.run, [], sources_of(untrained)[0]
    decoder, sources = Decoder(run), run.facts.encode_sources(run.settings, [source])
    decoder.search(decoder.encode(sources, np.arange(1)), decoder.limits(sources.lengths), glimpses=glimpses)
    assert (glimpses[0].attention is not None) == (run.settings.architecture.link == "attention")
    if glimpses[0].attention is not None:
        used = np.stack([each.attention[0] for each in glimpses], axis=2)
        np.testing.assert_allclose(inspection.inside(run, None, source).attention, used, atol=1e-5)


def test_padding_changes_nothing(untrained):
    if not untrained.settings.architecture.skips_padding:
        pytest.skip("its sources are always filled up to one width")
    _, together = stepped(untrained, sources_of(untrained))
    for row, source in enumerate(sources_of(untrained)):
        (alone,) = stepped(untrained, [source])[1]
        np.testing.assert_allclose(together[row, : len(alone)], alone, atol=1e-4)


def test_beam_one_is_greedy_and_a_reload_gives_the_same(untrained, tmp_path):
    run, sources = untrained.run, sources_of(untrained)
    answers, source = (
        untrained.predict(sources),
        run.facts.encode_sources(run.settings, sources[1:2]).values[None],
    )
    beam = inspection.beam(run, sources[1], 1)
    fed = np.full((1, len(beam.steps) + 1), Decoder(run).start)
    for t in range(len(beam.steps)):  # greedy by hand, with no search
        fed[0, t + 1] = stock_logits(untrained, source, fed[:, :-1])[0, t].argmax()
    greedy = run.settings.task_spec.join(run.facts.target_vocabulary.decode(fed[0, 1:].tolist()))
    assert beam.best == answers[1] == greedy
    assert s2s.load(untrained.save(tmp_path / "run.safetensors")).predict(sources) == answers


@pytest.mark.parametrize("model", MODELS)
def test_it_learns_with_its_defaults(model):
    trained = s2s.train(model=model, task="copy" if model == "one-way" else "reverse")
    assert trained.score.exact_match >= 0.99
    assert trained.run.points[0].val_exact_match < 0.5


def test_the_plain_rnn_learns_with_its_defaults_and_shows_a_state_and_no_gates():
    trained = s2s.train(cell="rnn")
    assert trained.score.exact_match >= 0.99
    inside = inspection.inside(trained.run, None, "8 4 2 3 7")
    assert [[*layer] for layer in (*inside.encoder.values(), *inside.decoder.values())] == [
        ["hidden state"]
    ] * 2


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
    assert model.run.facts == model.data.facts and model.run.check
    held_out = model.data.sample()
    if model.run.task.language_model:
        assert model.evaluate().overall.loss == pytest.approx(model.score.loss, abs=0.002)
        return
    right = [
        answer in truth
        for answer, truth in zip(model.predict(list(held_out)), held_out.values(), strict=True)
    ]
    assert np.mean(right) == pytest.approx(model.score.exact_match, abs=0.002)


def test_the_earlier_names_of_pretrained_runs_still_open_them():
    assert s2s.load("reverse/attention@1-10").settings.lengths == range(1, 11)
    assert s2s.load("reverse/bidirectional@compare").run is pretrained.load(pretrained.COMPARED[0])


def test_location_attention_carries_on_to_500_digits_and_attention_does_not():
    assert s2s.load("reverse/location-attention-1-10").evaluate([500])[500].exact_match >= 0.99
    assert s2s.load("reverse/attention-1-10").evaluate([30])[30].exact_match < 0.05
