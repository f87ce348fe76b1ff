"""Handing in, and taking the marks away."""

from functools import partial

from markupsafe import Markup

from s2s.server.classroom import hand_in, marks
from s2s.server.classroom.room import Activity, Student
from s2s.ui.classroom.shared import (
    nothing_yet,
    out_of,
    room_of,
    run_to_send,
    side_by_side,
    wire_ending,
    wire_run_choice,
)
from s2s.ui.page import File, Page, plain
from s2s.ui.visit import Visit
from s2s.views import controls
from s2s.views.controls import button
from s2s.views.markup import join, note, status, tag

QUESTION, READING, ANSWER, RUN = "hand-in.question", "hand-in.reading", "class.answer", "class.hand_in_run"
USUAL = "Hand in your best run, and say in a few sentences what you changed and why it helped."
FILES = {"marks.csv": marks.table, "runs.zip": marks.runs}


def build(page: Page) -> None:
    side_by_side(page, _actions, _shown)
    page.remember(QUESTION, READING)
    page.on("hand-in.open", lambda visit, _: hand_in.begin(visit.lab.room, visit.text(QUESTION, USUAL)))
    page.on("hand-in.reopen", lambda visit, _: visit.lab.room.move("hand-in", "open"))
    page.on_download("hand-in.marks", partial(_file, "marks.csv"))
    page.on_download("hand-in.runs", partial(_file, "runs.zip"))
    wire_ending(page, "hand-in")


def _text_area(label: str, key: str, text: str, most: int, rows: int) -> Markup:
    box = tag("textarea", id=key, name=key, rows=rows, maxlength=most, data_live=True, data_value=text)
    return controls.field(label, key, box)


def _actions(visit: Visit) -> Markup:
    if not (activity := room_of(visit).current("hand-in")):
        question = _text_area(
            "What to hand in", QUESTION, visit.text(QUESTION, USUAL), hand_in.LONGEST_QUESTION, 4
        )
        parts = [button("Open the hand-in", "hand-in.open", kind="primary"), question]
    elif activity.takes_responses:
        parts = [button("Close the hand-in", "hand-in.close")]
    else:
        parts = [button("Open it again", "hand-in.reopen"), button("Put away", "hand-in.put_away")]
    return tag(
        "div.form",
        *parts,
        tag("h3", "Marks"),
        button("Download the marks (CSV)", "hand-in.marks"),
        button("Download the runs (zip)", "hand-in.runs"),
        note("The marks hold every prediction, experiment, challenge and hand-in so far."),
    )


def _file(name: str, visit: Visit, _: object) -> File:
    visit.lab.room.started()
    return name, partial(FILES[name], visit.lab.room)


def _shown(visit: Visit) -> Markup:
    if not (activity := (room := room_of(visit)).current("hand-in")):
        return nothing_yet(
            "Each student hands in one run and a few sentences.",
            "The class keeps its own copy, and they can replace it until you close.",
        )
    responses, reading = room.responses(activity), visit.flag(READING)
    answers = [
        tag(
            "div.answer",
            tag("b", each.student.name),
            note(" · ".join(filter(None, (each.body["run"], each.body["headline"])))),
            tag("p.written", each.body["answer"]),
        )
        for each in responses * reading
    ]
    waiting = [each.name for each in room.students() if each not in (r.student for r in responses)]
    return tag(
        "div.asking",
        tag("p.asked", activity.title),
        out_of(len(responses), room, "have handed in"),
        controls.fold(
            "Show names and answers on this screen",
            READING,
            reading,
            join(note(f"Not yet: {', '.join(waiting)}.") if waiting and reading else "", *answers),
        ),
    )


def wire(page: Page) -> None:
    wire_run_choice(page, RUN)
    page.on(ANSWER, _write)
    page.on("class.hand_in", _hand_in)


def _write(visit: Visit, text: object) -> None:
    """A draft is kept with its question, so that the next one starts blank."""
    if activity := visit.lab.room.current("hand-in"):
        visit.set(ANSWER, {str(activity.opened): plain(text)})


def _draft(visit: Visit, activity: Activity, student: Student) -> str:
    earlier = next((each.body["answer"] for each in visit.lab.room.responses(activity, student)), "")
    return visit.mapping(ANSWER).get(str(activity.opened), earlier)


def panel(visit: Visit, activity: Activity, student: Student) -> Markup:
    own = visit.lab.room.responses(activity, student)
    done = status(f"✓ Handed in: {own[0].body['run']}.", "good") if own else ""
    question = tag("p.question", activity.title)
    if not activity.takes_responses:
        return join(question, done, note("The hand-in is closed."))
    answer = _text_area("Your answer", ANSWER, _draft(visit, activity, student), hand_in.LONGEST_ANSWER, 3)
    send = run_to_send(visit, RUN, "class.hand_in", "Hand in again" if own else "Hand in", activity.id)
    return join(question, tag("div.columns", answer, tag("div.form", send, done)))


async def _hand_in(visit: Visit, sent: tuple[int, str]) -> None:
    room = visit.lab.room
    student, activity = room.member(visit.visitor), room.taking_responses("hand-in", sent[0])
    await hand_in.submit(visit.lab, room, visit.visitor, *sent, _draft(visit, activity, student))
    visit.tell(status("Handed in.", "done"))
