"""A user's own models and tasks, and the self-check that ties a run to its code."""

import json
import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

import s2s
from s2s import Refusal
from s2s.cli import main
from s2s.config.catalogue import MODELS
from s2s.data import dataset
from s2s.engine import inspection, network, trainer
from s2s.runs import own_code, runfile
from s2s.runs.blueprint import source_of
from s2s.runs.defaults import resolve

EXAMPLES = Path(__file__).parents[2] / "examples"
MODEL, TASK = EXAMPLES / "gru_attention.py", EXAMPLES / "run_lengths.py"
SMALL = """import keras
L = keras.layers
def build(a, b, c, hidden):
    source, fed = keras.Input((None,)), keras.Input((None,))
    state = L.GRU(hidden)(L.Embedding(a, hidden)(source))
    x = L.Embedding(b, hidden)(fed)
    x = L.GRU(hidden, return_sequences=True)(x, initial_state=state)
    return keras.Model([source, fed], L.Dense(c)(x))
"""
TINY = {"hidden": 6, "examples": 100, "epochs": 1}


pytestmark = pytest.mark.usefixtures("registries_as_they_were")


def file(folder, text, name="mine.py"):
    (folder / name).write_text(text)
    return folder / name


def test_the_examples_learn_and_every_command_takes_them(tmp_path, capsys):
    def command(*words):
        return main([*map(str, words)]), *capsys.readouterr()

    code, run = ("--model", MODEL, "--task", TASK), tmp_path / "run.safetensors"
    small = ("--hidden", 24, "--examples", 2000, "--learning-rate", 0.02, "--length", "3-6")
    result = json.loads(command("train", *code, *small, "--epochs", 12, "--out", run, "--json")[1])
    assert result["score"]["exact_match"] > 0.95
    assert b"GRU(" in run.read_bytes() and b"keras." not in run.read_bytes()
    assert command("predict", run, "aabccc", "abbd", *code)[:2] == (0, "a2b1c3\na1b2d1\n")
    assert (
        json.loads(command("evaluate", run, "--lengths", 6, "--json", *code)[1])["groups"][0]["exact_match"]
        > 0.9
    )
    assert command("train", "--resume", run, "--epochs", 1, *code)[0] == 0
    assert command("compare", "--runs", run, run, *code)[0] == 0
    status, _, said = command("predict", run, "aab", "--task", TASK)
    assert status == 2 and "needs its model, gru_attention.py, again" in said

    raced = command("compare", "--models", "zero-input", *code, *small, "--epochs", 1, "--json")[1]
    assert [each["model"] for each in json.loads(raced)["runs"]] == ["zero-input", "gru_attention.py"]

    model = s2s.load(run, MODEL, TASK)
    assert source_of(model.settings) == (MODEL.name, MODEL.read_text())
    inside = inspection.inside(model.run, None, "abbd")
    assert inside.attention.shape == (1, 1, 7, 5) and len(inside.encoder) == 2
    alone = inspection.beam(model.run, "dda", 1).best
    assert model.predict(["dda", "abcdabcdabcd"])[0] == alone  # a longer neighbour adds no padding

    changed = file(tmp_path, TASK.read_text().replace('"abcd"', '"abce"'))
    assert "does not make the examples" in command("evaluate", run, "--model", MODEL, "--task", changed)[2]


def test_functions_with_any_stock_layer_train_repeatably_and_changed_code_is_refused(tmp_path):
    import keras

    def builder(activation):
        class Mine(keras.Model):
            def __init__(self, a, b, c, hidden):
                super().__init__()
                self.source, self.fed = (
                    keras.layers.Embedding(a, 4, trainable=False),
                    keras.layers.Embedding(b, 4),
                )
                self.noise, self.scores = (
                    keras.layers.GaussianNoise(0.1),
                    keras.layers.TimeDistributed(keras.layers.Dense(c)),
                )
                self.encoder = keras.layers.SimpleRNN(hidden, activation, kernel_initializer="he_normal")
                self.decoder = keras.layers.GRU(hidden, return_sequences=True)

            def call(self, inputs):
                state = self.encoder(self.noise(self.source(inputs[0])))
                return self.scores(self.decoder(self.fed(inputs[1]), initial_state=state))

        return lambda a, b, c, hidden: Mine(a, b, c, hidden)

    build, task = builder("tanh"), (lambda rng, n: str(rng.randrange(10**n)), lambda source: source[0])
    model = s2s.train(model=build, task=task, **TINY)
    run, data = trainer.begin(model.settings, model.data), model.data
    assert not np.array_equal(
        *(
            s2s.api.begin(resolve(model.settings.applied() | {"seed": n}), data).run.weights[
                "simple_rnn_1/kernel"
            ]
            for n in (0, 1)
        )
    )
    while not run.ending:
        run = trainer.advance(run, data, 1)
    assert all(np.array_equal(array, model.run.weights[name]) for name, array in run.weights.items())

    saved = model.save(tmp_path / "run")
    assert s2s.load(saved, builder("tanh"), task).predict("123") == model.predict("123")
    changed = s2s.load(saved, builder("relu"), task)
    for use in (
        lambda: changed.predict("123"),
        changed.evaluate,
        changed.keras_model,
        lambda: changed.train(1),
    ):
        with pytest.raises(Refusal, match="does not compute what it did"):
            use()


def test_an_edit_to_one_of_the_labs_own_models_is_refused_too(monkeypatch, capsys):
    monkeypatch.setattr("s2s.models.location_attention.SHARPNESS", 4.5)
    monkeypatch.setattr(network, "_network", network._network.__wrapped__)
    assert main(["predict", "reverse/location-attention", "84237"]) == 2
    assert "location_attention.py does not compute" in capsys.readouterr().err


@pytest.mark.parametrize(
    ("old", "new", "sentence"),
    [
        ("L.Dense(c)", "L.Dense(b)", r"shape \(2, 5, 11\), and must have \(2, 5, 10\)"),
        ("return_sequences=True", "", "return_sequences=True"),
        ("L.Dense(c)", "L.Dense(c, 'softmax')", "ends in a softmax"),
        ("hidden)(fed)", "hidden)(fed); x = L.Conv1D(4, 3, padding='same')(x)", "can see the token"),
        ("L.Dense(c)(x)", "L.Dense(c)(L.BatchNormalization()(x))", "LayerNormalization"),
        ("L.Dense(c)", "L.Dense(c, kernel_regularizer='l2')", "no regularizer"),
        ("(a, hidden)", "(a, hidden, mask_zero=True)", "0 is a digit"),
        ("keras.Input((None,)),", "keras.Input((5,)),", "any length"),
        ("L.Embedding(b,", "L.Embedding(c,", "not in"),
        ("L.Embedding(b,", "L.Embeding(b,", r"mine.py, line 6, `x = L.Embeding.*AttributeError"),
        ("def build(", "def build((", "mine.py, line 3.*SyntaxError"),
        ("def build", "def make", "must define a function named build"),
        ("return keras", "keras", "must return a keras.Model"),
    ],
)
def test_a_mistake_in_a_model_gets_its_sentence(tmp_path, old, new, sentence):
    with pytest.raises(Refusal, match=sentence):
        s2s.train(model=file(tmp_path, SMALL.replace(old, new)), **TINY)


@pytest.mark.parametrize(
    ("sample", "solve", "sentence"),
    [
        ("str(rng.random())", "random.choice('ab')", "two answers"),
        ("kept.append(str(rng.random())) or kept[-1]", "kept[-1]", "two answers"),
        ("str(random.random())", "source", "only from its rng"),
        ("[1, 2]", "source", "must return text"),
        ("'same'", "source", "too few different sources"),
        ("str(rng.randrange(9))", "str(1 / int(source))", "line 3, `def solve.*ZeroDivisionError"),
    ],
)
def test_a_mistake_in_a_task_gets_its_sentence(tmp_path, sample, solve, sentence):
    text = f"import random; kept = []\ndef sample(rng, length): return {sample}\n"
    text += f"def solve(source): return {solve}"
    with pytest.raises(Refusal, match=sentence):
        s2s.train(task=file(tmp_path, text), **TINY)


def test_a_task_that_ignores_its_length_is_never_tested_on_what_was_trained():
    task = own_code.register("task", (lambda rng, _: str(rng.randrange(300)), lambda source: source))
    settings = resolve({"task": task, "examples": 500})
    assert not dataset.unseen(settings, 9, 100).keys() & dataset.generate(settings).trained.keys()


def test_neither_a_setting_nor_a_run_file_can_load_a_path(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    run = s2s.api.begin(*s2s.api.settle(own_code.with_names({"model": file(tmp_path, SMALL)} | TINY)))
    run.save("run")
    del MODELS["mine.py"]
    with pytest.raises(Refusal, match="must be one of"):
        resolve({"model": "mine.py"})
    with pytest.raises(Refusal, match="holds no code"):
        runfile.load(Path("run"))
    assert "mine.py" not in MODELS


SERVED = """
import sys
from s2s.config.settings import SPECS
from s2s.runs import own_code
from s2s.runs.defaults import resolve
from s2s.workers.process import Process
own_code.offer(sys.argv[1:3], sys.argv[3:])
assert SPECS["model"].choices[-1] == "mine.py" and SPECS["task"].choices[-1] == "run_lengths.py"
both = [resolve({"model": name, "task": "run_lengths.py"}) for name in SPECS["model"].choices[-2:]]
assert [each.architecture.link for each in both] == ["attention", "vector"] and both[1].architecture.recurrent
worker = Process(0)
result = worker.call("s2s.server.jobs:warm_up", (both[1], False))
worker.end()
assert result is None and "tensorflow" not in sys.modules, result
"""


def test_a_server_checks_its_code_and_hands_it_to_workers_without_loading_tensorflow(tmp_path):
    command = [sys.executable, "-c", SERVED, MODEL, file(tmp_path, SMALL), TASK]
    subprocess.run(command, env=os.environ | {"PYTHONPATH": str(EXAMPLES.parent)}, check=True)
