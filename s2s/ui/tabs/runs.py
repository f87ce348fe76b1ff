"""The Runs tab: what a visitor has kept."""

import os
import re
from typing import Any

import gradio as gr

from s2s.errors import Refusal
from s2s.experiments import pretrained
from s2s.runs import runfile
from s2s.server.entry import Entry
from s2s.ui.own_pairs import uploaded
from s2s.ui.pickers import Downloads, File, RunPicker
from s2s.ui.tabs.train import TrainTab
from s2s.ui.wiring import Changes, Page, Visit, file_picker, hidden, html
from s2s.views.markup import join, note, section, status
from s2s.views.runs import runs_table

ON_A_SPACE = (
    "This lab runs on a Hugging Face Space: stored runs go when it restarts, so download those you want."
)


def on_a_space() -> bool:
    return bool(os.environ.get("SPACE_ID"))


class RunsTab:
    def __init__(self, page: Page, train: TrainTab) -> None:
        self.page, self.lab, self.train = page, page.lab, train
        self.file, self.doomed = hidden(), hidden()
        with gr.Row():
            with gr.Column(scale=0, min_width=350, elem_classes="controls"):
                self.run = RunPicker(self.lab, "Run", [pretrained.DEFAULT])
                self.open = gr.Button("Open in Train", variant="primary", size="md")
                self.downloads = Downloads({"run": "Download this run"})
                with gr.Row(elem_classes="ask"):
                    self.name = gr.Textbox(label="New name", max_lines=1, min_width=150)
                    self.rename = gr.Button("Rename", size="md", scale=0, min_width=125)
                with gr.Row(elem_classes="ask"):
                    self.epochs = gr.Number(10, label="More epochs", min_width=150)
                    self.further = gr.Button("Train further", size="md", scale=0, min_width=125)
                with gr.Row(elem_classes="buttons"):
                    self.delete = gr.Button("Delete", size="md", min_width=80)
                    self.delete_all = gr.Button("Delete all", size="md", min_width=80)
                self.confirm = gr.Button("Yes, delete", variant="stop", size="md", visible=False)
                self.upload, self._send_run = file_picker("run", "Upload a saved run")
                with gr.Column(visible=False) as self.needs_pairs:
                    self.attach, self._send_pairs = file_picker(
                        "its-pairs", "Give this run its file of pairs"
                    )
            with gr.Column(min_width=320):
                self.status, self.listing = html(), html()

    def wire(self, selected: Any, tabs: Any) -> None:
        inputs = [*self.run.widgets, self.name, self.epochs, self.doomed, *self.train.pairs.inputs]
        outputs = [*self.run.widgets, self.listing, self.confirm, self.doomed, self.needs_pairs]
        for name, triggers, handler, script in (
            ("runs", [selected, self.run.widget.input], self._list, ""),
            ("rename", [self.rename.click, self.name.submit], self._rename, ""),
            ("ask_to_delete", [self.delete.click], self._ask_to_delete, ""),
            ("ask_to_delete_all", [self.delete_all.click], self._ask_to_delete_all, ""),
            ("delete", [self.confirm.click], self._delete, ""),
            ("upload_run", [self.upload.upload], self._upload, self._send_run),
            ("attach_pairs", [self.attach.upload], self._attach, self._send_pairs),
        ):
            browser = {self.file: script} if script else {}
            self.page.on(name, triggers, handler, inputs, outputs, self.status, browser=browser)

        async def open_in_train(visit: Visit) -> Changes:
            entry = self._entry(visit)
            shown = {self.train.controls.shown: entry.id, tabs: gr.update(selected="train")}
            return self.train.show_settings_of(entry) | shown

        async def train_further(visit: Visit) -> Changes:
            self.lab.train_further(visit.visitor, self._entry(visit).id, visit[self.epochs])
            return await open_in_train(visit)

        opened = [tabs, self.train.controls.shown, *self.train.restored]
        for button, opener in ((self.open, open_in_train), (self.further, train_further)):
            self.train.form.fill_after(
                self.page.on(opener.__name__, [button.click], opener, inputs, opened, self.status)
            )
        self.downloads.wire(self.page, "download", self._file, self.run.widgets, self.status)

    def _entry(self, visit: Visit) -> Entry:
        return self.run.entries(visit)[0]

    async def _list(self, visit: Visit, done: str = "") -> Changes:
        lab, chosen = self.lab, self.run.refresh(visit)
        mine, entry = lab.mine(visit.visitor), self._entry(visit.then(chosen))
        kept = (
            f"{len(mine)} of {lab.limits.visitor_stored_runs} runs, "
            f"{lab.store.megabytes(visit.visitor):.1f} of {lab.limits.visitor_megabytes:g} MB.",
            ON_A_SPACE if on_a_space() else "They are kept until you delete them.",
            "They belong to this browser: download one to take it elsewhere.",
        )
        own = runs_table(mine) if mine else note("None yet: whatever you train is kept here.")
        ready_made = runs_table([lab.pretrained(name) for name in pretrained.NAMES])
        return chosen | {
            self.status: status(done, "done") if done else "",
            self.listing: join(
                section("Your runs", own, note(*kept)), section("Pretrained runs", ready_made)
            ),
            self.confirm: gr.update(visible=False),
            self.doomed: "",
            self.needs_pairs: gr.update(visible=not entry.settings.task_spec.generated and not entry.pairs),
        }

    async def _rename(self, visit: Visit) -> Changes:
        self.lab.rename(visit.visitor, self._entry(visit).id, visit.text(self.name))
        return await self._list(visit, f"Renamed to {self._entry(visit).name}.")

    async def _ask_to_delete(self, visit: Visit) -> Changes:
        entry = self.lab.own(visit.visitor, self._entry(visit).id)
        return {
            self.doomed: entry.id,
            self.confirm: gr.update(visible=True, value=f"Yes, delete run {entry.id} for good"),
        }

    async def _ask_to_delete_all(self, visit: Visit) -> Changes:
        ids = [entry.id for entry in self.lab.mine(visit.visitor)]
        asking = gr.update(visible=bool(ids), value=f"Yes, delete all {len(ids)} for good")
        return {self.doomed: " ".join(ids), self.confirm: asking}

    async def _delete(self, visit: Visit) -> Changes:
        for id in (ids := visit.text(self.doomed).split()):
            self.lab.delete(visit.visitor, id)
        return await self._list(visit, f"Deleted {len(ids)} run{'s' * (len(ids) != 1)}.")

    async def _upload(self, visit: Visit) -> Changes:
        entry = await self.lab.upload(visit.visitor, *uploaded(visit, self.file))
        return await self._list(visit, f"Uploaded {entry.name}.")

    async def _attach(self, visit: Visit) -> Changes:
        id, sent = self._entry(visit).id, uploaded(visit, self.file)
        try:
            await self.lab.attach(visit.visitor, id, self.lab.pairs_file(visit.visitor, *sent, {}))
        except Refusal:  # it may have been read with other columns, which are chosen in the Train tab
            reading = self.train.pairs.reading(visit)
            await self.lab.attach(visit.visitor, id, self.lab.pairs_file(visit.visitor, *sent, reading))
        return await self._list(visit, "It has its pairs again, and can be tested and trained further.")

    async def _file(self, visit: Visit, _: str) -> File:
        entry = self._entry(visit)
        name = "-".join(re.findall(r"\w+", entry.name)) or "run"
        return f"{name}{runfile.SUFFIX}", self.lab.download(entry)
