"""The Runs tab: what a visitor has kept, and the code that brings it to another browser."""

import asyncio
import re

import gradio as gr
from markupsafe import Markup

from s2s.errors import Refusal
from s2s.experiments import pretrained
from s2s.runs import runfile
from s2s.server.entry import Entry
from s2s.text import counted
from s2s.ui import exporting, pairs_panel
from s2s.ui.current import current_run, make_current, run_picker
from s2s.ui.page import File, Page
from s2s.ui.page_limits import read_in_page
from s2s.ui.session import Act
from s2s.ui.tabs.train import TrainTab
from s2s.ui.transfers import Sent, uploaded
from s2s.ui.visit import Visit
from s2s.views import controls
from s2s.views.controls import button
from s2s.views.markup import join, note, section, status, tag
from s2s.views.runs import runs_table
from s2s.workers.machine import on_a_space

NAME, EPOCHS, CODE = "runs.name", "runs.epochs", "runs.code"
ON_A_SPACE = (
    "This lab runs on a Hugging Face Space: stored runs go when it restarts, so download those you want."
)


def build(page: Page, train: TrainTab) -> None:
    def open_in_train(visit: Visit, _: object) -> None:
        train.open(visit, _entry(visit))
        visit.go_to("train")

    def train_further(visit: Visit, _: object) -> None:
        epochs = read_in_page({"epochs": visit.text(EPOCHS, "10")})["epochs"]
        visit.page.started.add(visit.lab.train_further(visit.visitor, _entry(visit).id, epochs))
        open_in_train(visit, None)

    with gr.Row():
        with gr.Column(scale=0, min_width=320, elem_classes="actions"):
            page.view("actions", _actions)
        with gr.Column(min_width=300, elem_classes="results"):
            page.view("listing", _listing)
    page.remember(NAME, EPOCHS, CODE)
    page.on_download("runs.download", _file)
    actions: dict[str, Act] = {
        "open": open_in_train,
        "further": train_further,
        "choose": _choose,
        "rename": _rename,
        "ask_to_delete": _ask_to_delete,
        "delete": _delete,
        "upload": _upload,
        "attach": _attach,
        "attach_kept": lambda visit, id: _attach(visit, {"id": str(id)}),
        "show_code": _show_code,
        "redeem": redeem,
        "leave": lambda visit, _: visit.effect("leave"),
    }
    for name, action in actions.items():
        page.on(f"runs.{name}", action)


def _entry(visit: Visit) -> Entry:
    return current_run(visit) or next(iter(visit.mine()), visit.lab.pretrained(pretrained.DEFAULT))


def _typed_row(visit: Visit, label: str, key: str, press: str, event: str, default: str = "") -> Markup:
    box = controls.text_box(key, visit.text(key, default), data_enter=event)
    return controls.row(controls.field(label, key, box, kind="grows"), button(press, event, kind="fixed"))


def _actions(visit: Visit) -> Markup:
    entry = _entry(visit)
    parts = [
        run_picker(visit, "Run", "runs", entry),
        button("Open in Train", "runs.open", kind="primary wide"),
        button("Download this run", "runs.download"),
        exporting.buttons(entry),
    ]
    if entry.owner:
        parts += [
            _typed_row(visit, "New name", NAME, "Rename", "runs.rename"),
            _typed_row(visit, "More epochs", EPOCHS, "Train further", "runs.further", "10"),
            controls.row(
                button("Delete", "runs.ask_to_delete", entry.id),
                button("Delete all", "runs.ask_to_delete"),
                kind="even",
            ),
        ]
    if not entry.settings.task_spec.generated and not entry.pairs:
        parts.append(controls.file_picker("Give this run its file of pairs", "runs.attach", "pairs"))
        if kept := pairs_panel.kept_choices(visit):
            choice = controls.select("runs.attach_kept", {"": "Choose…"} | kept, "")
            parts.append(controls.field("Or pairs that you have here", "runs.attach_kept", choice))
    return tag("div.form", *parts, controls.file_picker("Upload a saved run", "runs.upload", "run"))


def _listing(visit: Visit) -> Markup:
    lab, mine, chosen = visit.lab, visit.mine(), _entry(visit).id
    megabytes = visit.watch(lambda: f"{lab.store.megabytes(visit.visitor):.1f}")
    kept = note(
        f"{len(mine)} of {lab.limits.visitor_stored_runs} runs,",
        f"{megabytes} of {lab.limits.visitor_megabytes:g} MB.",
        ON_A_SPACE if on_a_space() else "They are kept until you delete them.",
    )
    own = runs_table(mine, chosen) if mine else note("None yet: whatever you train is kept here.")
    elsewhere = tag(
        "div.panel",
        tag(
            "p",
            "Your private code brings your runs and pairs to any browser or address.",
        ),
        controls.row(
            button("Show my code", "runs.show_code"),
            _typed_row(visit, "Your code from before", CODE, "Bring my runs", "runs.redeem"),
        ),
    )
    ready_made = runs_table([lab.pretrained(name) for name in pretrained.NAMES], chosen)
    return join(section("Your runs", own, kept, elsewhere), section("Pretrained runs", ready_made))


def _choose(visit: Visit, id: object) -> None:
    make_current(visit, id)
    visit.effect("reveal", ".actions")


def _rename(visit: Visit, _: object) -> None:
    visit.lab.rename(visit.visitor, (entry := _entry(visit)).id, visit.text(NAME))
    visit.set(NAME, "")
    visit.tell(status(f"Renamed to {entry.name}.", "done"))


def _ask_to_delete(visit: Visit, id: object) -> None:
    ids = [visit.lab.own(visit.visitor, id).id] if id else [entry.id for entry in visit.mine()]
    if not ids:
        raise Refusal("You have no runs to delete.")
    label = f"Yes, delete run {ids[0]} for good" if id else f"Yes, delete all {len(ids)} for good"
    visit.tell(tag("p", "This cannot be undone. ", button(label, "runs.delete", ids, "danger")))


def _delete(visit: Visit, ids: list[str]) -> None:
    chosen = [entry for entry in visit.mine() if entry.id in ids]
    for entry in chosen:
        visit.lab.delete(visit.visitor, entry.id)
    visit.tell(status(f"Deleted {counted(len(chosen), 'run')}.", "done"))


async def _upload(visit: Visit, sent: Sent) -> None:
    entry = await visit.lab.upload(visit.visitor, *uploaded(sent))
    make_current(visit, entry.id)
    visit.tell(status(f"Uploaded {entry.name}.", "done"))


async def _attach(visit: Visit, sent: Sent) -> None:
    id, name = uploaded(sent)
    file = pairs_panel.kept(visit, id) or visit.lab.pairs_file(visit.visitor, id, name, {})
    await visit.lab.attach(visit.visitor, _entry(visit).id, file)
    visit.tell(status("It has its pairs again, and can be tested and trained further.", "done"))


def _show_code(visit: Visit, _: object) -> None:
    code = tag("b.code", visit.lab.visitors.code_of(visit.visitor))
    shared = note(
        "Write it down, and keep it to yourself. On a shared computer, leave when you have finished."
    )
    visit.tell(
        join(
            tag("p", "Your code is ", code), shared, button("Leave this browser", "runs.leave", kind="small")
        )
    )


async def redeem(visit: Visit, _: object, box: str = CODE) -> None:
    visitor = await asyncio.to_thread(visit.lab.visitors.redeem, visit.page.token, visit.text(box))
    visit.set(box, "")
    visit.effect("restart")
    visit.tell(status(f"Welcome back: you have {counted(len(visit.lab.mine(visitor)), 'run')} here.", "done"))


def _file(visit: Visit, _: object) -> File:
    entry = _entry(visit)
    name = "-".join(re.findall(r"\w+", entry.name)) or "run"
    return f"{name}{runfile.SUFFIX}", visit.lab.download(entry)
