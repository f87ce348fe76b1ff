"""All that a poll knows of the lessons. A step goes by a key, which the class stores."""

from typing import Any

from markupsafe import Markup

from s2s.errors import Refusal
from s2s.experiments.lesson import SEEDS, Step
from s2s.ui import experiment
from s2s.ui.tabs import lesson
from s2s.ui.visit import Visit
from s2s.views.controls import Choices

SEED = SEEDS[0]


def steps(visit: Visit) -> dict[str, Step]:
    """By key, in order."""
    return {step.key: step for unit in visit.lab.course.units.values() for step in unit.steps}


def choices(visit: Visit) -> Choices:
    units = visit.lab.course.units.values()
    return {unit.title: {step.key: step.label for step in unit.steps} for unit in units}


def _step(visit: Visit, key: str) -> Step:
    if not (step := steps(visit).get(key)):
        raise Refusal("That step is not among this lab's lessons any more.")
    return step


def question(visit: Visit, key: str) -> dict[str, Any]:
    step = _step(visit, key)
    return {"step": key, "question": step.question, "options": step.options, "answer": step.answer}


def start(visit: Visit, key: str) -> list[str]:
    entries = experiment.start(visit, _step(visit, key), SEED)
    visit.page.started.update(entries)
    return [entry.id for entry in entries]


async def outcome(visit: Visit, key: str) -> tuple[Markup, bool]:
    """Empty if the experiment has not been started; and whether it has ended."""
    step = _step(visit, key)
    found = visit.watch(lambda: [visit.lab.shared(settings) for settings in step.settings(SEED)])
    if not all(found):
        return Markup(), False
    entries = visit.entries(entry.id for entry in found if entry)
    return await experiment.outcome(visit, step, entries, None), all(entry.ended for entry in entries)


def show(visit: Visit, key: str, guess: str) -> None:
    """In a student's own Lesson tab."""
    step = _step(visit, key)
    guesses = visit.mapping(lesson.GUESSES) | ({key: guess} if guess else {})
    state = {
        lesson.UNIT: step.unit,
        lesson.STEP: str(step.number),
        lesson.SEED: str(SEED),
        lesson.GUESSES: guesses,
        lesson.RUNS: start(visit, key),
    }
    visit.page.values.update(state)
    visit.go_to("lesson")
