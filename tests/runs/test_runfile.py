import json
import operator
from functools import reduce
from pathlib import Path

import numpy as np
import pytest
import safetensors.numpy
from hypothesis import example, given, settings
from hypothesis import strategies as st

import s2s
from s2s import Refusal
from s2s.runs import files, runfile

# Written by format version 1, and never to be written again: every later version must open it.
VERSION_1 = Path(__file__).parents[1] / "saved" / "version-1.safetensors"


def parts():
    with safetensors.safe_open(VERSION_1, "numpy") as file:
        metadata = file.metadata()
    return safetensors.numpy.load_file(VERSION_1), metadata, json.loads(metadata["run"])


def written(folder, tensors, metadata, record):
    safetensors.numpy.save_file(tensors, folder / "run", metadata | {"run": json.dumps(record)})
    return folder / "run"


def test_a_version_1_file_opens_whole_and_trains_on():
    model = s2s.load(VERSION_1)
    assert (model.settings.model, model.settings.seed, model.run.ending) == ("attention", 7, "stopped")
    assert [row["epoch"] for row in model.history] == [1, 2, 3, 4, 5, 6]
    assert model.run.arrays.moments is not None and model.run.arrays.best and model.run.frames
    assert model.predict(["8423", "0019"]) == ["3 2 4 8", "9 1 0 0"]
    assert model.train().run.epoch == 8
    assert model.score.exact_match > 0.95


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        (lambda t, m, r: m.update(format="other"), "not a run saved by Seq2Seq Lab"),
        (lambda t, m, r: m.update(version="3"), "newer format"),
        (lambda t, m, r: r["settings"].update(hidden=10**6), "Hidden size must be"),
        (lambda t, m, r: r["settings"].update(hidden=512, layers=4), "do not fit its settings"),
        (lambda t, m, r: r["layers"][0].update(parameters=10**12), "too large"),
        (lambda t, m, r: r.update(segments=[]), "impossible"),
        (lambda t, m, r: r["facts"].update(source_lengths=[1, 10**9]), "impossible"),
        (lambda t, m, r: t.pop("weights/scores/bias"), "do not fit its settings"),
        (lambda t, m, r: t["weights/scores/bias"].fill(np.nan), "not numbers"),
    ],
)
def test_a_wrong_file_is_refused_with_its_cause(tmp_path, change, cause):
    change(*(changed := parts()))
    with pytest.raises(Refusal, match=cause):
        s2s.load(written(tmp_path, *changed))


@given(st.integers(0, VERSION_1.stat().st_size - 1))
def test_a_truncated_file_is_refused(tmp_path_factory, size):
    (path := tmp_path_factory.getbasetemp() / "cut").write_bytes(VERSION_1.read_bytes()[:size])
    with pytest.raises(Refusal, match="cut short"):
        runfile.load(path)


@given(st.data())
def test_a_changed_description_is_refused_or_can_be_drawn(tmp_path_factory, data):
    from s2s.views import inspecting, training

    tensors, metadata, record = parts()
    place = record
    while True:
        key = data.draw(st.sampled_from(list(place) if isinstance(place, dict) else range(len(place))))
        if not (isinstance(place[key], dict | list) and place[key] and data.draw(st.integers(0, 5))):
            break
        place = place[key]
    place[key] = data.draw(st.sampled_from([None, -1, 0, 10**9, 10**12, 1e59, 0.5, "", "<b>", [], {}, True]))
    try:
        run = runfile.load(written(tmp_path_factory.getbasetemp(), tensors, metadata, record))
    except Refusal:
        return
    drawn = (
        training.live(run) + training.details(run) + "".join(inspecting.past(run, f) for f in run.frames[:1])
    )
    assert "Accuracy" in drawn and "<b><" not in drawn


def places_of_numbers(place, path=()):
    """One for each kind: a list of many records is tried at its ends."""
    keys = place if isinstance(place, dict) else {0, len(place) - 1} if place else ()
    for key in keys:
        if isinstance(place[key], dict | list):
            yield from places_of_numbers(place[key], (*path, key))
        elif type(place[key]) in (int, float):
            yield (*path, key)


@settings(max_examples=8)
@given(st.integers(10**61, 10**400) | st.floats(1e61, allow_infinity=False), st.sampled_from([1, -1]))
@example(10**400, 1)
def test_a_vast_number_anywhere_in_the_description_is_refused(tmp_path_factory, number, sign):
    tensors, metadata, record = parts()
    record |= {"check": [-1.0], "tally": [1.0] * 5}
    runfile.load(written(tmp_path_factory.getbasetemp(), tensors, metadata, record))
    for *path, last in places_of_numbers(record):
        place = reduce(operator.getitem, path, record)
        before, place[last] = place[last], sign * number
        with pytest.raises(Refusal):
            runfile.load(written(tmp_path_factory.getbasetemp(), tensors, metadata, record))
        place[last] = before


def test_a_failed_write_leaves_the_file_as_it_was(tmp_path, monkeypatch):
    def full(_):
        raise OSError(28, "No space left on device")

    (path := tmp_path / "run").write_bytes(b"before")
    monkeypatch.setattr("os.fsync", full)
    with pytest.raises(Refusal, match="No space left"):
        files.write_atomically(path, b"after")
    assert [each.read_bytes() for each in tmp_path.iterdir()] == [b"before"]
