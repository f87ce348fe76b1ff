"""The Inspect tab: one run, one input, and one view at a time."""

from typing import Any

import gradio as gr
from markupsafe import Markup

from s2s.config.settings import SPECS
from s2s.errors import Refusal
from s2s.export import figures
from s2s.tasks import EXAMPLES
from s2s.ui.looks import LOOKS, MEAN, Asking
from s2s.ui.pickers import FIGURES, Downloads, File, RunPicker
from s2s.ui.status import while_waiting
from s2s.ui.wiring import Changes, Page, Visit, edited, html
from s2s.views.markup import error, join, note, tag

FIRST_RUN, FIRST_LOOK = "reverse/attention", next(iter(LOOKS))
_OPENS_A_FAILURE = """
element.addEventListener('click', (event) => {
    const button = event.target.closest('button.open');
    if (button) { lab.opened = button.dataset.source; trigger('select'); }
});"""


class InspectTab:
    def __init__(self, page: Page) -> None:
        self.page, self.lab = page, page.lab
        with gr.Row(elem_classes="ask"):
            self.run = RunPicker(self.lab, "Run to inspect", [FIRST_RUN])
            self.typed = gr.Textbox("8 4 2 3 7", label="Input", max_lines=1, scale=3)
            self.show = gr.Button("Show", variant="primary", scale=0, min_width=90, size="md")
        self.look = gr.Radio(
            [(look.title, name) for name, look in LOOKS.items()],
            value=FIRST_LOOK,
            label="View",
            container=False,
            elem_classes="choices",
        )
        with gr.Row(elem_classes="view-controls"):
            slider = {"step": 1, "visible": False, "buttons": [], "interactive": True}
            picker = {"visible": False, "interactive": True}
            self.controls = {
                "step": gr.Slider(1, 5, 1, label="Step", **slider),
                "width": gr.Slider(1, SPECS["beam"].high, 3, label="Beam width", **slider),
                "moment": gr.Slider(1, 60, 1, label="Moment in training", **slider),
                "token": gr.Textbox(
                    label="Token to force", placeholder="its second choice", max_lines=1, **picker
                ),
                "quantity": gr.Radio([], label="Show", **picker),
                "layer": gr.Radio([], label="Layer", **picker),
                "head": gr.Radio([MEAN], value=MEAN, label="Head", **picker),
            }
        self.view = html(while_waiting(self.lab, ""), _OPENS_A_FAILURE)
        self.downloads, self.errors = Downloads(FIGURES), html()
        self.inputs = [*self.run.widgets, self.typed, self.look, *self.controls.values()]

    def wire(self, selected: Any) -> None:
        outputs = [*self.inputs, self.downloads.row]
        asked = [
            self.show.click,
            self.typed.submit,
            self.look.input,
            *map(edited, self.controls.values()),
        ]
        failure = {self.typed: "lab.opened", self.look: f"'{FIRST_LOOK}'"}
        for name, triggers, handler, browser in (
            ("open_inspect", [selected], self._open, {}),
            ("inspect_run", [self.run.widget.input], self._another_run, {}),
            ("inspect_failure", [self.view.select], self._failure, failure),
            ("inspect", asked, self._ask, {}),
        ):
            self.page.on(name, triggers, handler, self.inputs, outputs, self.view, "inspect", browser)
        self.downloads.wire(self.page, "inside", self._file, self.inputs, self.errors)

    async def _open(self, visit: Visit) -> Changes:
        chosen = self.run.refresh(visit)
        return chosen | await self._another_run(visit.then(chosen))

    async def _another_run(self, visit: Visit) -> Changes:
        typed = self.run.entries(visit)[0].input_for(visit.text(self.typed))
        changes = {} if typed == visit[self.typed] else {self.typed: typed}
        return changes | await self._show(visit.then(changes))

    async def _ask(self, visit: Visit) -> Changes:
        """An example that was filled in for another task is no mistake of the visitor's."""
        filled_in = visit[self.typed] in EXAMPLES
        return await (self._another_run(visit) if filled_in else self._show(visit))

    async def _failure(self, visit: Visit) -> Changes:
        return {self.typed: visit[self.typed], self.look: FIRST_LOOK} | await self._show(visit)

    async def _draw(self, visit: Visit) -> tuple[Asking, Markup]:
        values = {name: visit[control] for name, control in (self.controls | {"typed": self.typed}).items()}
        asking = Asking(self.lab.questions, visit.visitor, self.run.entries(visit)[0], values)
        look = LOOKS.get(visit.text(self.look), LOOKS[FIRST_LOOK])
        try:
            drawn = await look.draw(asking)
        except Refusal as refusal:
            return asking, error(refusal)
        if drawn.startswith('<p class="absent"'):
            return asking, drawn
        beam = asking.entry.settings.beam
        greedy = beam > 1 and "typed" in asking.claimed and "width" not in asking.claimed
        caution = note(
            f"This view decodes greedily, so it can differ from the run's answers, with beam {beam}." * greedy
        )
        return asking, join(tag("p.how", look.how_to_read), drawn, caution)

    async def _show(self, visit: Visit) -> Changes:
        asking, drawn = await self._draw(visit)
        changes = {self.view: drawn, self.downloads.row: gr.update(visible=bool(asking.figures))}
        for name, control in self.controls.items():
            changes[control] = gr.update(visible=name in asking.claimed, **asking.claimed.get(name, {}))
        return changes

    async def _file(self, visit: Visit, kind: str) -> File:
        asking, _ = await self._draw(visit)
        if not asking.figures:
            raise Refusal("This view has no figure to save.")
        return f"inside.{kind}", lambda: figures.to_image(asking.figures, kind)
