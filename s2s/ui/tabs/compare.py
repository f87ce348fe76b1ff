"""The Compare tab."""

import asyncio
import contextlib
from collections.abc import Sequence
from typing import Any

import gradio as gr
from markupsafe import Markup

from s2s.config.catalogue import MODELS as ARCHITECTURES
from s2s.config.settings import SPECS, Settings, applies
from s2s.data.dataset import Facts
from s2s.errors import Refusal
from s2s.experiments import comparison, plots, pretrained, varying
from s2s.experiments.comparison import Contender
from s2s.experiments.evaluation import Group, nearby_lengths
from s2s.export import figures, tables
from s2s.runs import estimate
from s2s.server.entry import Entry, PairsFile
from s2s.server.questions import trained
from s2s.ui import pairs_panel, stage
from s2s.ui.current import TESTED, runs_picker, toggled
from s2s.ui.form import SLIDERS, Form, model_choices, nearest_valid, valid_part
from s2s.ui.page import File, Page, plain
from s2s.ui.run_buttons import RunButtons
from s2s.ui.status import describe, expected
from s2s.ui.visit import Visit
from s2s.views import comparing, controls
from s2s.views.markup import error, join, note, tag

MODELS, VARY, VALUES, REPEAT, TYPED, PICKED, SHOWN, AS_PLANNED = (
    f"compare.{name}"
    for name in ("models", "vary", "values", "repeat", "typed", "runs", "shown", "as_planned")
)
NOTHING = "nothing"


class CompareTab:
    def __init__(self, page: Page) -> None:
        self.lab, self.form = page.lab, Form(page, "compare", _set_by_varying)
        self.buttons = RunButtons(page, "compare", shown_runs)
        with gr.Row():
            with gr.Column(scale=0, min_width=290, elem_classes="controls"):
                page.view("form", self._form)
                page.view("buttons", self._buttons, "steady")
                page.view("advice", self._advice)
                with gr.Accordion("More settings", open=False):
                    page.view("more", self._more)
                with gr.Accordion("Compare existing runs", open=False):
                    page.view("existing", _existing)
            with gr.Column(min_width=300, elem_classes="results"):
                page.view("pairs", self._pairs)
                page.view("status", _status)
                page.view("input", _input, "inline")
                page.view("race", _race)
                page.view("answers", _answers)
                page.view("table", _table)
        page.remember(VALUES, REPEAT)
        page.on(TYPED, _type)
        page.on(VARY, _vary)
        page.on(MODELS, lambda visit, model: visit.set(MODELS, toggled(self.models(visit), model)))
        page.on(PICKED, lambda visit, id: visit.set(PICKED, toggled([e.id for e in _picked(visit)], id)))
        page.on("compare", self._compare)
        page.on("compare.existing", _compare_existing)
        page.on_download("compare.download", _file)

    def models(self, visit: Visit) -> list[str]:
        """Until the visitor chooses, those that suit the task."""
        task = nearest_valid(self.form.chosen(visit)).task
        return visit.texts(MODELS, comparison.default_models(task, _varied(visit)))

    def given(self, visit: Visit) -> dict[str, Any]:
        return self.form.given(visit, self.models(visit))

    async def _plan(self, visit: Visit) -> tuple[list[Settings], PairsFile | None, Facts | None]:
        models, (vary, values) = self.models(visit), varied_and_values(visit)
        seeds = comparison.REPEATS if visit.flag(REPEAT) else 1
        given, file, facts = await pairs_panel.complete(visit, self.given(visit))
        return comparison.plan(models, given, seeds, vary, values, facts, strict=False), file, facts

    async def _displayed(self, visit: Visit) -> list[Settings]:
        """Even if the plan is refused, so that the setting to mend stays on screen."""
        with contextlib.suppress(Refusal):
            planned = (await self._plan(visit))[0]
            return [settings for settings in planned if settings.seed == planned[0].seed]
        chosen, models = self.form.chosen(visit), self.models(visit)
        with contextlib.suppress(Refusal):
            return comparison.plan(models, valid_part(chosen), strict=False)
        return [nearest_valid(chosen | {"model": model}) for model in models] or [nearest_valid(chosen)]

    async def _form(self, visit: Visit) -> Markup:
        planned, vary = await self._displayed(visit), _varied(visit)
        # Until the visitor chooses the models, they follow the setting.
        models, having = (picked, all) if (picked := visit.texts(MODELS)) else ([*ARCHITECTURES], any)
        tried = [vars(planned[0]) | {"model": model} for model in models if model in ARCHITECTURES]
        offered = [n for n in varying.VARIABLE if n == vary or having(applies(n, each) for each in tried)]
        choices = {NOTHING: NOTHING} | {name: SPECS[name].label.lower() for name in offered}
        usual = " ".join(map(varying.worded, varying.usual_values(vary))) if vary else ""
        values = controls.text_box(VALUES, visit.text(VALUES), True, placeholder=usual)
        titles = {name: title for group in model_choices().values() for name, title in group.items()}
        chosen = {model: titles.get(model, model) for model in self.models(visit)}
        return tag(
            "div.form",
            controls.several("Models", MODELS, model_choices(), chosen, comparison.MOST),
            controls.row(
                self.form.main(visit, planned, "task"),
                controls.field("Vary", VARY, controls.select(VARY, choices, vary or NOTHING)),
                kind="even",
            ),
            controls.field("Values to try", VALUES, values, hidden=not vary),
            *(self.form.main(visit, planned, name) for name in SLIDERS),
            controls.checkbox("Repeat over three seeds", REPEAT, visit.flag(REPEAT)),
        )

    async def _more(self, visit: Visit) -> Markup:
        return self.form.more(visit, await self._displayed(visit))

    def _buttons(self, visit: Visit) -> Markup:
        return controls.row(
            controls.button("Compare", "compare", kind="primary"), self.buttons.draw(visit), kind="even"
        )

    async def _advice(self, visit: Visit) -> Markup:
        try:
            planned, _, facts = await self._plan(visit)
            for settings in planned:
                self.lab.limits.check_run(settings, facts)
        except Refusal as refusal:
            return note(str(refusal)) if isinstance(refusal, pairs_panel.NoPairs) else error(refusal)
        seconds = sum(estimate.run_seconds(settings, facts) for settings in planned) / self.lab.pool.trainers
        return join(self.form.others_chosen(visit, planned), expected(self.lab, seconds))

    async def _pairs(self, visit: Visit) -> Markup:
        own = pairs_panel.from_a_file(self.form.chosen(visit).get("task"))
        return await pairs_panel.draw(visit, "compare") if own else Markup()

    async def _compare(self, visit: Visit, _: object) -> None:
        planned, file, facts = await self._plan(visit)
        leaving = [entry for entry in visit.page.started if entry.active and entry.group]
        entries = self.lab.start(visit.visitor, planned, file, facts, replacing=leaving)
        visit.page.started.update(entries)
        _show(visit, entries, as_planned=True)
        visit.set(pairs_panel.FOLDED, True)


def _varied(visit: Visit) -> str | None:
    return name if (name := visit.text(VARY)) in varying.VARIABLE else None


def varied_and_values(visit: Visit) -> tuple[str | None, str]:
    """The setting, and its values as they were typed."""
    return _varied(visit), visit.text(VALUES)


def _set_by_varying(visit: Visit) -> list[str]:
    varied = _varied(visit)
    return ["length", "min_length"] if varied == "length" else [*filter(None, [varied])]


def _vary(visit: Visit, name: object) -> None:
    visit.set(VARY, name if name in varying.VARIABLE else NOTHING)
    visit.set(VALUES, "")


def _show(visit: Visit, entries: Sequence[Entry], as_planned: bool) -> None:
    visit.set(SHOWN, [entry.id for entry in entries])
    visit.set(AS_PLANNED, as_planned)
    firsts = {entry.settings.model: entry.id for entry in reversed(entries)} if as_planned else {}
    visit.set(TESTED, [entry.id for entry in entries if not firsts or entry.id in firsts.values()])
    visit.effect("reveal", ".results")


def _picked(visit: Visit) -> list[Entry]:
    """Until the visitor chooses: the newest runs of the newest one's task."""
    mine = [entry for entry in visit.mine() if entry.run]
    newest = [entry.id for entry in mine if entry.settings.task == mine[0].settings.task][: comparison.FEWEST]
    return visit.entries(visit.texts(PICKED, newest[::-1] or pretrained.COMPARED))


def _existing(visit: Visit) -> Markup:
    picker = runs_picker(visit, "Runs to compare", PICKED, _picked(visit))
    return tag("div.form", picker, controls.button("Compare these runs", "compare.existing"))


def _compare_existing(visit: Visit, _: object) -> None:
    comparison.check_existing([entry.settings for entry in _picked(visit)])
    _show(visit, _picked(visit), as_planned=False)


def _on_screen(visit: Visit) -> tuple[list[Entry], bool]:
    """Those last asked for, or the latest comparison, or the pretrained one; and if they are one plan."""
    if entries := visit.entries(visit.texts(SHOWN)):
        return entries, visit.flag(AS_PLANNED)
    mine = visit.mine()
    group = next((entry.group for entry in mine if entry.group), None)
    latest = [entry for entry in reversed(mine) if entry.group == group]
    return (latest, True) if latest else (visit.entries(pretrained.COMPARED), False)


def shown_runs(visit: Visit) -> list[Entry]:
    return _on_screen(visit)[0]


def _contenders(
    visit: Visit, tests: dict[Entry, tuple[Group, ...]] | None = None
) -> tuple[list[Contender], str | None]:
    """Those that have begun, and the setting that is varied among them."""
    entries, as_planned = _on_screen(visit)
    begun, tests = [entry for entry in entries if entry.run], tests or {}
    if not as_planned:
        labels = [entry.settings.model if entry.id in pretrained.COMPARED else entry.label for entry in begun]
        return comparison.each_by_itself([*map(trained, begun)], labels, [*tests.values()]), None
    planned = visit.lab.plan_of(entries[0])
    runs, groups = {e.settings: e.run for e in begun}, {e.settings: each for e, each in tests.items()}
    tested = [groups.get(settings, ()) for settings in planned] if tests else []
    return comparison.over_seeds(planned, [*map(runs.get, planned)], tested), varying.varied_in(planned)


def _status(visit: Visit) -> Markup:
    entries, as_planned = _on_screen(visit)
    return describe(visit, entries, planned=len(visit.lab.plan_of(entries[0])) if as_planned else 0)


def _firsts(visit: Visit, contenders: Sequence[Contender]) -> list[tuple[str, Entry]]:
    """The run that stands for each contender, by name."""
    entries = {entry.run: entry for entry in shown_runs(visit)}
    return [
        (each.label + f", seed {each.runs[0].settings.seed}" * (each.seeds > 1), entries[each.runs[0]])
        for each in contenders
    ]


async def _race(visit: Visit) -> Markup:
    visit.follow(shown_runs(visit))
    contenders, varied = _contenders(visit)
    seeds = max((each.seeds for each in contenders), default=0)
    fitting = contenders if len(shown_runs(visit)) <= comparison.MOST * seeds else []  # side by side
    charts = comparing.charts(contenders, varied)
    return await stage.of_runs(visit, _firsts(visit, fitting), _typed(visit), charts, race=True)


async def _table(visit: Visit) -> Markup:
    entries, as_planned = _on_screen(visit)
    ended, (contenders, varied) = all(e.ended for e in entries), _contenders(visit)
    if not contenders:
        return Markup()
    if entries[0].settings.task_spec.longest_trained and not varied and ended:
        lengths = nearby_lengths(entry.settings for entry in entries)
        tests = await asyncio.gather(*(visit.lab.questions.test(visit.visitor, e, lengths) for e in entries))
        contenders, _ = _contenders(visit, {e: test.groups for e, test in zip(entries, tests, strict=True)})
    files = controls.FIGURES | {"csv": "History as CSV"}
    missing = comparison.missing(visit.lab.plan_of(entries[0]), contenders) if as_planned and ended else []
    return join(comparing.figures(contenders, varied, missing), controls.downloads("compare.download", files))


def _typed(visit: Visit) -> str:
    """It is kept with the task that it was typed for."""
    return visit.mapping(TYPED).get(shown_runs(visit)[0].settings.task, "").strip()


def _type(visit: Visit, text: object) -> None:
    visit.set(TYPED, {shown_runs(visit)[0].settings.task: plain(text)})


def _input(visit: Visit) -> Markup:
    hint = stage.hint(shown_runs(visit)[0].settings.task_spec)
    return controls.row(controls.ask("One input for all of them", TYPED, _typed(visit), "Ask them", hint))


async def _answers(visit: Visit) -> Markup:
    entries, typed = shown_runs(visit), _typed(visit)
    if not typed or any(entry.busy for entry in entries) or not (contenders := _contenders(visit)[0]):
        return Markup()
    firsts = _firsts(visit, contenders)
    answers = await asyncio.gather(*(visit.lab.questions.answers(visit.visitor, e, typed) for _, e in firsts))
    return comparing.answers([(name, e.id, each) for (name, e), each in zip(firsts, answers, strict=True)])


def _file(visit: Visit, kind: Any) -> File:
    runs = [(entry.label, entry.run) for entry in shown_runs(visit) if entry.run]
    if not runs:
        raise Refusal("No run of this comparison has taken a step yet.")
    if kind == "csv":
        return "history.csv", lambda: tables.to_csv(tables.history_rows(runs))
    return figures.as_file("comparison", plots.comparison_charts(*_contenders(visit)), kind)
