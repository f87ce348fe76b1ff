"""A whole class in real browsers, behind a password and with the example course, through a crash."""

import csv
import re
import sys
import zipfile
from contextlib import ExitStack

from playwright.sync_api import expect

import s2s
from benchmarks.server import Server
from benchmarks.teacher import key_of
from tests.ui.browsing import Tab, framed, visitor_in

SERVE = (sys.executable, "app.py", "--password", "chalk")
PHONE = {"viewport": {"width": 390, "height": 760}, "has_touch": True, "is_mobile": True}
NAMES = ("Ana", "<b>Bo</b>", "=김민준")


def sign_in(page):
    page.get_by_label("Password").fill("chalk")
    page.get_by_role("button", name="Sign in").click()


def press(student, name):
    strip(student).get_by_role("button", name=name, exact=True).click()


def strip(student):
    return student.page.get_by_role("region", name="Class")


def teachers_page(stack, chromium, server):
    teacher = stack.enter_context(visitor_in(chromium, server.url))(f"teacher#key={key_of(server)}")
    sign_in(teacher.page)
    return teacher


def test_a_teacher_and_three_students(chromium, tmp_path):
    home, course = tmp_path / "lab", ("--course", "examples/course")
    with Server(home, (*SERVE, *course), S2S_WORKERS=1) as server, ExitStack() as stack:
        teacher = teachers_page(stack, chromium, server)
        teacher.page.get_by_role("button", name="Start the class").click()
        teacher.shows("--host 0.0.0.0")
        assert key_of(server) not in teacher.page.url + teacher.page.content()
        code, students = teacher.body.locator(".class-code").inner_text().replace(" ", ""), []
        for name, screen in zip(NAMES, ({}, {}, PHONE), strict=True):
            students.append(
                student := stack.enter_context(visitor_in(chromium, server.url, **screen))(
                    f"?join={code}&tab=runs"
                )
            )
            sign_in(student.page)
            student.page.get_by_label("Your name").fill(name)
            press(student, "Join")
            private_code = student.notice.locator(".code").inner_text()
        ana, _, phone = students
        expect(ana.page.get_by_role("navigation")).to_have_count(0)  # nothing leads to the teacher's page

        teacher.open("Predict")
        teacher.press("Ask the class")
        for student, option in zip(students, (2, 2, 0), strict=True):
            strip(student).locator(".option").nth(option).click()
        teacher.shows("3 of 3 have predicted")
        teacher.press("Reveal the votes")
        expect(teacher.body.locator(".vote > b")).to_have_text(["1", "0", "2"])
        teacher.press("Run the experiment")
        teacher.shows("Almost all ✓ the answer")
        press(ana, "See the experiment")
        ana.shows("As you predicted")

        teacher.open("Experiment")
        teacher.pick("Setting to vary", "Epochs")
        expect(teacher.slider("Epochs")).to_be_hidden()
        teacher.field("Its values").fill("1 6")
        teacher.press("Share it out")
        for student in students:
            press(student, "Train mine")
        teacher.shows("3 of 3 have added a run")
        teacher.shows("1 (n=2)")
        assert "6 (n=1)" in teacher.download("Figure as SVG", tmp_path / "plot.svg").read_text()

        teacher.open("Challenge")
        teacher.shows("Close the brackets")  # the course's own comes first
        teacher.pick("Challenge", "The smallest reverser")
        teacher.unfold("Change it")
        for label, text in {
            "Test at lengths": "5",
            "Pass mark, 0 to 1": "0.5",
            "Most parameters": "",
        }.items():
            teacher.field(label).fill(text)
        teacher.press("Open the challenge")
        for student in students:
            press(student, "Submit")
        teacher.shows("3 of 3 have submitted")
        expect(strip(phone).locator(".board tbody tr")).to_have_count(3)
        assert phone.page.evaluate("document.documentElement.scrollWidth") <= 390

        teacher.open("Hand-in")
        teacher.press("Open the hand-in")
        for student, name in zip(students, NAMES, strict=True):
            student.page.get_by_label("Your answer").fill(f"More epochs help,\nsays {name}.")
            press(student, "Hand in")
        teacher.shows("3 of 3 have handed in")

        teacher.open("Settings")
        teacher.pick("Model", "conv_gru.py")
        teacher.pick("Task", "brackets.py")
        teacher.pick("Task", "your own pairs")
        teacher.shows("roman-numerals.tsv")
        teacher.press("Send to the class")
        press(ana, "Use these settings")
        ana.shows("999 pairs")

        teacher.open("Hand-in")
        marks = teacher.download("Download the marks (CSV)", tmp_path / "marks.csv").read_bytes()
        assert "Traceback" not in server.log.read_text()
        server.process.kill()

    with Server(home, SERVE, S2S_WORKERS=1) as again, ExitStack() as stack:
        assert again.port != server.port
        teacher = teachers_page(stack, chromium, again)
        teacher.open("Hand-in")
        assert teacher.download("Download the marks (CSV)", tmp_path / "again.csv").read_bytes() == marks
        zipfile.ZipFile(teacher.download("Download the runs (zip)", tmp_path / "runs.zip")).extractall(
            tmp_path
        )

        with chromium.new_context() as context, framed(context, f"{again.url}/?tab=runs") as frame:
            sign_in(frame)
            press(back := Tab(frame), "Join the class")
            frame.get_by_label("Or your private code").fill(private_code)
            press(back, "Come back")
            expect(strip(back)).to_contain_text(f"{NAMES[-1]} in My class")

    rows = list(csv.DictReader(marks.decode("utf-8-sig").splitlines(keepends=True)))
    assert len(rows) == 3 * 4 and all(re.fullmatch(r"\d{4}-\d\d-\d\dT[\d:]{8}Z", row["time"]) for row in rows)
    marked = {(row["name"].lstrip("'"), row["kind"]): row for row in rows}
    assert [marked[name, "poll"]["right"] for name in NAMES] == ["1", "1", "0"]
    for name in NAMES:
        handed_in = marked[name, "hand-in"]
        assert handed_in["answer"] == f"More epochs help,\nsays {name}."
        scores = {float(marked[name, kind]["exact_match"]) for kind in ("hand-in", "experiment")}
        assert scores == {round(s2s.load(tmp_path / handed_in["file"]).score.exact_match, 6)}
