"""The live network and its player, in real Chromium. Stock Keras says what the numbers should be."""

import numpy as np
import pytest
from playwright.sync_api import expect

from s2s.config.catalogue import MODELS
from s2s.data import dataset
from s2s.data.metrics import percent
from s2s.engine import inspection, trainer
from s2s.engine.decoding import keras_model
from s2s.experiments import pretrained
from s2s.runs.defaults import resolve
from tests.ui.browsing import visitor_in

DRAWN = """stage => [...stage.querySelectorAll('.network')].map(network => ({
  source: [...network.querySelectorAll('.token.source')].map(token => token.textContent),
  steps: [...network.querySelectorAll('.step')].map(step => ({
    bars: [...step.querySelectorAll('.bar')].sort((a, b) => b.matches('.best') - a.matches('.best'))
      .map(bar => [+bar.dataset.symbol, +bar.dataset.share]),
    looks: [...step.querySelectorAll('.look')].map(line => [+line.dataset.from, +line.dataset.weight]),
  }))}))"""


@pytest.fixture(scope="module")
def tab(chromium, server):
    with visitor_in(chromium, server.url) as open_page:
        (opened := open_page()).idle()
        yield opened


def drawn_at(tab, moment):
    scrubber = tab.field("Moment in training")
    scrubber.fill(scrubber.get_attribute("max") if moment == -1 else str(moment))
    return tab.body.locator(".stage").evaluate(DRAWN)


def check(network, run, forced=False):
    source = "".join(network["source"])
    ids = run.facts.encode_sources(run.settings, [run.task.parse(source)]).values[None]
    bars = np.array([step["bars"] for step in network["steps"]])  # (T, V, 2), the likeliest first
    symbols = bars[..., 0].astype(int)
    written = [*map(int, source[::-1])] if forced else symbols[:, 0]
    fed = np.array([[run.facts.start_token(run.settings), *written[:-1]]])
    model = keras_model(run)
    logits = np.asarray(model((ids, fed) if len(model.inputs) > 1 else ids))[0]
    shares = np.exp(logits) / np.exp(logits).sum(axis=1, keepdims=True)
    np.testing.assert_allclose(bars[..., 1], np.take_along_axis(shares, symbols, 1), atol=3e-4)
    looks = [(t, int(s), weight) for t, step in enumerate(network["steps"]) for s, weight in step["looks"]]
    assert bool(looks) == (run.settings.architecture.link == "attention")
    if looks:
        weights = inspection.inside(run, None, run.task.parse(source)).attention[-1].mean(axis=0)
        assert max(abs(weights[t, s] - weight) for t, s, weight in looks) < 0.01


@pytest.mark.parametrize("model", [name for name, each in MODELS.items() if not each.own])
def test_the_numbers_drawn_are_the_models_own_before_and_after_training(tab, model):
    run = pretrained.load(name := f"reverse/{model}")
    tab.page.evaluate("name => lab.send('inspect.run', name)", name)
    expect(tab.status).to_contain_text(f"{model}, reverse")
    tab.idle()
    check(drawn_at(tab, 0)[0], trainer.begin(run.settings, dataset.generate(run.settings)))
    check(drawn_at(tab, -1)[0], run)


def test_a_run_replays_in_the_browser_with_no_request(tab):
    tab.press("Train")
    expect(tab.status).to_contain_text("Finished")
    tab.idle()
    requests, stage = [], tab.body.locator(".stage")
    tab.page.on("request", lambda request: requests.append(request.url))
    data = dataset.generate(settings := resolve({}))
    early = trainer.advance(trainer.begin(settings, data), data, 75)
    check(drawn_at(tab, len(early.frames) - 1)[0], early)
    expect(stage.locator(".legend b").first).to_have_text(percent(early.points[-1].val_exact_match))
    tab.press("Teacher forcing")
    check(stage.evaluate(DRAWN)[0], early, forced=True)
    tab.press("Step")
    tab.press("Step")
    expect(stage.locator(".token.output")).to_have_count(2)
    tab.press("Replay training")
    expect(stage.locator("output")).to_have_text("Epoch 20")
    expect(stage.locator(".token.output.right")).to_have_count(5)
    assert not requests


def test_a_comparison_races_on_one_input(tab):
    tab.open("Compare")
    tab.shows("Pretrained runs")
    tab.idle()
    networks = drawn_at(tab, -1)
    assert len({"".join(network["source"]) for network in networks}) == 1
    for network, name in zip(networks, pretrained.COMPARED, strict=True):
        check(network, pretrained.load(name))


def test_presenting_folds_the_controls_away_and_keys_train_a_run_that_goes_home(visit):
    tab = visit("?present=yes&epochs=2")
    tab.shows("Press Train")
    expect(tab.button("Train")).to_be_hidden()
    tab.page.keyboard.press("t")
    expect(tab.status).to_contain_text("Finished")
    tab.page.keyboard.press("c")
    expect(tab.button("Train")).to_be_visible()
    tab.page.get_by_role("button", name="Stop presenting").click()
    for label, name in (("Script", "reverse_teacher_forced.zip"), ("Keras model", ".keras")):
        with tab.page.expect_download() as download:
            tab.press(label)
        assert download.value.suggested_filename.endswith(name)
