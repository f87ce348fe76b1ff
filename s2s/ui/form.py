"""The controls for a run's settings. Those that the visitor has not touched follow the tuned defaults."""

import json
import secrets
from collections.abc import Mapping, Sequence
from typing import Any

import gradio as gr

from s2s.config.recipes import RECIPES
from s2s.config.settings import SPECS, Settings
from s2s.runs.defaults import resolve
from s2s.tasks import TASKS, OwnPairs
from s2s.ui.wiring import Changes, Visit, Widget, hidden

SLIDERS = ("length", "hidden", "epochs")
MORE = (
    *("examples", "batch_size", "learning_rate", "patience", "seed", "min_length"),
    *(name for name in SPECS if name not in ("task", "model", *SLIDERS, *OwnPairs.options)),
)
NO_RECIPE = "none"
# Choosing one of these starts afresh, but for the settings named here.
_STARTS_AFRESH = {"recipe": ("recipe", "seed"), "task": ("task", "model", "seed")}


class Form:
    def __init__(self, planned: Sequence[Settings]) -> None:
        self.controls: dict[str, Widget] = {}
        self.memory, self.proposal = hidden(), hidden()
        self._first = _state(planned)

    @property
    def inputs(self) -> list[Widget]:
        return [self.memory, *self.controls.values()]

    @property
    def edits(self) -> list[Any]:
        releases = [self.controls[name].release for name in SLIDERS]  # a typed value is then brought in range
        return [*releases, *(control.input for control in self.controls.values())]

    def add(self, *names: str) -> None:
        for name in names:
            self.controls[name] = _control(
                name, self._first["shown"][name], name not in self._first["hidden"]
            )

    def add_more(self) -> Widget:
        """Gives the button that resets the form."""
        with gr.Accordion("More settings", open=False):
            with gr.Row(elem_classes="more-settings"):
                self.add(*dict.fromkeys(MORE))
            return gr.Button("Reset to defaults", size="sm")

    def given(self, visit: Visit) -> dict[str, Any]:
        """The settings that the visitor chose, as typed."""
        memory = self._remembered(visit)
        values = {name: visit[control] for name, control in self.controls.items()}
        moved = [name for name, value in values.items() if value != memory["shown"][name]]
        names = [*memory["chosen"], *moved]
        if afresh := next((name for name in _STARTS_AFRESH if name in moved), None):
            names = [*moved, *(name for name in names if name in _STARTS_AFRESH[afresh])]
            if values[afresh] == OwnPairs.name and "model" not in moved:
                names = [name for name in names if name != "model"]
        return {name: values[name] for name in names if values[name] not in (None, "", NO_RECIPE)}

    def propose(
        self, planned: Sequence[Settings], given: Mapping[str, Any], visit: Visit | None = None
    ) -> Changes:
        """Show these settings. With `visit`, what was typed stays as it is, and so does any later move."""
        state = _state(planned)
        state["shown"] |= {name: value for name, value in given.items() if visit or name == "recipe"}
        state["chosen"] = [name for name in given if name in self.controls]
        state["sent"] = visit and {name: visit[control] for name, control in self.controls.items()}
        # A link or a reset begins a new era, and the browser ignores replies to edits of an earlier one.
        state["era"] = self._remembered(visit).get("era") if visit else secrets.token_hex(4)
        return {self.proposal: json.dumps(state)}

    def _remembered(self, visit: Visit) -> dict[str, Any]:
        return json.loads(visit.text(self.memory) or "null") or self._first

    def fill_after(self, event: Any) -> Any:
        """The browser moves the controls, since only it knows which the visitor has touched meanwhile."""
        script = f"(...values) => lab.fill({json.dumps(list(self.controls))}, ...values)"
        return event.then(None, [self.proposal, *self.inputs], self.inputs, js=script)


def despite(given: Mapping[str, Any]) -> Settings:
    """What to show when `given` is refused: as much of it as can stand together."""
    kept: dict[str, Any] = {}
    for name in sorted(given, key=lambda name: name not in ("recipe", "task")):
        try:
            resolve(kept | {name: given[name]}, strict=False)
        except ValueError:
            continue
        kept[name] = given[name]
    return resolve(kept, strict=False)


def _state(planned: Sequence[Settings]) -> dict[str, Any]:
    shown: dict[str, Any] = {"recipe": NO_RECIPE}
    applied, unused = [settings.applied() for settings in planned], []
    for name, spec in SPECS.items():
        values = [each[name] for each in applied if name in each]
        shown[name] = values[0] if values else spec.default
        if not values:
            unused.append(name)
        elif isinstance(spec.default, float) and len(set(values)) > 1:
            shown[name] = None  # each model has its own
    return {"shown": shown, "chosen": [], "hidden": unused, "longest": planned[0].task_spec.longest_trained}


def _control(name: str, value: Any, visible: bool) -> Widget:
    common = {"value": value, "visible": visible, "interactive": True, "min_width": 130}
    if name == "recipe":
        choices = [NO_RECIPE, *(recipe.name for recipe in RECIPES.values() if recipe.in_page)]
        return gr.Dropdown(choices, label="Recipe", filterable=False, **common | {"min_width": 215})
    spec = SPECS[name]
    common |= {"label": spec.label, "info": spec.help if name in MORE else None}
    if name == "task":
        tasks = [(task.name if task.generated else "your own pairs", task.name) for task in TASKS.values()]
        return gr.Dropdown(tasks, filterable=False, **common)
    if spec.choices:
        return gr.Dropdown(spec.choices, filterable=False, **common)
    if isinstance(spec.default, bool):
        return gr.Checkbox(**common)
    if name in SLIDERS:
        return gr.Slider(spec.low, spec.page_high or spec.high, step=1, buttons=[], **common)
    whole = isinstance(spec.default, int)
    return gr.Number(step=1 if whole else 0.001, placeholder="the default", **common)
