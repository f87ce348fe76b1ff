"""The Inspect tab: one run, one input, and one view at a time."""

from typing import Any

from markupsafe import Markup
from pydantic import BaseModel

from s2s.errors import Refusal
from s2s.export import figures
from s2s.server.entry import Entry
from s2s.ui import looks
from s2s.ui.asking import TYPED, Asking
from s2s.ui.current import TESTED, current_run, make_current, run_picker
from s2s.ui.page import File, Page, plain
from s2s.ui.visit import Visit
from s2s.views import controls
from s2s.views.markup import join, tag

FIRST_RUN, LOOK = "reverse/attention", "inspect.look"


def build(page: Page) -> None:
    page.view("controls", _controls, "toolbar")
    page.view("view", _view)
    page.remember(LOOK)
    looks.wire(page, "inspect")
    page.on(TYPED, _type)
    page.on("inspect.open", _open_mistake)
    page.on_download("inspect.download", _file)


def inspected(visit: Visit) -> Entry:
    return current_run(visit) or visit.entries([*visit.texts(TESTED), FIRST_RUN])[0]


def _type(visit: Visit, text: object) -> None:
    """It is kept with the task that it was typed for, so that another task shows an example of its own."""
    visit.set(TYPED, {inspected(visit).settings.task: plain(text)})


class Mistake(BaseModel):
    run: str
    source: str
    step: int


def _open_mistake(visit: Visit, mistake: Mistake) -> None:
    if mistake.run != inspected(visit).id:
        make_current(visit, mistake.run)
    _type(visit, mistake.source)
    visit.set(LOOK, "unrolled")
    visit.set("inspect.step", plain(mistake.step))
    visit.go_to("inspect")


def _chosen(visit: Visit) -> tuple[str, Asking]:
    """A view that this run does not have stays chosen, and comes back with a run that has it."""
    entry = inspected(visit)
    return visit.choice(LOOK, looks.offered(entry)), Asking(visit, entry)


def _controls(visit: Visit) -> Markup:
    chosen, asking = _chosen(visit)
    offered = looks.offered(asking.entry)
    box = controls.ask("Input", TYPED, asking.typed(), "Show") if offered[chosen].takes_input else ""
    groups = (
        controls.radios(group, LOOK, titles, chosen)
        for group in looks.GROUPS
        if (titles := {name: look.title for name, look in offered.items() if look.group == group})
    )
    picker = run_picker(visit, "Run to inspect", "inspect", asking.entry)
    return join(controls.row(picker, box), tag("div.looks", *groups))


async def _view(visit: Visit) -> Markup:
    chosen, asking = _chosen(visit)
    drawn = await looks.draw(chosen, asking)
    return join(drawn, controls.downloads("inspect.download", controls.FIGURES) if asking.figures else "")


async def _file(visit: Visit, kind: Any) -> File:
    chosen, asking = _chosen(visit)
    await looks.LOOKS[chosen].draw(asking)
    if not asking.figures:
        raise Refusal("This view has no figure to save.")
    return figures.as_file("inside", asking.figures, kind)
