"""Heavy questions are sliced, limited and dropped, and give the answers that they would give alone."""

import asyncio
import pickle
from dataclasses import replace

import pytest

from s2s import Refusal
from s2s.data import dataset
from s2s.engine import progress, trainer
from s2s.experiments import pretrained, scoring
from s2s.runs.defaults import resolve
from s2s.server import jobs
from s2s.server.entry import Entry
from s2s.server.scheduler import Unfinished
from tests.server.conftest import wait_for


def entry_like(id=pretrained.DEFAULT, **changes):
    run = pretrained.load(id)
    run = replace(run, settings=replace(run.settings, **changes))
    return Entry("1", "asker", "", run.settings, run=run)


@pytest.fixture
def submitted(lab, monkeypatch):
    seen, submit = [], lab.pool.submit
    monkeypatch.setattr(lab.pool, "submit", lambda job: seen.append(job) or submit(job))
    return seen


def to_the_end(outcome):
    """A job's result, and how many turns it took."""
    turns = 1
    while isinstance(outcome, Unfinished):
        outcome, turns = jobs.go_on(*outcome.arguments), turns + 1
    return outcome, turns


def test_sliced_scores_equal_unsliced_ones(monkeypatch):
    monkeypatch.setattr(jobs, "_slice_seconds", lambda run: 0)
    run = entry_like(beam=32).run
    data = dataset.generate(run.settings)
    for first_slice, whole in (
        (jobs.at_lengths(run, (4, 30), 40, None), scoring.at_lengths(run, (4, 30), 40)),
        (jobs.on_held_out(run, None, 10), scoring.on_pairs(run, data.sample(), rows=10)),
    ):
        sliced, turns = to_the_end(first_slice)
        assert sliced == whole and turns > 2
    assert whole.overall == progress.conclude(run, data, "stopped").score


def test_a_batch_that_would_take_long_is_cut_without_losing_a_source():
    run = entry_like().run
    pairs = dataset.unseen(run.settings, 6, 7)
    test, turns = scoring.Scoring(run, [scoring.TestSet(pairs, list)], list, batch_seconds=1e-9), 1
    while not test.advance(0):
        test, turns = pickle.loads(pickle.dumps(test)), turns + 1
    assert turns == 7 and [row.source for row in test.result()[0]] == list(pairs)


def test_a_final_score_is_sliced_and_the_run_is_the_engines_own(monkeypatch):
    monkeypatch.setattr(jobs, "_slice_seconds", lambda run: 0 if run.ending else 1000)
    settings = resolve({"length": 6, "examples": 20_000, "epochs": 1})
    data = dataset.generate(settings)
    begun = jobs.train(settings, None, None, None)
    for first_slice, whole in (
        (jobs.train(settings, begun, None, None), trainer.advance(begun, data, 10**6)),
        (jobs.stop(begun, None), progress.stop(begun, data)),
    ):
        sliced, turns = to_the_end(first_slice)
        assert turns > 1 and (sliced.score, sliced.ending) == (whole.score, whole.ending)
        assert [replace(p, seconds=0) for p in sliced.points] == [replace(p, seconds=0) for p in whole.points]


def test_the_rows_that_are_kept_show_mistakes_first():
    run = pretrained.load("reverse/teacher-forced-1-10")
    (every,), (few,) = (scoring.at_lengths(run, [10], rows=rows) for rows in (None, 10))
    wrong, right = ([row for row in every.rows if row.right == kind] for kind in (False, True))
    assert wrong and list(few.rows) == (wrong + right)[:10] != list(every.rows[:10])
    assert [row.source for row in every.rows] == list(dataset.unseen(run.settings, 10, 1000))


def test_a_heavy_test_takes_turns_is_shared_and_ends_with_its_last_waiter(lab, submitted):
    async def scenario():
        entry = entry_like(beam=32)
        first, second = (asyncio.create_task(lab.questions.test(who, entry, [500], 1000)) for who in "ab")
        await asyncio.to_thread(wait_for, lambda: submitted and submitted[0].turns)
        first.cancel()
        (other,) = lab.start("bystander at a test", [resolve({"epochs": 1})])
        await asyncio.to_thread(wait_for, lambda: not other.busy)
        assert other.ended and not second.done()
        (job,) = {job for job in submitted if job.visitor in "ab"}
        second.cancel()
        await asyncio.gather(first, second, return_exceptions=True)
        return job

    job = asyncio.run(scenario())
    turns = job.turns
    wait_for(lambda: not lab.pool.workers[0].job)
    assert job.future.cancelled() and job.turns <= turns + 1 and not lab.pool.waiting_for("a")


def test_a_question_is_refused_by_its_estimate_and_by_its_measured_time(lab, monkeypatch):
    heavy = entry_like("reverse/attention", hidden=256, beam=32)
    with pytest.raises(Refusal, match=r"would take about .* test fewer or shorter lengths"):
        asyncio.run(lab.questions.test("asker", heavy, range(490, 501)))
    deep = entry_like("reverse/transformer", hidden=256, layers=4)
    with pytest.raises(Refusal, match="hold others up for too long: use a shorter input"):
        asyncio.run(lab.questions.beam("asker", deep, " ".join("1" * 500), 32))
    monkeypatch.setattr(lab.pool, "_limits", replace(lab.limits, question_minutes=0.001))
    with pytest.raises(Refusal, match=r"took over .* test fewer or shorter lengths"):
        asyncio.run(lab.questions.test("asker", entry_like(beam=32), [500], 1000))


def test_a_heavy_look_stays_off_the_answering_worker(lab, submitted):
    entry = entry_like("reverse/attention")
    for source, width in (("1 2 3 4 5", 4), (" ".join("1" * 500), 32)):
        assert asyncio.run(lab.questions.beam("asker", entry, source, width)).steps
    assert [job.quick for job in submitted] == [True, False]
