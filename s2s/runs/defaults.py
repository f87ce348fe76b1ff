"""From the settings that someone gave to a whole `Settings`: what is left out gets a tuned default."""

import difflib
import math
import re
from collections.abc import Mapping
from dataclasses import replace
from functools import lru_cache
from typing import Any

from s2s.config.catalogue import MODELS
from s2s.config.recipes import RECIPES, Recipe
from s2s.config.settings import SPECS, Settings, Spec, applies
from s2s.data.dataset import Facts
from s2s.errors import Refusal
from s2s.runs import fitted
from s2s.tasks import TASKS
from s2s.tasks.base import quoted

RECIPE = Spec("Recipe", "A classic tutorial's settings.", "", choices=tuple(RECIPES))
UNGATED_RATE = 0.25  # of the usual rate: with no gates, a step in the matrix compounds over time


def read(given: Mapping[str, object]) -> dict[str, Any]:
    """Checked values by their proper names; None means left out, and a length may be a range."""
    values = {name.strip().lower().replace("-", "_"): v for name, v in given.items() if v is not None}
    length = values.get("length")
    if isinstance(length, str) and (match := re.fullmatch(r"\s*(\d+)\s*(?:-|–|\.\.|to)\s*(\d+)\s*", length)):
        length = match.groups()
    if isinstance(length, tuple | list | range) and len(length) > 0:
        values["min_length"], values["length"] = length[0], length[-1]
    specs = SPECS | {"recipe": RECIPE}
    for name in values.keys() - specs.keys():
        close = difflib.get_close_matches(name, specs, 1)
        raise Refusal(f"There is no setting named {quoted(name)}" + (f": try {close[0]}." if close else "."))
    return {name: specs[name].read(value) for name, value in values.items()}


def resolve(given: Mapping[str, object], facts: Facts | None = None, strict: bool = True) -> Settings:
    """With `strict`, a setting that cannot apply is refused; otherwise it is passed over.

    `facts` let the defaults for the user's own pairs follow the size of the file.
    """
    asked = read(given)
    if facts:
        return _resolve(tuple(asked.items()), facts, strict)
    registered: Any = (MODELS.get(asked.get("model", "")), TASKS.get(asked.get("task", "")))
    return _remembered(tuple(asked.items()), strict, registered)


@lru_cache(maxsize=4096)
def _remembered(given: tuple[tuple[str, Any], ...], strict: bool, registered: object) -> Settings:
    """Drawing one page asks for the same settings dozens of times. A name may be registered anew."""
    return _resolve(given, None, strict)


def _resolve(given: tuple[tuple[str, Any], ...], facts: Facts | None, strict: bool) -> Settings:
    asked = dict(given)
    chosen: dict[str, Any] = (
        dict(RECIPES[asked.pop("recipe")].settings) | asked if "recipe" in asked else asked
    )
    task = TASKS[chosen.get("task", SPECS["task"].default)]
    facts = None if task.generated else facts
    usual = MODELS[str(task.defaults.get("model", SPECS["model"].default))]
    model = MODELS[chosen["model"]] if "model" in chosen else fitted.model_for(facts, usual, chosen)
    tuned: dict[str, Any] = {name: spec.default for name, spec in SPECS.items()}
    tuned |= {**model.defaults, **task.defaults, **model.by_task.get(task.name, {})}
    tuned |= fitted.to_data(facts, model) if facts else {}
    values: dict[str, Any] = tuned | chosen | {"task": task.name, "model": model.name}
    if "min_length" not in chosen:
        values["min_length"] = 1 if task.trains_on_shorter else values["length"]
    if "embedding_size" in chosen and "input" not in chosen and "input" in model.options:
        values["input"] = "embedding"
    for name in asked if strict else ():
        if not applies(name, values) and asked[name] != SPECS[name].default:
            raise Refusal(f"{SPECS[name].label} does not apply to the {model.name} model on {task.name}.")

    settings = Settings(**values)
    longer = settings.length / tuned["length"] if task.longest_trained else 1
    if "learning_rate" not in chosen:
        # A wider or deeper model sums more terms, so the same rate moves its outputs further.
        size = settings.hidden * settings.layers / (tuned["hidden"] * tuned["layers"])
        rate = tuned["learning_rate"] * min(1, size**-0.75) * min(1, longer**-0.25)
        rate *= UNGATED_RATE if settings.cell == "rnn" else 1
        settings = replace(settings, learning_rate=float(f"{rate:.2g}"))
    if "examples" not in chosen and longer > 1:
        settings = replace(settings, examples=int(round(tuned["examples"] * math.sqrt(longer), -3)))
    return fitted.to_time(settings, facts, chosen) if facts else settings


def recipe_of(settings: Settings) -> Recipe | None:
    """The recipe that these settings follow in all but the seed."""
    unseeded = replace(settings, seed=0)
    return next((r for r in RECIPES.values() if resolve({"recipe": r.name, "seed": 0}) == unseeded), None)


def shortest_form(settings: Settings, facts: Facts | None = None) -> dict[str, Any]:
    """The fewest settings that give these again: on any file, or on the one that has these `facts`."""
    recipe = recipe_of(settings)
    short: dict[str, Any] = (
        {"recipe": recipe.name} if recipe else {"task": settings.task, "model": settings.model}
    )
    if not settings.task_spec.generated:  # these defaults depend on the file
        short |= {
            name: getattr(settings, name)
            for name in (*(() if facts else fitted.NAMES), *settings.task_spec.options)
            if applies(name, vars(settings))
        }
    # The structure comes first, since other defaults follow it.
    for name, value in sorted(settings.applied().items(), key=lambda item: not SPECS[item[0]].structural):
        if getattr(resolve(short, facts), name) != value:
            short[name] = value
    while differing := {
        n: v for n, v in settings.applied().items() if getattr(resolve(short, facts), n) != v
    }:
        short |= differing  # a later setting moved an earlier one's default
    if short.pop("min_length", None) is not None:
        short["length"] = f"{settings.min_length}-{settings.length}"
    return short
