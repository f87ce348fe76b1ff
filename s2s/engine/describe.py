"""Checks the code given to `s2s serve`, in a process of its own, since the server never loads TensorFlow.

`python -m s2s.engine.describe FILE` writes there, as JSON, what the page needs to know about each model.
"""

import json
import sys
from pathlib import Path
from typing import Any

from s2s.config.catalogue import MODELS
from s2s.data import dataset
from s2s.engine import heads
from s2s.engine.network import Network, network_for
from s2s.errors import Refusal
from s2s.runs.defaults import resolve


def traits(model: str) -> dict[str, Any]:
    try:
        network = _on("addition", model)
    except Refusal as refusal:
        try:  # a labeller suits only a task whose answers are as long as its sources
            network = _on("reverse", model)
        except Refusal:
            raise refusal from None
    passes = network.passes
    found: dict[str, Any] = {"shows_states": bool(network.look.outputs[0])}
    found["shows_heads"] = bool(heads.sites(network))
    if not passes.decoder:
        return found | {"link": "position", "feed": "nothing"}
    if network.step.outputs.attention is not None:
        return found | {"link": "attention"}
    return found | {"link": "vector" if passes.hands_over_only_vectors() else "unknown"}


def _on(task: str, model: str) -> Network:
    settings = resolve({"task": task, "model": model, "examples": 100})
    return network_for(settings, dataset.generate(settings).facts)


if __name__ == "__main__":
    try:
        result: Any = {name: traits(name) for name, model in MODELS.items() if model.code}
    except Refusal as refusal:
        result = str(refusal)
    Path(sys.argv[1]).write_text(json.dumps(result))
