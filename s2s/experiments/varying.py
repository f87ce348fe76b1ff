"""The setting that a comparison varies, and the values that it takes."""

import re
from collections.abc import Sequence
from typing import Any

from s2s.config.settings import SPECS, Settings, Spec
from s2s.errors import Refusal
from s2s.tasks import OwnPairs

MOST_VALUES = 6
# Models and seeds have controls of their own, and scores of differently cut or different data do not compare.
VARIABLE = tuple(name for name in SPECS if name not in ("task", "model", "seed", *OwnPairs.options))
SETTING = Spec("The setting to vary", "", "", choices=VARIABLE)
EVENLY_SPACED = ("hidden", "length")  # the others' usual values span powers of ten, or are names
_USUAL: dict[str, tuple[float, ...]] = {
    "hidden": (8, 16, 32, 64),
    "length": (3, 5, 8, 12),
    "min_length": (1, 2),
    "epochs": (1, 3, 10, 30),
    "examples": (100, 300, 1000, 4000),
    "batch_size": (8, 32, 128),
    "learning_rate": (0.0003, 0.003, 0.03, 0.3),
    "patience": (0, 2),
    "layers": (1, 2, 3),
    "heads": (1, 2, 4),
    "embedding_size": (2, 8, 32),
    "dropout": (0, 0.2, 0.5),
    "label_smoothing": (0, 0.1, 0.3),
    "clip": (0, 1),
    "weight_decay": (0, 0.1, 1),
    "beta2": (0.9, 0.99, 0.999),
    "beam": (1, 4, 16),
    "length_penalty": (0, 0.5, 1),
    "vocabulary_size": (200, 1000, 4000),
}


def usual_values(name: str) -> list[Any]:
    spec = SPECS[name]
    if isinstance(spec.default, bool):
        return [False, True]
    spread = (spec.low, (spec.low + spec.high) // 2 if isinstance(spec.default, int) else spec.high / 2)
    return [*map(spec.read, spec.choices or _USUAL.get(name, (*spread, spec.high)))]


def read_values(name: str, typed: str) -> list[Any]:
    spec = SPECS[name]
    # A comma parts values, unless spaces do and it stands between thousands or before decimals.
    grouped = r"[1-9]\d{0,2}(?:,\d{3})+(?!,?\d)|" * (spec.high >= 1000 and " " in typed.strip())
    if re.search(r"(?<![\d.])0,\d", typed) and " " in typed.strip():
        raise Refusal("Write decimals with a point, as in 0.01, and part the values with spaces.")
    parts = re.findall(grouped + r"[^\s,;\[\]]+", typed)
    values = sorted({*map(spec.read, parts)}, key=lambda value: order(name, value)) or usual_values(name)
    if not 2 <= len(values) <= MOST_VALUES:
        raise Refusal(f"Give 2 to {MOST_VALUES} values of {spec.label.lower()}, not {len(values)}.")
    return values


def order(name: str, value: Any) -> float:
    return SPECS[name].choices.index(value) if SPECS[name].choices else value


def worded(value: object) -> str:
    if isinstance(value, bool):
        return "yes" if value else "no"
    return f"{value:g}" if isinstance(value, float) else str(value)


def varied_in(planned: Sequence[Settings]) -> str | None:
    """Defaults follow the structure and the length, so those come first, and the learning rate last."""
    alike = [each for each in planned if each.model == planned[0].model]
    differing = [name for name in VARIABLE if len({getattr(each, name) for each in alike}) > 1]
    return min(
        differing, key=lambda name: (not SPECS[name].structural, name == "learning_rate"), default=None
    )
