"""A comparison can vary any setting."""

import pytest

from s2s.config.settings import SPECS
from s2s.errors import Refusal
from s2s.experiments import comparison, varying

NEEDS = {"embedding_size": {"input": "embedding"}, "vocabulary_size": {"task": "pairs"}}
NEEDS |= {name: {"task": "dates"} for name in ("tied", "length_penalty")}


@pytest.mark.parametrize("name", varying.VARIABLE)
def test_each_setting_is_varied_at_its_usual_values_and_found_again_in_the_plan(name):
    given = {"task": "reverse"} | NEEDS.get(name, {})
    models = comparison.default_models(given["task"], name)
    planned = comparison.plan(models, given, 2, name)
    assert varying.varied_in(planned) == name
    assert [*dict.fromkeys(getattr(each, name) for each in planned)] == varying.usual_values(name)
    assert len(comparison.missing(planned, [])) == len(models) * len(varying.usual_values(name))
    for budget in {"hidden", "examples", "epochs", "batch_size"} - {name}:
        assert len({getattr(each, budget) for each in planned}) == 1


@pytest.mark.parametrize(
    ("name", "typed", "values"),
    [
        ("examples", "1,000 10,000", [1000, 10000]),
        ("examples", "1,000, 500", [500, 1000]),
        ("hidden", "[16,8, 128]", [8, 16, 128]),
        ("examples", "100,200,300", [100, 200, 300]),
        ("learning_rate", "1e-3; 0.1", [0.001, 0.1]),
        ("dropout", "0,0.5", [0, 0.5]),
        ("cell", "RNN, lstm", sorted(["rnn", "lstm"], key=SPECS["cell"].choices.index)),
        ("bidirectional", "yes no", [False, True]),
    ],
)
def test_values_are_read_as_people_type_them(name, typed, values):
    assert varying.read_values(name, typed) == values


def test_what_cannot_be_varied_is_refused_with_its_cause():
    with pytest.raises(Refusal, match="decimals with a point"):
        varying.read_values("dropout", "0,1 0,5")
    with pytest.raises(Refusal, match="Cell does not apply to gpt"):
        comparison.plan(["attention", "gpt"], {}, vary="cell")
    with pytest.raises(Refusal, match="One is enough if a setting is varied"):
        comparison.plan(["attention"], {})
