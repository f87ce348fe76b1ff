"""Starting a class, joining it, and exporting or deleting it."""

from functools import partial
from typing import Any

from markupsafe import Markup

from s2s.server.classroom import marks
from s2s.server.classroom.address import Listening
from s2s.server.classroom.room import Class
from s2s.text import counted
from s2s.ui.classroom.shared import nothing_yet, room_of
from s2s.ui.page import File, Page
from s2s.ui.tabs import runs
from s2s.ui.visit import Visit
from s2s.views import classroom, controls
from s2s.views.controls import button
from s2s.views.markup import join, note, status, tag

CODE, NAME, PRIVATE, ASKED = (f"class.{name}" for name in ("code", "name", "private", "asked"))
TITLE, ADDRESS, FOUND_AT = (f"join.{name}" for name in ("title", "address", "found_at"))


def build(page: Page, listening: Listening) -> None:
    page.view("invitation", partial(_invitation, listening))
    page.remember(TITLE, ADDRESS, FOUND_AT)
    page.on("join.start", _start)
    page.on("join.allow", lambda visit, allowed: visit.lab.room.let_join(allowed is True))
    page.on("join.ask_to_delete", _ask_to_delete)
    page.on("join.delete", _delete)
    page.on_download("join.export", _export)


def starting(visit: Visit) -> Markup:
    box = controls.text_box(TITLE, visit.text(TITLE), data_enter="join.start", placeholder="My class")
    return tag(
        "div.narrow",
        tag("h1", "Teach a class"),
        tag(
            "p",
            "Students join by QR code. Then you predict together, share out an experiment, "
            "set a challenge and collect their work.",
        ),
        controls.field("Name of the class", TITLE, box),
        button("Start the class", "join.start", kind="primary wide"),
    )


def _start(visit: Visit, _: object) -> None:
    visit.lab.room.start(visit.text(TITLE).strip() or "My class")
    visit.go_to("join")


def _invitation(listening: Listening, visit: Visit) -> Markup:
    if not (the_class := room_of(visit).the_class):
        return Markup()
    addresses = listening.addresses(visit.text(FOUND_AT))
    others = Markup()
    if not the_class.joining:
        shown = nothing_yet(
            "Joining is closed.", "Those who have joined can come back with their private code."
        )
    elif not addresses:
        shown = _unreachable(listening, the_class)
    else:
        address = visit.choice(ADDRESS, addresses)
        shown = classroom.invitation(address, the_class.code, listening.password)
        if addresses[1:]:
            picker = controls.select(ADDRESS, {each: each for each in addresses}, address)
            others = controls.field("If phones cannot reach it, try another address", ADDRESS, picker)
    allow = "Close joining" if the_class.joining else "Open joining, with a new code"
    actions = controls.row(
        button(allow, "join.allow", not the_class.joining),
        others,
        tag("span.gap"),
        button("Export the class", "join.export"),
        button("Delete the class", "join.ask_to_delete"),
    )
    return tag("div.form", shown, actions)


def _unreachable(listening: Listening, the_class: Class) -> Markup:
    advice = join(
        "Stop the lab and start it again with ",
        tag("code", "--host 0.0.0.0"),
        ", or with ",
        tag("code", "--share"),
        " for a public address. The class is kept.",
    )
    if listening.everywhere:
        advice = join(
            "It is on no network: connect it to the one that the students use, and reload this page."
        )
    return tag(
        "div.absent",
        tag("h2", "Only this computer can reach the lab"),
        tag("p", advice),
        tag("p", "To try it as a student, open the lab in a private window and give the code"),
        tag("p.class-code", classroom.spaced(the_class.code)),
    )


def _export(visit: Visit, _: object) -> File:
    visit.lab.room.started()
    return "class.zip", partial(marks.everything, visit.lab.room)


def _ask_to_delete(visit: Visit, _: object) -> None:
    room = visit.lab.room
    yes = button("Yes, delete the class for good", "join.delete", room.started().started, "danger")
    what = f"This deletes {counted(len(room.students()), 'name')}, and every answer, score and hand-in."
    visit.tell(join(tag("p", what, " ", yes), note("Export it first. Students keep their own runs.")))


def _delete(visit: Visit, started: float) -> None:
    if visit.lab.room.started().started == started:  # and not one that was begun since
        visit.lab.room.delete()


def wire(page: Page) -> None:
    page.remember(CODE, NAME, PRIVATE, ASKED)
    page.on("class.join", _join)
    page.on("class.come_back", lambda visit, _: runs.redeem(visit, None, PRIVATE))


def form(visit: Visit, the_class: Class) -> Markup:
    """For a visitor who is not in the class. It is one line, unless they came by its link or ask for more."""
    is_open = visit.flag(ASKED) or bool(visit.text(CODE))
    if not is_open:
        label = "Join the class" if the_class.joining else "Come back to the class"
        return tag("div.bar", tag("span", "A class is meeting here."), button(label, ASKED, True, "primary"))

    def box(label: str, key: str, event: str, **more: Any) -> Markup:
        return controls.field(
            label, key, controls.text_box(key, visit.text(key), data_enter=event, **more), kind="grows"
        )

    new = controls.row(
        box("Your name", NAME, "class.join", autocapitalize="words", autocomplete="name"),
        box("Class code", CODE, "class.join", autocapitalize="characters"),
        button("Join", "class.join", kind="primary"),
    )
    seen = note(
        "Your teacher sees your name, your answers and the runs that you train from now on, "
        "and may show them to the class."
    )
    back = controls.row(
        box("Or your private code", PRIVATE, "class.come_back", autocapitalize="characters"),
        button("Come back", "class.come_back"),
    )
    return tag(
        "div.card.columns",
        tag("div", join(new, seen) if the_class.joining else tag("p", "Joining is closed.")),
        tag("div", back),
    )


def _join(visit: Visit, _: object) -> None:
    visit.lab.room.join(visit.visitor, visit.text(CODE), visit.text(NAME))
    code = tag("b.code", visit.lab.visitors.code_of(visit.visitor))
    why = note(
        "Write it down and keep it to yourself: it brings you back, in any browser and at any address."
    )
    visit.tell(join(status("You have joined.", "good"), tag("p", "Your private code is ", code), why))
