"""The run that follows a visitor from tab to tab, and choosing another."""

from collections.abc import Sequence
from typing import Any

from markupsafe import Markup

from s2s.experiments import comparison, pretrained
from s2s.server.entry import Entry
from s2s.ui.page import Page, plain
from s2s.ui.visit import Visit
from s2s.views import controls

RUN, TESTED = "run", "generalise.runs"


def current_run(visit: Visit) -> Entry | None:
    return next(iter(visit.entries([visit.text(RUN)])), None)


def make_current(visit: Visit, id: object) -> None:
    visit.set(RUN, plain(id))
    visit.set(TESTED, None)


def run_choices(visit: Visit) -> dict[str, Any]:
    """The visitor's own, newest first, then the lesson's and the pretrained ones."""
    groups = {
        "Yours": visit.mine(),
        "From the lessons": visit.watch(visit.lab.lesson_runs),
        "Pretrained": map(visit.lab.pretrained, pretrained.NAMES),
    }
    return {name: {entry.id: entry.label for entry in entries} for name, entries in groups.items()}


def run_picker(visit: Visit, label: str, tab: str, entry: Entry) -> Markup:
    name = f"{tab}.run"
    return controls.field(label, name, controls.select(name, run_choices(visit), entry.id), kind="grows")


def runs_picker(visit: Visit, label: str, key: str, entries: Sequence[Entry]) -> Markup:
    return controls.several(label, key, run_choices(visit), {e.id: e.label for e in entries}, comparison.MOST)


def toggled(chosen: Sequence[str], item: object) -> list[str]:
    item = str(plain(item))
    return [each for each in chosen if each != item] if item in chosen else [*chosen, item][: comparison.MOST]


def wire(page: Page) -> None:
    for tab in ("inspect", "runs"):
        page.on(f"{tab}.run", make_current)
