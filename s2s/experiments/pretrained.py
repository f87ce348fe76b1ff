"""The runs that come with the lab, and the settings that `weights/rebuild.py` trains them with."""

from functools import cache
from pathlib import Path

from s2s.config.catalogue import DEFAULT_COMPARISON, DEFAULT_MODEL, MODELS
from s2s.config.settings import Settings
from s2s.experiments import comparison
from s2s.runs import runfile
from s2s.runs.defaults import resolve
from s2s.runs.run import Run

DEFAULT = f"reverse/{DEFAULT_MODEL}"
COMPARED = tuple(f"reverse/{model}-compared" for model in DEFAULT_COMPARISON)
_RANGE_MODELS = ("teacher-forced", "attention", "transformer", "location-attention")
ON_A_RANGE = tuple(f"reverse/{model}-1-10" for model in _RANGE_MODELS)
# What Inspect sets beside the default run and the Transformer, by what each is called in the page.
VARIANTS = {
    "reverse/rnn": ("plain RNN", {"cell": "rnn"}),
    "reverse/gru": ("GRU", {"cell": "gru"}),
    "reverse/transformer-learned": ("learned positions", {"model": "transformer", "positions": "learned"}),
    "reverse/transformer-rotary": ("rotary positions", {"model": "transformer", "positions": "rotary"}),
    "reverse/transformer-none": ("no positions", {"model": "transformer", "positions": "none"}),
}
OTHER_TASKS = (
    "copy/one-way",
    "sort/teacher-forced",
    "logic/teacher-forced",
    "addition/teacher-forced",
    "dates/attention",
    "translate/attention",
    "harmony/recurrent-lm",
    "harmony/gpt",
)
NAMES = (
    *(f"reverse/{name}" for name, model in MODELS.items() if not model.own),
    *VARIANTS,
    *ON_A_RANGE,
    *COMPARED,
    *OTHER_TASKS,
)


def named(typed: str) -> str:
    """Today's name for what was typed. An earlier release's commands and links have an @ in some."""
    return typed.strip().lower().replace("@compare", "-compared").replace("@1-10", "-1-10")


def settings_of(name: str) -> Settings:
    if name in VARIANTS:
        return resolve(VARIANTS[name][1])
    if name in COMPARED:  # each of these two sets shares its data, size and steps
        return comparison.plan(DEFAULT_COMPARISON, {})[COMPARED.index(name)]
    if name in ON_A_RANGE:
        return comparison.plan(_RANGE_MODELS, {"length": "1-10"})[ON_A_RANGE.index(name)]
    task, model = name.split("/")
    return resolve({"task": task, "model": model})


def path_of(name: str) -> Path:
    package = Path(__file__).parents[1]
    installed = package / "weights"
    return (installed if installed.is_dir() else package.parent / "weights") / f"{name}{runfile.SUFFIX}"


@cache
def load(name: str) -> Run:
    return runfile.load(path_of(name))
