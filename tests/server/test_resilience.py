"""Workers that die, servers that restart, disks that fill, and limits."""

import asyncio

import psutil
import pytest

from s2s import Refusal
from s2s.data import dataset
from s2s.engine import trainer
from s2s.runs import runfile
from s2s.runs.defaults import resolve
from s2s.server.entry import Entry
from s2s.server.store import Store
from tests.server.conftest import wait_for

LONG = resolve({"epochs": 100})


def test_a_killed_worker_costs_no_more_than_a_slice(lab):
    (entry,) = lab.start("killed", [LONG])
    wait_for(lambda: entry.run and entry.run.epoch > 5)
    psutil.Process(lab.pool.executors[lab.pool.workers[0]].process.pid).kill()
    assert not entry.ended
    wait_for(lambda: not entry.busy)
    data = dataset.generate(LONG)
    expected = trainer.advance(trainer.begin(LONG, data), data, 10**6).weights
    assert all((expected[name] == array).all() for name, array in lab.store.whole(entry).weights.items())


def test_a_run_that_nobody_watches_pauses_and_can_be_resumed(lab):
    (entry,) = lab.start("absent", [LONG])
    entry.watched -= 60 * lab.limits.unwatched_minutes
    wait_for(lambda: not entry.busy)
    assert not entry.ended and "Nobody had watched" in entry.note
    lab.training.resume([entry], "absent")
    wait_for(lambda: not entry.busy)
    assert entry.run.epoch == 100


def test_the_limits_on_runs_say_what_to_do(lab):
    entries = lab.start("first", [LONG, LONG], slow=True) + lab.start("second", [LONG], slow=True)
    with pytest.raises(Refusal, match="2 runs at once"):
        lab.start("first", [LONG])
    with pytest.raises(Refusal, match="wait a minute"):
        lab.start("third", [LONG])
    with pytest.raises(Refusal, match="2 runs at once"):
        lab.start("first", [LONG, LONG], replacing=entries[:1])
    assert entries[0].active and not entries[0].stopping
    for entry in entries:
        lab.training.pause(entry)
    with pytest.raises(Refusal, match="keep 4 runs here: delete some"):
        lab.start("first", [LONG] * 3)
    with pytest.raises(Refusal, match="300 MB"):
        lab.store.check_room("first", size=301e6)


def test_a_full_disk_is_reported_and_destroys_nothing(lab, monkeypatch):
    def full(_):
        raise OSError(28, "No space left on device")

    (entry,) = lab.start("cramped", [resolve({"epochs": 2})])
    wait_for(lambda: not entry.busy)
    before = {path: path.read_bytes() for path in (lab.store.folder / "cramped").iterdir()}
    monkeypatch.setattr("os.fsync", full)
    lab.train_further("cramped", entry.id, 1)
    wait_for(lambda: not entry.busy)
    assert "No space left" in entry.unsaved
    assert {path: path.read_bytes() for path in (lab.store.folder / "cramped").iterdir()} == before
    assert entry.run.epoch == 3 and lab.download(entry)()
    monkeypatch.undo()
    wait_for(lambda: not entry.unsaved)  # by itself
    assert Store(lab.store.folder, lab.limits).entries("cramped")[entry.id].run.epoch == 3


def test_a_deleted_runs_number_is_not_used_again(lab):
    (doomed,) = lab.start("hasty", [LONG])
    lab.delete("hasty", doomed.id)
    (kept,) = lab.start("hasty", [resolve({"epochs": 1})])
    wait_for(lambda: not kept.busy and not doomed.busy)
    assert {path.stem for path in (lab.store.folder / "hasty").iterdir()} == {kept.id} != {doomed.id}


def test_a_run_on_pairs_that_never_began_goes_on_after_a_restart(lab, words_file):
    file = lab.pairs_file("early", lab.store.keep_file("early", words_file.read_bytes()), "words.csv", {})
    entry = Entry("", "early", "waiting", resolve({"task": "pairs", "hidden": 8, "epochs": 1}), pairs=file)
    lab.store.add(entry)
    lab.store.describe(entry)
    (again,) = Store(lab.store.folder, lab.limits).entries("early").values()
    lab.training.resume([again], "early")
    assert lab.crowd.wait([again]).visitors == 1
    wait_for(lambda: not again.busy)
    assert again.run.ending == "finished"


def test_an_uploaded_run_meets_the_limits_before_it_trains(lab):
    settings = resolve({"hidden": 300})
    content = runfile.to_bytes(trainer.begin(settings, dataset.generate(settings)))
    entry = asyncio.run(lab.upload("large", lab.store.keep_file("large", content), "large.safetensors"))
    with pytest.raises(Refusal, match="at most 256"):
        lab.training.resume([entry], "large")
