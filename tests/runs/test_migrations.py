"""Half-trained runs that format version 1 wrote, beside what that version then did with them."""

import json
from pathlib import Path

import numpy as np
import pytest

import s2s
from s2s.engine import inspection, trainer
from s2s.runs import own_data

SAVED = Path(__file__).parents[1] / "saved" / "version-1"
RECORDED = json.loads((SAVED / "recorded.json").read_text())


@pytest.mark.parametrize("name", RECORDED)
def test_a_version_1_run_answers_and_trains_on_as_it_did(name):
    model, recorded = s2s.load(SAVED / f"{name}.safetensors"), RECORDED[name]
    sources, file = list(recorded["answers"]), SAVED / "words.csv" if name == "pairs" else None
    assert model.predict(sources) == list(recorded["answers"].values())
    likeliest = inspection.inside(model.run, None, sources[-1]).decoding.likeliest
    assert [step[0].probability for step in likeliest] == pytest.approx(recorded["probabilities"], abs=1e-5)

    data = model.data or own_data.for_run(model.run, file, None, {})
    first = trainer.begin(model.settings, data).weights.values()
    assert sum(w.ravel() @ np.arange(w.size) for w in first) == pytest.approx(
        recorded["first_weights"], abs=1e-4
    )
    # The loss after another epoch comes out the same only if Adam's moments still belong to their weights.
    assert model.train(data=file).run.points[-1].val_loss == pytest.approx(recorded["final_loss"], abs=2e-5)


def test_a_version_1_run_on_words_keeps_their_punctuation_and_its_own_split():
    model, file = s2s.load(SAVED / "phrases.safetensors"), SAVED / "phrases.tsv"
    answers = json.loads((SAVED / "phrases.json").read_text())
    assert model.predict(list(answers)) == list(answers.values())
    data = own_data.for_run(model.run, file, None, {})
    assert any(map(data.trains_on, data.held_out)), "that version let near-duplicates cross"
