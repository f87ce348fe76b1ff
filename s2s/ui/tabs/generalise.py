"""The Generalise tab."""

import asyncio
from collections.abc import AsyncIterator
from dataclasses import replace
from typing import Any

import gradio as gr

from s2s.errors import Refusal
from s2s.experiments import comparison, evaluation, plots, pretrained
from s2s.experiments.plots import Tested
from s2s.export import figures, tables
from s2s.server.entry import Entry
from s2s.server.questions import trained
from s2s.ui.pickers import FIGURES, Downloads, File, RunPicker
from s2s.ui.status import while_waiting
from s2s.ui.wiring import Changes, Page, Visit, hidden, html
from s2s.views import generalising

SEQUENCES_ON_THE_WIDER_CURVE = 300
FAR_LENGTHS = "5 10 12 15 20 50 100 500"


class GeneraliseTab:
    def __init__(self, page: Page) -> None:
        self.page, self.lab = page, page.lab
        with gr.Row(elem_classes="ask"):
            self.runs = RunPicker(self.lab, "Runs to test", pretrained.COMPARED, comparison.MOST)
            self.lengths = gr.Textbox(
                "4 5 6", label="Lengths", placeholder="4 5 6, or 1-100, 500", max_lines=1, min_width=150
            )
            self.test = gr.Button("Test", variant="primary", scale=0, min_width=90, size="md")
            self.far = gr.Button("Try four models far out", scale=0, min_width=190, size="md")
        self.suggested = hidden()  # the lengths that were filled in for the visitor
        self.status, self.findings, self.scores = html(), html(), html()
        self.label = gr.Radio([], label="Look closer at", interactive=True)
        self.closer = html()
        self.downloads = Downloads(FIGURES | {"csv": "Predictions as CSV"})
        self.inputs = [*self.runs.widgets, self.lengths, self.suggested]

    def wire(self, selected: Any) -> None:
        outputs = [*self.inputs, self.findings, self.scores, self.label, self.closer]
        for name, triggers, handler in (
            ("open_generalise", [selected], self._open),
            ("generalise", [self.test.click, self.lengths.submit, self.runs.widget.input], self._test),
            ("generalise_far", [self.far.click], self._far),
        ):
            self.page.on(name, triggers, handler, self.inputs, outputs, self.status, "generalise")
        closely = [*self.inputs, self.label]
        self.page.on("look_closer", [self.label.input], self._closer, closely, [], self.closer)
        self.downloads.wire(self.page, "generalisation", self._file, closely, self.status)

    async def _open(self, visit: Visit) -> AsyncIterator[Changes]:
        yield (chosen := self.runs.refresh(visit))
        async for changes in self._test(visit.then(chosen)):
            yield changes

    async def _far(self, visit: Visit) -> AsyncIterator[Changes]:
        cleared = dict.fromkeys((self.lengths, self.findings, self.scores, self.closer), "")
        yield (chosen := self.runs.choose(visit.visitor, pretrained.ON_A_RANGE) | cleared)
        async for changes in self._test(visit.then(chosen)):
            yield changes

    async def _test(self, visit: Visit) -> AsyncIterator[Changes]:
        # Figures for other runs or lengths must not stay on screen beside a refusal.
        nothing = dict.fromkeys((self.findings, self.scores, self.closer), "") | {
            self.label: gr.update(visible=False)
        }
        try:
            filled = self._fill_lengths(visit, self._entries(visit))
            yield filled | {
                self.status: while_waiting(self.lab, "Testing on inputs that it never trained on.")
            }
            tested = await self._tested(visit.then(filled))
        except Refusal:
            yield nothing
            raise
        label, grouped_by = generalising.most_telling(tested), tested[0].asked.grouped_by
        choices = {"choices": plots.labels(tested), "label": f"Look closer at {grouped_by}"}
        yield {
            self.status: "",
            self.findings: generalising.findings(tested),
            self.scores: generalising.scores(tested),
            self.label: gr.update(value=label, visible=True, **choices),
            self.closer: generalising.closer_look(tested, label),
        }

    def _entries(self, visit: Visit) -> list[Entry]:
        if not (entries := self.runs.entries(visit)):
            raise Refusal("Choose at least one run to test.")
        comparison.check_one_task([entry.settings for entry in entries])
        return entries

    def _fill_lengths(self, visit: Visit, entries: list[Entry]) -> Changes:
        """Lengths that the visitor typed stay; those that were filled in follow the runs."""
        suggested = " ".join(map(str, evaluation.nearby_lengths(entry.settings for entry in entries)))
        if {entry.id for entry in entries} == set(pretrained.ON_A_RANGE):
            suggested = FAR_LENGTHS
        update = {"visible": bool(entries[0].settings.task_spec.longest_trained)}
        if visit.text(self.lengths).strip() in ("", visit[self.suggested] or self.lengths.value):
            update["value"] = suggested  # type: ignore[assignment]
        return {self.lengths: gr.update(**update), self.suggested: suggested}

    async def _tested(self, visit: Visit, every_row: bool = False) -> list[Tested]:
        entries, lengths, wider = self._entries(visit), [], []
        settings, test = [entry.settings for entry in entries], self.lab.questions.test
        if settings[0].task_spec.longest_trained:
            lengths = evaluation.read_lengths(visit.text(self.lengths), settings[0])
            if lengths == evaluation.nearby_lengths(settings):
                wider = [length for length in evaluation.wider_lengths(settings) if length not in lengths]

        async def one(entry: Entry) -> Tested:
            run = trained(entry)
            whole = asked = await test(visit.visitor, entry, lengths, every_row=every_row)
            if wider:
                more = await test(visit.visitor, entry, wider, SEQUENCES_ON_THE_WIDER_CURVE)
                whole = replace(
                    asked, groups=tuple(sorted(asked.groups + more.groups, key=lambda g: g.label))
                )
            so_far = "" if run.ending else f", at epoch {run.epoch:.3g} of {run.epochs}"
            return Tested(entry.label + so_far, run, asked, whole)

        return await asyncio.gather(
            *(one(replace(entry)) for entry in entries)
        )  # copies: they may be training

    async def _closer(self, visit: Visit) -> Changes:
        return {self.closer: generalising.closer_look(await self._tested(visit), visit.text(self.label))}

    async def _file(self, visit: Visit, kind: str) -> File:
        tested = await self._tested(visit, every_row=kind == "csv")
        if kind == "csv":
            return "predictions.csv", lambda: tables.to_csv(
                tables.prediction_rows([(t.name, t.asked) for t in tested])
            )
        charts = [
            *plots.score_charts(tested),
            plots.position_chart(tested, visit.text(self.label)),
        ]
        return f"generalisation.{kind}", lambda: figures.to_image(charts, kind)
