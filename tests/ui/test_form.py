"""What the form shows is what is trained, however fast or slowly the visitor acts."""

import os
import random
import re

import pytest
from playwright.sync_api import expect

from s2s.config.settings import SPECS
from s2s.runs.defaults import resolve
from tests.ui.browsing import visitor_in
from tests.ui.visiting import stored

SEEDS = int(os.environ.get("S2S_TEST_SEEDS", 3))
SLIDERS = {"length": (2, 30), "hidden": (4, 128), "epochs": (1, 100)}
BOXES = {"examples": (200, 3000), "batch_size": (8, 64), "seed": (0, 999), "learning_rate": (1, 99)}


def test_the_form_follows_the_defaults_and_keeps_what_was_chosen(visit, server):
    tab = visit()
    tab.unfold()
    tab.slider("Hidden size").fill("256")
    expect(tab.field("Learning rate")).to_have_value(str(resolve({"hidden": 256}).learning_rate))
    tab.pick("Model", "Transformer")
    expect(tab.field("Heads")).to_be_visible()
    expect(tab.field("Cell")).to_be_hidden()
    expect(tab.slider("Hidden size")).to_have_value("256")
    own = tab.body.get_by_role("button", name="Yours: ")
    expect(own).to_have_count(1)
    own.click()
    expect(tab.slider("Hidden size")).to_have_value(str(resolve({"model": "transformer"}).hidden))
    expect(own).to_have_count(0)

    tab.field("Batch size").fill("")
    tab.answered()
    tab.page.keyboard.type("64")
    tab.answered()
    expect(tab.field("Batch size")).to_have_value("64")

    tab.slider("Epochs").fill("500")
    tab.press("Train")
    expect(tab.notice).to_contain_text("from 1 to 100, not '500'")
    assert not stored(server, tab.token)

    tab.pick("Recipe", "classic-bidirectional")
    expect(tab.field("Model")).to_have_value("bidirectional")
    expect(tab.field("Examples")).to_have_value("1000")
    tab.slider("Hidden size").fill("21")
    tab.field("Slow motion").check()
    tab.page.reload()  # at once, so that the last change may not have been answered
    expect(tab.slider("Hidden size")).to_have_value("21")
    expect(tab.field("Slow motion")).to_be_checked()
    tab.unfold()
    expect(tab.field("Recipe").locator("option:checked")).to_have_text("classic-bidirectional, changed")

    tab.pick("Task", "copy")
    expect(tab.field("Recipe")).to_have_value("none")
    assert re.search("task=copy.*hidden=(?!21)", tab.copy_link())


class Fidget:
    """Does random things to the form without waiting for it, and notes what they should come to."""

    def __init__(self, tab, seed):
        self.tab, self.rng, self.chosen = tab, random.Random(seed), {}

    def box(self, name):
        return (self.tab.slider if name in SLIDERS else self.tab.field)(SPECS[name].label)

    def drag(self):
        name, mouse = self.rng.choice([*SLIDERS]), self.tab.page.mouse
        track = self.tab.track(SPECS[name].label)
        track.hover(position={"x": 2, "y": 10})
        place = track.bounding_box()
        mouse.down()
        for part in (self.rng.uniform(0.6, 0.9), self.rng.uniform(0.1, 0.4)):
            mouse.move(place["x"] + part * place["width"], place["y"] + 10, steps=3)
        self.chosen[name] = int(track.input_value())
        mouse.up()

    def clear(self):
        name = self.rng.choice([*SLIDERS, *BOXES])
        self.box(name).press("ControlOrMeta+a")
        self.tab.page.keyboard.press("Backspace")
        self.chosen.pop(name, None)
        return name

    def type(self):
        name = self.clear()
        self.tab.page.wait_for_timeout(self.rng.choice([0, 300]))
        value = self.rng.randint(*(SLIDERS | BOXES)[name])
        self.chosen[name] = value / 1000 if name == "learning_rate" else value
        self.tab.page.keyboard.type(str(self.chosen[name]), delay=self.rng.choice([0, 60]))

    def change_model(self):
        self.chosen["model"] = self.rng.choice(["teacher-forced", "one-way", "repeat-vector"])
        self.tab.field("Model").select_option(self.chosen["model"])

    def change_task(self):
        task = self.rng.choice(["reverse", "copy", "sort"])
        self.chosen = {n: v for n, v in self.chosen.items() if n in ("model", "seed")} | {"task": task}
        self.tab.pick("Task", task)


@pytest.fixture(scope="module")
def slow_tab(chromium, server):
    with visitor_in(chromium, server.url, viewport={"width": 1280, "height": 1400}) as visit:
        tab = visit()
        tab.unfold()
        tab.field("Slow motion").check()
        devtools = tab.page.context.new_cdp_session(tab.page)
        devtools.send("Network.enable")
        yield tab, devtools


@pytest.mark.parametrize("seed", range(SEEDS))
def test_random_actions_on_a_slow_machine_train_what_was_done(slow_tab, server, seed):
    (tab, devtools), network = slow_tab, {"offline": False, "downloadThroughput": -1, "uploadThroughput": -1}
    fidget = Fidget(tab, seed)
    tab.press("Reset to defaults")
    fidget.change_model()
    fidget.change_task()
    actions = [fidget.drag, fidget.type, fidget.clear, fidget.change_model, fidget.change_task]
    devtools.send("Emulation.setCPUThrottlingRate", {"rate": 4})
    for action in fidget.rng.choices(actions, [4, 4, 1, 1, 1], k=7):
        latency = fidget.rng.choice([0, 50, 200, 600])
        devtools.send("Network.emulateNetworkConditions", network | {"latency": latency})
        action()
    tab.press("Train")
    devtools.send("Emulation.setCPUThrottlingRate", {"rate": 1})
    devtools.send("Network.emulateNetworkConditions", network | {"latency": 0})

    expect(tab.button("Pause")).to_be_enabled()
    trained = stored(server, tab.token)[-1]
    tab.press("Stop")
    expect(tab.button("Stop")).to_be_disabled()
    assert trained == resolve(fidget.chosen)
    for name in (*SLIDERS, *BOXES):
        assert float(fidget.box(name).input_value()) == getattr(trained, name), name
