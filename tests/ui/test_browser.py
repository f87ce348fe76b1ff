"""Each tab, in real Chromium."""

import re

from playwright.sync_api import expect

from s2s.experiments.units import UNITS
from s2s.ui.links import TABS


def test_train_generalise_and_compare(visit):
    tab = visit()
    tab.shows("Press Train")
    for part in (tab.body.get_by_text("More settings"), tab.button("Train"), tab.body.locator(".stage")):
        expect(part).to_be_in_viewport()
    tab.press("Train")
    expect(tab.status).to_contain_text(re.compile(r"Finished: (100|99\.\d)% exact match on 800"))
    tab.field("Try your own input").fill("[0, 0, 1, 2, 3]")
    tab.field("Try your own input").press("Enter")
    tab.shows(re.compile(r"32100\s*✓ right"))

    tab.open("Generalise")
    expect(tab.body.locator(".finding")).to_have_text(re.compile("1. teacher-forced.*Trained at length 5"))
    tab.field("Lengths").fill("5, 40")
    tab.press("Test")
    tab.shows("breaks on longer inputs (0% at length 40)")
    expect(tab.body.locator(".chip.wrong").first).to_be_visible()

    tab.open("Compare")
    tab.shows("Pretrained runs")
    tab.slider("Epochs").fill("2")
    tab.button("Compare").dblclick()
    expect(tab.status).to_contain_text("Finished: 3 runs")
    tab.shows("Exact match at length 6")
    tab.open("Runs")
    tab.shows("4 of 200 runs")


def test_a_link_restores_the_page_and_copying_one_moves_nothing(visit):
    query = "task=reverse&model=attention&length=7&hidden=48&epochs=12&seed=3"
    tab = visit(f"?{query}&dropout=9")
    expect(tab.page.get_by_role("alert")).to_contain_text("Dropout must be")
    expect(tab.slider("Epochs")).to_have_value("12")
    places = [tab.button("Train"), tab.page.get_by_role("tab", name="Runs")]
    before = [each.bounding_box() for each in places]
    tab.copy_link()
    assert [each.bounding_box() for each in places] == before

    tab.slider("Epochs").fill("500")
    tab.page.get_by_role("button", name="Copy link").click()
    expect(tab.notice).to_contain_text(re.compile("No link was made.*not '500'"))
    tab.slider("Epochs").fill("12")
    tab.open("Runs")
    tab.shows("None yet")
    tab.open("Inspect")
    tab.field("Beam search").check()
    tab.shows("The best is")
    copied = tab.copy_link()
    assert set(query.split("&")) < set(copied.partition("?")[2].split("&"))
    tab.page.goto(copied)
    tab.shows("The best is")


def test_pairs_stay_text_and_a_run_goes_home_and_back(visit, words_file, tmp_path):
    tab = visit("?task=pairs")
    pasted = "<img src=x>\t${1+1}{{value}}\nb\tc\n"
    tab.field("Or paste pairs").fill(pasted)
    expect(tab.body.get_by_role("cell", name="<img src=x>")).to_be_visible()
    tab.shows("${1+1}{{value}}")
    tab.page.reload()
    expect(tab.field("Or paste pairs")).to_have_value(pasted)

    tab.field("Upload a file of pairs").set_input_files(words_file)
    tab.shows("words.csv: ")
    tab.slider("Hidden size").fill("8")
    tab.slider("Epochs").fill("1")
    tab.press("Train")
    expect(tab.status).to_contain_text("Finished")
    tab.copy_link()
    expect(tab.notice).to_contain_text(re.compile("leaves out the run “1. .*” and your pairs"))

    tab.open("Runs")
    tab.field("New name").fill("<i>mine</i>")
    tab.press("Rename")
    tab.shows("1. <i>mine</i>")
    saved = tab.download("Download this run", tmp_path / "kept.safetensors")
    tab.press("Delete")
    tab.notice.get_by_role("button", name="Yes, delete run 1 for good").click()
    tab.shows("None yet")
    tab.field("Upload a saved run").set_input_files(saved)
    expect(tab.notice).to_contain_text("Uploaded <i>mine</i>")
    tab.field("Give this run its file of pairs").set_input_files(words_file)
    expect(tab.notice).to_contain_text("It has its pairs again")
    tab.field("More epochs").fill("1")
    tab.press("Train further")
    expect(tab.page.locator("#tab-train .status")).to_contain_text(re.compile("Finished.*2. <i>mine</i>"))


def test_a_step_of_the_lesson_from_the_keyboard(visit):
    tab, step = visit("?tab=lesson"), UNITS["attention"].steps[0]
    tab.shows(step.question)
    tab.field(step.options[step.answer]).press("Space")
    tab.page.keyboard.press("Tab")
    tab.page.keyboard.press("Enter")
    expect(tab.body.locator(".verdict")).to_contain_text(re.compile(rf"{step.claim}\s*✓ As you predicted"))
    expect(tab.body.locator("figure").first).to_be_visible()
    tab.button("Next step").press("Enter")
    tab.shows(UNITS["attention"].steps[1].question)


def test_inspect_from_the_keyboard_and_its_sign_of_waiting(visit):
    tab = visit("?tab=inspect&runs=reverse/teacher-forced")
    tab.shows("Step 1, fed <start>")
    tab.track("Step").press("ArrowRight")
    tab.shows("Step 2, fed 7")
    tab.field("What if").press("Space")
    tab.field("Token to force").fill("0")
    tab.shows("With 0 in place of 3 at step 2")
    tab.field("Find a failure").press("Space")
    tab.button("✗ wrong").first.press("Enter")
    expect(tab.field("Unrolled")).to_be_checked()

    tab.field("Beam search").press("Space")
    tab.idle()
    tab.page.evaluate(
        """new MutationObserver((changes) => changes.forEach(({target}) => {
            if (target.ariaBusy) window.sign = getComputedStyle(target, "::after").content;
        })).observe(document.body, {subtree: true, attributeFilter: ["aria-busy"]})"""
    )
    tab.field("Input").fill("1234567890" * 30)
    tab.field("Input").press("Enter")
    tab.idle()
    assert "Working" in tab.page.evaluate("window.sign")


def test_every_control_has_a_label_and_nothing_overflows_a_phone(visit):
    tab = visit()
    for name in TABS:
        tab.page.set_viewport_size({"width": 1280, "height": 720})
        tab.open(name.capitalize())
        tab.idle()
        for closed in tab.body.locator("button.label-wrap:not(.open):visible").all()[::-1]:
            closed.click()
        unnamed = r"- (?:textbox|combobox|listbox|slider|spinbutton|checkbox|radio|button)(?! \").*"
        assert not re.findall(unnamed, tab.body.aria_snapshot())
        tab.page.set_viewport_size({"width": 390, "height": 800})
        tab.page.wait_for_function("document.documentElement.scrollWidth <= 390")
