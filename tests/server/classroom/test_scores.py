"""Secret inputs, limits, the board's ties, and the shared experiment's intervals."""

from dataclasses import asdict, replace

import numpy as np
import pytest

from s2s import Refusal
from s2s.data import dataset
from s2s.data.metrics import over_seeds, wilson
from s2s.experiments import pretrained
from s2s.runs.defaults import resolve
from s2s.server.classroom import challenge, contest, experiment
from s2s.server.limits import Limits


def rules(**given):
    return challenge.read({"title": "A challenge", "task": "reverse"} | given)


@pytest.mark.parametrize(("task", "length"), [("reverse", 4), ("addition", 2), ("logic", None)])
def test_no_seed_trains_on_a_secret_input_even_where_there_are_few(task, length):
    live, final = (made := rules(task=task, test_lengths=length)).draw_inputs()
    key = made.usual.task_spec.key
    assert not {*map(key, live)} & {*map(key, final)}
    assert made.draw_inputs()[0].keys() != live.keys()
    for seed in (0, 2**31 - 1):
        trained = dataset.generate(
            resolve({"task": task, "length": length, "examples": 10_000, "seed": seed})
        )
        assert not {*map(key, trained.sources)} & {*map(key, live | final)}


def test_a_test_too_small_to_keep_secret_is_refused():
    with pytest.raises(Refusal, match="too few"):
        rules(test_lengths=2).draw_inputs()


def test_a_file_counts_only_where_it_has_nothing_to_lie_about():
    run = pretrained.load("reverse/teacher-forced")
    by_size = rules(test_lengths=12, rank_by="parameters", limits={"parameters": run.parameters})
    by_size.check(run, trained_here=False)
    for why, changed in {
        "prove its training steps": replace(by_size, rank_by="steps"),
        "prove its examples": replace(by_size, limits={"examples": 10**6}),
        "prove its longest training length": replace(by_size, limits={"length": 50}),
        "so few inputs": replace(by_size, test_lengths=[5, 12]),
    }.items():
        changed.check(run, trained_here=True)
        with pytest.raises(Refusal, match=why):
            changed.check(run, trained_here=False)


def test_each_limit_admits_its_own_value_and_no_more():
    run = pretrained.load("reverse/teacher-forced")
    spent = {
        "parameters": sum(each.size for each in run.weights.values()),
        "steps": 2000,
        "examples": 4000,
        "length": 5,
    }
    rules(limits=spent).check(run, True)
    for name, cost in spent.items():
        with pytest.raises(Refusal, match="over the limit"):
            rules(limits={name: cost - 1}).check(run, True)
    with pytest.raises(Refusal, match="is on sort"):
        rules(task="sort").check(run, True)


def board(room, enrol, made, attempts, final=False):
    """Each attempt is a name, a live score, a final one and a size."""
    room.open("challenge", made.title, asdict(made))
    for name, *shares, size in attempts:
        live, last = ([share, *wilson(share, 500), 500] for share in shares)
        room.respond(
            room.current("challenge"), *enrol(name), {"live": live, "final": last, "parameters": size}
        )
    rows = contest.board(room, room.current("challenge"), final)
    return [(row.response.student.name, "=" * row.tied + str(row.rank), row.share.value) for row in rows]


def test_scores_whose_intervals_overlap_are_tied(room, enrol):
    attempts = [("Cy", 0.6, 0, 1), ("Ana", 0.9, 0, 1), ("Bo", 0.88, 0, 1), ("Cy", 0.1, 0, 1)]
    assert board(room, enrol, rules(), attempts) == [("Ana", "=1", 0.9), ("Bo", "=1", 0.88), ("Cy", "3", 0.6)]


def test_the_final_board_scores_the_attempt_that_the_live_one_picked(room, enrol):
    attempts = [("Ana", 0.9, 0.5, 1), ("Ana", 0.8, 0.99, 1), ("Bo", 0.7, 0.7, 1)]
    assert board(room, enrol, rules(), attempts, final=True) == [("Bo", "1", 0.7), ("Ana", "2", 0.5)]


def test_a_small_model_wins_only_if_it_passes(room, enrol):
    attempts = [("Ana", 1, 0, 900), ("Bo", 0.95, 0, 800), ("Cy", 0.94, 0, 10), ("Di", 0.97, 0, 900)]
    ranks = [row[:2] for row in board(room, enrol, rules(rank_by="parameters"), attempts)]
    assert ranks == [("Bo", "1"), ("Ana", "=2"), ("Di", "=2"), ("Cy", "4")]


@pytest.mark.parametrize("seeds", [2, 3, 5, 6, 30])
def test_the_interval_over_seeds_holds_the_truth_19_times_in_20(seeds):
    classes = np.random.default_rng(0).normal(0.5, 0.02, (3000, seeds))
    held = [low < 0.5 < high for low, high in (over_seeds(shares, 10**9) for shares in classes)]
    assert np.mean(held) == pytest.approx(0.95, abs=0.012)
    assert over_seeds([1] * seeds, 800)[0] < 0.996


def test_values_are_dealt_evenly_each_with_its_own_seed_and_one_budget(room, enrol):
    *present, late = enrol(*"ABCDEFGH")
    for student in present:
        room.hear_from(student)
    experiment.begin(room, experiment.plan(Limits(), {"hidden": 8}, "length", "12, 4, 8, 20"))
    shared = room.current("experiment")
    assert len(room.responses(shared)) == len(present)
    dealt = [experiment.take(room, shared, student) for student in (*present, late, late)]
    assert dealt.pop() == dealt[-1]
    assert sorted(each.length for each in dealt) == [4, 4, 8, 8, 12, 12, 20, 20]
    assert len({each.seed for each in dealt}) == 8
    assert {(each.hidden, each.examples, each.epochs) for each in dealt} == {(8, 4000, 20)}
    assert "Also changing, by default: learning rate" in experiment.chart(shared, []).note
