"""The settings of Train and of Compare. The state holds only what the visitor chose, as it was typed; a
default is displayed and never read back.
"""

from collections.abc import Callable, Collection, Mapping, Sequence
from typing import Any

import numpy as np
from markupsafe import Markup

from s2s.config.catalogue import FAMILIES, MODELS
from s2s.config.recipes import RECIPES
from s2s.config.settings import SPECS, Settings, applies
from s2s.errors import Refusal
from s2s.runs.defaults import read, recipe_of, resolve
from s2s.tasks import TASKS, OwnPairs
from s2s.ui.page import Page, plain
from s2s.ui.page_limits import page_high, read_in_page
from s2s.ui.visit import Visit
from s2s.views import controls
from s2s.views.markup import join, note, tag

SLIDERS = ("length", "hidden", "epochs")
_FIRST = ("examples", "batch_size", "learning_rate", "patience", "seed", "min_length")
MORE = (*_FIRST, *(n for n in SPECS if n not in ("task", "model", *SLIDERS, *_FIRST, *OwnPairs.options)))
NO_RECIPE, CHANGED = "none", "changed"
# Choosing one of these starts afresh, but for the settings named here.
_KEPT_BY = {"recipe": ("seed",), "task": ("model", "seed")}


class Form:
    def __init__(
        self, page: Page, name: str, left_out: Callable[[Visit], Collection[str]] = lambda _: ()
    ) -> None:
        """`left_out` names the settings that something else decides for now."""
        self.name, self.key, self._left_out = name, f"{name}.chosen", left_out
        for setting in ("recipe", *SPECS):
            page.on(self._event(setting), lambda v, value, s=setting: self.choose(v, s, value))  # type: ignore[misc]
        page.on(f"{name}.default", lambda visit, setting: self.choose(visit, str(setting), ""))
        page.on(f"{name}.reset", self._reset)

    def chosen(self, visit: Visit) -> dict[str, str]:
        return {name: text for name, text in visit.mapping(self.key).items() if name in ("recipe", *SPECS)}

    def fill(self, visit: Visit, given: Mapping[str, object]) -> None:
        visit.set(self.key, {name: _as_text(value) for name, value in given.items()})

    def choose(self, visit: Visit, name: str, value: object) -> None:
        chosen, text = self.chosen(visit), _as_text(plain(value))
        if name == "recipe" and text == CHANGED:
            return
        if name in _KEPT_BY:
            # Files and language models have a tuned model of their own.
            task = TASKS.get(text) if name == "task" else None
            kept = ("seed",) if task and (task.language_model or not task.generated) else _KEPT_BY[name]
            chosen = {each: chosen[each] for each in kept if each in chosen}
        elif name in ("length", "min_length"):
            chosen = _one_shortest_length(chosen, name, text)
        chosen.pop(name, None)
        if text.strip() and (name, text) != ("recipe", NO_RECIPE):
            chosen[name] = text
        visit.set(self.key, chosen)

    def _reset(self, visit: Visit, _: object) -> None:
        shown = nearest_valid(chosen := self.chosen(visit))
        self.fill(
            visit,
            {"task": shown.task} | ({"model": shown.model} if chosen.keys() & {"model", "recipe"} else {}),
        )

    def given(self, visit: Visit, models: Sequence[str] = ()) -> dict[str, Any]:
        """What was chosen, checked. A choice that is not on screen, since it does not apply, has no say."""
        chosen = self.chosen(visit)
        shown = [nearest_valid(chosen | {"model": model}) for model in models] or [nearest_valid(chosen)]
        applying = {"recipe", *self._applying(visit, shown)}
        return read_in_page({name: text for name, text in chosen.items() if name in applying})

    def _applying(self, visit: Visit, planned: Sequence[Settings]) -> set[str]:
        return {name for settings in planned for name in settings.applied()} - {*self._left_out(visit)}

    def main(self, visit: Visit, planned: Sequence[Settings], name: str) -> Markup:
        """The task or the model, or a slider."""
        chosen, spec, event = self.chosen(visit), SPECS[name], self._event(name)
        text = chosen.get(name, _displayed(planned, name))
        if name in ("task", "model"):
            choices = task_choices() if name == "task" else model_choices()
            return controls.field(spec.label, event, controls.select(event, choices, text))
        if name not in self._applying(visit, planned):
            return tag("div", hidden=True)
        high = planned[0].task_spec.longest_trained if name == "length" else page_high(name)
        position = high if text.isdecimal() and float(text) > high else getattr(planned[0], name)
        return controls.slider(spec.label, event, text, position, spec.low, high, self._undo(chosen, name))

    def more(self, visit: Visit, planned: Sequence[Settings]) -> Markup:
        chosen, applying = self.chosen(visit), self._applying(visit, planned)
        fields = []
        for name in MORE:  # all of them, so that each keeps its place, and the focus, as others come and go
            spec, event, default = SPECS[name], self._event(name), _displayed(planned, name)
            text, undo, hidden = chosen.get(name, default), self._undo(chosen, name), name not in applying
            if isinstance(spec.default, bool):
                tick = controls.checkbox(spec.label, event, text == "true", data_tip=spec.help)
                fields.append(tag("div.field.ticked", tick, undo, hidden=hidden))
                continue
            control = (
                controls.select(
                    event, {**({} if text else {"": "each its own"}), **{c: c for c in spec.choices}}, text
                )
                if spec.choices
                else controls.text_box(event, text, True, inputmode="decimal", placeholder="its default")
            )
            hint = tag("span.term.hint", "?", data_tip=spec.help, tabindex=-1)
            fields.append(controls.field(spec.label, event, control, hint, undo, hidden=hidden))
        return join(
            tag("div.more-settings", *fields),
            controls.button("Reset to defaults", f"{self.name}.reset", kind="small"),
        )

    def recipe(self, visit: Visit, settings: Settings) -> Markup:
        begun_from, followed = self.chosen(visit).get("recipe"), recipe_of(settings)
        choices = {NO_RECIPE: NO_RECIPE} | {name: name for name, each in RECIPES.items() if each.in_page}
        value = followed.name if followed else CHANGED if begun_from else NO_RECIPE
        if value == CHANGED:
            choices[CHANGED] = f"{begun_from}, changed"
        about = followed.summary if followed else "A recipe is a classic tutorial's settings."
        event = self._event("recipe")
        return join(controls.field("Recipe", event, controls.select(event, choices, value)), note(about))

    def others_chosen(self, visit: Visit, planned: Sequence[Settings]) -> Markup:
        """So that no choice hides behind the fold."""
        chosen, applying = self.chosen(visit), self._applying(visit, planned)
        own = [f"{SPECS[n].label.lower()} {chosen[n]}" for n in MORE if n in chosen and n in applying]
        recipe = [f"the recipe {chosen['recipe']}"] if "recipe" in chosen else []
        return note(f"Also set: {', '.join(recipe + own)}.") if recipe or own else Markup()

    def _undo(self, chosen: Mapping[str, str], name: str) -> Markup:
        label = f"Yours: put {SPECS[name].label.lower()} back to its default"
        shown = {"aria_label": label, "data_tip": label, "hidden": name not in chosen}
        return controls.button("↺", f"{self.name}.default", name, "undo", **shown)

    def _event(self, setting: str) -> str:
        return f"{self.name}.{setting}"


def task_choices() -> dict[str, str]:
    return {name: name if task.generated else f"your own {name}" for name, task in TASKS.items()}


def model_choices() -> dict[str, dict[str, str]]:
    """By name and idea, grouped as a course meets them."""
    groups: dict[str, dict[str, str]] = {family: {} for family in FAMILIES.values()}
    for name, model in MODELS.items():
        groups.setdefault(model.family, {})[name] = model.title or name
    return groups


def nearest_valid(chosen: Mapping[str, Any]) -> Settings:
    """What to draw the form for, even if `chosen` is refused."""
    return resolve(valid_part(chosen), strict=False)


def valid_part(chosen: Mapping[str, Any]) -> dict[str, Any]:
    """As much of what was chosen as can stand together."""
    try:
        resolve(read_in_page(chosen), strict=False)
        return dict(chosen)
    except Refusal:
        kept: dict[str, Any] = {}
    for name in sorted(chosen, key=lambda name: name not in ("recipe", "task")):
        try:
            resolve(read_in_page(kept | {name: chosen[name]}), strict=False)
        except Refusal:
            continue
        kept[name] = chosen[name]
    return kept


def _displayed(planned: Sequence[Settings], name: str) -> str:
    """Empty where each model has a default of its own."""
    values = {getattr(each, name) for each in planned if applies(name, vars(each))}
    return _as_text(values.pop()) if len(values) == 1 else ""


def _as_text(value: object) -> str:
    """With every digit, since it may be read back."""
    if isinstance(value, float):
        return np.format_float_positional(value, trim="-")
    return str(value).lower() if isinstance(value, bool) else str(value)


def _one_shortest_length(chosen: dict[str, str], name: str, text: str) -> dict[str, str]:
    """A range such as 1-10 gives the shortest length too, so only the later of the two choices stands."""
    try:
        ends = read({"length": text if name == "length" else chosen.get("length")})
    except Refusal:
        return chosen
    if "min_length" not in ends:
        return chosen
    return {each: value for each, value in chosen.items() if each != "min_length"} | {
        "length": str(ends["length"])
    }
