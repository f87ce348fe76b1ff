"""All that a poll knows of the lessons. A step goes by a key, which the class stores."""

from typing import Any

from markupsafe import Markup

from s2s.errors import Refusal
from s2s.experiments.lesson import SEEDS, STEPS, Step
from s2s.ui.tabs import lesson
from s2s.ui.visit import Visit
from s2s.views.controls import Choices

SEED = SEEDS[0]


def titles() -> dict[str, str]:
    """By key, in order."""
    return {str(number): f"{number}. {step.title}" for number, step in enumerate(STEPS, 1)}


def choices() -> Choices:
    return titles()


def _step(key: str) -> Step:
    if key not in titles():
        raise Refusal("That step is not among this lab's lessons any more.")
    return STEPS[int(key) - 1]


def question(key: str) -> dict[str, Any]:
    step = _step(key)
    return {"step": key, "question": step.question, "options": step.options, "answer": step.answer}


def start(visit: Visit, key: str) -> list[str]:
    entries = lesson.start(visit, _step(key), SEED)
    visit.page.started.update(entries)
    return [entry.id for entry in entries]


async def outcome(visit: Visit, key: str) -> tuple[Markup, bool]:
    """Empty if the experiment has not been started; and whether it has ended."""
    step = _step(key)
    found = visit.watch(lambda: [visit.lab.shared(settings) for settings in step.settings(SEED)])
    if not all(found):
        return Markup(), False
    entries = visit.entries(entry.id for entry in found if entry)
    return await lesson.outcome(visit, step, entries, None), all(entry.ended for entry in entries)


def show(visit: Visit, key: str, guess: str) -> None:
    """In a student's own Lesson tab."""
    guesses = visit.mapping(lesson.GUESSES) | ({_step(key).title: guess} if guess else {})
    state = {
        lesson.STEP: key,
        lesson.SEED: str(SEED),
        lesson.GUESSES: guesses,
        lesson.RUNS: start(visit, key),
    }
    visit.page.values.update(state)
    visit.go_to("lesson")
