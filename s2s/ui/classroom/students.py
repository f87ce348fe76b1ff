"""The roster, and one student's run on the projector."""

from markupsafe import Markup

from s2s.experiments import plots
from s2s.server.classroom import roster
from s2s.server.classroom.room import Student
from s2s.server.entry import Entry
from s2s.ui import stage
from s2s.ui.classroom.shared import nothing_yet, room_of, side_by_side
from s2s.ui.page import Page
from s2s.ui.status import describe
from s2s.ui.visit import Visit
from s2s.views import controls, svg
from s2s.views.controls import button
from s2s.views.markup import join, note, status, tag

CHOSEN, NAME, RUN, SHOWING = (f"students.{name}" for name in ("chosen", "name", "run", "showing"))
SIGNS = {"stuck": "!", "training": "▶", "finished": "✓", "here": "•", "away": "–"}


def build(page: Page) -> None:
    side_by_side(page, _actions, _shown)
    page.remember(NAME, RUN, SHOWING)
    page.on(CHOSEN, _choose)
    for name, action in {
        "rename": _rename,
        "remove": _remove,
        "restore": _restore,
        "code": _code,
        "lower": _lower,
    }.items():
        page.on(f"students.{name}", action)
    stage.wire(page)


def badge(doing: str, words: str) -> Markup:
    return tag(f"span.doing.{doing}", tag("i", SIGNS[doing], aria_hidden="true"), words)


def _choose(visit: Visit, id: int) -> None:
    visit.page.values.update({CHOSEN: str(id), NAME: None, RUN: None, SHOWING: False})


def _chosen(visit: Visit) -> Student | None:
    room, id = room_of(visit), visit.text(CHOSEN)
    return next((each for each in room.students() + room.students(removed=True) if str(each.id) == id), None)


def _runs(visit: Visit, student: Student) -> dict[str, Entry]:
    return visit.watch(lambda: {entry.id: entry for entry in roster.runs_of(visit.lab, student) if entry.run})


def _actions(visit: Visit) -> Markup:
    if not (student := _chosen(visit)):
        return note(
            "Choose a student, to show their run, rename or remove them.",
            f"Stuck means a raised hand, a run that failed, or {roster.POOR_IN_A_ROW} poor runs in a row.",
        )
    parts, id = [tag("h2", student.name)], student.id
    if runs := {} if student.removed else _runs(visit, student):
        picker = controls.select(
            RUN, {key: entry.label for key, entry in runs.items()}, visit.choice(RUN, runs)
        )
        showing = visit.flag(SHOWING)
        label = "Back to everyone" if showing else "Show this run on the projector"
        parts += [controls.field("Run", RUN, picker), button(label, SHOWING, not showing, "primary")]
    box = controls.text_box(NAME, visit.text(NAME, student.name), data_enter="students.rename")
    return tag(
        "div.form",
        *parts,
        button("Lower their hand", "students.lower", id) if student.hand_up else "",
        controls.row(controls.field("Name", NAME, box, kind="grows"), button("Rename", "students.rename")),
        button("Show their private code", "students.code", id),
        button("Restore", "students.restore", id)
        if student.removed
        else button("Remove", "students.remove", id),
    )


async def _shown(visit: Visit) -> Markup:
    room, chosen = room_of(visit), _chosen(visit)
    if chosen and not chosen.removed and visit.flag(SHOWING) and (runs := _runs(visit, chosen)):
        return await _projected(visit, runs[visit.choice(RUN, runs)])

    def card(student: Student, doing: str, words: str, detail: str = "") -> Markup:
        label = join(tag("b", student.name), badge(doing, words), tag("small", detail))
        return button(label, CHOSEN, student.id, f"seat {doing}", aria_pressed=str(student == chosen).lower())

    lines = visit.watch(lambda: roster.lines(visit.lab, room))
    cards = [card(line.student, line.doing, line.doing, line.detail) for line in lines]
    cards += [card(student, "away", "removed") for student in room.students(removed=True)]
    return tag("div.seats", *cards) if cards else nothing_yet("Nobody has joined yet.")


async def _projected(visit: Visit, entry: Entry) -> Markup:
    """Of a run on a student's own pairs only the curves, since the pairs are theirs alone."""
    visit.watch(lambda: (entry.busy, entry.ended))
    heading, run = describe(visit, [entry]), entry.run
    assert run
    if not entry.settings.task_spec.generated:
        return join(heading, svg.charts(*plots.curves(run)))
    return join(heading, await stage.of_runs(visit, [("", entry)], "", plots.curves(run)))


def _rename(visit: Visit, _: object) -> None:
    student = visit.lab.room.student(visit.text(CHOSEN))
    visit.lab.room.rename(student, visit.text(NAME, student.name))
    visit.set(NAME, None)


def _remove(visit: Visit, id: int) -> None:
    visit.lab.room.remove(visit.lab.room.student(id))
    visit.tell(status("Removed. Their work is kept, and counts again if you restore them.", "done"))


def _restore(visit: Visit, id: int) -> None:
    visit.lab.room.remove(visit.lab.room.student(id), False)


def _lower(visit: Visit, id: int) -> None:
    visit.lab.room.raise_hand(visit.lab.room.student(id), False)


def _code(visit: Visit, id: int) -> None:
    """It takes a second press, since this page may be on the projector."""
    student = visit.lab.room.student(id)
    code = tag("b.code", visit.lab.visitors.code_of(student.visitor))
    warning = tag(
        "summary", f"Whoever sees it can act as {student.name}. Turn the projector off, then press here."
    )
    visit.tell(tag("details", warning, code))
