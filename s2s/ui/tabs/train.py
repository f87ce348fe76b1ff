"""The Train tab."""

import contextlib
from typing import Any

import gradio as gr
from markupsafe import Markup

from s2s.config.catalogue import MODELS
from s2s.config.settings import Settings
from s2s.data.dataset import Facts
from s2s.data.sampling import Sampling
from s2s.errors import Refusal
from s2s.experiments import plots
from s2s.export import figures, tables
from s2s.runs import estimate
from s2s.runs.defaults import resolve, shortest_form
from s2s.server.entry import Entry, PairsFile
from s2s.server.questions import trained
from s2s.tasks import Task
from s2s.ui import exporting, pairs_panel, stage
from s2s.ui.current import current_run, make_current
from s2s.ui.form import SLIDERS, Form, nearest_valid
from s2s.ui.page import File, Page, plain
from s2s.ui.run_buttons import RunButtons, unfinished
from s2s.ui.status import describe, expected
from s2s.ui.visit import Visit
from s2s.views import controls, samples, training
from s2s.views.markup import error, join, note, status, tag

SLOW, TYPED = "train.slow", "train.typed"


class TrainTab:
    def __init__(self, page: Page) -> None:
        self.lab, self.form = page.lab, Form(page, "train")
        self.buttons = RunButtons(page, "train", _shown)
        with gr.Row():
            with gr.Column(scale=0, min_width=290, elem_classes="controls"):
                page.view("form", self._form)
                page.view("buttons", self._buttons, "steady")
                page.view("advice", self._advice)
                with gr.Accordion("More settings", open=False):
                    page.view("more", self._more)
            with gr.Column(min_width=300, elem_classes="results"):
                page.view("pairs", self._pairs)
                page.view("status", _status)
                page.view("input", self._input, "inline")
                page.view("answer", self._answer)
                page.view("stage", self._stage)
                page.view("details", _details, "details")
        page.on("train", self._train)
        page.on("train.one_epoch", self._one_epoch)
        page.on(SLOW, _slow)
        page.on(TYPED, self._type)
        page.on_download("train.download", _file)

    def open(self, visit: Visit, entry: Entry) -> None:
        """Show this run, with its settings in the form."""
        make_current(visit, entry.id)
        self.form.fill(visit, shortest_form(entry.settings))
        if entry.pairs:
            pairs_panel.use(visit, entry.pairs)
            visit.set(pairs_panel.FOLDED, True)

    async def _settle(self, visit: Visit) -> tuple[Settings, PairsFile | None, Facts | None]:
        given, file, facts = await pairs_panel.complete(visit, self.form.given(visit))
        if facts:  # the default model follows the pairs, and decides which of the choices apply
            given |= self.form.given(visit, [resolve(given, facts, strict=False).model])
        return resolve(given, facts, strict=False), file, facts

    async def _displayed(self, visit: Visit) -> Settings:
        try:
            return (await self._settle(visit))[0]
        except Refusal:
            return nearest_valid(self.form.chosen(visit))

    async def _form(self, visit: Visit) -> Markup:
        settings = await self._displayed(visit)
        model = MODELS.get(self.form.chosen(visit).get("model", ""), settings.architecture)
        task, model_field, *sliders = (
            self.form.main(visit, [settings], n) for n in ("task", "model", *SLIDERS)
        )
        about_task, about_model = (
            tag("p.about", settings.task_spec.summary),
            tag("p.about.tall", model.summary),
        )
        return tag("div.form", task, about_task, model_field, about_model, *sliders)

    async def _more(self, visit: Visit) -> Markup:
        settings = await self._displayed(visit)
        return join(self.form.recipe(visit, settings), self.form.more(visit, [settings]))

    def _buttons(self, visit: Visit) -> Markup:
        return join(
            controls.button("Train", "train", kind="primary wide"),
            controls.row(
                self.buttons.draw(visit), controls.button("One epoch", "train.one_epoch"), kind="even"
            ),
            controls.checkbox("Slow motion", SLOW, visit.flag(SLOW)),
        )

    async def _advice(self, visit: Visit) -> Markup:
        try:
            settings, _, facts = await self._settle(visit)
            self.lab.limits.check_run(settings, facts)
        except Refusal as refusal:
            return note(str(refusal)) if isinstance(refusal, pairs_panel.NoPairs) else error(refusal)
        self.lab.ahead.expect(visit.visitor, [settings])
        return join(
            self.form.others_chosen(visit, [settings]),
            note(settings.architecture.note(settings.task)),
            expected(self.lab, estimate.run_seconds(settings, facts)),
        )

    async def _pairs(self, visit: Visit) -> Markup:
        own = pairs_panel.from_a_file(self.form.chosen(visit).get("task"))
        return await pairs_panel.draw(visit, "train") if own else Markup()

    def _task(self, visit: Visit) -> Task:
        entry = current_run(visit)
        return (entry.settings if entry else nearest_valid(self.form.chosen(visit))).task_spec

    def _typed(self, visit: Visit) -> str:
        return visit.mapping(TYPED).get(self._task(visit).name, "").strip()

    def _type(self, visit: Visit, text: object) -> None:
        """It is kept with the task that it was typed for, so that another task starts with an example."""
        visit.set(TYPED, {self._task(visit).name: plain(text)})
        for entry in unfinished(_shown(visit)):
            entry.input = self._source(visit, entry.settings)

    def _source(self, visit: Visit, settings: Settings) -> str:
        """What a run's pictures should be of; empty for a held-out example."""
        with contextlib.suppress(Refusal):
            return settings.task_spec.parse_all(visit.mapping(TYPED).get(settings.task, ""))[0]
        return ""

    def _input(self, visit: Visit) -> Markup:
        hint = stage.hint(self._task(visit))
        words = (
            ("Begin a line", "Complete")
            if self._task(visit).language_model
            else ("Try your own input", "Predict")
        )
        return controls.row(controls.ask(words[0], TYPED, self._typed(visit), words[1], hint))

    async def _stage(self, visit: Visit) -> Markup:
        entry = current_run(visit)
        if entry and entry.run:
            return await stage.of_runs(
                visit, [("", entry)], self._source(visit, entry.settings), plots.curves(entry.run)
            )
        if entry:
            return await stage.of_runs(visit, [], "", plots.blank_curves(entry.settings.epochs))
        try:
            settings, file, facts = await self._settle(visit)
            self.lab.limits.check_run(settings, facts)
        except Refusal:  # the form says why
            return Markup()
        return await stage.untrained(visit, settings, file, self._source(visit, settings))

    async def _answer(self, visit: Visit) -> Markup:
        entry, typed = current_run(visit), self._typed(visit)
        if typed:
            self._task(visit).parse_all(typed)  # which says what is wrong with it
        if not (typed and entry and entry.run) or entry.busy:
            return Markup()
        if entry.settings.task_spec.language_model:
            source = self._source(visit, entry.settings)
            found = await self.lab.questions.look(visit.visitor, entry, "samples", source, Sampling(), 0)
            return samples.completions(entry.run, found)
        return training.tried(
            entry.run, await self.lab.questions.answers(visit.visitor, entry, typed), entry.id
        )

    async def _train(self, visit: Visit, _: object, one_epoch: bool = False) -> None:
        slow = visit.flag(SLOW)
        settings, file, facts = await self._settle(visit)
        # This page's last run leaves the screen, and keeps what it has learned. Another page's goes on.
        leaving = [entry for entry in visit.page.started if entry.active and entry.owner and not entry.group]
        (entry,) = self.lab.start(
            visit.visitor, [settings], file, facts, slow, one_epoch, leaving, self._source(visit, settings)
        )
        visit.page.started.add(entry)
        make_current(visit, entry.id)
        visit.set(pairs_panel.FOLDED, True)
        visit.effect("reveal", ".results")

    async def _one_epoch(self, visit: Visit, _: object) -> None:
        """It begins a new run, if there is none to go on with."""
        if not (entries := unfinished(_shown(visit))):
            return await self._train(visit, None, one_epoch=True)
        self.lab.training.resume(entries, visit.visitor, one_epoch=True)
        visit.page.started.update(entries)


def _shown(visit: Visit) -> list[Entry]:
    return [*filter(None, [current_run(visit)])]


def _slow(visit: Visit, ticked: object) -> None:
    visit.set(SLOW, ticked is True)
    for entry in unfinished(_shown(visit)):
        entry.slow = ticked is True


def _status(visit: Visit) -> Markup:
    if not (entry := current_run(visit)):
        return status(
            "Press Train to watch this network learn.",
            about=tag("span.about", tag("span.note", "Its weights are still random, so it can only guess.")),
        )
    steps = []
    if entry.run and entry.run.score:
        test = "Test other lengths" if entry.settings.task_spec.longest_trained else "Break the score down"
        label, look = (
            ("Try sampling", "sampling") if entry.run.task.language_model else ("See a failure", "failure")
        )
        steps = [
            controls.button(test, "go", {"tab": "generalise"}, "link"),
            controls.button(label, "go", {"tab": "inspect", "look": look}, "link"),
        ]
    return describe(visit, [entry], *steps)


def _details(visit: Visit) -> Markup:
    if not (entry := current_run(visit)) or not entry.run:
        return Markup()
    files = controls.FIGURES | {"csv": "History as CSV"}
    return join(
        training.details(entry.run), controls.downloads("train.download", files), exporting.buttons(entry)
    )


def _file(visit: Visit, kind: Any) -> File:
    if not (entry := current_run(visit)):
        raise Refusal("There is no run to save yet: press Train.")
    run = trained(entry)
    if kind == "csv":
        return "history.csv", lambda: tables.to_csv(tables.history_rows([(entry.name, run)]))
    return figures.as_file("curves", plots.curves(run), kind)
