"""A long run's steps are shared between two cores, and nothing but the time depends on that."""

import itertools
import threading
from dataclasses import replace

import numpy as np

from s2s.data import dataset
from s2s.engine import spare_core, steps, trainer
from s2s.runs import estimate
from s2s.runs.defaults import resolve


def test_halves_give_the_same_bits_side_by_side_or_in_turn_and_the_whole_batchs_gradient(monkeypatch):
    settings = resolve(
        {"model": "one-way", "hidden": 128, "length": "20-40", "batch_size": 64, "examples": 400}
    )
    run = trainer.begin(settings, data := dataset.generate(settings))
    assert estimate.in_halves(settings, data.facts)
    assert not estimate.in_halves(replace(settings, hidden=8), data.facts)

    def trained(*spare):
        turns = itertools.cycle(spare)
        monkeypatch.setattr(steps._SPARE_CORE, "_is_free", lambda: next(turns))
        return trainer.take_steps(trainer.take_steps(run, data, len(spare)), data, 4)

    alone, *others = trained(False), trained(True, True), trained(True, False, True)
    for other in others:
        assert other.tally == alone.tally and np.array_equal(other.arrays.moments, alone.arrays.moments)
    monkeypatch.setattr(trainer._feed(settings, data), "halved", False)
    whole = trainer.take_steps(run, data, 4)
    np.testing.assert_allclose(whole.arrays.moments[0], alone.arrays.moments[0], atol=1e-6)
    np.testing.assert_allclose(whole.tally, alone.tally, rtol=0.02)


def test_the_second_core_is_given_back_while_another_program_wants_it(monkeypatch):
    # The clock, and the processor time to be had: two cores, then a share of them, one, and two again.
    times = iter([(-9, 0), (-8, 2), (-7, 3.3), (-6, 4.3), (-5, 6.3)])
    monkeypatch.setattr(spare_core.SpareCore, "_times", staticmethod(lambda: next(times)))
    monkeypatch.setattr(spare_core.os, "process_cpu_count", lambda: 2)
    core = spare_core.SpareCore()
    assert [len({*core.both(threading.get_ident, threading.get_ident)}) for _ in range(4)] == [2, 1, 1, 2]
