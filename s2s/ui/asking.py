"""What a view of the Inspect tab is given. Reading one of its options puts its control on screen."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from markupsafe import Markup

from s2s.config.settings import SAMPLING
from s2s.data.insights import Inside
from s2s.experiments.charts import Chart, Heatmap
from s2s.runs.run import Run
from s2s.server.entry import Entry
from s2s.server.questions import trained
from s2s.ui.visit import Visit
from s2s.views import controls, heatmap, svg
from s2s.views.markup import columns

TYPED = "inspect.typed"
LABELS = {
    "step": "Step",
    "output": "Output token",
    **{name: spec.label for name, spec in SAMPLING.items()},
    "width": "Beam width",
    "moment": "Moment in training",
    "token": "Token to force",
    "quantity": "Show",
    "kind": "Who looks at what",
    "layer": "Layer",
    "head": "Head",
    "row": "Query",
    "column": "Key",
}


@dataclass
class Asking:
    visit: Visit
    entry: Entry
    input: str | None = None  # a parsed source, in place of what was typed in the Inspect tab
    scope: str = "inspect"  # under which the state keeps the options
    presets: Mapping[str, str] = field(default_factory=dict)  # options, until the visitor chooses others
    controls: dict[str, Markup] = field(default_factory=dict)
    figures: list[Chart | Heatmap] = field(default_factory=list)

    @property
    def run(self) -> Run:
        return trained(self.entry)

    def typed(self) -> str:
        typed = self.visit.mapping(TYPED).get(self.entry.settings.task, "")
        return typed.strip() or self.entry.input_for("")

    def source(self) -> str:
        if self.input is not None:
            return self.input
        return self.entry.settings.task_spec.parse_all(self.typed())[0]

    def key(self, name: str) -> str:
        return f"{self.scope}.{name}"

    def number(self, name: str, most: int, default: int = 1) -> int:
        """From 1."""
        value = self.visit.whole(key := self.key(name), 1, most, int(self.presets.get(name, default)))
        self.controls[name] = controls.slider(LABELS[name], key, str(value), value, 1, most)
        return value

    def choice(
        self, name: str, choices: Sequence[str] | Mapping[str, str], default: str = "", listed: bool = False
    ) -> str:
        """`choices` may map each to its label. A single one needs no control."""
        labels, key = choices if isinstance(choices, Mapping) else {c: c for c in choices}, self.key(name)
        value = next(
            c
            for c in (self.visit.text(key), self.presets.get(name, default), default, *labels)
            if c in labels
        )
        if listed:
            self.controls[name] = controls.field(LABELS[name], key, controls.select(key, labels, value))
        elif len(labels) > 1:
            self.controls[name] = controls.radios(LABELS[name], key, labels, value)
        return value

    def text(self, name: str, placeholder: str) -> str:
        value = self.visit.text(key := self.key(name), self.presets.get(name, ""))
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

    def charted(self, *charts: Chart) -> Markup:
        self.figures += charts
        return svg.charts(*charts)
