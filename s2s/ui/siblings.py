"""Runs that differ from a given one in a single setting: finding them, and training the missing ones."""

from collections.abc import Callable, Sequence
from typing import Any

from markupsafe import Markup
from pydantic import BaseModel

from s2s.config.settings import SPECS, Settings
from s2s.errors import Refusal
from s2s.experiments import pretrained
from s2s.runs.defaults import resolve, shortest_form
from s2s.runs.run import Run
from s2s.server.entry import NO_PAIRS, Entry
from s2s.server.questions import trained
from s2s.ui.status import describe
from s2s.ui.visit import Visit
from s2s.views import controls
from s2s.views.markup import note

TRAIN = "siblings.train"


class Wanted(BaseModel):
    run: str
    setting: str
    values: list[str]


def sibling(settings: Settings, setting: str, value: object) -> Settings:
    """As if that one control were changed in Train, so a default that follows it is tuned for each."""
    same = getattr(settings, setting) == value
    return settings if same else resolve(shortest_form(settings) | {setting: value})


class Siblings:
    def __init__(
        self,
        visit: Visit,
        entry: Entry,
        setting: str,
        values: Sequence[Any],
        serves: Callable[[Run], object] = lambda run: True,
    ) -> None:
        """A run at rest that `serves` rejects counts as missing."""
        self.visit, self.entry, self.setting = visit, entry, setting
        lab = visit.lab
        known = [*visit.mine(), *visit.watch(lab.lesson_runs), *map(lab.pretrained, pretrained.NAMES)]
        others = [each for each in known if each.pairs == entry.pairs and _as_planned(each)]
        if not (entry.pairs or entry.settings.task_spec.generated):
            others = []  # nothing says that they had the same pairs
        usable = [each for each in (entry, *others) if each.busy or (each.run and serves(each.run))]
        self.found: dict[Any, Entry | None] = {}
        for value in values:
            wanted = sibling(entry.settings, setting, value)
            self.found[value] = next((each for each in usable if each.settings == wanted), None)

    @property
    def ready(self) -> dict[Any, Entry]:
        """The run itself is among them, even while it trains."""
        return {v: each for v, each in self.found.items() if each and (each is self.entry or not each.busy)}

    @property
    def missing(self) -> list[Any]:
        return [value for value, each in self.found.items() if not each]

    def offer(self, label: str) -> Markup:
        """A button to train the missing ones, or how those that are training are getting on."""
        if busy := [each for each in self.found.values() if each and each.busy and each is not self.entry]:
            return describe(self.visit, busy)
        if not self.missing:
            return Markup()
        wanted = Wanted(run=self.entry.id, setting=self.setting, values=[*map(str, self.missing)])
        button = controls.button(label, TRAIN, wanted.model_dump(), "primary")
        return controls.row(button, note("On the same data, with the same seed. It adds to your runs."))


def _as_planned(entry: Entry) -> bool:
    """Neither stopped on the way nor trained further, so that its settings say all about it."""
    run = entry.run
    return (not run or len(run.segments) == 1) and (
        entry.busy or bool(run and run.ending not in ("", "stopped"))
    )


def train(visit: Visit, wanted: Wanted) -> None:
    entry = visit.lab.find(visit.visitor, wanted.run)
    if wanted.setting not in entry.settings.applied():
        raise Refusal(f"{entry.name} has no such setting to vary.")
    if not (entry.pairs or entry.settings.task_spec.generated):
        raise Refusal(NO_PAIRS)
    values = [*map(SPECS[wanted.setting].read, wanted.values)]
    facts = trained(entry).facts if entry.pairs else None
    # One at a time, since runs that start together are a comparison, and would replace the one in Compare.
    for value in Siblings(visit, entry, wanted.setting, values, serves=lambda run: False).missing:
        settings = sibling(entry.settings, wanted.setting, value)
        visit.page.started.update(visit.lab.start(visit.visitor, [settings], entry.pairs, facts))
