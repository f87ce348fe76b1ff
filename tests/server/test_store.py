"""Folders as an earlier version, a crash, a person or Windows may leave them."""

import asyncio
import json
import os

import pytest

from s2s import Refusal
from s2s.experiments import comparison, pretrained
from s2s.runs import files, runfile
from s2s.runs.defaults import resolve
from s2s.server.lab import Lab
from s2s.server.limits import Limits
from s2s.server.record import Record, read_fields
from tests.server.conftest import OLD, wait_for


@pytest.fixture
def folder(home):
    return home / "visitors" / OLD


def test_a_version_1_folder_opens_whole(lab):
    on_pairs, second, first = lab.mine(OLD)
    assert lab.plan_of(second) == [first.settings, second.settings] and first.group == second.group != ""
    assert lab.plan_of(on_pairs) == [on_pairs.settings] and on_pairs.name == "capitals"
    (file,) = lab.pairs_files(OLD)
    assert (file.name, dict(file.options)) == ("words.csv", {"columns": ("2", "1"), "header": True})
    assert asyncio.run(lab.questions.test(OLD, on_pairs, [])).overall == on_pairs.run.score
    lab.train_further(OLD, on_pairs.id, 1)
    wait_for(lambda: not on_pairs.busy)
    assert on_pairs.run.epoch == 2


def test_dot_attention_in_a_version_1_record_is_multiplicative_and_in_todays_is_dot(folder):
    path = folder / "3.json"
    path.write_text(json.dumps(json.loads(path.read_text()) | {"planned": [{"model": "attention"}]}))
    assert read_fields(path)["planned"][0].attention == "multiplicative"
    path.write_bytes(Record("3", OLD, "", resolve({"model": "attention", "attention": "dot"})).to_bytes())
    assert read_fields(path)["settings"].attention == "dot"


def test_a_stopped_comparison_remembers_its_plan_and_its_runs_are_named_evenly(restart):
    lab, planned = restart(), comparison.plan(comparison.default_models(), {}, seeds=3)
    entries = lab.start("comparer", planned)
    shared = f"reverse 5, hidden {planned[0].hidden}, epochs {planned[0].epochs}"
    assert [e.name for e in entries] == [f"{s.model}, {shared}, seed {s.seed}" for s in planned]
    for entry in entries[1:]:
        lab.stop(entry)
    lab = restart()
    (left,) = lab.mine("comparer")
    assert lab.plan_of(left) == planned


def test_pretrained_runs_have_plain_and_distinct_names(restart):
    labels = {
        id: entry.label
        for id, entry in zip(pretrained.NAMES, map(restart().pretrained, pretrained.NAMES), strict=True)
    }
    assert labels["reverse/attention-1-10"] == "attention, reverse 1-10"
    assert len(set(labels.values())) == len(labels) and not set("@(") & set("".join(labels.values()))


@pytest.mark.parametrize("kept", [None, 0, 30, 400])
def test_a_run_whose_record_is_cut_off_or_gone_is_recovered_and_keeps_its_id(restart, folder, kept):
    record = folder / "3.json"
    record.unlink() if kept is None else record.write_bytes(record.read_bytes()[:kept])
    lab = restart()
    entry = lab.find(OLD, "3")
    assert lab.store.whole(entry).weights and entry.settings.task == "pairs"
    assert (entry.name == "capitals", bool(entry.pairs)) == (kept in (30, 400), kept == 400)
    assert lab.start(OLD, [resolve({})])[0].id == "4"


def test_damage_to_some_runs_hides_no_other_and_frees_no_id(restart, folder, monkeypatch):
    for name in ("3.json", "3.safetensors", "7.json"):
        (folder / name).write_text("[]")
    load = runfile.load
    monkeypatch.setattr(
        runfile, "load", lambda path, arrays: 1 / 0 if path.stem == "2" else load(path, arrays)
    )
    lab = restart()
    assert [(e.id, bool(e.run), e.note) for e in lab.mine(OLD)] == [
        ("2", False, "2.safetensors is damaged."),
        ("1", True, ""),
    ]
    assert lab.start(OLD, [resolve({})])[0].id == "8"


def test_stray_and_partial_files_break_nothing_and_use_no_quota(restart, folder):
    before = restart().store.megabytes(OLD)
    (stray := folder / "1 (copy).json").write_bytes((folder / "1.json").read_bytes())
    (partial := folder / ".0123.partial").write_bytes(bytes(10**6))
    lab = restart()
    assert lab.store.megabytes(OLD) == before and stray.exists() and not partial.exists()
    assert lab.start(OLD, [resolve({})])[0].id == "4"


def test_a_second_server_on_one_home_is_refused(restart, home):
    restart()
    with pytest.raises(Refusal, match="already serving from"):
        Lab(home, Limits())


@pytest.mark.parametrize("held_for", [2, 100])
def test_a_file_that_windows_holds_open_is_waited_for_and_never_lost(restart, monkeypatch, held_for):
    def held(change):
        tries = iter(range(held_for))

        def attempt(path, *more):
            if str(more[0] if more else path).endswith(".json") and next(tries, None) is not None:
                raise PermissionError(13, "Access is denied")
            change(path, *more)

        return attempt

    lab = restart()
    monkeypatch.setattr(files, "PAUSES", (0, 0, 0))
    monkeypatch.setattr(os, "replace", held(os.replace))
    monkeypatch.setattr(os, "unlink", held(os.unlink))
    for change in (lambda: lab.rename(OLD, "3", "new"), lambda: lab.delete(OLD, "1")):
        if held_for == 2:
            change()
        else:
            with pytest.raises(Refusal, match="Access is denied"):
                change()
    names = [entry.name for entry in restart().mine(OLD)]
    assert (names[0], len(names)) == (("new", 2) if held_for == 2 else ("capitals", 3))
