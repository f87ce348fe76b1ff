"""The buttons that take a run home as code."""

from markupsafe import Markup

from s2s.errors import Refusal
from s2s.server.entry import Entry
from s2s.ui.page import File, Page
from s2s.ui.visit import Visit
from s2s.views import controls
from s2s.views.markup import tag

KINDS = {".py": "Script", ".ipynb": "Notebook", ".keras": "Keras model"}


def wire(page: Page) -> None:
    page.on_download("export", _file)


def buttons(entry: Entry) -> Markup:
    each = (controls.button(label, "export", [entry.id, kind], "small") for kind, label in KINDS.items())
    title = tag("span.term", "Take it home", data_tip="As Keras code that works without the lab.", tabindex=0)
    return tag("div.field", tag("div.label", title), controls.row(*each)) if entry.run else Markup()


async def _file(visit: Visit, choice: list[str]) -> File:
    id, kind = map(str, choice)
    if kind not in KINDS:
        raise Refusal("A run goes home as a script, a notebook or a Keras model.")
    entry = visit.lab.find(visit.visitor, id)
    name, content = await visit.lab.questions.export(visit.visitor, entry, kind)
    return name, lambda: content
