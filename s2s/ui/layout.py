"""The page as a whole: its heading, and its tabs."""

from pathlib import Path
from typing import Any, NamedTuple

import gradio as gr
from starlette.routing import Route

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

HERE = Path(__file__).parent
TITLE = "Seq2Seq Lab"
_DISMISSES = "element.addEventListener('click', (e) => e.target.matches('button') && (props.value = ''));"


class Site(NamedTuple):
    blocks: gr.Blocks
    routes: list[Route]
    appearance: dict[str, Any]  # for `launch`


def _appearance() -> dict[str, Any]:
    theme = gr.themes.Default(
        primary_hue="blue",
        spacing_size="sm",
        font=["system-ui", "sans-serif"],
        font_mono=["ui-monospace", "Consolas", "monospace"],
    ).set(
        button_primary_background_fill="#0b66b1",
        button_primary_background_fill_hover="#09548f",
        body_text_color_subdued="#5b6270",
    )
    return {
        "theme": theme,
        "css_paths": [HERE / "page.css", HERE / "views.css"],
        "head": f"<script>{(HERE / 'page.js').read_text('utf-8')}</script>",
    }


def build(lab: Lab) -> Site:
    transfers = Transfers(lab)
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
    return Site(blocks, transfers.routes, _appearance())
