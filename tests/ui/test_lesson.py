"""The Lesson tab's units, in a real browser."""

import re

from playwright.sync_api import expect

from s2s.experiments.units import UNITS


def test_an_old_link_opens_its_step_and_another_unit_runs_and_is_linked_to(visit):
    tab = visit("?tab=lesson&step=3&lesson_seed=2")
    tab.shows("Step 3: The bottleneck")
    expect(tab.field("Lesson seed")).to_have_value("2")
    expect(tab.field("Unit").locator("option")).to_have_text([unit.title for unit in UNITS.values()])
    tab.pick("Unit", "Training well")
    step = UNITS["training"].steps[0]
    tab.shows(step.question)
    tab.field(step.options[0]).press("Space")
    tab.press("Run the experiment")
    expect(tab.body.locator(".verdict h3")).to_have_text(step.claim)
    tab.shows(f"You predicted “{step.options[0]}”")
    tab.shows("It gets 100% of its training examples")
    assert {"unit=training", "lesson_seed=2"} < {*tab.copy_link().partition("?")[2].split("&")}
    tab.pick("Unit", "Language models and decoding")
    tab.field("2. Samples").press("Space")
    tab.shows("Step 2: Samples")
    tab.press("Run the experiment")
    tab.shows("The first token")
    tab.shows(re.compile(r"Different samples: (9|10)\."))
