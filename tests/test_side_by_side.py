"""A comparison that is shared with a real helper process."""

import threading

import psutil
import pytest

import s2s
from s2s.api import side_by_side
from s2s.workers.process import Process
from tests.server.conftest import wait_for

NOTEBOOK = """
import keras
WIDTH = 6
def build(source_symbols, fed_symbols, target_symbols, hidden):
    source, fed = (keras.Input((None,), dtype="int32") for _ in range(2))
    state = keras.layers.GRU(hidden)(keras.layers.Embedding(source_symbols, WIDTH)(source))
    fed_in = keras.layers.Embedding(fed_symbols, WIDTH)(fed)
    states = keras.layers.GRU(hidden, return_sequences=True)(fed_in, initial_state=state)
    return keras.Model((source, fed), keras.layers.Dense(target_symbols)(states))
"""


@pytest.mark.usefixtures("registries_as_they_were")
def test_a_notebooks_model_trains_in_a_helper_which_may_die_and_ends_with_the_same_weights(
    monkeypatch, words_file
):
    exec(NOTEBOOK, cell := {"__name__": "__main__"})
    given = {
        "data": words_file,
        "vary": "learning_rate",
        "values": [0.01, 0.02, 0.03],
        "hidden": 8,
        "epochs": 4,
    }
    monkeypatch.setenv("S2S_WORKERS", "1")
    in_turn = s2s.compare([cell["build"]], **given)

    monkeypatch.setenv("S2S_WORKERS", "2")
    monkeypatch.setattr(side_by_side, "COMPILE_SECONDS", -100)  # so that even this is worth a helper
    monkeypatch.setattr("s2s.api.SLICE_SECONDS", 0)
    call, slices, watched = Process.call, [], []

    def spied(helper, function, arguments):
        if function.endswith(":_advance"):
            slices.append(helper.pid)
            if len(slices) == 2:
                helper.kill()
        return call(helper, function, arguments)

    def watch(model):
        wait_for(lambda: len(slices) == 2)
        watched.append((model.settings, model.run.step, threading.current_thread()))

    monkeypatch.setattr(Process, "call", spied)
    at_once = s2s.compare([cell["build"]], watch=watch, **given)
    assert not psutil.pid_exists(slices[0])
    for one, other in zip(in_turn.models, at_once.models, strict=True):
        assert all((one.run.weights[name] == array).all() for name, array in other.run.weights.items())
        steps = [step for settings, step, _ in watched if settings == other.settings]
        assert steps == sorted(set(steps)) and steps[-1] == other.run.last_step
    assert {thread for *_, thread in watched} == {threading.current_thread()}
