"""One experiment, shared out among the class."""

from functools import partial
from typing import Any

from markupsafe import Markup

from s2s.config.settings import SPECS
from s2s.errors import Refusal
from s2s.export import figures
from s2s.server.classroom import experiment
from s2s.server.classroom.results import Share
from s2s.server.classroom.room import NOT_OPEN, Activity, Student
from s2s.ui.classroom.settings_form import SettingsForm, listed
from s2s.ui.classroom.shared import nothing_yet, out_of, room_of, side_by_side, wire_ending
from s2s.ui.page import File, Page
from s2s.ui.tabs.train import TrainTab
from s2s.ui.visit import Visit
from s2s.views import controls, svg
from s2s.views.controls import button
from s2s.views.markup import join, note, tag

VARY, VALUES = "experiment.vary", "experiment.values"
LARGE = (640, 290)


def build(page: Page) -> None:
    form = SettingsForm(page, "experiment", left_out=lambda visit: ("seed", visit.text(VARY, "hidden")))
    side_by_side(page, partial(_actions, form), _shown)
    page.remember(VALUES)
    page.on(VARY, _vary)
    page.on("experiment.share", partial(_share, form))
    page.on_download("experiment.download", _figure)
    wire_ending(page, "experiment")


def _figure(visit: Visit, kind: Any) -> File:
    if not (shared := visit.lab.room.current("experiment")):
        raise Refusal(NOT_OPEN)
    return figures.as_file("experiment", [experiment.chart(shared, visit.lab.room.responses(shared))], kind)


def _vary(visit: Visit, name: str) -> None:
    visit.set(VARY, name[:40])
    visit.set(VALUES, "")


def _varying(form: SettingsForm, visit: Visit) -> tuple[str, str]:
    settings = form.shown(visit)
    vary = visit.choice(VARY, ["hidden", *experiment.can_vary(settings)])
    return vary, visit.text(VALUES).strip() or experiment.usual_values(vary, settings)


def _actions(form: SettingsForm, visit: Visit) -> Markup:
    if shared := room_of(visit).current("experiment"):
        plan = experiment.of(shared)
        close = button("Stop taking runs", "experiment.close", disabled=not shared.takes_responses)
        fixed = {name: value for name, value in plan.given.items() if name != plan.vary}
        saving = controls.downloads("experiment.download", controls.FIGURES)
        return tag("div.form", listed(fixed), close, button("Put away", "experiment.put_away"), saving)
    vary, values = _varying(form, visit)
    choices = {name: SPECS[name].label for name in experiment.can_vary(form.shown(visit))}
    return tag(
        "div.form",
        button("Share it out", "experiment.share", kind="primary"),
        controls.field("Setting to vary", VARY, controls.select(VARY, choices, vary)),
        controls.field("Its values", VALUES, controls.text_box(VALUES, values)),
        form.draw(visit),
    )


def _share(form: SettingsForm, visit: Visit, _: object) -> None:
    plan = experiment.plan(visit.lab.limits, form.given(visit), *_varying(form, visit))
    experiment.begin(visit.lab.room, plan)


def _shown(visit: Visit) -> Markup:
    if not (shared := (room := room_of(visit)).current("experiment")):
        return nothing_yet(
            "Pick a setting and its values. Each student gets one value and a seed of their own.",
            "Their runs fill in one plot, with intervals that no single run could give.",
        )
    responses = room.responses(shared)
    students = {each.student.id for each in responses if "score" in each.body}
    plot = tag("div.large", svg.draw(experiment.chart(shared, responses), LARGE))
    return join(plot, out_of(len(students), room, "have added a run"))


def wire(page: Page, train: TrainTab) -> None:
    page.on("class.train", partial(_train, train))


def panel(visit: Visit, shared: Activity, student: Student) -> Markup:
    room, plan = visit.lab.room, experiment.of(shared)
    share, own = experiment.waiting(room, shared, student), room.responses(shared, student)
    lines = [
        tag(
            "p",
            f"Yours: {plan.label} ",
            tag("b", plan.named(each.body["place"])),
            f", seed {each.body['seed']}",
            f". It scored {Share(*each.body['score'])}." if "score" in each.body else ".",
        )
        for each in own[-3:]
    ]
    wanted = share and experiment.settings_of(shared, share)
    training = any(entry.busy and entry.settings == wanted for entry in visit.mine())
    label = "Training…" if training else "Train mine" if share or not own else "Train another"
    action = button(label, "class.train", shared.id, "primary", disabled=training)
    about = tag("p.question", f"Together we measure exact match against {plan.label}.")
    words = join(about, *lines, action if shared.takes_responses else note("It takes no more runs."))
    if not any("score" in each.body for each in own) and shared.takes_responses:
        return words
    return tag("div.columns", tag("div", words), svg.draw(experiment.chart(shared, room.responses(shared))))


def _train(train: TrainTab, visit: Visit, id: int) -> None:
    lab, room = visit.lab, visit.lab.room
    student, shared = room.member(visit.visitor), room.taking_responses("experiment", id)
    settings = experiment.take(room, shared, student)
    running = [entry for entry in visit.mine() if entry.busy and entry.settings == settings]
    entry, *_ = running or lab.start(visit.visitor, [settings])
    visit.page.started.add(entry)
    train.open(visit, entry)
    visit.go_to("train")
