from random import Random

import pytest
from hypothesis import given
from hypothesis import strategies as st

from s2s import Refusal
from s2s.data import dataset
from s2s.runs.defaults import resolve
from s2s.tasks import TASKS

GENERATED = [name for name, task in TASKS.items() if task.generated]


@pytest.mark.parametrize(
    "typed", ["04237", "0 4 2 3 7", "0,4,2,3,7", "[0, 4, 2, 3, 7]", "０４２３７", " 0;4;2;3;7\n"]
)
def test_every_way_of_typing_digits_is_one_input(typed):
    assert TASKS["reverse"]().parse(typed) == "0 4 2 3 7"


@pytest.mark.parametrize(
    ("task", "typed", "cause"),
    [
        ("reverse", "8 4 10 3 7", "'10' is not a single digit"),
        ("reverse", "8 a 3", "'a' is not a digit"),
        ("reverse", "  ", "empty"),
        ("reverse", "1" * 501, "too long"),
        ("logic", "100 or 3", "too large"),
        ("logic", "7 nand 3", "not an operator"),
        ("addition", "5 - 3", "joined by"),
        ("dates", "01/02/2027", "ambiguous"),
        ("dates", "31 February 2027", "not a day in the calendar"),
    ],
)
def test_bad_input_names_its_cause(task, typed, cause):
    with pytest.raises(Refusal, match=cause):
        TASKS[task]().parse(typed)


@given(st.sampled_from(GENERATED), st.text() | st.text("0123456789 ,+/-xorandjuly", max_size=14))
def test_any_text_is_refused_or_becomes_a_source_that_can_be_solved(name, typed):
    task = TASKS[name]()
    try:
        source = task.parse(typed)
    except Refusal:
        return
    assert task.parse(source) == source
    assert set(task.source_tokens(source)) <= set(task.source_symbols)
    if not task.language_model:  # its input is a beginning, which has no answer
        assert set(task.target_tokens(task.solve(source) or "")) <= set(task.target_symbols)


@given(st.sampled_from(GENERATED), st.integers(), st.integers(1, 9))
def test_what_is_drawn_can_be_typed(name, seed, length):
    task = TASKS[name]()
    source = task.sample(Random(seed), length)
    assert task.parse(source) == source


@pytest.mark.parametrize("name", GENERATED)
def test_no_seed_trains_on_what_another_seed_holds_out(name):
    first, second = (resolve({"task": name, "examples": 3000, "seed": seed}) for seed in (0, 1))
    task = first.task_spec
    tested = {*dataset.generate(first).held_out, *dataset.unseen(first, first.length, 300)}
    trained = {*dataset.generate(first).sources, *dataset.generate(second).sources}
    assert len(tested) > 500
    assert not set(map(task.key, tested)) & set(map(task.key, trained))


def test_neither_operand_order_of_a_held_out_input_is_trained_on():
    data = dataset.generate(resolve({"task": "logic"}))
    task = TASKS["logic"]()
    for source in data.held_out:
        operands = source.replace(task.group(source), " ")
        assert not any(relative in data.trained for relative in task.parse_all(operands))


def test_an_epoch_keeps_its_size_where_few_sources_exist():
    facts = dataset.generate(resolve({"length": 2})).facts
    assert facts.training_count == 3200
    assert 10 < facts.held_out_count < 35
