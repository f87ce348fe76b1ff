"""Real language: subwords, BLEU, and the same from the command line."""

import gzip
import io
import json
import re
import subprocess
import sys
from contextlib import redirect_stderr, redirect_stdout
from dataclasses import replace
from random import Random

import numpy as np
import pytest
import sacrebleu
import sentencepiece
from hypothesis import given
from hypothesis import strategies as st

import s2s
from s2s import subwords
from s2s.cli import main, output
from s2s.data import metrics, overlap
from s2s.data.measures import BLEU, CHARACTER_ERROR_RATE, CHRF
from s2s.data.metrics import Marked
from s2s.experiments import plots
from s2s.pairs import read_pairs
from s2s.runs import defaults, own_data, summary
from s2s.tasks import Translate
from s2s.text import are_sentences, detokenise, normalise, tokenise
from s2s.views import generalising, sentences, training

RNG = Random(0)
ENGLISH = list(dict.fromkeys(Translate().sample(RNG, 0) for _ in range(900)))
SOURCES = [f"{text[0].upper()}{text[1:]}." for text in ENGLISH]
TARGETS = [f"{Translate().solve(text).capitalize()}." for text in ENGLISH]
PIECES = "\n".join(subwords.learn(SOURCES, 120))


def corpus(sources=SOURCES, targets=TARGETS):
    return read_pairs("".join(f"{s}\t{t}\n" for s, t in zip(sources, targets, strict=True)))


def marked(answer, *truths, tokeniser="13a"):
    return Marked("", truths[0], answer, ("<end>",), (False,), 1, 1, overlap.count(answer, truths, tokeniser))


@pytest.fixture(scope="module")
def trained(tmp_path_factory):
    """From parallel files, briefly: good enough to be partly right."""
    folder = tmp_path_factory.mktemp("corpus")
    for side, lines in (("en", SOURCES), ("es", TARGETS)):
        (folder / f"train.{side}.gz").write_bytes(gzip.compress("\n".join(lines[97:]).encode()))
        (folder / f"val.{side}").write_text("\n".join(lines[:100]) + "\n", "utf-8")
    files = f"--data {folder}/train.en.gz {folder}/train.es.gz --validation {folder}/val.en {folder}/val.es"
    command = f"train {files} --hidden 32 --layers 1 --batch-size 16 --learning-rate 0.01 --epochs 8 --json"
    with redirect_stdout(out := io.StringIO()), redirect_stderr(err := io.StringIO()):
        assert main([*command.split(), "--out", f"{folder}/run.safetensors"]) == 0
    return folder, s2s.load(folder / "run.safetensors"), json.loads(out.getvalue()), err.getvalue()


def test_the_score_is_that_of_the_sacrebleu_command(trained):
    folder, model, report, said = trained
    assert report["settings"]["source_split"] == "subwords" and report["settings"]["tied"]
    assert "3 validation sources came in the training file too" in said
    answers = "\n".join(model.predict(SOURCES[:100])) + "\n"
    command = [
        sys.executable,
        "-X",
        "utf8",
        "-m",
        "sacrebleu",
        folder / "val.es",
        "-m",
        "bleu",
        "chrf",
        "-w",
        "6",
    ]
    bleu, chrf = json.loads(subprocess.run(command, input=answers.encode(), capture_output=True).stdout)
    assert 10 < bleu["score"] < 99
    assert (model.score.bleu, model.score.chrf) == pytest.approx((bleu["score"], chrf["score"]), abs=1e-5)
    assert model.score.signature == f"BLEU|{bleu['signature']} chrF2|{chrf['signature']}"


def test_sentences_lead_with_bleu_and_show_no_right_or_wrong(trained):
    folder, model, *_ = trained
    assert summary.outcome(model.run).startswith(f"Finished: BLEU {model.score.bleu:.1f} on 100 held-out")
    assert plots.curves(model.run)[0].series[0].y == [point.val_bleu for point in model.run.points]
    result = model.evaluate(data=(folder / "val.en", folder / "val.es"))
    assert BLEU.spread([result.overall]) == BLEU.spread([model.score])
    assert result.table[0][2:4] == ["BLEU", "chrF"]
    tested = [plots.Tested("run", model.run, result)]
    shown = generalising.closer_look(tested, generalising.most_telling(tested))
    assert "worked out" in shown and "<u>" in shown and "wrong" not in shown
    cell = training.answer_cell(s2s.load("translate/attention").explain("we see a red house")[0], "1")
    assert re.sub("<.*?>", "", cell) == "vemos una casa roja"


def test_an_exported_script_cuts_text_as_the_run_does(trained, tmp_path):
    model = trained[1]
    script = model.export(tmp_path / "translator.py")
    typed = [*SOURCES[:5], "Our unheard-of grandmothers, painting!"]
    ran = subprocess.run([sys.executable, "-I", script], input="\n".join(typed).encode(), capture_output=True)
    with pytest.warns(match="Never seen in training"):
        assert ran.stdout.decode().splitlines() == model.predict(typed, beam=1)
    assert not re.search("import (s2s|sentencepiece)|from s2s", script.read_text("utf-8"))


def test_pieces_come_from_the_training_side_alone():
    validation = corpus([f"Zyzzyva zyzzyva {text}" for text in SOURCES[:300]], TARGETS[:300])
    alone = own_data.settle({"vocabulary_size": 150}, corpus(), corpus(["A"], ["B"]))[1].facts
    beside = own_data.settle({"vocabulary_size": 150}, corpus(), validation)[1].facts
    assert beside.spelling == alone.spelling and len(beside.source_vocabulary.symbols) == 150


def test_words_are_cut_as_sentencepiece_cuts_them():
    options = {"model_type": "bpe", "character_coverage": 1.0, "minloglevel": 2, "vocab_size": 123}
    sentencepiece.SentencePieceTrainer.train(
        sentence_iterator=iter(SOURCES), model_writer=(model := io.BytesIO()), **options
    )
    theirs = sentencepiece.SentencePieceProcessor(model_proto=model.getvalue())
    for text in SOURCES[:200]:
        pieces = [piece.replace("▁", " ") for piece in theirs.encode(text, out_type=str)]
        assert tokenise(text, "subwords", PIECES) == pieces


@given(st.text() | st.text("the cars.,(¿▁ \u202f"), st.sampled_from(["subwords", "words"]))
def test_any_text_comes_back_from_its_tokens(text, split):
    assert detokenise(tokenise(text, split, PIECES), split) == normalise(text)


def test_a_word_is_one_token_whatever_marks_stand_beside_it():
    tokens = tokenise("house house. (house), it's 3.5", "words")
    assert [token.strip() for token in tokens] == [
        "house",
        "house",
        ".",
        "(",
        "house",
        ")",
        ",",
        "it's",
        "3.5",
    ]
    assert tokenise("house.", "words", verbatim=True) == ["house."]


@pytest.mark.parametrize(
    ("texts", "expected"),
    [
        (TARGETS, True),
        (["我今天想去图书馆看书。", "他们昨天没有来学校上课。"], True),
        (["図書館", "学校"], False),
        (["I_JUMP I_TURN_LEFT I_WALK I_WALK I_RUN"] * 50, False),
        (
            [" ".join(RNG.choices([a + b for a in "ptkbdgmnsz" for b in "aeiouː"], k=8)) for _ in range(99)],
            False,
        ),
    ],
)
def test_only_prose_counts_as_sentences(texts, expected):
    assert are_sentences(texts) == expected


def test_several_references_and_the_interval_agree_with_sacrebleu():
    answers = [" ".join(RNG.sample(t.split(), 2) + t.split()[2:]) for t in TARGETS[:200]]
    references = [TARGETS[:200], TARGETS[200:400]]
    ours = metrics.score([marked(*row) for row in zip(answers, *references, strict=True)])
    theirs = sacrebleu.BLEU().corpus_score(answers, references, n_bootstrap=1000)
    assert ours.bleu == pytest.approx(theirs.score) and "nrefs:2" in ours.signature
    assert np.ptp(ours.bleu_interval) / 2 == pytest.approx(theirs._ci, rel=0.15)
    assert ours.chrf == pytest.approx(sacrebleu.corpus_chrf(answers, references).score)


def test_a_worked_example_comes_to_sacrebleus_figure():
    answer, truth = "the the cat sat on the <b> mat.", "A cat sat on the <b> mat by the door."
    shown = sentences.worked_out(marked(answer, truth))
    assert f"<b>{sacrebleu.sentence_bleu(answer, [truth]).score:.1f}</b>" in shown
    assert shown.count("<b>") == 1


def test_clearly_ahead_follows_the_way_that_a_measure_runs():
    score = metrics.score([marked("a b c d", "a b c d")])
    low, high = replace(score, bleu_interval=(10, 20)), replace(score, bleu_interval=(21, 30))
    assert BLEU.clearly_ahead([high], [low]) and not BLEU.clearly_ahead([low], [high])
    assert replace(BLEU, lower_is_better=True).clearly_ahead([low], [high])
    assert CHRF.grade(score) == "plain" and CHARACTER_ERROR_RATE.merit(0.1) > CHARACTER_ERROR_RATE.merit(0.2)


@pytest.mark.parametrize("given", [{}, {"cell": "gru"}, {"keep_best": True, "batch_size": 32}])
def test_the_shortest_form_gives_the_settings_again_on_the_same_pairs(given):
    settings, data = own_data.settle(given, corpus())
    assert defaults.resolve(defaults.shortest_form(settings), data.facts) == settings


def test_a_comparison_of_vocabulary_sizes_cuts_the_text_anew_for_each():
    given = {"data": corpus(), "hidden": 4, "epochs": 1, "beam": 1}
    result = s2s.compare("repeat-vector", vary="vocabulary_size", values=[60, 90], **given)
    assert [len(model.run.facts.target_vocabulary.symbols) for model in result.models] == [60, 90]


def test_a_long_run_prints_a_sample_translation(monkeypatch, capsys):
    monkeypatch.setattr(output, "SAMPLE_SECONDS", -1)
    run = s2s.load("translate/attention").run
    with output.progress_bar(run) as show:
        show(run)
    source, truth = run.examples[0]
    assert f"{source}\n  model: {truth}\n  true:  {truth}" in capsys.readouterr().err
