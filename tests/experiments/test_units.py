"""Unit files: what they are read as, and how their mistakes are named."""

import json
import re
from collections import Counter
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from s2s import Refusal
from s2s.experiments import units
from s2s.experiments.quantities import QUANTITIES
from s2s.server import course
from s2s.ui.looks import LOOKS

ROOT = Path(__file__).parents[2]
SOUND = '''title = "Mine"

[[step]]
title = "Sizes"
question = """
Which is
better?"""
options = ["Small", "Large"]
answer = "Large"
settings = { epochs = 2 }
runs.small = { hidden = 4 }
runs.large = { hidden = 8, seed = 10 }
lengths = [5, 8]
input = "12345"
figure = ["curves", "beam"]
view = { width = 2 }
measure.a = { what = "exact_match", of = "large", length = 8 }
measure.b = { what = "parameters", across = "lowest" }
claim = "Size helps."
check = ["a > 0.5", "b / a <= 1e3"]
explanation = "It got $a, beside $b weights, for $$0."
'''


def load(folder, text):
    (path := folder / "3-Mine.toml").write_text(text, "utf-8")
    return units.load(path)


def test_a_unit_is_read_as_it_was_written(tmp_path):
    (step,) = load(tmp_path, SOUND).steps
    assert (step.key, step.question, step.answer) == ("mine/1", "Which is better?", 1)
    assert [(each.hidden, each.epochs, each.seed) for each in step.settings(3)] == [(4, 2, 3), (8, 2, 13)]
    assert step.explain({"a": 0.75, "b": 1234}) == "It got 75.0%, beside 1,234 weights, for $0."
    cases = [(0.75, 750), (0.75, 751), (0.5, 1), (0, 1), (float("nan"), 1)]
    assert [step.holds({"a": a, "b": b}) for a, b in cases] == [True, False, False, False, False]


@pytest.mark.parametrize(
    ("old", "new", "line", "why"),
    [
        ("[[step]]", "[step]", 3, r"under a line \[\[step\]\]"),
        ('claim = "Size helps."', "", 3, "claim is missing"),
        ('"Small", "Large"', '"Large", "Large"', 8, "all different"),
        ('answer = "Large"', 'answer = "Big"', 9, "not among the options"),
        ("epochs = 2", "epocs = 2", 10, "try epochs"),
        ("hidden = 4", "hidden = 1", 11, "from 4 to"),
        ("hidden = 4", 'task = "pairs"', 11, "makes its own examples"),
        ("hidden = 8, seed = 10", "hidden = 4", 12, "same settings"),
        ('"12345"', '"abc"', 14, "digit"),
        ('"beam"]', '"alignment"]', 15, "needs attention"),
        ("width = 2", "widht = 2", 16, "try width"),
        ("length = 8", "length = 9", 17, "among the step's lengths"),
        ('"exact_match"', '"bleu"', 17, "needs a task of sentences"),
        (', across = "lowest"', "", 18, "which run"),
        ('"a > 0.5"', '"__import__(1)"', 20, "not a check"),
        ('"a > 0.5"', '"c > 0.5"', 20, "not among the measurements"),
        ("$$0", "$0", 21, r"write \$\$"),
    ],
)
def test_a_mistake_is_named_by_file_and_line(tmp_path, old, new, line, why):
    with pytest.raises(Refusal, match=rf"3-Mine\.toml, line {line}: .*{why}"):
        load(tmp_path, SOUND.replace(old, new))


WORDS = st.sampled_from([*re.findall(r"\w+", SOUND), "", "$", "1-10", "off", "recipe"])
VALUES = st.recursive(
    WORDS.map(json.dumps) | st.sampled_from(["0", "-1", "8", "0.5", "nan", "inf", "true", "2020-01-01"]),
    lambda inner: (
        st.lists(inner, max_size=3).map(lambda each: f"[{', '.join(each)}]")
        | st.dictionaries(WORDS, inner, max_size=3).map(
            lambda table: "{" + ", ".join(f'"{key}" = {value}' for key, value in table.items()) + "}"
        )
    ),
    max_leaves=4,
)
PLACES = [found.span(1) for found in re.finditer(r'= (?=("[^"\n]+"|\d+|\[.*\]|\{.*\}))', SOUND)]


@given(st.sampled_from(PLACES), VALUES)
def test_any_value_anywhere_is_read_or_refused_with_a_line(tmp_path_factory, place, value):
    try:
        (step,) = load(tmp_path_factory.getbasetemp(), SOUND[: place[0]] + value + SOUND[place[1] :]).steps
    except Refusal as refusal:
        assert re.search(r"3-Mine\.toml, line \d+: \S", str(refusal))
    else:
        figures = dict.fromkeys(step.measurements, 1.0)
        assert step.settings(4) and step.explain(figures) and step.holds(figures) in (True, False)


def test_a_course_adds_units_and_cannot_replace_the_labs(tmp_path):
    (folder := tmp_path / "units").mkdir()
    load(folder, SOUND)
    assert [*course.load(str(tmp_path)).units] == [*units.UNITS, "mine"] and "mine" not in units.UNITS
    (folder / "3-Mine.toml").rename(folder / "attention.toml")
    with pytest.raises(Refusal, match=r"attention\.toml: .*already"):
        course.load(str(tmp_path))


def test_every_view_can_be_a_figure_and_the_manual_names_all_that_a_file_can():
    manual = (ROOT / "docs/course-folder.md").read_text("utf-8")
    assert {*units.VIEWS} == {*LOOKS}
    assert not [name for name in (*units.FIGURE.choices, *QUANTITIES) if f"`{name}`" not in manual]
    assert (ROOT / "examples/course/units/brackets.toml").read_text("utf-8") in manual


@pytest.mark.parametrize("unit", units.UNITS.values(), ids=units.UNITS)
def test_no_place_holds_most_answers_and_the_teachers_page_has_every_claim(unit):
    assert max(Counter(step.answer for step in unit.steps).values()) <= len(unit.steps) / 2
    page = (ROOT / f"docs/units/{unit.name}.md").read_text("utf-8")
    assert not [step.label for step in unit.steps if f"| {step.label} | {step.claim} |" not in page]
