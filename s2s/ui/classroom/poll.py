"""Predicting together: everyone votes on a lesson's step, and then its experiment answers."""

from markupsafe import Markup

from s2s.errors import Refusal
from s2s.server.classroom.room import NOT_OPEN, Activity, Room, Student
from s2s.ui.classroom import lessons
from s2s.ui.classroom.shared import fold_panel, nothing_yet, out_of, room_of, wire_ending
from s2s.ui.page import Page
from s2s.ui.visit import Visit
from s2s.views import classroom, controls
from s2s.views.controls import button
from s2s.views.markup import join, note, tag

STEP = "poll.step"


def build(page: Page) -> None:
    page.view("actions", _actions)
    page.view("shown", _shown)
    page.remember(STEP)
    page.on("poll.ask", _ask)
    page.on("poll.reveal", lambda visit, _: visit.lab.room.move("poll", "revealed"))
    page.on("poll.run", _run)
    wire_ending(page, "poll")


def _actions(visit: Visit) -> Markup:
    poll, key = room_of(visit).current("poll"), visit.choice(STEP, lessons.steps(visit))
    state = poll.state if poll else "past"
    picker = controls.field(
        "Next to ask", STEP, controls.select(STEP, lessons.choices(visit), key), kind="beside"
    )

    def move(label: str, event: str, due: bool, possible: bool, value: object = None) -> Markup:
        return button(label, event, value, "primary" if due else "plain", disabled=not possible)

    return controls.row(
        picker,
        move("Ask the class", "poll.ask", state in ("past", "closed"), True, key),
        move("Reveal the votes", "poll.reveal", state == "open", state == "open"),
        move("Run the experiment", "poll.run", state == "revealed", bool(poll)),
        move("Put away", "poll.put_away", False, bool(poll)),
    )


def _ask(visit: Visit, key: str) -> None:
    spec, keys = lessons.question(visit, key), [*lessons.steps(visit)]
    visit.lab.room.open("poll", lessons.steps(visit)[key].label, spec)
    visit.set(STEP, keys[min(keys.index(key) + 1, len(keys) - 1)])


def _asked(visit: Visit) -> Activity:
    if not (poll := visit.lab.room.current("poll")):
        raise Refusal(NOT_OPEN)
    return poll


def _run(visit: Visit, _: object) -> None:
    lessons.start(visit, _asked(visit).spec["step"])
    visit.lab.room.move("poll", "closed")


def _counts(room: Room, poll: Activity) -> list[int]:
    votes = [each.body["option"] for each in room.responses(poll)]
    return [votes.count(place) for place in range(len(poll.spec["options"]))]


async def _shown(visit: Visit) -> Markup:
    if not (poll := (room := room_of(visit)).current("poll")):
        return nothing_yet(
            "Choose a step, and ask the class. Its question appears on every student's page.",
            "Their predictions stay hidden until you reveal them, and then the experiment answers.",
        )
    spec, counts = poll.spec, _counts(room, poll)
    outcome, ended = await lessons.outcome(visit, spec["step"]) if poll.state == "closed" else ("", False)
    votes = join(
        tag("p.asked", spec["question"]),
        classroom.votes(
            spec["options"], None if poll.state == "open" else counts, spec["answer"] if ended else None
        ),
        out_of(sum(counts), room, "have predicted"),
    )
    return (
        tag("div.answered", tag("div", votes), tag("div", outcome)) if outcome else tag("div.asking", votes)
    )


def wire(page: Page) -> None:
    page.on("class.vote", _vote)
    page.on("class.watch", _watch)


def _own_vote(room: Room, poll: Activity, student: Student) -> int | None:
    return next((each.body["option"] for each in room.responses(poll, student)), None)


def panel(visit: Visit, poll: Activity, student: Student) -> Markup:
    room, options = visit.lab.room, poll.spec["options"]
    own, question = _own_vote(room, poll, student), tag("p.question", poll.spec["question"])
    if not poll.takes_responses:
        watch = button("See the experiment", "class.watch", kind="primary")
        said = note(f"You predicted “{options[own]}”.") if own is not None else ""
        return tag(
            "div.columns", tag("div", question, said, watch), classroom.votes(options, _counts(room, poll))
        )
    choices = (
        button(option, "class.vote", [poll.id, place], "option", aria_pressed=str(place == own).lower())
        for place, option in enumerate(options)
    )
    sent = note(
        "Choose your prediction." if own is None else "Sent. You can change it until the experiment runs."
    )
    return join(question, tag("div.options", *choices), sent)


def _vote(visit: Visit, vote: tuple[int, int]) -> None:
    room, (id, option) = visit.lab.room, vote
    student, poll = room.member(visit.visitor), room.taking_responses("poll", id)
    if option not in range(len(poll.spec["options"])):
        raise Refusal("That is not one of the options.")
    room.respond(poll, student, {"option": option}, replacing=True)


def _watch(visit: Visit, _: object) -> None:
    student, poll = visit.lab.room.member(visit.visitor), _asked(visit)
    own = _own_vote(visit.lab.room, poll, student)
    lessons.show(visit, poll.spec["step"], "" if own is None else poll.spec["options"][own])
    fold_panel(visit)
