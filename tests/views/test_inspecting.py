"""What Inspect draws of a run's past, its code and its layers."""

import sys
from pathlib import Path

import numpy as np
import pytest

import s2s
from s2s.engine import inspection
from s2s.views import inspecting
from s2s.views.unrolled import unrolled


def test_a_run_from_before_pictures_still_replays_its_attention():
    run = s2s.load(Path(__file__).parents[1] / "saved/version-1/attention.safetensors").run
    live = inspection.inside(run, None, run.examples[0][0]).attention[-1].mean(0)
    assert run.frames[-1].picture is None
    np.testing.assert_allclose(inspecting.frame_map(run, run.frames[-1]).values, live, atol=0.003)


@pytest.mark.parametrize(
    "name", ["reverse/repeat-vector", "reverse/one-way", "dates/attention", "reverse/gpt"]
)
def test_the_shown_code_builds_the_runs_model_without_the_lab(name, monkeypatch):
    run = s2s.load(name).run
    monkeypatch.setitem(sys.modules, "s2s", None)  # so that importing it fails
    exec(inspecting.model_code(run), names := {})
    assert sorted(tuple(w.shape) for w in names["model"].trainable_weights) == sorted(
        array.shape for array in run.weights.values()
    )


@pytest.mark.parametrize("model", ["transformer", "gpt"])
def test_a_transformers_boxes_hold_the_vectors_that_give_its_output(model):
    run, source = s2s.load(f"reverse/{model}").run, "8 4 2 3 7"
    inside = inspection.inside(run, None, source)
    logits = inside.decoder_top @ run.weights["scores/kernel"] + run.weights["scores/bias"]
    assert logits.argmax(axis=1).tolist() == [7, 3, 2, 4, 8]
    assert unrolled(run, inside, 2, source).count('class="strip"') == 5 + 3
