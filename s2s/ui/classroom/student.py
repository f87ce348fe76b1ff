"""The strip above a student's tabs: what the teacher has opened. Without a class it is empty."""

from markupsafe import Markup

from s2s.server.classroom.room import Activity, Kind
from s2s.ui.classroom import challenge, experiment, hand_in, joining, poll, sending
from s2s.ui.classroom.shared import FOLD, Panel, choose_panel, newest, room_of
from s2s.ui.page import Page
from s2s.ui.tabs.train import TrainTab
from s2s.ui.visit import Visit
from s2s.views.controls import button
from s2s.views.markup import note, tag

INTERVAL = 1.0
PANELS: dict[Kind, tuple[str, Panel]] = {
    "poll": ("Question", poll.panel),
    "settings": ("Settings", sending.panel),
    "experiment": ("Experiment", experiment.panel),
    "challenge": ("Challenge", challenge.panel),
    "hand-in": ("Hand-in", hand_in.panel),
}


def wire(page: Page, train: TrainTab) -> None:
    page.on(FOLD, choose_panel)
    page.on("class.hand", _raise_hand)
    for activity in (joining, poll, hand_in):
        activity.wire(page)
    for training in (sending, experiment, challenge):
        training.wire(page, train)


def strip(visit: Visit) -> Markup:
    room = room_of(visit)
    if not (the_class := room.the_class):
        return Markup()
    if not (student := room.student_of(visit.visitor)):
        return tag("section.class", joining.form(visit, the_class), aria_label="Class")
    visit.keep_asking(INTERVAL)
    if student.removed:
        return tag("section.class", tag("div.bar", note("The teacher has taken you off the class's list.")))
    visit.watch(lambda: room.hear_from(student))  # which runs at each request
    activities = room.activities()
    shown = _unfolded(visit, activities)
    switches = [
        button(
            PANELS[each.kind][0],
            FOLD,
            0 if each is shown else each.id,
            "fold",
            aria_expanded=str(each is shown).lower(),
        )
        for each in activities
    ]
    bar = tag(
        "div.bar",
        tag("span.who", tag("b", student.name), f" in {the_class.name}"),
        tag("span.switches", *switches) if switches else "",
        button(
            "Lower hand" if student.hand_up else "Ask for help",
            "class.hand",
            not student.hand_up,
            "small primary" if student.hand_up else "small",
        ),
        button("My code", "runs.show_code", kind="small"),
    )
    card = tag("div.card", PANELS[shown.kind][1](visit, shown, student)) if shown else ""
    return tag("section.class", bar, card, aria_label="Class", data_newest=newest(activities))


def _unfolded(visit: Visit, activities: list[Activity]) -> Activity | None:
    """The newest, unless the student has chosen since it was opened."""
    choice = visit.mapping(FOLD)
    try:
        chosen_since = float(choice["newest"]) >= newest(activities)
    except KeyError, ValueError:
        chosen_since = False
    shown = [each for each in activities if not chosen_since or str(each.id) == choice.get("id")]
    return shown[-1] if shown else None


def _raise_hand(visit: Visit, up: bool) -> None:
    visit.lab.room.raise_hand(visit.lab.room.member(visit.visitor), up)
