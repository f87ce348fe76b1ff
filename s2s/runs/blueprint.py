"""What builds a run's model: its file, and the arguments for that file's `build`. No TensorFlow is needed."""

from typing import Any

from s2s.config.settings import SPECS, Settings
from s2s.data.dataset import Facts


def source_of(settings: Settings) -> tuple[str, str]:
    """The name and the text of the model's file."""
    file = settings.architecture.file
    return file.name, file.text


def build_arguments(settings: Settings, facts: Facts) -> dict[str, Any]:
    """Plain values: three counts, the hidden size, and whichever others `build` has a parameter for."""
    model, target, padding = settings.architecture, facts.target_vocabulary, facts.padding(settings)
    source, fed = (
        max(len(facts.source_vocabulary), padding + 1),
        max(len(target), facts.start_token(settings) + 1),
    )
    sizes = dict(zip(model.parameters, (source, fed, len(target), settings.hidden), strict=False))
    more = {name: value for name, value in settings.applied().items() if SPECS[name].structural}
    more |= {**model.arguments, "steps": facts.longest_target + target.marks, "padding": padding}
    if settings.positions == "learned":  # a vector for each place that training reaches
        more["longest_source"] = facts.source_lengths[1] + facts.source_vocabulary.marks
        more["longest_target"] = more["steps"]
    offered = model.options if model.own else more
    return sizes | {name: more[name] for name in model.parameters[4:] if name in more and name in offered}
