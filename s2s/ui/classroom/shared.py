"""What the activities have in common."""

import contextlib
from collections.abc import Callable

import gradio as gr
from markupsafe import Markup

from s2s.errors import Refusal
from s2s.server.classroom.room import Activity, Kind, Room, Student
from s2s.server.entry import Entry
from s2s.ui.current import RUN
from s2s.ui.page import Page
from s2s.ui.session import Draw
from s2s.ui.visit import Visit
from s2s.views import controls
from s2s.views.markup import note, tag

Panel = Callable[[Visit, Activity, Student], Markup]
FOLD = "class.panel"


def room_of(visit: Visit) -> Room:
    """The view is drawn again whenever the class changes."""
    lab = visit.lab

    def version() -> int:
        with contextlib.suppress(Refusal):  # a score that cannot be saved now is tried again
            lab.collector.collect()
        return lab.room.version

    visit.watch(version)
    return lab.room


def side_by_side(page: Page, actions: Draw, shown: Draw) -> None:
    with gr.Row():
        with gr.Column(scale=0, min_width=290, elem_classes="actions"):
            page.view("actions", actions)
        with gr.Column(min_width=300, elem_classes="results"):
            page.view("shown", shown)


def wire_ending(page: Page, kind: Kind) -> None:
    page.on(f"{kind}.close", lambda visit, _: visit.lab.room.move(kind, "closed"))
    page.on(f"{kind}.put_away", lambda visit, _: visit.lab.room.move(kind, "past"))


def nothing_yet(*sentences: str) -> Markup:
    return tag("div.absent", *(tag("p", each) for each in sentences))


def out_of(count: int, room: Room, done: str) -> Markup:
    return tag("p.tally", tag("b", count), f" of {len(room.students())} {done}", role="status")


def fold_panel(visit: Visit, _: object = None) -> None:
    """Until the teacher next opens something."""
    choose_panel(visit, 0)


def choose_panel(visit: Visit, id: int) -> None:
    visit.set(FOLD, {"id": id, "newest": newest(visit.lab.room.activities())})


def newest(activities: list[Activity]) -> float:
    return max((each.opened for each in activities), default=0.0)


def run_to_send(visit: Visit, key: str, event: str, label: str, id: int, task: str = "") -> Markup:
    """A choice among the student's runs, with the button that sends the chosen one."""
    entries = [e for e in visit.mine() if e.run and not e.busy and task in ("", e.settings.task)]
    if not entries:
        return note(f"Train a run{f' on {task}' * bool(task)} below, then choose it here.")
    chosen = _chosen(visit, key, entries)
    picker = controls.select(key, {entry.id: entry.label for entry in entries}, chosen)
    return controls.row(
        controls.field("Your run", key, picker, kind="grows"),
        controls.button(label, event, [id, chosen], "primary"),
    )


def wire_run_choice(page: Page, key: str) -> None:
    def choose(visit: Visit, id: str) -> None:
        visit.set(key, {"id": id, "on_screen": visit.text(RUN)})

    page.on(key, choose)


def _chosen(visit: Visit, key: str, entries: list[Entry]) -> str:
    """The run on screen, unless another has been chosen since it came."""
    choice, on_screen = visit.mapping(key), visit.text(RUN)
    wanted = choice.get("id", "") if choice.get("on_screen") == on_screen else on_screen
    return wanted if wanted in (entry.id for entry in entries) else entries[0].id
