"""Sampling and language models, against plain arithmetic and counted frequencies."""

import io
import math
import sys
from collections import Counter
from random import Random

import numpy as np
import pytest

import s2s
from s2s.cli import main
from s2s.data import ngrams
from s2s.data.sampling import Sampling
from s2s.data.vocabulary import END, START, Vocabulary
from s2s.errors import Refusal, Remark
from s2s.tasks import Harmony

SHARES = np.array([0.1, 0.5, 0.15, 0.25])


@pytest.mark.parametrize(
    ("options", "odds"),
    [
        ({}, SHARES),
        ({"temperature": 0.5}, SHARES**2),
        ({"temperature": 0}, [0, 1, 0, 0]),
        ({"temperature": 1e-300}, [0, 1, 0, 0]),
        ({"top_k": 3}, [0, 0.5, 0.15, 0.25]),
        ({"top_k": 99}, SHARES),
        ({"top_p": 0.7}, [0, 0.5, 0, 0.25]),
        ({"top_p": 0.76}, [0, 0.5, 0.15, 0.25]),
        ({"top_p": 0}, [0, 1, 0, 0]),
        ({"top_k": 2, "top_p": 0.6}, [0, 1, 0, 0]),  # of the two that are left, the first has two thirds
        ({"temperature": 2, "top_p": 0.7}, np.sqrt([0, 0.5, 0.15, 0.25])),
    ],
)
def test_tokens_are_drawn_as_often_as_the_arithmetic_says(options, odds):
    sampling, wanted, count = Sampling.read(**options), np.divide(odds, np.sum(odds)), 5000
    np.testing.assert_allclose(sampling.reshaped(np.log([SHARES]))[0], wanted)
    drawn = sampling.draw(np.log(np.tile(SHARES, (count, 1))), sampling.luck(np.arange(count), 1)[:, 0])
    assert (abs(np.bincount(drawn, minlength=4) / count - wanted) <= 4 * np.sqrt(wanted / count)).all()


def chances(model, line):
    """Stock Keras's probability of each token of a line, the end token included."""
    ids = [*(model.run.facts.target_vocabulary.ids[letter] for letter in line), END]
    logits = np.asarray(model.plain((np.array([[END]]), np.array([[START, *ids[:-1]]]))), np.float64)[0]
    return (np.exp(logits) / np.exp(logits).sum(axis=1, keepdims=True))[np.arange(len(ids)), ids]


@pytest.fixture(scope="module", params=["harmony/recurrent-lm", "harmony/gpt"])
def model(request):
    loaded = s2s.load(request.param)
    loaded.plain = loaded.keras_model()
    return loaded


def test_samples_follow_the_models_own_probabilities(model):
    counts = Counter(line[:2] for line in model.sample(4000, seed=1))
    for start, count in counts.most_common(5):
        expected = 4000 * chances(model, start)[:2].prod()
        assert abs(count - expected) < 4.5 * math.sqrt(expected)
    assert np.mean([*map(Harmony().obeys, model.sample(300))]) > 0.8
    assert model.sample(5, seed=2) == model.sample(9, seed=2)[:5] != model.sample(5, seed=3)
    assert len(set(model.sample(5, top_k=1))) == 1


def test_the_loss_is_the_mean_over_held_out_tokens_and_the_end_token(model, tmp_path):
    held_out = [*model.data.held_out][:30]
    (file := tmp_path / "lines.txt").write_text("\n".join([*held_out, held_out[0], model.data.sources[0]]))
    score = model.evaluate(data=file).overall
    loss = -np.log(np.concatenate([chances(model, line) for line in held_out])).mean()
    assert (score.count, score.loss) == (30, pytest.approx(loss, abs=1e-4))
    assert score.perplexity == pytest.approx(math.exp(loss), rel=1e-3)
    assert "exact_match" not in score.figures() and "val_exact_match" not in model.history[0]
    assert model.score.loss_interval[1] < min(model.run.facts.counted_losses)


def test_a_beginning_is_completed(model):
    assert all(line.startswith("bosk") for line in model.predict(["BOSK"] * 5, temperature=1))
    assert Harmony().obeys(model.predict("kenti", beam=3))
    with pytest.warns(Remark, match="left out: x"):
        assert model.predict("bxo").startswith("bo")


@pytest.mark.parametrize("seed", range(3))
def test_counted_models_agree_with_counting_by_hand(seed):
    rng = Random(seed)
    trained, tested = (
        ["".join(rng.choices(letters, k=rng.randint(1, 5))) for _ in range(40)] for letters in ("abc", "abcd")
    )
    grams = [
        (f"^^{line}$"[n - back : n], f"^^{line}$"[n])
        for line in trained
        for n in range(2, len(line) + 3)
        for back in range(3)
    ]

    def chance(context, token):
        lower = chance(context[1:], token) if context else 1 / 4
        after = [each for before, each in grams if before == context]
        return (
            (after.count(token) + len(set(after)) * lower) / (len(after) + len(set(after)))
            if after
            else lower
        )

    places = [(f"^^{line}$", n) for line in tested for n in range(2, len(line) + 3)]
    wanted = [
        -np.mean([math.log(chance(text[n - back : n], text[n])) for text, n in places if text[n] != "d"])
        for back in range(3)
    ]
    encode = Vocabulary(tuple("abc"), True).encode
    np.testing.assert_allclose(ngrams.losses(encode(trained), encode(tested)), wanted)


def test_a_list_trains_saves_resumes_and_samples_from_the_command_line(tmp_path, capsys):
    lines = [f"{a}, {b}" for a in ("ann", "bo", "cy", "dee", "ed") for b in range(12)]
    (file := tmp_path / "list.csv").write_text("\r\n\r\n".join([*lines, *lines, "ANN, 1"]), "utf-16")
    out, data = str(tmp_path / "lm.safetensors"), ["--data", str(file)]
    assert main(["train", "--task", "Lines", *data, "--cell", "gru", "--epochs", "30", "--out", out]) == 0
    assert "held-out lines, perplexity" in (said := capsys.readouterr().out) and "trigram" in said
    assert main(["train", "--resume", out, *data, "--epochs", "1"]) == 0
    capsys.readouterr()
    assert main(["sample", out, "--count", "7", "--temperature", "0.5"]) == 0
    assert sum(", " in line for line in capsys.readouterr().out.splitlines()) == 7
    trained = s2s.train(file, task="lines", cell="gru", epochs=30)
    assert not {*map(str.lower, trained.data.sources)} & {*map(str.lower, trained.data.held_out)}
    frame = trained.run.frames[-1]
    copies = [trained.data.trains_on(trained.run.written(tokens)) for tokens in frame.answers]
    assert any(copies) and copies == [*frame.copies]
    assert "ann" not in str(s2s.load(out).run.frames)


def test_each_input_line_gets_a_fresh_draw_however_the_lines_arrive(monkeypatch, capsys):
    def printed(bytes_at_once):
        monkeypatch.setattr("s2s.cli.predict.BYTES_AT_ONCE", bytes_at_once)
        monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(b"84237\n" * 12)))
        assert main(["predict", "reverse/attention", "--temperature", "20", "--seed", "4"]) == 0
        return capsys.readouterr().out.splitlines()

    assert printed(9) == (together := printed(1000)) and len(set(together)) > 9


def test_what_cannot_be_sampled_is_refused():
    with pytest.raises(Refusal, match="Only a language model"):
        s2s.load("reverse/attention").sample()
    with pytest.raises(Refusal, match="one or the other"):
        s2s.load("reverse/attention").predict("123", beam=3, top_k=2)
    with pytest.raises(Refusal, match="choose recurrent-lm or gpt"):
        s2s.train(task="harmony", model="repeat-vector")
