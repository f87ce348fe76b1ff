"""The Train tab."""

import asyncio
import time
from collections.abc import AsyncIterator, Mapping
from typing import Any

import gradio as gr
from markupsafe import Markup

from s2s.config.catalogue import MODELS
from s2s.config.settings import Settings
from s2s.data.dataset import Facts
from s2s.errors import Refusal
from s2s.experiments import plots, pretrained
from s2s.export import figures, tables
from s2s.runs import estimate
from s2s.runs.defaults import read, recipe_of, resolve, shortest_form
from s2s.server.entry import Entry, PairsFile
from s2s.server.questions import trained
from s2s.tasks import OwnPairs
from s2s.ui.form import SLIDERS, Form, despite
from s2s.ui.own_pairs import OwnPairsPanel
from s2s.ui.pickers import FIGURES, Downloads, File
from s2s.ui.status import describe, expected
from s2s.ui.watching import Controls, and_then, answer_again
from s2s.ui.wiring import Changes, Page, Visit, html
from s2s.views import training
from s2s.views.diagram import model_card
from s2s.views.markup import error, join, note

DOUBLE_CLICK_SECONDS = 0.6
SETTLED_SECONDS = 0.35  # a slider that has rested this long is worth compiling for


class TrainTab:
    def __init__(self, page: Page) -> None:
        self.page, self.lab = page, page.lab
        default, first = resolve({}), self.lab.pretrained(pretrained.DEFAULT)
        self.form = Form([default])
        self._preparing: dict[str, asyncio.Task[None]] = {}
        with gr.Row():
            with gr.Column(scale=0, min_width=350, elem_classes="controls"):
                with gr.Row():
                    self.form.add("task", "model")
                self.card = html(_card(default, {}))
                self.form.add(*SLIDERS)
                self.advice = html()
                self.train = gr.Button("Train", variant="primary")
                with gr.Row(elem_classes="buttons"):
                    self.controls = Controls(self.lab)
                    self.one_epoch = gr.Button("One epoch", size="md", min_width=90)
                with gr.Row():
                    self.form.add("recipe")
                    self.slow = gr.Checkbox(
                        label="Slow motion", min_width=130, scale=0, elem_classes="beside"
                    )
                self.reset = self.form.add_more()
            with gr.Column(min_width=320):
                self.pairs = OwnPairsPanel(page)
                self.errors, self.status = html(), html(describe(self.lab, [first]))
                self.live = html(training.live(trained(first)))
                with gr.Row(elem_classes="ask"):
                    self.typed = gr.Textbox(
                        default.task_spec.example, label="Try your own input", max_lines=1
                    )
                    self.predict = gr.Button("Predict", scale=0, min_width=100, size="md")
                self.answer, self.details = html(), html(training.details(trained(first)))
                self.downloads = Downloads(FIGURES | {"csv": "History as CSV"})
        self.shows = [self.status, self.live, self.details, self.answer, *self.controls.outputs]
        self.form_outputs = [self.form.proposal, self.card, self.advice, self.pairs.panel, self.errors]
        self.restored = [*self.form_outputs, *self.pairs.inputs, self.pairs.preview]

    def wire(self, selected: Any) -> None:
        page, choices = self.page, [*self.form.inputs, *self.pairs.inputs]
        after_pairs = {f"settings_after_{name}": [event.then] for name, event in self.pairs.wire().items()}
        for name, triggers in ({"settings": self.form.edits} | after_pairs).items():
            event = page.on(name, triggers, self._edit, choices, self.form_outputs, self.advice, "form")
            self.form.fill_after(event)
        self.form.fill_after(
            page.on("reset", [self.reset.click], self._reset, choices, self.form_outputs, self.advice)
        )
        starting = [*choices, self.slow, self.controls.shown]
        self.stream("train", self.train.click, self._train, starting)
        self.train.click(
            None,
            self.form.controls["task"],
            self.pairs.panel,
            js="(task) => (lab.showResults(), {__type__: 'update', open: task !== 'pairs'})",
        )
        self.stream("one_epoch", self.one_epoch.click, self._one_epoch, starting)
        self.stream(
            "pause",
            self.controls.pause.click,
            and_then(self.controls.pause_or_resume, self._watch),
            [self.controls.shown],
        )
        self.stream(
            "stop",
            self.controls.stop.click,
            and_then(self.controls.stop_all, self._watch),
            [self.controls.shown],
        )
        self.stream("watch", selected, self._watch, [self.controls.shown])  # also when the page loads
        page.on("slow", [self.slow.input], self._slow, [self.slow, self.controls.shown], [], self.errors)
        asking = [self.typed, self.controls.shown]
        page.on("predict", [self.predict.click, self.typed.submit], self._predict, asking, [], self.answer)
        self.downloads.wire(page, "curves", self._file, [self.controls.shown], self.errors)

    def stream(self, name: str, trigger: Any, handler: Any, inputs: list[Any]) -> None:
        event = self.page.on(name, [trigger], handler, inputs, self.shows, self.errors, "train")
        asking = [self.typed, self.controls.shown]
        self.page.on(f"after_{name}", [event.then], self._try, asking, [self.typed], self.answer, "predict")

    def show_settings(self, given: Mapping[str, Any]) -> Changes:
        settings = despite(given)
        seconds = estimate.run_seconds(settings) if settings.task_spec.generated else 0  # no file is read yet
        return self._described(settings, read(given)) | {self.advice: expected(self.lab, seconds)}

    def show_settings_of(self, entry: Entry) -> Changes:
        given = shortest_form(entry.settings)
        return self.show_settings(given) | (self.pairs.restore(entry.pairs) if entry.pairs else {})

    async def _settle(self, visit: Visit) -> tuple[Settings, PairsFile | None, Facts | None]:
        given, file, facts = await self.pairs.complete(visit, self.form.given(visit))
        return resolve(given, facts, strict=False), file, facts

    def _described(self, settings: Settings, given: Mapping[str, Any], visit: Visit | None = None) -> Changes:
        own = gr.update(visible=False, open=True) if settings.task_spec.generated else gr.update(visible=True)
        return self.form.propose([settings], given, visit) | {
            self.card: _card(settings, given),
            self.pairs.panel: own,
            self.errors: "",
        }

    async def _edit(self, visit: Visit) -> Changes:
        given = self.form.given(visit)
        try:
            settings, _, facts = await self._settle(visit)
            self.lab.limits.check_run(settings, facts)
        except Refusal as refusal:
            waiting = given.get("task") == OwnPairs.name and not visit[self.pairs.file]
            advice = note("Upload or paste your pairs first.") if waiting else error(refusal)
            return self._described(despite(given), given, visit) | {self.advice: advice}
        self._prepare_soon(visit.visitor, settings)
        return self._described(settings, given, visit) | {
            self.advice: expected(self.lab, estimate.run_seconds(settings, facts))
        }

    async def _reset(self, visit: Visit) -> Changes:
        return self.show_settings({name: visit[self.form.controls[name]] for name in ("task", "model")})

    def _prepare_soon(self, visitor: str, settings: Settings) -> None:
        async def prepare() -> None:
            for _ in range(20):
                await asyncio.sleep(SETTLED_SECONDS)
                if self.lab.prepare(settings):
                    break
            del self._preparing[visitor]

        if earlier := self._preparing.get(visitor):
            earlier.cancel()
        self._preparing[visitor] = asyncio.create_task(prepare())

    async def _train(self, visit: Visit, one_epoch: bool = False) -> AsyncIterator[Changes]:
        settings, file, facts = await self._settle(visit)
        # A run that is training leaves the screen, and keeps what it has learned.
        leaving = [entry for entry in self.controls.unfinished(visit) if entry.active and not entry.group]
        double_click = [
            e
            for e in self.lab.mine(visit.visitor)[:1]
            if e.active and e.settings == settings and time.time() - e.created < DOUBLE_CLICK_SECONDS
        ]
        slow = visit[self.slow] is True
        (entry,) = double_click or self.lab.start(
            visit.visitor, [settings], file, facts, slow, one_epoch, leaving
        )
        async for changes in self._follow(entry):
            yield changes

    async def _one_epoch(self, visit: Visit) -> AsyncIterator[Changes]:
        """It begins a new run, if there is none to go on with."""
        if entries := self.controls.unfinished(visit):
            self.lab.training.resume(entries, visit.visitor, one_epoch=True)
        async for changes in self._watch(visit) if entries else self._train(visit, one_epoch=True):
            yield changes

    async def _watch(self, visit: Visit) -> AsyncIterator[Changes]:
        async for changes in self._follow(self._entry(visit)):
            yield changes

    async def _follow(self, entry: Entry) -> AsyncIterator[Changes]:
        described = None
        async for line, changes in self.controls.follow([entry]):
            run = entry.run
            changes |= {
                self.status: line,
                self.live: training.live(run) if run else training.blank(entry.settings),
            }
            if described is None and entry.busy:
                changes[self.answer] = ""
            if described != (described := (bool(run and run.examples), entry.busy)):
                changes[self.details] = training.details(run) if run else ""
            yield changes

    def _entry(self, visit: Visit) -> Entry:
        own = (entry for entry in self.lab.mine(visit.visitor) if not entry.group)
        return next(iter(self.controls.entries(visit)), None) or next(
            own, self.lab.pretrained(pretrained.DEFAULT)
        )

    async def _slow(self, visit: Visit) -> Changes:
        for entry in self.controls.unfinished(visit):
            entry.slow = visit[self.slow] is True
        return {}

    async def _predict(self, visit: Visit) -> Changes:
        entry = self._entry(visit)
        answers = await self.lab.questions.answers(visit.visitor, entry, visit.text(self.typed))
        return {self.answer: training.tried(trained(entry), answers)}

    async def _try(self, visit: Visit) -> Changes:
        return await answer_again(visit, self.typed, [self._entry(visit)], self._predict)

    async def _file(self, visit: Visit, kind: str) -> File:
        entry = self._entry(visit)
        run = trained(entry)
        if kind == "csv":
            return "history.csv", lambda: tables.to_csv(tables.history_rows([(entry.name, run)]))
        return f"curves.{kind}", lambda: figures.to_image(plots.curves(run), kind)


def _card(settings: Settings, given: Mapping[str, Any]) -> Markup:
    task, recipe, chosen = settings.task_spec, recipe_of(settings), given.get("recipe")
    origin = recipe.summary if recipe else f"Changed from the recipe {chosen}." if chosen else ""
    about = note(task.summary, task.about_length() * (not task.same_length), origin)
    return join(model_card(MODELS.get(str(given.get("model")), settings.architecture), settings.task), about)
