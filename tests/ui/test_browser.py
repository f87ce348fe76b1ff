"""The page, in real Chromium."""

import http.server
import re
import threading

import pytest
from playwright.sync_api import expect

from s2s.experiments.lesson import STEPS

TABS = ("Train", "Generalise", "Compare", "Inspect", "Lesson", "Runs")


class Tab:
    """The tab that is open, as a person finds their way about it."""

    def __init__(self, page):
        self.page, self.body = page, page.locator(".lab-tab:visible")
        self.status = self.body.locator(".status")

    def open(self, name):
        self.page.get_by_role("tab", name=name).click()
        expect(self.page.locator(f"#tab-{name.lower()}")).to_be_visible()

    def press(self, name):
        self.body.get_by_role("button", name=name, exact=True).click()

    def field(self, label):
        return self.body.get_by_label(label, exact=True)

    def slider(self, label):
        return self.field(f"number input for {label}")

    def pick(self, label, option):
        self.field(label).click()
        self.page.get_by_role("option", name=option, exact=True).click()

    def shows(self, text):
        expect(self.body).to_contain_text(text)


@pytest.fixture
def visit(chromium, server):
    context, faults = chromium.new_context(viewport={"width": 1280, "height": 720}), []

    def open_page(query=""):
        page = context.new_page()
        page.on("pageerror", lambda error: faults.append(error))
        page.on("request", lambda r: r.url.startswith((server.url, "data:", "blob:")) or faults.append(r.url))
        page.goto(f"{server.url}/{query}")
        return Tab(page)

    yield open_page
    context.close()
    assert not faults


def test_train_generalise_and_compare(visit):
    tab = visit()
    tab.shows("Pretrained run")
    for part in (tab.body.get_by_text("More settings"), *tab.body.locator("figure").all()):
        expect(part).to_be_in_viewport(ratio=1)
    tab.press("Train")
    expect(tab.status).to_contain_text(re.compile(r"Finished: (100|99\.\d)% exact match on 800"))
    tab.field("Try your own input").fill("[0, 0, 1, 2, 3]")
    tab.field("Try your own input").press("Enter")
    expect(tab.body.locator("table.answers")).to_contain_text("32100 ✓ right")

    tab.open("Generalise")
    expect(tab.body.locator(".finding")).to_have_text(re.compile("1. teacher-forced.*Trained at length 5"))
    expect(tab.field("Lengths")).to_have_value("4 5 6")
    tab.field("Lengths").fill("5, 40")
    tab.press("Test")
    tab.shows("breaks on longer inputs (0% at length 40)")
    expect(tab.body.locator(".chip.wrong").first).to_be_visible()

    tab.open("Compare")
    tab.shows("Pretrained runs")
    tab.press("Compare")
    expect(tab.status).to_contain_text("Finished: 3 runs")
    tab.shows("Exact match at length 6")
    expect(tab.body.locator("table.answers .yes")).to_have_count(3)


def test_the_form_follows_the_defaults_and_keeps_what_was_chosen(visit):
    tab = visit()
    tab.body.get_by_text("More settings").click()
    tab.slider("Hidden size").fill("256")
    expect(tab.field("Learning rate")).to_have_value("0.0042")
    tab.pick("Model", "transformer")
    expect(tab.field("Heads")).to_be_visible()
    expect(tab.field("Cell")).to_be_hidden()
    expect(tab.slider("Hidden size")).to_have_value("256")
    tab.field("Batch size").fill("0")
    tab.shows("Batch size must be")
    tab.pick("Recipe", "classic-bidirectional")
    expect(tab.field("Model")).to_have_value("bidirectional")
    expect(tab.field("Examples")).to_have_value("1000")
    tab.press("Train")
    tab.shows(re.compile(r"Token accuracy0\.5530\.5\d\d"))


def test_a_link_restores_the_page_and_starts_nothing(visit):
    query = "task=reverse&model=attention&length=7&hidden=48&epochs=12&seed=3"
    tab = visit(f"?{query}&dropout=9")
    expect(tab.page.get_by_role("alert")).to_contain_text("Dropout must be")
    expect(tab.slider("Epochs")).to_have_value("12")
    tab.open("Runs")
    tab.shows("None yet")
    tab.open("Inspect")
    tab.field("Beam search").check()
    tab.shows("The best is")
    tab.page.get_by_role("button", name="Copy link").click()
    copied = tab.page.get_by_label("Link to this page").input_value().partition("?")[2]
    assert set(query.split("&")) < set(copied.split("&"))
    visit(f"?{copied}").shows("The best is")
    visit("?recipe=classic-length-50").shows("Expect about")


def test_a_new_task_takes_none_of_a_linked_tasks_defaults(visit):
    tab = visit("?tab=compare&models=repeat-vector,teacher-forced&task=addition&length=2&hidden=16&epochs=1")
    expect(tab.slider("Hidden size")).to_have_value("16")
    tab.pick("Task", "reverse")
    expect(tab.slider("Hidden size")).to_have_value("64")
    tab.page.get_by_role("button", name="Copy link").click()
    expect(tab.page.get_by_label("Link to this page")).to_have_value(
        re.compile("teacher-forced&task=reverse$")
    )


def test_upload_train_reload_download_and_upload_again(visit, words_file, tmp_path):
    tab = visit()
    tab.pick("Task", "your own pairs")
    tab.field("Or paste pairs").fill("<img src=x>\t${1+1}{{value}}\nb\tc\n")
    expect(tab.body.get_by_role("cell", name="<img src=x>")).to_be_visible()
    tab.shows("${1+1}{{value}}")
    tab.body.locator("input[type=file]").set_input_files(words_file)
    tab.shows("words.csv: ")
    expect(tab.slider("Epochs")).not_to_have_value("20")
    tab.slider("Hidden size").fill("24")
    tab.field("Slow motion").check()
    tab.press("Train")
    expect(tab.status).to_contain_text("Epoch")

    tab.page.reload()
    expect(tab.status).to_contain_text("In slow motion")
    tab.field("Slow motion").check()
    tab.field("Slow motion").uncheck()
    expect(tab.status).to_contain_text("Finished")
    answer = tab.body.locator("table.answers .chips")
    written = "".join(answer.text_content())
    source = tab.field("Try your own input").input_value()

    tab.open("Runs")
    tab.field("New name").fill("<i>mine</i>")
    tab.press("Rename")
    tab.shows("1. <i>mine</i>")
    with tab.page.expect_download() as download:
        tab.press("Download this run")
    download.value.save_as(saved := tmp_path / "kept.safetensors")
    tab.press("Delete")
    tab.press("Yes, delete run 1 for good")
    tab.shows("None yet")
    tab.body.get_by_label("Upload a saved run").set_input_files(saved)
    tab.shows("Uploaded kept")
    tab.press("Train further")
    tab.shows("came without its pairs")
    tab.press("Open in Train")
    expect(tab.status).to_contain_text("kept")
    tab.field("Try your own input").fill(source)
    tab.press("Predict")
    expect(tab.body.locator("table.answers")).to_contain_text(f"{written}not known")

    tab.open("Runs")
    tab.body.get_by_label("Give this run its file").set_input_files(words_file)
    tab.shows("It has its pairs again")
    tab.press("Train further")
    tab.shows("Held-out examples at epoch")


def test_the_whole_lesson_from_the_keyboard(visit):
    tab = visit("?tab=lesson")
    for number, step in enumerate(STEPS, 1):
        tab.shows(step.question)
        tab.field(step.options[step.answer]).press("Space")
        for _ in step.options[step.answer :]:
            tab.page.keyboard.press("Tab")
        tab.page.keyboard.press("Enter")
        expect(tab.body.locator(".verdict")).to_contain_text(f"{step.claim}✓ As you predicted")
        expect(tab.body.locator("figure").first).to_be_visible()
        if number < len(STEPS):
            tab.body.get_by_role("button", name="Next step").press("Enter")


def test_inspect_from_the_keyboard(visit):
    tab = visit("?tab=inspect&runs=reverse/teacher-forced")
    tab.shows("Step 1, fed <start>")
    tab.field("range slider for Step").press("ArrowRight")
    tab.shows("Step 2, fed 7")
    tab.field("Unrolled").press("ArrowRight")
    tab.shows("has no attention")
    tab.field("What if").press("Space")
    tab.field("Token to force").fill("0")
    tab.shows("With 0 in place of 3 at step 2")
    tab.field("Find a failure").press("Space")
    source = (failure := tab.body.locator("button.open").first).inner_text()
    failure.press("Enter")
    expect(tab.field("Input")).to_have_value(source)
    expect(tab.body.locator(".unrolled")).to_be_visible()


def test_every_control_has_a_label_and_nothing_overflows_a_phone(visit):
    tab = visit()
    for name in TABS:
        tab.page.set_viewport_size({"width": 1280, "height": 720})
        tab.open(name)
        expect(tab.body.locator("figure, table, .unrolled, .absent").first).to_be_visible()
        for closed in tab.body.locator("button.label-wrap:not(.open):visible").all()[::-1]:
            closed.click()
        tree = tab.body.aria_snapshot()
        assert not re.findall(
            r"- (?:textbox|combobox|listbox|slider|spinbutton|checkbox|radio|button)(?! \").*", tree
        )
        tab.page.set_viewport_size({"width": 390, "height": 800})
        tab.page.wait_for_function("document.documentElement.scrollWidth <= 390")


def test_it_works_in_a_frame_from_another_origin_with_storage_blocked(chromium, server):
    class Embedding(http.server.BaseHTTPRequestHandler):
        def do_GET(self):
            self.send_response(200)
            self.send_header("Content-Type", "text/html")
            self.end_headers()
            self.wfile.write(f'<iframe src="{server.url}/?epochs=7" width=1250 height=700></iframe>'.encode())

    with (
        http.server.ThreadingHTTPServer(("127.0.0.1", 0), Embedding) as host,
        chromium.new_context() as context,
    ):
        threading.Thread(target=host.serve_forever, daemon=True).start()
        context.add_init_script(
            "for (const name of ['localStorage', 'sessionStorage']) Object.defineProperty(window, name, "
            "{get() { throw new DOMException('Access is denied', 'SecurityError'); }});"
        )
        (page := context.new_page()).goto(f"http://localhost:{host.server_port}")
        tab = Tab(frame := page.frames[1])
        expect(tab.slider("Epochs")).to_have_value("7")
        tab.press("Train")
        expect(tab.status).to_contain_text("Finished")
        with frame.expect_navigation():
            frame.evaluate("location.reload()")
        expect(tab.status).to_contain_text("Finished")
        host.shutdown()
