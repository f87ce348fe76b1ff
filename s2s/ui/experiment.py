"""A lesson step's experiment: starting its runs, measuring them, and showing what came of it."""

import asyncio
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from markupsafe import Markup

from s2s.data.internals import Head
from s2s.data.metrics import Score
from s2s.errors import Refusal
from s2s.experiments.evaluation import Evaluation
from s2s.experiments.lesson import Step
from s2s.runs.run import Run
from s2s.server.entry import Entry
from s2s.server.questions import trained
from s2s.ui import looks
from s2s.ui.asking import Asking
from s2s.ui.looks.transformer import OFF
from s2s.ui.status import describe
from s2s.ui.visit import Visit
from s2s.views import heatmap, inspecting, lesson
from s2s.views.markup import columns, join, tag

SCOPE = "lesson.view"  # of the controls of a figure that is one of Inspect's views


@dataclass
class Subject:
    visit: Visit
    entry: Entry
    source: str
    lengths: Sequence[int]

    @property
    def run(self) -> Run:
        return trained(self.entry)

    async def test(self) -> Evaluation:
        return await self.visit.lab.questions.test(self.visit.visitor, self.entry, self.lengths)

    async def look(self, name: str, source: Any, *more: Any) -> Any:
        return await self.visit.lab.questions.look(self.visit.visitor, self.entry, name, source, *more)

    async def without_heads(self, off: tuple[Head, ...]) -> Score:
        return await self.visit.lab.questions.without_heads(self.visit.visitor, self.entry, off)


def start(visit: Visit, step: Step, seed: int) -> list[Entry]:
    """The figure's controls go back to where the step has them."""
    for key in [key for key in visit.page.values if key == OFF or key.startswith(f"{SCOPE}.")]:
        del visit.page.values[key]
    for settings in step.settings(seed):
        visit.lab.limits.check_run(settings)
    title = visit.lab.course.units[step.unit].title
    return [
        visit.lab.share(visit.visitor, f"{title} {step.number}: {name}, seed {settings.seed}", settings)
        for name, settings in zip(step.runs, step.settings(seed), strict=True)
    ]


async def outcome(visit: Visit, step: Step, entries: Sequence[Entry], guess: str | None) -> Markup:
    if any(entry.busy for entry in entries):
        visit.follow(entries)
        return join(describe(visit, entries), lesson.learning(step, [entry.run for entry in entries]))
    if failed := next((entry for entry in entries if not (entry.run and entry.run.score)), None):
        raise Refusal(f"The experiment did not finish: run it again. {failed.note}")
    last = trained(entries[-1])
    task = last.settings.task_spec
    usual = "" if task.language_model else last.examples[0][0]  # a whole line would leave nothing to write
    source = task.parse_all(step.input)[0] if step.input else usual
    subjects = [Subject(visit, entry, source, step.lengths) for entry in entries]
    measured, figures = await asyncio.gather(
        step.measure(dict(zip(step.runs, subjects, strict=True))),
        asyncio.gather(*(_figure(name, step, subjects) for name in step.figures)),
    )
    shown = columns(*(tag("div", each) for each in figures)) if figures[1:] else figures[0]
    return join(lesson.verdict(step, measured, guess), shown)


async def _figure(name: str, step: Step, subjects: Sequence[Subject]) -> Markup:
    runs, last = [each.run for each in subjects], subjects[-1]
    if name in looks.LOOKS:
        return await looks.draw(name, Asking(last.visit, last.entry, last.source, SCOPE, step.view))
    if name == "lengths":
        return lesson.lengths(step, runs, await asyncio.gather(*(each.test() for each in subjects)))
    if name == "alignment":
        return heatmap.draw(inspecting.attention_maps(await last.look("inside", last.source))[-1])
    return lesson.curves(name, step, runs, last.entry.id)
