"""Seq2Seq Lab: train sequence-to-sequence models in seconds, and see why they fail.

model = s2s.train(model="attention", length=8)
model.predict("84237105")
"""

import importlib
from typing import Any

from s2s.errors import Refusal

__all__ = ["Refusal", "Trained", "compare", "launch", "load", "train"]
_HOMES = {"launch": "s2s.cli.notebook", "compare": "s2s.api.comparing"}


def __getattr__(name: str) -> Any:
    if name in __all__:  # loaded on first use, so that `import s2s` is instant
        return getattr(importlib.import_module(_HOMES.get(name, "s2s.api")), name)
    raise AttributeError(f"module 's2s' has no attribute {name!r}")
