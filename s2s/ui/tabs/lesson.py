"""The Lesson tab: choose a unit, predict, run the experiment, and read why."""

import gradio as gr
from markupsafe import Markup

from s2s.experiments.lesson import SEEDS, Step, Unit
from s2s.experiments.units import DEFAULT
from s2s.server.entry import Entry
from s2s.ui import experiment, looks
from s2s.ui.page import Page, plain
from s2s.ui.visit import Visit
from s2s.views import controls, lesson
from s2s.views.markup import tag

UNIT, STEP, SEED, GUESSES, RUNS = (f"lesson.{name}" for name in ("unit", "step", "seed", "guesses", "runs"))


def build(page: Page) -> None:
    page.view("steps", _steps)
    with gr.Row():
        with gr.Column(scale=0, min_width=350, elem_classes="question"):
            page.view("question", _question)
        with gr.Column(min_width=300, elem_classes="results"):
            page.view("result", _result)
    page.remember(SEED)
    looks.wire(page, experiment.SCOPE)
    page.on(UNIT, _choose)
    page.on(STEP, _turn_to)
    page.on("lesson.guess", _guess)
    page.on("lesson.run", _run)


def _unit(visit: Visit) -> Unit:
    units = visit.lab.course.units
    return units[visit.choice(UNIT, [DEFAULT, *units])]


def _number(visit: Visit) -> int:
    """One past the last step is the summary."""
    return visit.whole(STEP, 1, len(_unit(visit).steps) + 1)


def _step(visit: Visit) -> Step:
    return _unit(visit).steps[: _number(visit)][-1]


def _seed(visit: Visit) -> int:
    return visit.whole(SEED, SEEDS[0], SEEDS[-1])


def _choose(visit: Visit, name: object) -> None:
    visit.set(UNIT, plain(name))
    visit.set(STEP, "1")
    visit.set(RUNS, [])


def _turn_to(visit: Visit, number: object) -> None:
    visit.set(STEP, plain(number))
    visit.set(RUNS, [])
    visit.effect("reveal", ".question")


def _guess(visit: Visit, option: object) -> None:
    visit.set(GUESSES, visit.mapping(GUESSES) | {_step(visit).key: plain(option)})


def _run(visit: Visit, _: object) -> None:
    visit.set(RUNS, [entry.id for entry in experiment.start(visit, _step(visit), _seed(visit))])
    visit.effect("reveal", ".results")


def _entries(visit: Visit) -> list[Entry]:
    """None, unless the experiment that was run is the one that the controls describe."""
    entries = visit.entries(visit.texts(RUNS))
    return entries if [entry.settings for entry in entries] == _step(visit).settings(_seed(visit)) else []


def _steps(visit: Visit) -> Markup:
    unit, units = _unit(visit), {name: each.title for name, each in visit.lab.course.units.items()}
    titles = {str(step.number): step.label for step in unit.steps} | {str(len(unit.steps) + 1): "Summary"}
    return controls.row(
        controls.field("Unit", UNIT, controls.select(UNIT, units, unit.name), kind="unit"),
        controls.radios("Lesson step", STEP, titles, str(_number(visit)), "tabs"),
        kind="lesson",
    )


def _question(visit: Visit) -> Markup:
    unit, step, guesses = _unit(visit), _step(visit), visit.mapping(GUESSES)
    if _number(visit) > step.number:
        return tag(
            "div.form",
            lesson.ending(unit, guesses),
            controls.button("Train your own", "go", {"tab": "train"}, "primary"),
        )
    seeds, guess = {str(seed): str(seed) for seed in SEEDS}, guesses.get(step.key, "")
    return tag(
        "div.form",
        lesson.question(step),
        controls.radios("Your prediction", "lesson.guess", {o: o for o in step.options}, guess, "stacked"),
        controls.button("Run the experiment", "lesson.run", kind="primary wide"),
        controls.row(
            controls.field("Lesson seed", SEED, controls.select(SEED, seeds, str(_seed(visit)))),
            controls.button(
                "Finish" if step is unit.steps[-1] else "Next step", STEP, step.number + 1, "next"
            ),
            kind="even",
        ),
    )


async def _result(visit: Visit) -> Markup:
    step, guesses = _step(visit), visit.mapping(GUESSES)
    if _number(visit) > step.number:
        return lesson.recap(_unit(visit), guesses)
    if not (entries := _entries(visit)):
        visit.lab.ahead.expect(visit.visitor, step.settings(_seed(visit)))
        return lesson.plan(step)
    return await experiment.outcome(visit, step, entries, guesses.get(step.key))
