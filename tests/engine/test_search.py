"""The search, on scripted probabilities."""

import itertools

import numpy as np
import pytest

from s2s.engine.search import search

SYMBOLS, STEPS, END = 3, 4, 2


def log_p(seed, prefix):
    return np.log(np.random.default_rng([seed, len(prefix), *prefix]).dirichlet(np.ones(SYMBOLS)))


def scripted(seed, width):
    prefixes = None

    def step(tokens, parents):
        nonlocal prefixes
        if prefixes is None:
            prefixes = [()] * width
        else:
            before = prefixes if parents is None else [prefixes[n] for n in parents]
            prefixes = [(*prefix, int(token)) for prefix, token in zip(before, tokens, strict=True)]
        return np.stack([log_p(seed, prefix) for prefix in prefixes])

    return step


@pytest.mark.parametrize("end", [None, END])
@pytest.mark.parametrize("seed", range(12))
def test_a_wide_beam_equals_exhaustive_search(seed, end):
    rows = itertools.product(range(SYMBOLS), repeat=STEPS)
    outputs = {row[: row.index(end) + 1] if end in row else row for row in rows}
    best = max(outputs, key=lambda row: sum(log_p(seed, row[:n])[token] for n, token in enumerate(row)))
    width = SYMBOLS**STEPS
    assert search(scripted(seed, width), np.array([STEPS]), 0, end, width).best() == [list(best)]


@pytest.mark.parametrize("seed", range(5))
def test_width_one_is_greedy(seed):
    greedy = []
    for _ in range(STEPS):
        greedy.append(int(log_p(seed, greedy).argmax()))
    assert search(scripted(seed, 1), np.array([STEPS]), 0, None).best() == [greedy]


@pytest.mark.parametrize("seed", range(12))
def test_a_length_penalty_finds_the_best_mean_log_probability(seed):
    rows = itertools.product(range(SYMBOLS), repeat=STEPS)
    outputs = {row[: row.index(END) + 1] if END in row else row for row in rows}
    best = max(outputs, key=lambda row: np.mean([log_p(seed, row[:n])[token] for n, token in enumerate(row)]))
    width = SYMBOLS**STEPS
    found = search(scripted(seed, width), np.array([STEPS]), 0, END, width, length_penalty=1)
    assert found.best() == [list(best)]
