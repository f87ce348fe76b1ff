"""Several visitors ask for the same run. Here the test is the pool, so it decides when each slice ends."""

import pytest

from s2s.data import dataset
from s2s.engine import trainer
from s2s.runs.defaults import resolve
from s2s.server import jobs
from s2s.server.pool import Pool
from s2s.server.scheduler import CROWD

SAME = resolve({"epochs": 2})


@pytest.fixture
def lab(restart, monkeypatch):
    monkeypatch.setattr(jobs, "_slice_seconds", lambda *_: 0)
    monkeypatch.setattr(trainer, "advance_for", lambda run, data, *_: trainer.advance(run, data, 20))
    return restart()


def turns(lab, most=1000):
    """How many slices were done."""
    done, waiting = 0, lab.pool._scheduler.waiting
    while waiting and done < most:
        if not (job := waiting.pop(0)).future.cancelled():
            job.settle(getattr(jobs, job.function.partition(":")[2])(*job.arguments))
            done += 1
    return done


def assert_as_if_alone(lab, entry, more=None):
    data, run = dataset.generate(SAME), lab.store.whole(entry)
    alone = trainer.advance(trainer.begin(SAME, data), data, run.step)
    if more:
        alone = trainer.advance(alone.continued(more), data, 10**6)
    assert alone.step == run.step
    assert all((alone.weights[name] == array).all() for name, array in run.weights.items())


def test_the_work_is_done_once_and_each_visitor_has_a_run_of_their_own(lab):
    lab.start("alone", [resolve({"epochs": 2, "seed": 9})])
    slices = turns(lab)
    names = ("deletes", "pauses", "stops", "renames", "goes on")
    runs = {name: lab.start(name, [SAME])[0] for name in names}
    assert turns(lab, 2) == 2 and {entry.run.step for entry in runs.values()} == {40}
    lab.delete("deletes", runs["deletes"].id)
    lab.training.pause(runs["pauses"])
    lab.stop(runs["stops"])
    lab.rename("renames", runs["renames"].id, "mine")
    (late,) = lab.start("late", [SAME])
    assert 2 + turns(lab) == slices + 1  # and one to score the run that was stopped
    assert not lab.mine("deletes") and not [*(lab.store.folder / "deletes").iterdir()]
    assert [(runs[name].run.step, runs[name].run.ending) for name in ("pauses", "stops")] == [
        (40, ""),
        (40, "stopped"),
    ]
    lab.training.resume([runs["pauses"]], "pauses")
    assert turns(lab) == 0
    lab.train_further("goes on", runs["goes on"].id, 1)
    lab.training.resume([runs["stops"]], "stops")
    turns(lab)
    assert_as_if_alone(lab, runs["goes on"], more=1)
    for entry in (runs["pauses"], runs["stops"], runs["renames"], late):
        assert entry.run.ending == "finished" and entry.run.epoch == 2 and not entry.busy
        assert_as_if_alone(lab, entry)
    assert late.name != "mine"


def test_whoever_leads_can_leave_before_the_first_step(lab):
    (first,), (second,) = lab.start("first", [SAME]), lab.start("second", [SAME])
    lab.stop(first)
    turns(lab)
    assert not lab.mine("first") and second.run.ending == "finished"


def test_nobody_gets_pictures_of_what_another_typed(lab):
    (typist,), (other,) = lab.start("typist", [SAME]), lab.start("other", [SAME])
    turns(lab, 1)
    typist.input = "31415"
    turns(lab, 3)
    typist.input = ""
    turns(lab)
    pictured = [{frame.picture.source for frame in entry.run.frames} for entry in (typist, other)]
    assert pictured[0] - pictured[1] == {"31415"}


@pytest.mark.parametrize("room", [True, False])
def test_a_finished_run_is_trained_again_only_if_that_delays_nobody(lab, monkeypatch, room):
    monkeypatch.setattr(Pool, "has_room", room)
    lab.start("first", [SAME])
    slices = turns(lab)
    (again,) = lab.start("second", [SAME])
    assert turns(lab) == slices * room and again.run.ending == "finished"


def test_those_who_share_a_run_share_its_place_in_the_queue(lab):
    seeds = [*range(CROWD + 5), 3]
    runs = [lab.start(f"visitor {n}", [resolve({"seed": seed})]) for n, seed in enumerate(seeds)]
    waits = [lab.crowd.wait(each) for each in runs]
    assert [wait.place for wait in waits] == [seed + 1 for seed in seeds]
    assert waits[0].seconds < waits[3].seconds == waits[-1].seconds < waits[-2].seconds
