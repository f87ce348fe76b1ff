"""A run as a script, a notebook and a Keras file, each tried where the lab cannot be imported."""

import base64
import io
import json
import re
import subprocess
import sys
import zipfile
from dataclasses import replace

import numpy as np
import pytest

import s2s
from benchmarks import exports
from benchmarks.exports import BUILT_IN, OWN, inputs_for, run_scripts, score_in, untrained
from s2s import Refusal, api
from s2s.cli import main
from s2s.config.catalogue import MODELS
from s2s.config.settings import SPECS
from s2s.data import dataset
from s2s.experiments import pretrained
from s2s.export import notebook, runs
from s2s.pairs import read_pairs_file
from s2s.runs import own_code
from s2s.runs.blueprint import source_of
from s2s.tasks import TASKS

CLASHING_MODEL = """from __future__ import annotations
import keras
from keras import layers as task, random
START = solve = "mine"
def main(): raise SystemExit("not for the lab")
class Mine(keras.Model):
    def __init__(self, a, b, c, size):
        super().__init__()
        self.read, self.fed, self.out = task.Embedding(a, size), task.Embedding(b, size), task.Dense(c)
    def call(self, inputs):
        assert START == solve == "mine" and random.normal
        return self.out(self.fed(inputs[1]) * keras.ops.mean(self.read(inputs[0]), 1, keepdims=True))
def build(a, b, c, size):
    return Mine(a, b, c, size)
if __name__ == "__main__":
    main()
"""
CLASHING_TASK = """import random
START = "ab"
def split(text): return text[1:], text[0]
def sample(rng: random.Random, length): return "".join(rng.choices(START + "cd", k=length))
def solve(source): return "".join(split(source))
"""
LETTERS = "xyzw"
HOSTILE = ['"""', "');exit(9)#", "\\", "</script>", "{0}", "$x$", "<end>"]


def doubled(letter):
    return letter * 2


def letters(rng, length):
    return "".join(rng.choices(LETTERS, k=length))


def stammer(source):
    return json.loads('""') + doubled(source[0]) + source


def cases(folder):
    """Every model, cell, task and split at least once; benchmarks/exports.py crosses them."""
    (folder / "clash.py").write_text(CLASHING_MODEL)
    (folder / "a'''b.py").write_text(CLASHING_TASK)
    words = [(a, b, c) for a in HOSTILE for b in HOSTILE for c in ("secret", "private")]
    (folder / "odd.tsv").write_text("".join(f"{c} {a} {b}\t{b} {a} {c}\n" for a, b, c in words))
    splits = [each for each in SPECS["source_split"].choices if each != "characters"]
    korean = exports.korean_pairs(folder)
    return {
        **{name: s2s.load(f"reverse/{name}") for name in BUILT_IN},
        **{name: untrained(cell=name, start_token="zero") for name in CELLS},
        **{name: untrained(task=name, model="repeat-vector") for name in OTHER_TASKS},
        "harmony": s2s.load("harmony/gpt"),
        "lines": untrained(korean, task="lines"),
        "learned places": untrained(task="dates", model="gpt", layers=1),
        "rotary": untrained(model="transformer", positions="rotary"),
        "sampled dot": untrained(model="attention", attention="dot", cell="rnn", teacher_forcing=0.5),
        "characters": untrained(korean, reverse_source=True),
        **{
            s: untrained(folder / "odd.tsv", model="zero-input", source_split=s, target_split=s)
            for s in splits
        },
        "own model": untrained(model=OWN["model"], length="2-6"),
        "clashing names": untrained(model=folder / "clash.py", task=folder / "a'''b.py"),
        "functions": untrained(model=folder / "clash.py", task=(letters, stammer)),
    }


CELLS = SPECS["cell"].choices[1:]
OTHER_TASKS = [
    name for name, task in TASKS.items() if task.generated and not (task.same_length or task.language_model)
]
NAMES = [
    *BUILT_IN,
    *CELLS,
    *OTHER_TASKS,
    *SPECS["source_split"].choices,
    "harmony",
    "lines",
    "learned places",
    "rotary",
    "sampled dot",
    "own model",
    "clashing names",
    "functions",
]
LOOSE = "\ufeff[8, 4, 2, 3, 7]\r\n\n84x37\n０４２１１"


@pytest.fixture(scope="module")
def tried(tmp_path_factory):
    """The models, and what their scripts did, all in one other process."""
    folder = tmp_path_factory.mktemp("exports")
    models = cases(folder)
    scripts = {name: model.export(folder / f"run_{n}.py") for n, (name, model) in enumerate(models.items())}
    jobs = {name: (scripts[name], [], "\n".join(inputs_for(model, 4))) for name, model in models.items()}
    default, new = scripts[SPECS["model"].default], folder / "new.npz"
    jobs |= {
        "loose": (default, [], LOOSE),
        "no operator": (scripts["logic"], [], "74 27"),
        "train": (default, ["--train", "--weights", new], ""),
        "trained": (default, ["--weights", new], "84237"),
        "sample": (scripts["harmony"], ["--sample", "20"], ""),
        "train lines": (scripts["lines"], ["--train", folder / "few.txt"], ""),
        "no weights": (default, ["--weights", "none.npz"], ""),
        "other weights": (scripts["attention"], ["--weights", new], ""),
    }
    (folder / "few.txt").write_text("\n".join(map(str, range(100))))
    # The benchmark trains in full.
    for script, epochs in (
        (default, 7),
        (scripts["lines"], 1),
        (scripts["clashing names"], 1),
        (scripts["sampled dot"], 1),
    ):
        text = script.read_text("utf-8").replace("\nEPOCHS = ", f"\nEPOCHS = {epochs}  # ")
        script.write_text(text.replace("\nMOST_SCORED = ", "\nMOST_SCORED = 100  # "), "utf-8")
    jobs["train own"] = (scripts["clashing names"], ["--train"], "")
    jobs["train sampled"] = (scripts["sampled dot"], ["--train"], "")
    yield models, scripts, dict(zip(jobs, run_scripts(folder, list(jobs.values())), strict=True))
    for registry in (MODELS, TASKS):
        for name in [*filter(own_code.is_own, registry)]:
            del registry[name]
    dataset._generate.cache_clear()


@pytest.mark.parametrize("name", NAMES)
def test_the_script_gives_the_labs_greedy_answers(tried, name):
    model, (status, printed, _) = tried[0][name], tried[2][name]
    assert status == 0
    assert printed.split("\n")[:-1] == model.predict(inputs_for(model, 4), beam=1)
    if not model.settings.architecture.own:
        assert source_of(model.settings)[1] in tried[1][name].read_text("utf-8")


def test_the_script_reads_and_refuses_lines_as_the_lab_does(tried, monkeypatch, capsys):
    logic = tried[0]["logic"].save(tried[1]["logic"].with_suffix(".safetensors"))
    for job, run, typed in (("loose", pretrained.DEFAULT, LOOSE), ("no operator", logic, "74 27")):
        monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(typed.encode())))
        status, (answers, said) = main(["predict", str(run)]), capsys.readouterr()
        assert tried[2][job][:2] == [status, answers]
        # The lab says once what the script says of each answer.
        assert {*tried[2][job][2].splitlines()} == {
            *re.sub(r"For \d+ of the inputs it", "It", said).splitlines()
        }
    assert "cut off at the cap" in tried[2]["no operator"][2]
    assert "read as blanks: ω" in tried[2]["characters"][2].replace("␣ ", "")
    for job, why in (("no weights", "none.npz"), ("other weights", "do not fit")):
        status, _, said = tried[2][job]
        assert status == 2 and why in said and said.count("\n") == 1


def test_train_learns_the_default_task_and_overwrites_no_weights(tried):
    assert tried[2]["train"][:2] == [0, ""] and score_in(tried[2]["train"][2]) >= 0.95
    assert tried[2]["trained"][1] == "7 3 2 4 8\n"
    status, _, said = tried[2]["train own"]
    assert status == 0 and "Exact match" in said and "is left as it was" in said
    assert tried[2]["train sampled"][0] == 0 and "ScheduledSampling(model)" in tried[1][
        "sampled dot"
    ].read_text("utf-8")


def test_a_language_models_script_samples_and_trains(tried):
    status, written, _ = tried[2]["sample"]
    assert status == 0 and sum(map(TASKS["harmony"]().obeys, set(written.splitlines()))) > 10
    assert tried[2]["train lines"][0] == 0 and "perplexity" in tried[2]["train lines"][2]


def test_the_scripts_split_is_the_labs(tried):
    exec(tried[1]["addition"].read_text("utf-8"), script := {"__name__": "imported"})
    training, held_out = script["split"](script["make_pairs"]())
    numbers = [{frozenset(source.split("+")) for source, _ in side} for side in (training, held_out)]
    assert min(map(len, numbers)) > 20 and not numbers[0] & numbers[1]
    assert not dict(held_out).keys() & tried[0]["addition"].data.trained.keys()


def test_the_script_reads_a_file_as_the_lab_did(tried, tmp_path):
    exec(tried[1]["characters"].read_text("utf-8"), script := {"__name__": "imported"})
    rows = ["source,target", '"a, b",가', "", "c,", "d" * 600 + ",노", " e  f ,\u1109\u1175"]
    (path := tmp_path / "pairs.csv").write_text("\r\n".join(rows), "utf-8-sig", newline="")
    pairs = read_pairs_file(str(path), source_split="characters")
    assert (
        script["read_pairs"](path)
        == [("a, b", "가"), ("e f", "시")]
        == [*zip(pairs.sources, pairs.targets, strict=True)]
    )


def test_no_pair_and_no_name_is_written_into_any_export(tried):
    model = tried[0]["words"]
    run = replace(model.run, name="my diary", examples=((model.data.sources[0], model.data.targets[0]),))
    files = {suffix: content for kind in runs.KINDS for suffix, content in runs.contents(run, kind).items()}
    [weights] = [cell for cell in json.loads(files[".ipynb"])["cells"] if "@title" in cell["source"]]
    for content in (*files.values(), base64.b64decode(weights["source"].split("'")[1])):
        for text in ("my diary", "odd.tsv", "secret <", "secret {", "> secret", "} private"):
            assert text.encode() not in content and text.encode("utf-32-le") not in content
    assert b"secret" not in files[".py"] + files[".ipynb"]


def test_the_notebook_runs_alone_from_top_to_bottom(tried, tmp_path):
    model, pairs = tried[0]["characters"], exports.korean_pairs(tmp_path)
    path = model.export(tmp_path / "run.ipynb")
    printed, pictures = exports.run_notebook(path, FILE=str(pairs), EPOCHS=1, MOST_SCORED=5)
    typed, _, answer = next(line for line in printed.split("\n") if " → " in line).partition(" → ")
    assert answer == model.predict(typed, beam=1)
    assert pictures == 3 and "of 5 held-out inputs" in printed


def test_a_keras_file_opens_and_says_when_it_needs_code(tmp_path, capsys):
    import keras

    path = tmp_path / "a.keras"
    assert main(["export", "reverse/attention", "--out", str(path)]) == 0
    assert capsys.readouterr().err == ""
    tokens = json.loads(zipfile.ZipFile(path).read("vocabulary.json"))
    logits = keras.saving.load_model(path)((np.array([[8, 4, 2, 3, 7]]), np.array([[tokens["start"], 7, 3]])))
    assert [tokens["target"][n] for n in np.argmax(logits[0], -1)] == ["7", "3", "2"]
    assert main(["export", "reverse/location-attention", "--out", str(path)]) == 0
    assert "the code of Pointer:" in capsys.readouterr().err


def test_the_pages_downloads_need_no_tensorflow():
    code = """import io, sys, zipfile
sys.modules["keras"] = sys.modules["tensorflow"] = None
from s2s.experiments import pretrained
from s2s.export.runs import download
run = pretrained.load("dates/attention")
name, content = download(run, ".py")
print(name, *zipfile.ZipFile(io.BytesIO(content)).namelist(), download(run, ".ipynb")[0])"""
    printed = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout
    assert printed.split() == [f"dates_attention.{suffix}" for suffix in ("zip", "npz", "py", "ipynb")]


@pytest.mark.parametrize(("out", "edited"), [("a.py", "a.py"), ("a.py", "a.npz"), ("a.ipynb", "a.ipynb")])
def test_only_an_unchanged_export_is_replaced(tmp_path, out, edited):
    s2s.load("reverse/one-way").export(tmp_path / out)
    first = (tmp_path / edited).read_bytes()
    s2s.load("copy/one-way").export(tmp_path / out)
    assert (tmp_path / edited).read_bytes() != first
    for content in (first + b"\n", b"my homework"):
        (tmp_path / edited).write_bytes(content)
        before = {file: file.read_bytes() for file in tmp_path.iterdir()}
        with pytest.raises(Refusal, match=f"{edited} exists"):
            s2s.load("reverse/one-way").export(tmp_path / out)
        assert before == {file: file.read_bytes() for file in tmp_path.iterdir()}


def test_what_cannot_be_exported_is_refused(tried, tmp_path, monkeypatch):
    model = s2s.load("reverse/one-way")
    (tmp_path / "uses.py").write_text("import s2s.text\n" + CLASHING_TASK)
    monkeypatch.setattr(notebook, "MOST_PARAMETERS", 100)
    for each, name, why in (
        (model, "a.txt", "must end in"),
        (model, "copy.py", "would hide"),
        (model, "a.ipynb", "at most 100 weights"),
        (
            api.Trained(replace(model.run, check=tuple(-x for x in model.run.check))),
            "a.py",
            "does not compute",
        ),
        (untrained(task=tmp_path / "uses.py"), "a.py", "imports s2s"),
        (untrained(task=(letters, lambda source: source)), "a.py", "source of <lambda>"),
    ):
        with pytest.raises(Refusal, match=why):
            each.export(tmp_path / name)
    assert [file.name for file in tmp_path.iterdir()] == ["uses.py"]
