"""The centre of Train: the run as it learns, and its answer to what was typed."""

from markupsafe import Markup

from s2s.config.settings import Settings
from s2s.server.entry import Entry
from s2s.server.questions import trained
from s2s.ui.current import current_run
from s2s.ui.visit import Visit
from s2s.views import controls, training

TYPED = "train.typed"


def input_box(visit: Visit) -> Markup:
    return controls.row(controls.ask("Try your own input", TYPED, visit.text(TYPED), "Predict"))


async def answer(visit: Visit) -> Markup:
    entry, typed = current_run(visit), visit.text(TYPED)
    if not entry or not entry.run or entry.busy or not typed.strip():
        return Markup()
    return training.tried(
        trained(entry), await visit.lab.questions.answers(visit.visitor, entry, typed), entry.id
    )


async def of_run(visit: Visit, entry: Entry) -> Markup:
    visit.follow([entry])
    return training.live(entry.run, entry.id) if entry.run else training.blank(entry.settings)


async def untrained(visit: Visit, settings: Settings) -> Markup:
    return training.blank(settings)
