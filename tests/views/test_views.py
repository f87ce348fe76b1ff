"""The page's drawings and captions say what was measured."""

import pytest

import s2s
from s2s.engine import inspection
from s2s.experiments import plots
from s2s.runs import summary
from s2s.views.answers import answers_table
from s2s.views.unrolled import unrolled


@pytest.mark.parametrize(
    ("model", "both_ways"),
    [("one-way", False), ("teacher-forced", False), ("bidirectional", True), ("attention", True)],
)
def test_only_a_two_way_reader_is_drawn_both_ways(model, both_ways):
    run, source = s2s.load(f"reverse/{model}").run, "8 4 2 3 7"
    drawn = unrolled(run, inspection.inside(run, None, source), 0, source)
    assert ("both-ways" in drawn) == (", both ways" in drawn) == both_ways


def test_a_curve_says_when_it_follows_only_part_of_the_held_out_inputs():
    whole, part = (s2s.load(name).run for name in ("reverse/attention", "reverse/attention-1-10"))
    assert plots.curves(whole)[0].note.startswith("Solid: 800 held-out inputs")
    assert plots.curves(part)[0].note.startswith("Solid: 1,000 of the 1,200 held-out inputs")


def test_far_lengths_name_their_scale_and_line_up_their_digits():
    model = s2s.load("reverse/location-attention-1-10")
    for lengths, far in (([5, 10], False), ([10, 100], True)):
        result = model.evaluate(lengths)
        chart, _ = plots.score_charts([plots.Tested("", model.run, result)])
        assert ("log scale" in chart.x_title) == far
        assert ("in-tens" in answers_table(model.run, result.groups[-1].rows[:2])) == far


def test_one_held_out_pair_is_called_one_and_its_score_rough(tmp_path):
    (data := tmp_path / "train.tsv").write_text("cat\tchat\ndog\tchien\n")
    (validation := tmp_path / "dev.tsv").write_text("cod\tchit\n")
    run = s2s.train(data, validation, hidden=8, epochs=1).run
    assert summary.headline(run).endswith("on 1 held-out input")
    assert "With only 1 held-out input, the score is rough." in summary.cautions(run)
