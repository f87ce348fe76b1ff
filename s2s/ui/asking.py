"""What a view of the Inspect tab is given. Reading one of its options puts its control on screen."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

from markupsafe import Markup

from s2s.data.insights import Inside
from s2s.errors import Refusal
from s2s.experiments.charts import Chart, Heatmap
from s2s.runs.run import Run
from s2s.server.entry import Entry
from s2s.server.questions import trained
from s2s.ui.visit import Visit
from s2s.views import controls, heatmap
from s2s.views.markup import columns

TYPED = "inspect.typed"
LABELS = {
    "step": "Step",
    "width": "Beam width",
    "moment": "Moment in training",
    "token": "Token to force",
    "quantity": "Show",
    "layer": "Layer",
    "head": "Head",
}
OPTIONS = [f"inspect.{name}" for name in LABELS]


class DoesNotApply(Refusal):
    """This model has nothing for the view to show."""


@dataclass
class Asking:
    visit: Visit
    entry: Entry
    controls: dict[str, Markup] = field(default_factory=dict)
    figures: list[Chart | Heatmap] = field(default_factory=list)

    @property
    def run(self) -> Run:
        return trained(self.entry)

    def typed(self) -> str:
        return self.visit.mapping(TYPED).get(self.entry.settings.task, "").strip() or self.entry.input_for("")

    def source(self) -> str:
        return self.entry.settings.task_spec.parse_all(self.typed())[0]

    def number(self, name: str, most: int, default: int = 1) -> int:
        """From 1."""
        value = self.visit.whole(key := f"inspect.{name}", 1, most, default)
        self.controls[name] = controls.slider(LABELS[name], key, str(value), value, 1, most)
        return value

    def choice(self, name: str, choices: Sequence[str]) -> str:
        value = self.visit.choice(key := f"inspect.{name}", choices)
        self.controls[name] = controls.radios(LABELS[name], key, {each: each for each in choices}, value)
        return value

    def text(self, name: str, placeholder: str) -> str:
        value = self.visit.text(key := f"inspect.{name}")
        box = controls.text_box(key, value, True, placeholder=placeholder)
        self.controls[name] = controls.field(LABELS[name], key, box)
        return value

    async def look(self, name: str, *arguments: object) -> Any:
        return await self.visit.lab.questions.look(
            self.visit.visitor, self.entry, name, self.source(), *arguments
        )

    async def inside(self) -> Inside:
        return await self.look("inside")

    def drawn(self, *maps: Heatmap) -> Markup:
        self.figures += maps
        return columns(*map(heatmap.draw, maps))
