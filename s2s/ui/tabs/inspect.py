"""The Inspect tab: one run, one input, and one view at a time."""

from typing import Any

from markupsafe import Markup
from pydantic import BaseModel

from s2s.errors import Refusal
from s2s.export import figures
from s2s.server.entry import Entry
from s2s.ui.asking import OPTIONS, TYPED, Asking, DoesNotApply
from s2s.ui.current import TESTED, current_run, make_current, run_picker
from s2s.ui.looks import LOOKS
from s2s.ui.page import File, Page, plain
from s2s.ui.visit import Visit
from s2s.views import controls
from s2s.views.markup import error, join, note, tag

FIRST_RUN, LOOK = "reverse/attention", "inspect.look"


def build(page: Page) -> None:
    page.view("controls", _controls, "toolbar")
    page.view("view", _view)
    page.remember(LOOK, *OPTIONS)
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
    visit.set(LOOK, next(iter(LOOKS)))
    visit.set("inspect.step", plain(mistake.step))
    visit.go_to("inspect")


def _controls(visit: Visit) -> Markup:
    asking, look = Asking(visit, inspected(visit)), visit.choice(LOOK, LOOKS)
    box = controls.ask("Input", TYPED, asking.typed(), "Show") if LOOKS[look].takes_input else ""
    return join(
        controls.row(run_picker(visit, "Run to inspect", "inspect", asking.entry), box),
        controls.radios("View", LOOK, {name: each.title for name, each in LOOKS.items()}, look, "tabs"),
    )


async def _view(visit: Visit) -> Markup:
    asking, look = Asking(visit, inspected(visit)), LOOKS[visit.choice(LOOK, LOOKS)]
    try:
        drawn = join(tag("p.how", look.how_to_read), await look.draw(asking))
    except DoesNotApply as why:
        return tag("p.absent", why)
    except Refusal as refusal:
        drawn = error(refusal)
    beam = asking.entry.settings.beam
    greedy = beam > 1 and look.takes_input and "width" not in asking.controls
    return join(
        controls.row(*asking.controls.values(), kind="options"),
        drawn,
        note(
            f"This view decodes greedily, so it can differ from the run's answers, with beam {beam}." * greedy
        ),
        controls.downloads("inspect.download", controls.FIGURES) if asking.figures else "",
    )


async def _file(visit: Visit, kind: Any) -> File:
    await LOOKS[visit.choice(LOOK, LOOKS)].draw(asking := Asking(visit, inspected(visit)))
    if not asking.figures:
        raise Refusal("This view has no figure to save.")
    return figures.as_file("inside", asking.figures, kind)
