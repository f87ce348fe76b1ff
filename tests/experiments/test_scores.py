import csv
import io
from dataclasses import replace

import pytest
from hypothesis import given
from hypothesis import strategies as st

from s2s.data import metrics
from s2s.experiments import comparison, pretrained
from s2s.experiments.comparison import Contender
from s2s.experiments.evaluation import Evaluation, Group
from s2s.export.tables import to_csv


def scored(right, count=1000):
    rows = [metrics.Marked("", "ab", "", (), (True, n < right), int(n >= right), 2) for n in range(count)]
    return metrics.score(rows)


def test_scores_count_whole_answers_tokens_and_characters():
    score = scored(7, 10)
    assert (score.exact_match, score.token_accuracy, score.character_error_rate) == (0.7, 0.85, 0.15)
    assert score.exact_match_interval == pytest.approx((0.3968, 0.8922), abs=1e-4)


def test_a_perfect_score_still_has_an_interval_and_a_near_one_is_not_rounded_to_it():
    assert scored(10, 10).exact_match_interval == pytest.approx((0.7225, 1), abs=1e-4)
    assert metrics.percent(0.99999) == "99.9%"


@pytest.mark.parametrize(
    ("right", "words"),
    [
        ((1000, 1000, 990), "holds at every longer length tested (99.0% at length 6)"),
        (
            (0, 1000, 700),
            "breaks on shorter inputs (0% at length 4) and slips on longer inputs (70.0% at length 6)",
        ),
        ((10, 20, 0), "has not learned the task"),
    ],
)
def test_the_sentence_follows_the_figures(right, words):
    groups = tuple(Group(length, scored(n), (), ()) for length, n in zip((4, 5, 6), right, strict=True))
    assert words in Evaluation("length", groups, (5, 5)).sentence


@pytest.mark.parametrize(
    ("first", "second", "words"),
    [
        ([1000], [100], "One seed cannot name a winner"),
        ([1000, 990, 995], [100, 200, 300], "first is clearly ahead on every seed"),
        ([1000, 990, 250], [100, 200, 300], "no model is clearly ahead"),
    ],
)
def test_a_winner_needs_three_clear_seeds(first, second, words):
    run = pretrained.load(pretrained.DEFAULT)
    contenders = [
        Contender(name, tuple(replace(run, score=scored(n)) for n in right), seeds=len(right))
        for name, right in (("first", first), ("second", second))
    ]
    assert words in comparison.verdict(contenders)


@given(st.text(st.characters(codec="utf-8", exclude_characters="\0")) | st.text('=+-@ 0\t1A,"\n'))
def test_text_in_a_csv_comes_back_whole_and_is_never_a_formula(text):
    content = to_csv([["heading", 1], [text, 0.5]])
    cell = list(csv.reader(io.StringIO(content.decode("utf-8-sig"), newline="")))[1][0]
    assert content.startswith(b"\xef\xbb\xbf")
    assert cell in (text, f"'{text}")
    assert not cell.lstrip().startswith(("=", "+", "-", "@"))
