"""The page as a whole: its heading, its tabs, and its styles and scripts."""

from pathlib import Path
from typing import Any, NamedTuple

import gradio as gr
from starlette.routing import Route

from s2s.export import tables
from s2s.server.classroom.address import Listening
from s2s.server.classroom.key import PAGE, TeacherKey
from s2s.server.lab import Lab
from s2s.ui import current, exporting, pairs_panel, stage
from s2s.ui.classroom import student, teacher
from s2s.ui.links import PRESENT, Links
from s2s.ui.page import File, Page, html
from s2s.ui.tabs import generalise, inspect, lesson, runs
from s2s.ui.tabs.compare import CompareTab
from s2s.ui.tabs.train import TrainTab
from s2s.ui.visit import Visit
from s2s.views.controls import button
from s2s.views.markup import note, tag
from s2s.workers.machine import on_a_space

STATIC = Path(__file__).parent / "static"
TITLE = "Seq2Seq Lab"
FIRST_SCRIPT = "exchange.js"  # the others add to it
# These cannot be nested, as the other styles are.
KEYFRAMES = "@keyframes appear {from {opacity: 0}} @keyframes travel {from {translate: var(--dx) var(--dy)}}"


class Site(NamedTuple):
    blocks: gr.Blocks
    routes: list[Route]
    appearance: dict[str, Any]  # for `launch`


def build(lab: Lab, key: TeacherKey, listening: Listening) -> Site:
    page = Page(lab)
    with gr.Blocks(title=TITLE, analytics_enabled=False, fill_width=True) as blocks:
        html(_heading(), kind="heading")
        page.view("class", student.strip)
        with page.tabs():
            with page.in_tab("train"):
                train = TrainTab(page)
            with page.in_tab("generalise"):
                generalise.build(page)
            with page.in_tab("compare"):
                compare = CompareTab(page)
            with page.in_tab("inspect"):
                inspect.build(page)
            with page.in_tab("lesson"):
                lesson.build(page)
            with page.in_tab("runs"):
                runs.build(page, train)
    with blocks.route("Teacher", PAGE, show_in_navbar=False):
        guarded = teacher.build(lab, key, listening)
    page.remember("tab", PRESENT)
    page.on_download("table", _table)
    current.wire(page)
    exporting.wire(page)
    pairs_panel.wire(page)
    stage.wire(page)
    student.wire(page, train)
    Links(page, train, compare)
    return Site(blocks, [*page.routes, *guarded], _appearance())


def _heading() -> str:
    about = runs.ON_A_SPACE if on_a_space() else "Train a model in seconds, find where it fails, and see why."
    keys = (
        tag("button.small", tag("kbd", move[0].upper()), move.capitalize(), type="button", data_move=move)
        for move in ("train", "play", "next", "controls")
    )
    return tag(
        "header",
        tag("h1", TITLE),
        note(about),
        tag("span.presenting", *keys, button("Stop presenting", PRESENT, False, "small")),
        button("Present", PRESENT, True, "small not-presenting"),
        button("Copy link", "link", kind="small"),
    )


def _table(_: Visit, rows: list[list[Any]]) -> File:
    return "table.csv", lambda: tables.to_csv([*map(str, row)] for row in rows)


def _appearance() -> dict[str, Any]:
    theme = gr.themes.Default(
        primary_hue="blue",
        spacing_size="sm",
        font=["system-ui", "sans-serif"],
        font_mono=["ui-monospace", "Consolas", "monospace"],
    ).set(body_text_color_subdued="#5b6270")
    scripts = sorted(STATIC.glob("*.js"), key=lambda path: (path.name != FIRST_SCRIPT, path.name))
    script, style = (
        "".join(p.read_text("utf-8") for p in paths) for paths in (scripts, sorted(STATIC.glob("*.css")))
    )
    # Gradio would rewrite styles that it was given. Nested in its container, these outweigh its own.
    style = f".gradio-container.gradio-container {{ {style} }}{KEYFRAMES}"
    return {"theme": theme, "head": f"<style>{style}</style><script>{script}lab.start();</script>"}
