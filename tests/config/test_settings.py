import pytest
from hypothesis import given
from hypothesis import strategies as st

from s2s import Refusal
from s2s.config.catalogue import DEFAULT_COMPARISON, MODELS
from s2s.config.recipes import RECIPES
from s2s.config.settings import SPECS, pairing_conflict
from s2s.experiments import comparison
from s2s.experiments.evaluation import read_lengths
from s2s.experiments.units import UNITS
from s2s.runs.defaults import resolve, shortest_form
from s2s.server.limits import Limits
from s2s.tasks import TASKS
from s2s.ui import link


def values(spec):
    if spec.choices:
        return st.sampled_from(spec.choices)
    if isinstance(spec.default, bool):
        return st.booleans()
    return (st.integers if isinstance(spec.default, int) else st.floats)(
        spec.low, spec.page_high or spec.high
    )


@pytest.mark.parametrize(
    ("asked", "cause"),
    [
        ({"hidden": 3}, "Hidden size must be a whole number from 4 to 512, not '3'"),
        ({"epochs": 2.5}, "Epochs must be a whole number"),
        ({"learning_rate": "nan"}, "Learning rate must be a number"),
        ({"hiden": 8}, "try hidden"),
        ({"length": "9-3"}, "shortest length"),
        ({"model": "bidirectional", "task": "addition"}, "exactly one output for each input"),
        ({"model": "transformer", "cell": "gru"}, "Cell does not apply"),
        ({"model": "zero-input", "teacher_forcing": 0.5}, "Teacher forcing does not apply"),
    ],
)
def test_a_bad_setting_names_its_cause(asked, cause):
    with pytest.raises(Refusal, match=cause):
        resolve(asked)


def test_settings_may_be_typed_loosely():
    assert resolve({"Model": "Repeat_Vector", "examples": "4,000", "length": "1 to 10"}) == resolve(
        {"model": "repeat-vector", "length": (1, 10), "examples": 4000}
    )


@given(st.fixed_dictionaries({}, optional={name: values(spec) for name, spec in SPECS.items()}))
def test_a_link_gives_back_its_settings(asked):
    try:
        settings = resolve(asked, strict=False)
    except Refusal:
        return
    opened = link.parse(link.write(shortest_form(settings)), {}, lambda _: None)
    assert not opened.errors
    assert resolve(opened.settings) == settings


@given(st.dictionaries(st.sampled_from([*SPECS, "recipe", "other"]), st.text(max_size=6) | st.integers()))
def test_any_link_opens_with_usable_settings(fields):
    opened = link.parse(link.write(fields), {}, Limits().check_run)
    Limits().check_run(resolve(opened.settings, strict=False))
    assert len(opened.settings) + len(opened.errors) >= sum(value != "" for value in fields.values())


def test_a_bad_value_in_a_link_costs_only_itself():
    opened = link.parse("?hidden=400&model=attention&epochs=x&seed=3&utm_source=mail", {}, Limits().check_run)
    assert opened.settings == {"model": "attention", "seed": 3}
    assert ["Hidden size" in opened.errors[0], "Epochs" in opened.errors[1]] == [True, True]


def test_an_old_link_to_dot_attention_opens_the_same_model_and_a_new_one_opens_dot():
    old, new = "model=attention&attention=dot", link.write({"model": "attention", "attention": "dot"})
    scores = [link.parse(query, {}, lambda _: None).settings["attention"] for query in (old, new)]
    assert scores == ["multiplicative", "dot"]


def test_lengths_may_be_typed_loosely():
    for typed in ("4 5 6", "6,5, 4", "4-6", "[4, 5, 6]", "４ to ６", range(4, 7)):
        assert read_lengths(typed, resolve({})) == [4, 5, 6]
    with pytest.raises(Refusal, match="1 to 500"):
        read_lengths("501", resolve({}))


def test_a_comparison_shares_its_data_size_batch_steps_and_seed():
    planned = comparison.plan([*DEFAULT_COMPARISON, "transformer"], {"length": 8})
    assert len({(s.length, s.examples, s.hidden, s.batch_size, s.epochs, s.seed) for s in planned}) == 1


def test_the_limits_admit_every_slider_at_its_maximum_and_the_lesson():
    asked = [
        {
            "task": task.name,
            "model": model,
            "hidden": 256,
            "epochs": 100,
            "length": task.longest_trained or None,
        }
        for task in TASKS.values()
        for model in MODELS
        if task.generated and not pairing_conflict(task.name, model)
    ]
    asked += [{"recipe": recipe.name} for recipe in RECIPES.values() if recipe.in_page]
    for settings in [
        *map(resolve, asked),
        *(each for unit in UNITS.values() for step in unit.steps for each in step.settings(0)),
    ]:
        Limits().check_run(settings)
    with pytest.raises(Refusal, match="reduce"):
        Limits().check_run(
            resolve({"length": 50, "hidden": 256, "layers": 4, "examples": 200_000, "epochs": 100})
        )


def test_a_link_may_name_your_own_pairs():
    assert link.parse("task=pairs&epochs=3", {}, Limits().check_run) == (
        {"task": "pairs", "epochs": 3},
        {},
        [],
    )


def test_the_shortest_form_leaves_out_a_default_that_follows_the_cell():
    assert shortest_form(resolve({"cell": "rnn"})).keys() == {"task", "model", "cell"}
