"""Sending settings to the class."""

from functools import partial
from typing import Any

from markupsafe import Markup

from s2s.runs.defaults import resolve
from s2s.server.classroom.room import Activity, Student
from s2s.ui import pairs_panel
from s2s.ui.classroom.settings_form import SettingsForm, listed
from s2s.ui.classroom.shared import fold_panel, nothing_yet, out_of, room_of, side_by_side, wire_ending
from s2s.ui.current import make_current
from s2s.ui.form import SLIDERS
from s2s.ui.page import Page
from s2s.ui.tabs.train import TrainTab
from s2s.ui.visit import Visit
from s2s.views import controls
from s2s.views.controls import button
from s2s.views.diagram import model_card
from s2s.views.markup import join, tag

DATA = "settings.data"


def build(page: Page) -> None:
    form = SettingsForm(page, "settings")
    side_by_side(page, partial(_actions, form), _shown)
    page.remember(DATA)
    page.on("settings.send", partial(_send, form))
    wire_ending(page, "settings")


def _data_choices(form: SettingsForm, visit: Visit) -> dict[str, str]:
    if (settings := form.shown(visit)).task_spec.generated:
        return {}
    return {name: name for name in visit.lab.course.data_for(settings.task)} | {"": "each student's own"}


def _actions(form: SettingsForm, visit: Visit) -> Markup:
    data = Markup()
    if choices := _data_choices(form, visit):
        data = controls.field("Data", DATA, controls.select(DATA, choices, visit.choice(DATA, choices)))
    return tag(
        "div.form",
        button("Send to the class", "settings.send", kind="primary"),
        data,
        form.draw(visit),
    )


def _send(form: SettingsForm, visit: Visit, _: object) -> None:
    settings = resolve(given := form.given(visit), strict=False)
    visit.lab.limits.check_run(settings)
    data = visit.choice(DATA, _data_choices(form, visit) or [""])
    main = {name: value for name, value in settings.applied().items() if name in ("task", "model", *SLIDERS)}
    # The defaults for pairs follow the file, so they are left for each student's page to work out.
    given = (main if settings.task_spec.generated else {"task": settings.task}) | given
    visit.lab.room.open("settings", "Settings", {"given": given, "data": data})


def _listed(sent: Activity) -> Markup:
    more: dict[str, Any] = {"data": sent.spec["data"]} if sent.spec["data"] else {}
    return listed(sent.spec["given"] | more)


def _shown(visit: Visit) -> Markup:
    if not (sent := (room := room_of(visit)).current("settings")):
        return nothing_yet(
            "Choose settings, and send them.",
            "One press puts them in each student's Train tab. Nothing trains until they say so.",
        )
    settings = resolve(sent.spec["given"], strict=False)
    return join(
        tag(
            "div.absent",
            tag("h2", "Sent to the class"),
            _listed(sent),
            model_card(settings.architecture, settings.task),
        ),
        controls.row(
            out_of(len(room.responses(sent)), room, "have taken them"),
            button("Put away", "settings.put_away"),
        ),
    )


def wire(page: Page, train: TrainTab) -> None:
    page.on("class.take", partial(_take, train))


def panel(visit: Visit, sent: Activity, student: Student) -> Markup:
    take = button("Use these settings", "class.take", sent.id, "primary")
    return controls.row(tag("div.grows", _listed(sent)), take)


async def _take(train: TrainTab, visit: Visit, id: int) -> None:
    room = visit.lab.room
    student, sent = room.member(visit.visitor), room.taking_responses("settings", id)
    room.respond(sent, student, {}, replacing=True)
    set_up(train, visit, sent.spec["given"])
    if sent.spec["data"]:
        await pairs_panel.use_course_pairs(visit, sent.spec["data"])


def set_up(train: TrainTab, visit: Visit, given: dict[str, Any]) -> None:
    """The Train tab, with these settings and no run yet."""
    train.form.fill(visit, given)
    make_current(visit, "")
    fold_panel(visit)
    visit.go_to("train")
