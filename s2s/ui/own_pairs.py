"""The panel for a visitor's own pairs: upload or paste, how to read them, and the preview."""

import json
from typing import Any

import gradio as gr

from s2s.config.settings import SPECS
from s2s.data.dataset import Facts
from s2s.errors import Refusal
from s2s.pairs import MAX_BYTES, MAX_PAIRS, MAX_TOKENS
from s2s.runs.own_data import splits_of
from s2s.server.entry import PairsFile
from s2s.tasks import OwnPairs
from s2s.ui.wiring import Changes, Page, Visit, Widget, file_picker, hidden, html
from s2s.views import pairs
from s2s.views.markup import error, note

AUTO = "automatic"
_HEADER = {AUTO: None, "yes": True, "no": False}
_ABOUT = (
    f"One pair a row: a source and its target. Up to {MAX_BYTES >> 20} MB, {MAX_PAIRS:,} pairs and "
    f"{MAX_TOKENS} tokens a side. Only you can see them."
)


def uploaded(visit: Visit, box: Widget) -> tuple[str, str]:
    """The id and the name of the file that the browser has sent."""
    file = json.loads(visit.text(box) or "{}")
    if "error" in file:
        raise Refusal(str(file["error"]))
    return str(file.get("id")), str(file.get("name"))


class OwnPairsPanel:
    def __init__(self, page: Page) -> None:
        self.page, self.lab, self.file = page, page.lab, hidden()
        with gr.Accordion("Your pairs", visible=False) as self.panel:
            with gr.Row():
                with gr.Column(min_width=240):
                    self.picker, self._send_chosen = file_picker("pairs", "Upload CSV, TSV, text or xlsx")
                    html(note(_ABOUT))
                self.paste = gr.Textbox(
                    label="Or paste pairs",
                    lines=3,
                    max_lines=3,
                    placeholder="cat, chat\ndog, chien",
                    elem_id="paste",
                )
            with gr.Row():
                self.columns = [_choice(f"{side} column") for side in ("Source", "Target")]
                self.splits = {
                    name: _choice(SPECS[name].label, *SPECS[name].choices)
                    for name in ("source_split", "target_split")
                }
                self.header = _choice("Header row", "yes", "no")
                self.separator = _choice("Separator", "tab", "comma", "semicolon")
            self.preview = html()
        self._options = [*self.columns, *self.splits.values(), self.header, self.separator]
        self.inputs = [self.file, *self._options]

    def wire(self) -> dict[str, Any]:
        """Gives the events after which the pairs may have changed."""
        pasted = "await lab.upload(document.querySelector('#paste textarea').value, 'pasted text')"
        return {
            name: self.page.on(
                name, triggers, handler, self.inputs, self.inputs, self.preview, "pairs", browser
            )
            for name, triggers, handler, browser in (
                ("upload_pairs", [self.picker.upload], self._new_file, {self.file: self._send_chosen}),
                ("paste_pairs", [self.paste.change], self._new_file, {self.file: pasted}),
                ("read_pairs", [option.input for option in self._options], self._read, {}),
            )
        }

    def reading(self, visit: Visit) -> dict[str, Any]:
        def chosen(widget: Widget) -> str | None:
            return None if visit.text(widget) in ("", AUTO) else visit.text(widget)

        columns = tuple(map(chosen, self.columns))
        return {
            "columns": columns if all(columns) else None,
            "header": _HEADER.get(visit.text(self.header)),
            "separator": chosen(self.separator),
            **{name: chosen(widget) for name, widget in self.splits.items()},
        }

    async def complete(
        self, visit: Visit, given: dict[str, Any]
    ) -> tuple[dict[str, Any], PairsFile | None, Facts | None]:
        """If the task is the visitor's pairs: the settings with their splits, their file and its facts."""
        if given.get("task") != OwnPairs.name:
            return given, None, None
        file = self._file(visit)
        seen = await self.lab.questions.preview(visit.visitor, file)
        if not seen.facts:
            raise Refusal(seen.error)
        return given | splits_of(seen.pairs), file, seen.facts

    def restore(self, file: PairsFile) -> Changes:
        """Take up the pairs that a run was trained on, read as they were then."""
        options = dict(file.options)
        header = next(word for word, value in _HEADER.items() if value == options.get("header"))
        changes = {
            widget: options.get(name, AUTO)
            for name, widget in (self.splits | {"separator": self.separator}).items()
        }
        for widget, column in zip(self.columns, options.get("columns", (AUTO, AUTO)), strict=True):
            changes[widget] = gr.update(choices=[column], value=column)
        using = note(f"Using {file.name}, as the run below did.")
        return changes | {
            self.file: json.dumps({"id": file.path.stem, "name": file.name}),
            self.header: header,
            self.preview: using,
        }

    def _file(self, visit: Visit) -> PairsFile:
        return self.lab.pairs_file(visit.visitor, *uploaded(visit, self.file), self.reading(visit))

    async def _new_file(self, visit: Visit) -> Changes:
        reset = dict.fromkeys(self._options, AUTO) | {
            w: gr.update(choices=[AUTO], value=AUTO) for w in self.columns
        }
        return reset | {self.file: visit[self.file]} | await self._read(visit.then(reset))

    async def _read(self, visit: Visit) -> Changes:
        try:
            seen = await self.lab.questions.preview(visit.visitor, self._file(visit))
        except Refusal as refusal:  # the file is kept, since one of the choices may be all that it needs
            return {self.preview: error(refusal)}
        names = [(name, str(number)) for number, name in enumerate(seen.pairs.column_names, 1)]
        used = zip(self.columns, seen.pairs.columns, strict=True)
        return {self.preview: pairs.preview(seen)} | {
            w: gr.update(choices=names, value=str(n + 1)) for w, n in used
        }


def _choice(label: str, *choices: str) -> Widget:
    return gr.Dropdown(
        [AUTO, *choices], value=AUTO, label=label, filterable=False, interactive=True, min_width=120
    )
