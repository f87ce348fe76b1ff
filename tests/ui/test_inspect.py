"""The views of heads, positions and gradients, in real Chromium."""

import re

from playwright.sync_api import expect

import s2s
from s2s.data.metrics import percent
from tests.ui.visiting import stored


def test_opening_a_transformer_and_following_a_gradient(visit, server):
    tab = visit("?tab=inspect&runs=reverse/transformer&look=attention")
    tab.shows("Cross-attention, layer 1, head 1")
    expect(tab.field("Gradient flow")).to_have_count(0)
    tab.field("Decoder, on itself").check()
    tab.field("Head 2").check()
    tab.shows("Masked self-attention, layer 1, head 2")
    size = (cells := tab.body.locator("[data-pick]")).bounding_box()
    cells.click(position={"x": 0.9 * size["width"], "y": 0.3 * size["height"]})
    tab.shows("This key is masked")
    expect(tab.field("Query")).to_have_value("2")
    expect(tab.field("Key")).to_have_value("5")

    tab.field("Heads off").check()
    whole = percent(s2s.load("reverse/transformer").score.exact_match)
    expect(tab.body.get_by_role("row", name="Every head on")).to_contain_text(whole)
    tab.press("All off: Cross-attention, layer 1")  # nothing of the source is left
    expect(tab.body.get_by_role("row", name="4 heads off")).to_contain_text(re.compile(r"off0(\.\d)?% "))
    tab.press("Cross-attention, layer 1, head 1")
    tab.shows("3 heads off")

    tab.field("Positions").check()
    tab.shows("4 orders gave 4 different answers")
    tab.press("Inspect none")
    tab.shows("All 4 orders gave the same answer")
    tab.field("Embeddings").check()
    expect(tab.body.locator(".scatter circle")).to_have_count(20)
    expect(tab.field("Input")).to_have_count(0)

    tab.field("Run to inspect").select_option("reverse/rnn")
    tab.field("Gradient flow").check()
    expect(tab.body.locator(".chart svg[role=img] .line")).to_have_count(6)
    tab.field("Clipping").check()
    tab.press("Train it with clipping off")
    expect(tab.body.get_by_role("row", name="Clipping off")).to_contain_text("exact match on 800")
    (trained,) = stored(server, tab.token)
    assert vars(trained) == vars(s2s.load("reverse/rnn").settings) | {"clip": 0}
