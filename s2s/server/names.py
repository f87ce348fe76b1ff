"""What runs are called until their owner renames them."""

from collections.abc import Sequence
from functools import cache

from s2s.config.settings import Settings
from s2s.data.dataset import Facts
from s2s.experiments import pretrained
from s2s.experiments.varying import worded
from s2s.runs.defaults import shortest_form
from s2s.server.record import PairsFile

MOST_SHARED = 2


def of_plan(planned: Sequence[Settings], pairs: PairsFile | None, facts: Facts | None = None) -> list[str]:
    """The main settings, a few others that are not the defaults, and what differs: the same ones for all."""
    main = ("task", "model", "length", "hidden", *planned[0].task_spec.options)
    forms = [shortest_form(settings, facts) for settings in planned]
    values = [settings.applied() | form for settings, form in zip(planned, forms, strict=True)]
    chosen = dict.fromkeys(name for form in forms for name in form if name not in main)
    others = [name for name in chosen if all(name in each for each in values)]
    shared = [name for name in others if len({each[name] for each in values}) == 1]
    shown = shared[:MOST_SHARED] + [name for name in others if name not in shared]
    return [
        ", ".join(
            [settings.model, pairs.name if pairs else settings.topic, f"hidden {settings.hidden}"]
            + [f"{name} {worded(each[name])}".replace("_", " ") for name in shown]
        )
        for settings, each in zip(planned, values, strict=True)
    ]


@cache
def of_pretrained() -> dict[str, str]:
    """By id. The hidden size tells a later run from an earlier one of its model and task."""
    names: dict[str, str] = {}
    for id in pretrained.NAMES:
        settings = pretrained.settings_of(id)
        name = f"{settings.model}, {settings.topic}"
        if id in pretrained.VARIANTS:
            name += f", {pretrained.VARIANTS[id][0]}"
        names[id] = f"{name}, hidden {settings.hidden}" if name in names.values() else name
    return names
