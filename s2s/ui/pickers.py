"""Choosing among runs, and taking figures and tables away."""

from collections.abc import Awaitable, Callable, Mapping, Sequence

import gradio as gr

from s2s.experiments import pretrained
from s2s.server.entry import Entry
from s2s.server.lab import Lab
from s2s.ui.wiring import Changes, Page, Visit, Widget, hidden

File = tuple[str, Callable[[], bytes]]  # a name, and how to make the content
PRETRAINED_CHOICES = [(f"{name} (pretrained)", name) for name in pretrained.NAMES]


def run_choices(lab: Lab, visitor: str) -> list[tuple[str, str]]:
    """The visitor's own, newest first, then the lesson's and the pretrained ones."""
    return [
        (entry.label, entry.id) for entry in (*lab.mine(visitor), *lab.lesson_runs())
    ] + PRETRAINED_CHOICES


class RunPicker:
    """It moves to the visitor's newest run whenever there is a newer one than when it last looked."""

    def __init__(self, lab: Lab, label: str, default: Sequence[str], most: int = 1) -> None:
        self.lab, self.default, self.most, self.seen = lab, list(default), most, hidden()
        several = (
            {"multiselect": True, "max_choices": most, "value": self.default}
            if most > 1
            else {"value": default[0]}
        )
        self.widget = gr.Dropdown(
            PRETRAINED_CHOICES, label=label, interactive=True, scale=3, min_width=280, **several
        )
        self.widgets = [self.widget, self.seen]

    def ids(self, visit: Visit) -> list[str]:
        return visit.texts(self.widget)[: self.most] if self.most > 1 else [visit.text(self.widget)]

    def entries(self, visit: Visit) -> list[Entry]:
        return [self.lab.find(visit.visitor, id) for id in self.ids(visit)]

    def choose(self, visitor: str, ids: Sequence[str]) -> Changes:
        newest = self._newest(visitor)
        value = list(ids[: self.most]) if self.most > 1 else ids[0]
        choices = run_choices(self.lab, visitor)
        return {self.widget: gr.update(choices=choices, value=value), self.seen: _mark(newest)}

    def refresh(self, visit: Visit) -> Changes:
        newest, known = self._newest(visit.visitor), {id for _, id in run_choices(self.lab, visit.visitor)}
        kept = [id for id in self.ids(visit) if id in known]
        if newest and (_mark(newest) != visit[self.seen] or not kept):
            kept = [entry.id for entry in newest]
        return self.choose(visit.visitor, kept or self.default)

    def _newest(self, visitor: str) -> list[Entry]:
        """One run, or one for each model of a comparison."""
        mine = [entry for entry in self.lab.mine(visitor) if entry.run]
        together = [
            entry for entry in mine if entry is mine[0] or (entry.group and entry.group == mine[0].group)
        ]
        return list({entry.settings.model: entry for entry in together}.values())[::-1]


def _mark(entries: Sequence[Entry]) -> str:
    return str(max((entry.created for entry in entries), default=""))


class Downloads:
    """A row of buttons, each of which saves one kind of file."""

    def __init__(self, labels: Mapping[str, str]) -> None:
        with gr.Row(elem_classes="downloads") as self.row:
            self.buttons = {kind: gr.Button(label, size="sm", min_width=60) for kind, label in labels.items()}
        self.address = hidden()

    def wire(
        self,
        page: Page,
        name: str,
        file_of: Callable[[Visit, str], Awaitable[File]],
        inputs: Sequence[Widget],
        errors: Widget,
    ) -> None:
        for kind, button in self.buttons.items():

            async def offer(visit: Visit, kind: str = kind) -> Changes:
                return {self.address: page.transfers.offer(*await file_of(visit, kind))}

            event = page.on(f"{name}_{kind}", [button.click], offer, inputs, [self.address], errors)
            event.then(None, self.address, self.address, js="(address) => lab.download(address)")


FIGURES = {"png": "Figure as PNG", "svg": "Figure as SVG"}
