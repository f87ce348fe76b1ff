"""The Lesson tab: predict, run the experiment, and read why."""

import asyncio
from collections.abc import AsyncIterator

import gradio as gr

from s2s.errors import Refusal
from s2s.experiments.lesson import SEEDS, STEPS, Result, Step
from s2s.server.questions import trained
from s2s.ui.watching import frames
from s2s.ui.wiring import Changes, Page, Visit, html
from s2s.views import lesson
from s2s.views.markup import join, status


class LessonTab:
    def __init__(self, page: Page) -> None:
        self.page, self.lab, first = page, page.lab, STEPS[0]
        self.step = gr.Radio(
            [(f"{n}. {step.title}", n) for n, step in enumerate(STEPS, 1)],
            value=1,
            label="Lesson step",
            container=False,
            elem_classes="choices",
        )
        with gr.Row():
            with gr.Column(scale=0, min_width=350, elem_classes="controls"):
                self.question = html(lesson.question(first))
                self.guess = gr.Radio(first.options, label="Your prediction", elem_classes="stacked")
                self.run = gr.Button("Run the experiment", variant="primary")
                with gr.Row(elem_classes="ask"):
                    self.seed = gr.Dropdown(
                        [*SEEDS], value=SEEDS[0], label="Lesson seed", filterable=False, min_width=100
                    )
                    self.next = gr.Button("Next step", size="md")
            with gr.Column(min_width=320):
                self.status, self.result = html(), html(lesson.plan(first, SEEDS[0]))

    def wire(self) -> None:
        inputs, outputs = (
            [self.step, self.guess, self.seed],
            [self.step, self.question, self.guess, self.result],
        )
        self.page.on("lesson_step", [self.step.input], self._ask, inputs, outputs, self.status, "lesson")
        self.page.on("lesson_next", [self.next.click], self._next, inputs, outputs, self.status, "lesson")
        self.run.click(None, js="() => lab.showResults()")
        self.page.on("lesson", [self.run.click], self._run, inputs, [self.result], self.status, "lesson")

    def show_step(self, number: int, seed: int) -> Changes:
        step = STEPS[number - 1]
        return {
            self.step: number,
            self.question: lesson.question(step),
            self.guess: gr.update(choices=step.options, value=None),
            self.result: lesson.plan(step, seed),
        }

    def _chosen(self, visit: Visit) -> tuple[int, int]:
        return visit.whole(self.step, 1, len(STEPS)), visit.whole(self.seed, SEEDS[0], SEEDS[-1])

    async def _ask(self, visit: Visit) -> Changes:
        return self.show_step(*self._chosen(visit))

    async def _next(self, visit: Visit) -> Changes:
        number, seed = self._chosen(visit)
        return self.show_step(number % len(STEPS) + 1, seed)

    async def _run(self, visit: Visit) -> AsyncIterator[Changes]:
        number, seed = self._chosen(visit)
        step: Step = STEPS[number - 1]
        entries = [
            self.lab.share(visit.visitor, f"lesson {number}: {name}, seed {seed}", settings)
            for name, settings in zip(step.runs, step.settings(seed), strict=True)
        ]
        async for line in frames(self.lab, entries):
            if any(entry.busy for entry in entries):
                yield {
                    self.status: line,
                    self.result: lesson.learning(step, [entry.run for entry in entries]),
                }
        if failed := next((entry for entry in entries if not (entry.run and entry.run.score)), None):
            raise Refusal(f"The experiment did not finish: run it again. {failed.note}")
        questions, result = self.lab.questions, Result(tuple(map(trained, entries)))
        if step.lengths:
            yield {self.status: status("Testing at other lengths.", "busy")}
            tests = await asyncio.gather(*(questions.test(visit.visitor, e, step.lengths) for e in entries))
            result = result._replace(tests=tuple(tests))
        if step.figure == "attention":
            source = result.runs[-1].examples[0][0]
            result = result._replace(
                inside=await questions.look(visit.visitor, entries[-1], "inside", source)
            )
        yield {
            self.status: "",
            self.result: join(lesson.verdict(step, result, visit[self.guess]), lesson.figure(step, result)),
        }
