import io
import json
import signal
import subprocess
import sys
import time
from dataclasses import replace

import pytest

import s2s
from s2s.cli import main
from s2s.cli.output import progress_bar, report_reading
from s2s.pairs import WHOLE_LINES, read_pairs


@pytest.fixture
def cli(capsys):
    def run(*words):
        status = main([str(word) for word in words])
        return status, *capsys.readouterr()

    return run


def test_help_and_list_load_neither_tensorflow_nor_gradio():
    script = (
        "import sys; from s2s.cli import main; main(['list'])\n"
        "try: main(['--help'])\nfinally: assert not {'tensorflow', 'gradio'} & set(sys.modules)"
    )
    printed = subprocess.run(
        [sys.executable, "-c", script], capture_output=True, encoding="utf-8", check=True
    ).stdout
    assert all(name in printed for name in ("classic-logic", "reverse/attention-1-10", "dates", "evaluate"))


def test_the_time_left_leaves_out_compiling(capsys):
    run = s2s.load("reverse/teacher-forced").run
    early = replace(run, ending=None, segments=(replace(run.segments[0], done=20),), training_seconds=1.0)
    with progress_bar(early) as show:
        show(replace(early, seconds=500.0))
    assert "2 min left" in capsys.readouterr().err


def test_a_list_is_reported_as_lines(capsys):
    report_reading(read_pairs("ada\nbo\n", separator=WHOLE_LINES))
    assert capsys.readouterr().err.startswith("pasted text: 2 lines (split into characters).")


def test_train_predict_and_evaluate(cli, tmp_path):
    status, out, _ = cli("train", "--out", run := tmp_path / "run.safetensors", "--json")
    result = json.loads(out)
    assert (status, result["parameters"], len(result["history"])) == (0, 11_466, 20)
    assert {"epoch", "seconds", "loss", "token_accuracy", "val_loss", "val_token_accuracy"} < set(
        result["history"][0]
    )
    assert result["history"][-1]["val_exact_match"] >= 0.99
    assert cli("predict", run, "84237", "[0, 0, 1, 2, 3]", "--beam", 3)[1] == "7 3 2 4 8\n3 2 1 0 0\n"
    groups = json.loads(cli("evaluate", run, "--json")[1])["groups"]
    assert [(group["length"], group["count"]) for group in groups] == [(4, 1000), (5, 1000), (6, 1000)]


def test_the_prompt_answers_until_it_is_told_to_quit(cli, monkeypatch):
    typed = io.StringIO("84237\n8 x\n Quit \n11223\n")
    typed.isatty = lambda: True
    monkeypatch.setattr("sys.stdin", typed)
    status, out, err = cli("predict", "reverse/attention")
    assert (status, out.count("→"), typed.read()) == (0, 1, "11223\n")
    assert out.startswith("8 4 2 3 7 → 7 3 2 4 8  (right") and "'x' is not a digit" in err


def test_piped_answers_stay_beside_their_inputs(cli, monkeypatch):
    monkeypatch.setattr("sys.stdin", io.TextIOWrapper(io.BytesIO(b"\xef\xbb\xbf84237\r\n8 x\n\n11223")))
    status, out, err = cli("predict", "reverse/attention")
    assert (status, out.split("\n")) == (2, ["7 3 2 4 8", "", "", "3 2 2 1 1", ""])
    assert err.startswith("Line 2: 'x' is not a digit")


def test_logic_gives_all_operators_in_both_orders_and_scores_by_operator(cli):
    assert cli("predict", "logic/teacher-forced", "74 27")[1].split()[-2:] == ["74XOR27=81", "27XOR74=81"]
    groups = json.loads(cli("evaluate", "logic/teacher-forced", "--json")[1])["groups"]
    assert [group["operator"] for group in groups] == ["AND", "OR", "XOR"]


def test_compare_trains_or_takes_runs_and_says_how_they_differ(cli):
    status, out, _ = cli("compare", "--epochs", 2, "--try", "84237", "--seeds", 2)
    assert status == 0
    assert all(text in out for text in ("Epochs to 99%", "length 6", "Answer to 84237", "Means of 2 seeds"))
    assert (
        "hidden size (32, 48)" in cli("compare", "--runs", "reverse/teacher-forced", "reverse/attention")[1]
    )


def test_pairs_prints_what_was_read(cli, tmp_path):
    (path := tmp_path / "pairs.csv").write_text("Q;A\n007;NA\nalone;\nnull;x\n")
    _, out, err = cli("pairs", path)
    assert out == "007\tNA\nnull\tx\n"
    assert "Line 3 was left out" in err


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        ("train --hidden 1000", "Hidden size"),
        ("train --task addition --model one-way", "choose a model with a decoder"),
        ("train --data missing.csv", "missing.csv"),
        ("train --out pyproject.toml", "is not a saved run"),
        ("predict nowhere 123", "no file or pretrained run"),
        ("predict reverse/attention 8,4,10", "'10'"),
        ("evaluate logic/teacher-forced --lengths 4", "no length"),
        ("compare --models attention", "2 to 4"),
        ("fly", "invalid choice"),
    ],
)
def test_a_refusal_is_one_line_that_names_the_cause(cli, words, cause):
    status, out, err = cli(*words.split())
    assert (status, out, err.count("\n")) == (2, "", 1)
    assert cause in err


@pytest.mark.skipif(sys.platform == "win32", reason="Windows cannot send Ctrl-C to one process")
def test_an_interrupted_run_resumes_to_the_same_weights(cli, tmp_path):
    run = tmp_path / "run.safetensors"
    with subprocess.Popen([sys.executable, "-m", "s2s", "train", "--epochs", "150", "--out", run]) as process:
        while not run.exists() and process.poll() is None:
            time.sleep(0.02)
        time.sleep(0.3)
        process.send_signal(signal.SIGTERM)
    assert (process.returncode, s2s.load(run).run.ending) == (130, "")
    assert cli("train", "--resume", run)[0] == 0
    straight = s2s.train(epochs=150).run.weights
    assert all((straight[name] == array).all() for name, array in s2s.load(run).run.weights.items())
