"""The page as a whole: its heading, and its tabs."""

from typing import Any

import gradio as gr

from s2s.server.lab import Lab
from s2s.ui.links import Links, Tabs
from s2s.ui.tabs.compare import CompareTab
from s2s.ui.tabs.generalise import GeneraliseTab
from s2s.ui.tabs.inspect import InspectTab
from s2s.ui.tabs.lesson import LessonTab
from s2s.ui.tabs.runs import ON_A_SPACE, RunsTab, on_a_space
from s2s.ui.tabs.train import TrainTab
from s2s.ui.transfers import Transfers
from s2s.ui.wiring import Page, html
from s2s.views.markup import join, note, tag

TITLE = "Seq2Seq Lab"
_DISMISSES = "element.addEventListener('click', (e) => e.target.matches('button') && (props.value = ''));"


def build(lab: Lab, transfers: Transfers) -> gr.Blocks:
    with gr.Blocks(title=TITLE, analytics_enabled=False, fill_width=True) as blocks:
        page, frames = Page(lab, transfers), {}

        def frame(name: str) -> Any:
            frames[name] = gr.Tab(name.capitalize(), id=name, elem_id=f"tab-{name}", elem_classes="lab-tab")
            return frames[name]

        with gr.Row(elem_id="heading"):
            about = (
                ON_A_SPACE if on_a_space() else "Train a model in seconds, find where it fails, and see why."
            )
            html(join(tag("h1", TITLE), note(about)))
            copy = gr.Button("Copy link", size="sm", scale=0, min_width=90)
        box = gr.Textbox(
            label="Link to this page (copied)", visible=False, max_lines=1, elem_id="link", interactive=True
        )
        box.blur(None, outputs=box, js="() => ({__type__: 'update', visible: false})")
        notice = html(script=_DISMISSES)
        with gr.Tabs() as switch:
            with frame("train"):
                train = TrainTab(page)
            with frame("generalise"):
                generalise = GeneraliseTab(page)
            with frame("compare"):
                compare = CompareTab(page, train.pairs)
            with frame("inspect"):
                inspect = InspectTab(page)
            with frame("lesson"):
                lesson = LessonTab(page)
            with frame("runs"):
                runs = RunsTab(page, train)
        Links(page, Tabs(train, generalise, compare, inspect, lesson, runs), switch, notice, box).wire(
            blocks.load, copy.click
        )
        train.wire(frames["train"].select)
        generalise.wire(frames["generalise"].select)
        compare.wire(frames["compare"].select)
        inspect.wire(frames["inspect"].select)
        lesson.wire()
        runs.wire(frames["runs"].select, switch)
    return blocks
