"""From each older format of the run file to today's.

1 to 2: layers took the names that they have in stock Keras models, and `moments` the order of those names.
The attention score that was called dot has a learned matrix, and is now called multiplicative.
"""

import re
from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np

from s2s.runs.run import Arrays, Run, Tally, Weights
from s2s.tasks.own_pairs import OwnPairs, Spelling
from s2s.text import case_of

VERSION = 2

# Version 1 laid `moments` out in the order that its models made their layers, and each layer its weights.
_PARTS_1 = (
    *("source_tokens", "encoder", "reader", "fed_tokens", "decoder", "scores"),
    *("attention_keys", "attention_queries", "attention_energy", "direction", "move_and_width", "combine"),
)
_WITHIN_1 = (
    *("forward", "backward", "self_norm", "self_attention", "source_norm", "source_attention", "feed_norm"),
    *("widen", "narrow", "queries", "keys_values", "merge", "kernel", "recurrent_kernel", "bias"),
)


def settings(given: Mapping[str, Any], version: int) -> dict[str, Any]:
    """Those of a run file, of a server's record or of a link, by today's names."""
    renamed = version == 1 and given.get("attention") == "dot"
    return {**given, "attention": "multiplicative"} if renamed else {**given}


def record(run: Any, version: int) -> None:
    """Changes a run's JSON in place. It has not been checked yet, so this may raise what indexing does."""
    run["settings"] = settings(run["settings"], version)
    if version == 1:
        run["tally"] = run["tally"] and Tally(*run["tally"])
        for layer in run["layers"]:
            layer["name"] = _renamed(layer["name"], run["settings"]["model"])
        if run["settings"]["task"] == OwnPairs.name:
            case = case_of(run["facts"]["source_vocabulary"]["symbols"])
            run["facts"]["spelling"] = Spelling("", "", case, verbatim=True)


def arrays(stored: Arrays, run: Run, version: int) -> Arrays:
    if version > 1:
        return stored

    def renamed(weights: Weights) -> Weights:
        return {_renamed(name, run.settings.model): array for name, array in weights.items()}

    moments = stored.moments
    if moments is not None:
        order = sorted(stored.weights, key=_place_1)
        ends = np.cumsum([stored.weights[name].size for name in order])
        parts = renamed(dict(zip(order, np.split(moments, ends[:-1], axis=1), strict=True)))
        moments = np.concatenate([parts[name] for name in sorted(parts)], axis=1)
    return Arrays(renamed(stored.weights), moments, stored.best and renamed(stored.best))


def _renamed(name: str, model: str) -> str:
    if model == "repeat-vector":
        return re.sub("^source_tokens", "encoder/source_tokens", re.sub("^encoder_", "encoder/layer_", name))
    return re.sub(r"/(forward|backward)(_\d)", r"\2/\1", re.sub(r"/layer(_\d)", r"\1", name))


def _place_1(name: str) -> list[int]:
    def first(known: Iterable[str], part: str) -> int:
        return next((n for n, each in enumerate(known) if part.startswith(each)), -1)

    part, *within = name.split("/")
    level = re.search(r"_(\d)", name)  # the norm that ends a Transformer's side has none, and comes last
    return [
        first(_PARTS_1, part),
        int(level[1]) if level else 9,
        *(first(_WITHIN_1, each) for each in within),
    ]
