"""The views show what the model really computed."""

import itertools
import tracemalloc
from dataclasses import replace

import numpy as np
import pytest

import s2s
from s2s.config.catalogue import MODELS
from s2s.data import dataset
from s2s.data.vocabulary import END, Vocabulary
from s2s.engine import inspection, trainer
from s2s.engine.decoding import Decoder
from s2s.engine.scorer import Scorer
from s2s.experiments import scoring
from s2s.runs import summary
from s2s.runs.defaults import resolve
from s2s.views.inspecting import frame_map

SOURCE = "8 4 2 3 7 1 5"  # longer than was trained on, so that the models are unsure


def run_of(name):
    return s2s.load(f"reverse/{name}").run


def softmax(logits):
    return np.exp(logits) / np.exp(logits).sum(-1, keepdims=True)


def test_the_shown_gates_give_the_shown_states_and_those_give_the_output():
    run = run_of("teacher-forced")
    inside = inspection.inside(run, None, SOURCE)
    (encoder,), (decoder,) = inside.encoder.values(), inside.decoder.values()
    cell = 0
    for layer in (encoder, decoder):  # the decoder starts from the encoder's last cell
        for t in range(7):
            cell = layer["forget gate"][t] * cell + layer["input gate"][t] * layer["candidate"][t]
            np.testing.assert_allclose(layer["cell state"][t], cell, atol=1e-4)
            np.testing.assert_allclose(
                layer["hidden state"][t], layer["output gate"][t] * np.tanh(cell), atol=1e-4
            )
    np.testing.assert_allclose(inside.context, [*encoder["hidden state"][-1], *encoder["cell state"][-1]])
    probabilities = softmax(
        decoder["hidden state"] @ run.weights["scores/kernel"] + run.weights["scores/bias"]
    )
    assert " ".join(map(str, probabilities.argmax(1))) == s2s.Trained(run).predict(SOURCE)
    shown = [step[0].probability for step in inside.decoding.likeliest]
    np.testing.assert_allclose(shown, probabilities.max(1), atol=1e-4)


def test_both_directions_of_a_labeller_are_shown_in_the_order_of_the_source():
    run = run_of("bidirectional")
    inside = inspection.inside(run, None, SOURCE)
    states = np.concatenate(
        [inside.encoder[f"reader_1/{way}"]["hidden state"] for way in ("forward", "backward")], 1
    )
    labels = (states @ run.weights["scores/kernel"] + run.weights["scores/bias"]).argmax(1)
    assert tuple(map(str, labels)) == inside.decoding.written


@pytest.mark.parametrize("name", [name for name, model in MODELS.items() if model.link == "attention"])
def test_attention_rows_sum_to_one_and_the_last_replayed_map_is_the_live_one(name):
    run = run_of(name)
    attention = inspection.inside(run, None, SOURCE).attention
    assert attention.shape[2:] == (7, 7)
    if run.settings.architecture.decoder_only:  # the rest of each row is on the output so far
        assert attention.min() >= 0 and attention.sum(-1).max() <= 1 + 1e-5
    else:
        np.testing.assert_allclose(attention.sum(-1), 1, atol=1e-5)
    live = inspection.inside(run, None, run.examples[0][0]).attention[-1].mean(0)
    np.testing.assert_allclose(frame_map(run, run.frames[-1]).values, live, atol=0.003)


@pytest.mark.parametrize("name", [name for name, model in MODELS.items() if model.reads_tokens])
def test_forcing_the_token_that_it_chose_changes_nothing(name):
    run = run_of(name)
    written = inspection.inside(run, None, SOURCE).decoding.written
    for step, token in enumerate(written):
        result = inspection.what_if(run, None, SOURCE, step, token)
        assert result.forced == result.free


def test_forcing_another_token_feeds_it_to_the_next_step():
    result = inspection.what_if(run_of("teacher-forced"), None, "8 4 2 3 7", 1, "9")
    assert result.forced.written[:2] == ("7", "9")
    assert result.forced.fed[2] == "9"
    assert result.forced.likeliest[2] != result.free.likeliest[2]
    assert result.teacher_forced.fed == ("<start>", "7", "3", "2", "4")


def test_a_wide_beam_equals_exhaustive_search_with_a_real_model():
    model = s2s.train(examples=100, epochs=1)
    keras_model, outputs = model.keras_model(), np.array(list(itertools.product(range(10), repeat=3)))
    fed = np.pad(outputs[:, :-1], [(0, 0), (1, 0)], constant_values=10)
    for source in ([8, 4, 2], [0, 0, 7], [5, 1, 9]):
        probabilities = softmax(keras_model((np.tile(source, (1000, 1)), fed)).numpy())
        totals = np.take_along_axis(probabilities, outputs[..., None], 2).prod(axis=(1, 2))
        beam = inspection.beam(model.run, " ".join(map(str, source)), 100)
        assert beam.best == " ".join(map(str, outputs[totals.argmax()]))
        assert beam.steps[-1][0].probability == pytest.approx(totals.max(), rel=1e-3)


@pytest.mark.parametrize(
    "look",
    [
        lambda run: inspection.beam(run, "1+1", 4),
        lambda run: inspection.inside(run, None, "1+1"),
        lambda run: inspection.what_if(run, None, "1+1", 0, ""),
        lambda run: Scorer(run.settings, run.facts, {"1+1": ("2" * 200,)}).validate(Decoder(run)),
    ],
    ids=["beam", "inside", "what if", "validation"],
)
def test_no_look_keeps_every_steps_scores(look):
    steps, symbols = 200, 10_000
    data = dataset.generate(settings := resolve({"task": "addition", "hidden": 4, "examples": 100}))
    vocabulary = Vocabulary(tuple(map(str, range(symbols))), marks=True)
    facts = replace(data.facts, target_vocabulary=vocabulary, longest_target=steps)
    run = trainer.begin(settings, replace(data, facts=facts))
    run.weights["scores/bias"][END] = -99  # so that it writes to the cap
    inspection.inside(replace(run, facts=replace(facts, longest_target=1)), None, "1+1")  # traced by now
    tracemalloc.start()
    try:
        look(run)
        assert tracemalloc.get_traced_memory()[1] < 4 * steps * symbols / 2
    finally:
        tracemalloc.stop()


def test_every_failure_found_is_one_and_none_found_says_how_many_were_tried():
    model = s2s.load("reverse/bidirectional")
    held_out, elsewhere = scoring.failures(model.run, model.data)
    assert (held_out.tried, held_out.wrong) == (800, round(800 * (1 - model.score.exact_match)))
    assert elsewhere.examples
    for row in elsewhere.examples:
        assert model.predict(row.source) == row.predicted != row.source[::-1]


def test_the_shown_python_trains_the_same_weights():
    first = s2s.train(epochs=2, seed=5, learning_rate=0.03, clip=0).train(epochs=1)
    exec(summary.reproduction(first.run)[0], names := {})
    assert all(np.array_equal(first.run.weights[n], array) for n, array in names["model"].run.weights.items())
