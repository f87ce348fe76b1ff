"""The gradient view, against finite differences of an encoder-decoder written in NumPy."""

import numpy as np
import pytest

import s2s
from s2s.data import dataset
from s2s.engine import gradients, trainer
from s2s.errors import Refusal
from s2s.runs.defaults import resolve

SOURCE = [8, 4, 2, 3]


def untrained(**given):
    settings = resolve({"hidden": 6, "examples": 100} | given)
    return trainer.begin(settings, dataset.generate(settings))


def sigmoid(x):
    return 1 / (1 + np.exp(-x))


def cell(kind, weights, name, token, state):
    """A state is (1, H), or (2, H) for an LSTM."""
    row, recurrent, bias = (weights[f"{name}/{part}"] for part in ("kernel", "recurrent_kernel", "bias"))
    fed, carried = row[token].astype(float), state[0] @ recurrent
    if kind == "rnn":
        return np.tanh(fed + carried + bias)[None]
    if kind == "lstm":
        i, f, g, o = np.split(fed + carried + bias, 4)
        c = sigmoid(f) * state[1] + sigmoid(i) * np.tanh(g)
        return np.stack([sigmoid(o) * np.tanh(c), c])
    (xz, xr, xn), (hz, hr, hn) = np.split(fed + bias[0], 3), np.split(carried + bias[1], 3)
    z = sigmoid(xz + hz)
    return (z * state[0] + (1 - z) * np.tanh(xn + sigmoid(xr + hr) * hn))[None]


def by_finite_differences(run, output):
    kind, weights, target = run.settings.cell, run.weights, SOURCE[::-1]
    blank = np.zeros((1 + (kind == "lstm"), run.settings.hidden))
    ways = (
        {"encoder_1/forward": 1, "encoder_1/backward": -1} if run.settings.bidirectional else {"encoder_1": 1}
    )

    def loss(where, nudge):
        handed = 0
        for name, direction in ways.items():
            state = blank
            for place in range(len(SOURCE))[::direction]:
                state = cell(kind, weights, name, SOURCE[place], state) + nudge * (where == (name, place))
            handed = handed + state
        state = handed
        for place, token in enumerate([10, *target[:output]]):
            state = cell(kind, weights, "decoder_1", token, state) + nudge * (where == ("decoder_1", place))
        logits = state[0] @ weights["scores/kernel"] + weights["scores/bias"]
        return np.log1p(np.exp(np.delete(logits, target[output]) - logits[target[output]]).sum())

    def size(names, place):
        nudges = 1e-5 * np.eye(blank.size).reshape(-1, *blank.shape)
        return np.linalg.norm([loss((n, place), d) - loss((n, place), -d) for n in names for d in nudges])

    sizes = [size(ways, n) for n in range(len(SOURCE))] + [size(["decoder_1"], n) for n in range(output + 1)]
    return np.array(sizes[::-1]) / sizes[-1]


@pytest.mark.parametrize(
    ("run_of", "output"),
    [
        (lambda: untrained(cell="rnn"), 3),
        (lambda: untrained(cell="gru"), 1),
        (lambda: untrained(cell="lstm", bidirectional=True), 2),
        (lambda: s2s.load("reverse/teacher-forced").run, 3),
    ],
    ids=["rnn", "gru", "two-way lstm", "trained lstm"],
)
def test_the_gradient_at_each_step_is_that_of_finite_differences(run_of, output):
    found = gradients.reach(run := run_of(), None, " ".join(map(str, SOURCE)), output)
    np.testing.assert_allclose(found.shares, by_finite_differences(run, output), rtol=2e-3)
    assert (found.decoder_steps, found.outputs) == (output + 1, 4)


def test_before_training_means_the_weights_that_a_run_with_that_cell_starts_from():
    shown = gradients.reach(untrained(cell="gru", seed=3), None, "8 4 2 3", untrained="rnn")
    assert shown == gradients.reach(untrained(cell="rnn", seed=3), None, "8 4 2 3")


def test_a_very_long_input_is_refused():
    with pytest.raises(Refusal, match="shorter input"):
        gradients.reach(untrained(cell="rnn"), None, " ".join("1" * 200))
