"""The Lesson tab: predict, run the experiment, and read why."""

import asyncio

import gradio as gr
from markupsafe import Markup

from s2s.errors import Refusal
from s2s.experiments.lesson import SEEDS, STEPS, Result, Step
from s2s.server.entry import Entry
from s2s.server.questions import trained
from s2s.ui.page import Page, plain
from s2s.ui.status import describe
from s2s.ui.visit import Visit
from s2s.views import controls, lesson
from s2s.views.markup import join, tag

STEP, SEED, GUESSES, RUNS = (f"lesson.{name}" for name in ("step", "seed", "guesses", "runs"))
END = len(STEPS) + 1


def build(page: Page) -> None:
    page.view("steps", _steps)
    with gr.Row():
        with gr.Column(scale=0, min_width=350, elem_classes="question"):
            page.view("question", _question)
        with gr.Column(min_width=300, elem_classes="results"):
            page.view("result", _result)
    page.remember(SEED)
    page.on(STEP, _turn_to)
    page.on("lesson.guess", _guess)
    page.on("lesson.run", _run)


def _number(visit: Visit) -> int:
    return visit.whole(STEP, 1, END)


def _step(visit: Visit) -> Step:
    return STEPS[min(_number(visit), len(STEPS)) - 1]


def _seed(visit: Visit) -> int:
    return visit.whole(SEED, SEEDS[0], SEEDS[-1])


def _turn_to(visit: Visit, number: object) -> None:
    visit.set(STEP, plain(number))
    visit.set(RUNS, [])
    visit.effect("reveal", ".question")


def _guess(visit: Visit, option: object) -> None:
    visit.set(GUESSES, visit.mapping(GUESSES) | {_step(visit).title: plain(option)})


def start(visit: Visit, step: Step, seed: int) -> list[Entry]:
    return [
        visit.lab.share(visit.visitor, f"lesson {STEPS.index(step) + 1}: {name}, seed {seed}", settings)
        for name, settings in zip(step.runs, step.settings(seed), strict=True)
    ]


def _run(visit: Visit, _: object) -> None:
    visit.set(RUNS, [entry.id for entry in start(visit, _step(visit), _seed(visit))])
    visit.effect("reveal", ".results")


def _entries(visit: Visit) -> list[Entry]:
    """None, unless the experiment that was run is the one that the controls describe."""
    entries = visit.entries(visit.texts(RUNS))
    return entries if [entry.settings for entry in entries] == _step(visit).settings(_seed(visit)) else []


def _steps(visit: Visit) -> Markup:
    titles = {str(n): f"{n}. {step.title}" for n, step in enumerate(STEPS, 1)} | {str(END): "Summary"}
    return controls.radios("Lesson step", STEP, titles, str(_number(visit)), "tabs")


def _question(visit: Visit) -> Markup:
    if (number := _number(visit)) == END:
        guesses = visit.mapping(GUESSES)
        return tag(
            "div.form",
            lesson.ending(guesses),
            controls.button("Train your own", "go", {"tab": "train"}, "primary"),
        )
    step, seeds = _step(visit), {str(seed): str(seed) for seed in SEEDS}
    guess = visit.mapping(GUESSES).get(step.title, "")
    return tag(
        "div.form",
        lesson.question(step),
        controls.radios("Your prediction", "lesson.guess", {o: o for o in step.options}, guess, "stacked"),
        controls.button("Run the experiment", "lesson.run", kind="primary wide"),
        controls.row(
            controls.field("Lesson seed", SEED, controls.select(SEED, seeds, str(_seed(visit)))),
            controls.button("Next step" if number < len(STEPS) else "Finish", STEP, number + 1, "next"),
            kind="even",
        ),
    )


async def _result(visit: Visit) -> Markup:
    step = _step(visit)
    if _number(visit) == END:
        return lesson.recap(visit.mapping(GUESSES))
    if not (entries := _entries(visit)):
        return lesson.plan(step, _seed(visit))
    return await outcome(visit, step, entries, visit.mapping(GUESSES).get(step.title))


async def outcome(visit: Visit, step: Step, entries: list[Entry], guess: str | None) -> Markup:
    questions = visit.lab.questions
    if any(entry.busy for entry in entries):
        visit.follow(entries)
        return join(describe(visit, entries), lesson.learning(step, [entry.run for entry in entries]))
    if failed := next((entry for entry in entries if not (entry.run and entry.run.score)), None):
        raise Refusal(f"The experiment did not finish: run it again. {failed.note}")
    result = Result(tuple(map(trained, entries)))
    if step.lengths:
        tests = await asyncio.gather(*(questions.test(visit.visitor, e, step.lengths) for e in entries))
        result = result._replace(tests=tuple(tests))
    if step.figure == "attention":
        source = result.runs[-1].examples[0][0]
        result = result._replace(inside=await questions.look(visit.visitor, entries[-1], "inside", source))
    return join(lesson.verdict(step, result, guess), lesson.figure(step, result, entries[0].id))
