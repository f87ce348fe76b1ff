"""Double clicks, and many tabs of one browser."""

import re

from playwright.sync_api import expect

from s2s.ui.links import TABS
from tests.ui.visiting import stored

TABS_AT_ONCE = 12  # twice as many as the connections that a browser allows itself


def test_a_double_click_on_any_button_is_one_click(visit, server):
    tab = visit("?epochs=100")
    tab.field("Slow motion").check()
    tab.button("One epoch").dblclick()
    expect(tab.status).to_contain_text("Paused at epoch 1 of")
    tab.button("Resume").dblclick(delay=150)  # time enough for it to have become Pause
    expect(tab.status).to_contain_text(re.compile(r"Epoch 1\.[1-9].*In slow motion"))
    tab.button("Pause").dblclick(delay=150)
    tab.idle()
    expect(tab.status).to_contain_text("Paused")
    tab.button("Stop").dblclick()
    expect(tab.status).to_contain_text("Stopped")
    assert len(stored(server, tab.token)) == 1

    pressed = set()
    for name in TABS:
        tab.open(name.capitalize())
        tab.idle()
        tab.page.evaluate("() => { window.send = lab.send; lab.send = (name) => sent.push(name); }")
        buttons = "button[data-do]:visible:enabled"
        events = tab.page.locator(buttons).evaluate_all("all => all.map((each) => each.dataset.do)")
        for event in sorted({*events} - pressed):
            tab.page.evaluate("window.sent = []")
            tab.page.locator(f'{buttons}[data-do="{event}"]').first.dblclick()
            assert tab.page.evaluate("sent") == [event]
        pressed |= {*events}
        tab.page.evaluate("() => { lab.send = window.send; }")
    assert pressed > {"train", "compare", "link", "lesson.run", "runs.further", "generalise.download"}


def test_a_dozen_tabs_each_have_a_run_of_their_own(visit, server):
    tabs = [visit(f"?seed={seed}&epochs=100") for seed in range(TABS_AT_ONCE)]
    for tab in tabs:
        # Chromium without a window draws every tab, where a real one draws only the one in front.
        tab.page.add_style_tag(content=".stage { display: none !important }")
        tab.field("Slow motion").check()
    for tab in tabs:
        tab.button("Train").dispatch_event("click")
        expect(tab.button("Pause")).to_be_enabled()
    for number, tab in enumerate(tabs, 1):
        expect(tab.status).to_contain_text(re.compile(rf"In slow motion.*(?<!\d){number}\. teacher-forced"))
        tab.button("Pause" if number % 2 else "Stop").dispatch_event("click")
        expect(tab.status).to_contain_text("Paused" if number % 2 else "Stopped")
    assert [settings.seed for settings in stored(server, tabs[0].token)] == [*range(TABS_AT_ONCE)]
