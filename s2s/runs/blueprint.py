"""What builds a run's model: its file, and the arguments for that file's `build`. No TensorFlow is needed."""

from typing import Any

from s2s.config.settings import SPECS, Settings
from s2s.data.dataset import Facts


def source_of(settings: Settings) -> tuple[str, str]:
    """The name and the text of the model's file."""
    return settings.architecture.source


def build_arguments(settings: Settings, facts: Facts) -> dict[str, Any]:
    """Plain values: three counts, the hidden size, and whichever others `build` has a parameter for."""
    model, target, padding = settings.architecture, facts.target_vocabulary, facts.padding(settings)
    offered = {
        "source_symbols": max(len(facts.source_vocabulary), padding + 1),
        "fed_symbols": max(len(target), facts.start_token(settings) + 1),
        "target_symbols": len(target),
        "hidden": settings.hidden,
    }
    more = {name: value for name, value in settings.applied().items() if SPECS[name].structural}
    more |= {**model.arguments, "steps": facts.longest_target + target.marks, "padding": padding}
    return offered | {name: value for name, value in more.items() if name in model.parameters}
