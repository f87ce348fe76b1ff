"""The Compare tab."""

import asyncio
from collections.abc import AsyncIterator, Mapping, Sequence
from typing import Any

import gradio as gr

from s2s.config.catalogue import DEFAULT_COMPARISON, MODELS
from s2s.config.settings import SPECS, Settings
from s2s.data.dataset import Facts
from s2s.errors import Refusal
from s2s.experiments import comparison, plots, pretrained
from s2s.experiments.comparison import Contender
from s2s.experiments.evaluation import Group, nearby_lengths
from s2s.export import figures, tables
from s2s.runs import estimate
from s2s.server.entry import Entry, PairsFile
from s2s.server.questions import trained
from s2s.ui.form import SLIDERS, Form, despite
from s2s.ui.own_pairs import OwnPairsPanel
from s2s.ui.pickers import FIGURES, Downloads, File, RunPicker
from s2s.ui.status import expected
from s2s.ui.watching import Controls, and_then, answer_again
from s2s.ui.wiring import Changes, Page, Visit, edited, html
from s2s.views import comparing
from s2s.views.markup import error, join, note

NOTHING = "nothing"


class CompareTab:
    def __init__(self, page: Page, pairs: OwnPairsPanel) -> None:
        self.page, self.lab, self.pairs = page, page.lab, pairs
        self.form = Form(comparison.plan(DEFAULT_COMPARISON, {}))
        with gr.Row():
            with gr.Column(scale=0, min_width=350, elem_classes="controls"):
                self.models = gr.Dropdown(
                    list(MODELS),
                    value=list(DEFAULT_COMPARISON),
                    label="Models",
                    multiselect=True,
                    max_choices=comparison.MOST,
                )
                with gr.Row():
                    self.form.add("task")
                    varied = [NOTHING, *((SPECS[name].label.lower(), name) for name in comparison.VARIED)]
                    self.vary = gr.Dropdown(
                        varied, value=NOTHING, label="Vary", filterable=False, min_width=130
                    )
                self.values = gr.Textbox("", label="Values to try", visible=False, max_lines=1)
                self.form.add(*SLIDERS)
                self.repeat = gr.Checkbox(label="Repeat over three seeds")
                self.advice = html()
                with gr.Row(elem_classes="buttons"):
                    self.compare = gr.Button("Compare", variant="primary", size="md", scale=2, min_width=110)
                    self.controls = Controls(self.lab)
                self.reset = self.form.add_more()
                with gr.Accordion("Compare existing runs", open=False):
                    self.runs = RunPicker(self.lab, "Runs to compare", pretrained.COMPARED, comparison.MOST)
                    self.existing = gr.Button("Compare these runs", size="md")
            with gr.Column(min_width=320):
                self.errors, self.status, self.view = html(), html(), html()
                with gr.Row(elem_classes="ask"):
                    self.typed = gr.Textbox("8 4 2 3 7", label="One input for all of them", max_lines=1)
                    self.ask = gr.Button("Ask them", scale=0, min_width=110, size="md")
                self.answers = html()
                self.downloads = Downloads(FIGURES | {"csv": "History as CSV"})
        self.choices = [self.models, self.vary, self.values, self.repeat]
        self.form_outputs = [self.form.proposal, self.advice, self.values, self.models, self.errors]

    def wire(self, selected: Any) -> None:
        page, shown = self.page, [self.controls.shown]
        choices = [*self.choices, *self.form.inputs, *self.pairs.inputs]
        edits = [*self.form.edits, *map(edited, self.choices)]
        for name, triggers, edit in (
            ("settings", edits, self._edit),
            ("reset", [self.reset.click], self._reset),
        ):
            self.form.fill_after(
                page.on(f"compare_{name}", triggers, edit, choices, self.form_outputs, self.advice)
            )
        page.on(
            "compare_choices", [selected], self._choices, self.runs.widgets, self.runs.widgets, self.errors
        )
        outputs, asking = [self.status, self.view, self.answers, *self.controls.outputs], [self.typed, *shown]
        for name, trigger, handler, inputs in (
            ("compare", self.compare.click, self._compare, [*choices, *shown]),
            ("compare_runs", self.existing.click, self._existing, self.runs.widgets),
            (
                "pause_comparison",
                self.controls.pause.click,
                and_then(self.controls.pause_or_resume, self._watch),
                shown,
            ),
            (
                "stop_comparison",
                self.controls.stop.click,
                and_then(self.controls.stop_all, self._watch),
                shown,
            ),
            ("watch_comparison", selected, self._watch, shown),
        ):
            event = page.on(name, [trigger], handler, inputs, outputs, self.errors, "compare")
            page.on(f"after_{name}", [event.then], self._try, asking, [self.typed], self.answers, "ask_all")
        self.compare.click(None, js="() => lab.showResults()")
        page.on("ask_all", [self.ask.click, self.typed.submit], self._ask, asking, [], self.answers)
        self.downloads.wire(page, "comparison", self._file, shown, self.errors)

    def show_settings(
        self, models: Sequence[str], given: Mapping[str, Any], visit: Visit | None = None
    ) -> Changes:
        try:
            planned = comparison.plan(models, given, strict=False)
        except Refusal:
            planned = [despite(given)]
        return self.form.propose(planned, given, visit)

    async def _plan(self, visit: Visit) -> tuple[list[Settings], PairsFile | None, Facts | None]:
        given, file, facts = await self.pairs.complete(visit, self.form.given(visit))
        vary = visit[self.vary] if visit.text(self.vary) in comparison.VARIED else None
        seeds = comparison.REPEATS if visit[self.repeat] is True else 1
        planned = comparison.plan(
            visit.texts(self.models), given, seeds, vary, visit.text(self.values), facts, strict=False
        )
        for settings in planned:
            self.lab.limits.check_run(settings, facts)
        return planned, file, facts

    async def _edit(self, visit: Visit) -> Changes:
        given, usual = self.form.given(visit), comparison.VARIED.get(visit.text(self.vary), ())
        able = comparison.default_models(given.get("task"))
        if visit.texts(self.models) == list(DEFAULT_COMPARISON) != able:
            swapped = {self.models: able}
            why = note(f"A labeller cannot do this task, so these are compared: {', '.join(able)}.")
            changes = await self._edit(visit.then(swapped))
            return swapped | changes | {self.advice: join(why, changes[self.advice])}
        changes = self.show_settings(visit.texts(self.models), given, visit) | {self.errors: ""}
        changes[self.values] = gr.update(visible=bool(usual), placeholder=" ".join(map(str, usual)))
        try:
            planned, _, facts = await self._plan(visit)
        except Refusal as refusal:
            return changes | {self.advice: error(refusal)}
        if facts:  # the defaults follow the file
            changes |= self.form.propose(planned, given, visit)
        seconds = sum(estimate.run_seconds(settings, facts) for settings in planned) / self.lab.pool.trainers
        return changes | {self.advice: expected(self.lab, seconds)}

    async def _reset(self, visit: Visit) -> Changes:
        return self.show_settings(visit.texts(self.models), {"task": visit[self.form.controls["task"]]})

    async def _choices(self, visit: Visit) -> Changes:
        return self.runs.refresh(visit)

    async def _compare(self, visit: Visit) -> AsyncIterator[Changes]:
        planned, file, facts = await self._plan(visit)
        leaving = self.controls.unfinished(visit) if _one_plan(self.controls.entries(visit)) else []
        async for changes in self._follow(
            visit, self.lab.start(visit.visitor, planned, file, facts, replacing=leaving)
        ):
            yield changes

    async def _existing(self, visit: Visit) -> AsyncIterator[Changes]:
        entries = self.runs.entries(visit)
        comparison.check_existing([entry.settings for entry in entries])
        async for changes in self._follow(visit, entries):
            yield changes

    async def _watch(self, visit: Visit) -> AsyncIterator[Changes]:
        async for changes in self._follow(visit, self._entries(visit)):
            yield changes

    def _entries(self, visit: Visit) -> list[Entry]:
        """Those on screen, or the visitor's latest comparison, or the pretrained one."""
        mine = self.lab.mine(visit.visitor)
        group = next((entry.group for entry in mine if entry.group), None)
        latest = [entry for entry in reversed(mine) if entry.group == group]
        return self.controls.entries(visit) or latest or [*map(self.lab.pretrained, pretrained.COMPARED)]

    async def _follow(self, visit: Visit, entries: list[Entry]) -> AsyncIterator[Changes]:
        if any(entry.busy for entry in entries):
            yield {self.answers: ""}
        async for line, changes in self.controls.follow(entries):
            yield changes | {self.status: line, self.view: comparing.side_by_side(*_contenders(entries))}
        if (
            entries[0].settings.task_spec.longest_trained
            and all(e.run for e in entries)
            and not _contenders(entries)[1]
        ):
            lengths = nearby_lengths(entry.settings for entry in entries)
            tests = await asyncio.gather(
                *(self.lab.questions.test(visit.visitor, e, lengths) for e in entries)
            )
            yield {self.view: comparing.side_by_side(*_contenders(entries, [test.groups for test in tests]))}

    async def _ask(self, visit: Visit) -> Changes:
        entries = self._entries(visit)
        contenders, _ = _contenders(entries)
        firsts = [next(entry for entry in entries if entry.run is each.runs[0]) for each in contenders]
        typed, ask = visit.text(self.typed), self.lab.questions.answers
        answers = await asyncio.gather(*(ask(visit.visitor, entry, typed) for entry in firsts))
        rows = [(each.label, each.runs[0], own) for each, own in zip(contenders, answers, strict=True)]
        return {self.answers: comparing.answers(rows) if rows else ""}

    async def _try(self, visit: Visit) -> Changes:
        return await answer_again(visit, self.typed, self._entries(visit), self._ask)

    async def _file(self, visit: Visit, kind: str) -> File:
        entries = self._entries(visit)
        runs, charts = (
            [(entry.label, trained(entry)) for entry in entries],
            plots.comparison_charts(*_contenders(entries)),
        )
        if kind == "csv":
            return "history.csv", lambda: tables.to_csv(tables.history_rows(runs))
        return f"comparison.{kind}", lambda: figures.to_image(charts, kind)


def _one_plan(entries: Sequence[Entry]) -> bool:
    return len({entry.group for entry in entries}) == 1 and bool(entries[0].group)


def _contenders(
    entries: Sequence[Entry], tests: Sequence[tuple[Group, ...]] = ()
) -> tuple[list[Contender], str | None]:
    """Those that have begun, and the setting that is varied among them."""
    if _one_plan(entries):
        planned = [entry.settings for entry in entries]
        return comparison.over_seeds(planned, [entry.run for entry in entries], tests), comparison.varied_in(
            planned
        )
    begun = [entry for entry in entries if entry.run]
    labels = [
        f"{entry.settings.model} (pretrained)" if entry.id in pretrained.COMPARED else entry.label
        for entry in begun
    ]
    return comparison.each_by_itself([*map(trained, begun)], labels, tests), None
