"""`s2s.compare`, and what a notebook is shown."""

import json
from dataclasses import replace

import pytest
from IPython.core.formatters import DisplayFormatter

import s2s
from s2s import Refusal
from s2s.cli import main

NAME = "<script>$\\oops{$"


def shown(thing):
    return DisplayFormatter().format(thing)[0]


def test_a_run_an_evaluation_and_a_comparison_show_a_table_and_a_figure():
    model = s2s.Trained(replace(s2s.load("reverse/one-way").run, name=NAME))
    result = model.evaluate([4, 5])
    compared = s2s.compare(runs=[model, "reverse/bidirectional"], try_=[8, 4, 2, 3, 7])
    for thing, cell in ((model, f"{model.parameters:,}"), (result, "1,000"), (compared, "7 3 2 4 8")):
        page = shown(thing)["text/html"]
        assert f"<td>{cell}</td>" in page and "image/png;base64,iVBOR" in page and "<script>" not in page
    assert "<th>&lt;script&gt;" in page
    assert list(result.plot().axes[1].lines[0].get_ydata()) == [result[n].token_accuracy for n in (4, 5)]
    assert list(model.plot().axes[1].lines[0].get_ydata()) == [point.val_loss for point in model.run.points]
    assert "image/png" in shown(compared.plot())


def test_python_and_the_command_compare_alike(capsys):
    result = s2s.compare(["one-way", "bidirectional"], seeds=2, hidden=4, examples=100, epochs=1)
    words = "compare --models one-way,bidirectional --seeds 2 --hidden 4 --examples 100 --epochs 1 --json"
    assert main(words.split()) == 0
    printed = json.loads(capsys.readouterr().out)
    assert [model.settings.seed for model in result.models] == [0, 0, 1, 1]
    assert [m.score.token_accuracy for m in result.models] == [r["token_accuracy"] for r in printed["runs"]]
    assert result.notes == printed["notes"] and "Means of 2 seeds" in result.notes[1]


@pytest.mark.parametrize(
    ("given", "why"),
    [
        ({"seeds": 0}, "from 1 to 5"),
        ({"vary": "colour"}, "must be one of .*hidden.*, not 'colour'"),
        ({"values": [1, 2]}, "needs --vary"),
        ({"models": "attention"}, "not 1"),
        ({"runs": ["reverse/one-way"] * 2, "hidden": 8}, "as they are"),
        ({"runs": ["reverse/one-way", "copy/one-way"]}, "different tasks"),
        ({"hiden": 8}, "try hidden"),
    ],
)
def test_a_bad_comparison_is_refused(given, why):
    with pytest.raises(Refusal, match=why):
        s2s.compare(**given)
