"""Setting a challenge, submitting runs to it, and its board."""

from dataclasses import asdict
from functools import partial
from typing import Any

from markupsafe import Markup

from s2s.errors import Refusal
from s2s.server.classroom import challenge, contest
from s2s.server.classroom.challenge import COSTS, Challenge
from s2s.server.classroom.results import Share
from s2s.server.classroom.room import NOT_OPEN, Activity, Student
from s2s.tasks import TASKS
from s2s.text import counted
from s2s.ui.classroom import sending
from s2s.ui.classroom.shared import out_of, room_of, run_to_send, side_by_side, wire_ending, wire_run_choice
from s2s.ui.page import Page, plain
from s2s.ui.tabs.train import TrainTab
from s2s.ui.visit import Visit
from s2s.views import classroom, controls
from s2s.views.controls import button
from s2s.views.markup import join, note, status, tag

CHOSEN, EDITS, EDITING, RUN = (
    "challenge.chosen",
    "challenge.edits",
    "challenge.editing",
    "class.challenge_run",
)
FIELDS = {
    "title": "Title",
    "about": "Description",
    "task": "Task",
    "test_lengths": "Test at lengths",
    "pass_mark": "Pass mark, 0 to 1",
    "rank_by": "Rank by",
    "attempts": "Attempts",
} | {name: f"Most {words}" if name != "length" else words.capitalize() for name, words in COSTS.items()}
LEADERS = 5  # on a student's page


def build(page: Page) -> None:
    side_by_side(page, _actions, _shown)
    page.remember(EDITING)
    page.on(CHOSEN, _choose)
    for name in FIELDS:
        page.on(f"challenge.{name}", partial(_edit, name))
    page.on("challenge.open", lambda visit, _: contest.begin(visit.lab.room, _drafted(visit)))
    page.on("challenge.names", lambda visit, real: visit.lab.room.use_real_names(real is True))
    page.on("challenge.ask_to_close", _ask_to_close)
    wire_ending(page, "challenge")


def _offered(visit: Visit) -> dict[str, Challenge]:
    return visit.lab.course.challenges | challenge.shipped()


def _choose(visit: Visit, key: str) -> None:
    visit.set(CHOSEN, plain(key))
    visit.set(EDITS, {})


def _edit(name: str, visit: Visit, value: object) -> None:
    visit.set(EDITS, visit.mapping(EDITS) | {name: plain(value)})


def _texts(visit: Visit) -> dict[str, str]:
    """The chosen challenge as the form shows it, with the teacher's changes."""
    chosen = _offered(visit)[visit.choice(CHOSEN, _offered(visit))]
    values = asdict(chosen) | chosen.limits | {"test_lengths": " ".join(map(str, chosen.test_lengths))}
    edits = visit.mapping(EDITS)
    if edits.keys() - {"title", "attempts"}:  # its own description would no longer be true
        values["about"] = ""
    return {name: edits.get(name, str(values.get(name, ""))) for name in FIELDS}


def _drafted(visit: Visit) -> Challenge:
    given: dict[str, Any] = {name: text for name, text in _texts(visit).items() if text.strip()}
    limits = {name: given.pop(name) for name in COSTS if name in given}
    return challenge.read({"title": ""} | given | {"limits": limits})


def _actions(visit: Visit) -> Markup:
    room = room_of(visit)
    if (activity := room.current("challenge")) and (the_class := room.the_class):
        ending = button("Put away", "challenge.put_away")
        if activity.takes_responses:
            ending = button("Close, and show the final board", "challenge.ask_to_close", kind="primary")
        names = controls.checkbox("Real names on the board", "challenge.names", bool(the_class.real_names))
        return tag("div.form", _brief(contest.rules(activity)), ending, names)
    texts, titles = _texts(visit), {key: each.title for key, each in _offered(visit).items()}
    choices = {
        "task": {name: name for name, task in TASKS.items() if task.generated},
        "rank_by": {"exact_match": "exact match"} | COSTS,
    }

    def field(name: str) -> Markup:
        key, text = f"challenge.{name}", texts[name]
        box = controls.text_box(key, text, placeholder="no limit" if name in COSTS else None)
        return controls.field(
            FIELDS[name], key, controls.select(key, choices[name], text) if name in choices else box
        )

    title, about, *others = map(field, FIELDS)
    return tag(
        "div.form",
        button("Open the challenge", "challenge.open", kind="primary"),
        controls.field("Challenge", CHOSEN, controls.select(CHOSEN, titles, visit.choice(CHOSEN, titles))),
        controls.fold(
            "Change it, or set your own",
            EDITING,
            visit.flag(EDITING),
            join(title, about, tag("div.more-settings", *others)),
        ),
    )


def _brief(rules: Challenge) -> Markup:
    return join(tag("h2", rules.title), tag("p", rules.about) if rules.about else "", classroom.rules(rules))


def _ask_to_close(visit: Visit, _: object) -> None:
    yes = button("Yes, close it", "challenge.close", kind="primary")
    visit.tell(tag("p", "Once its final scores are shown, a challenge takes no more runs. ", yes))


def _shown(visit: Visit) -> Markup:
    room = room_of(visit)
    if not (activity := room.current("challenge")):
        return tag("div.absent", _brief(_drafted(visit)))
    final = not activity.takes_responses
    rows = contest.board(room, activity, final)
    return join(
        controls.row(
            tag("h2.grows", "Final board" if final else "Live board"),
            out_of(len(rows), room, "have submitted"),
        ),
        classroom.board(contest.rules(activity), rows, final, room.started().real_names),
    )


def wire(page: Page, train: TrainTab) -> None:
    wire_run_choice(page, RUN)
    page.on("class.submit", _submit)
    page.on("class.begin", partial(_begin, train))


def panel(visit: Visit, activity: Activity, student: Student) -> Markup:
    room, rules, final = visit.lab.room, contest.rules(activity), not activity.takes_responses
    own = room.responses(activity, student)
    parts = [_brief(rules)]
    if not final:
        left = rules.attempts - len(own)
        last = f"Your last scored {Share(*own[-1].body['live'])}." if own else ""
        parts += [
            button("Set up Train for this task", "class.begin", kind="link"),
            run_to_send(visit, RUN, "class.submit", "Submit", activity.id, rules.task) if left else Markup(),
            note(last, f"{counted(left, 'attempt')} left.", f"Your nickname is {student.nickname}."),
        ]
    rows = contest.board(room, activity, final)
    rows = [row for place, row in enumerate(rows) if place < LEADERS or row.response.student.id == student.id]
    board = classroom.board(rules, rows, final, room.started().real_names, student.id)
    return tag("div.columns", tag("div", *parts), tag("div", board))


def _begin(train: TrainTab, visit: Visit, _: object) -> None:
    visit.lab.room.member(visit.visitor)
    if not (activity := visit.lab.room.current("challenge")):
        raise Refusal(NOT_OPEN)
    usual = contest.rules(activity).usual.applied()
    sending.set_up(train, visit, {name: usual[name] for name in ("task", "length") if name in usual})


async def _submit(visit: Visit, sent: tuple[int, str]) -> None:
    share = await contest.submit(visit.lab, visit.lab.room, visit.visitor, *sent)
    visit.tell(status(f"It scored {share} on {counted(share.inputs, 'secret input')}.", "done"))
