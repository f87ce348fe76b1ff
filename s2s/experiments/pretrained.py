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
COMPARED = tuple(f"reverse/{model}@compare" for model in DEFAULT_COMPARISON)
ON_A_RANGE = tuple(
    f"reverse/{model}@1-10" for model in ("teacher-forced", "attention", "transformer", "location-attention")
)
OTHER_TASKS = (
    "copy/one-way",
    "sort/teacher-forced",
    "logic/teacher-forced",
    "addition/teacher-forced",
    "dates/attention",
    "translate/attention",
)
NAMES = (
    *(f"reverse/{name}" for name, model in MODELS.items() if not model.own),
    *ON_A_RANGE,
    *COMPARED,
    *OTHER_TASKS,
)


def settings_of(name: str) -> Settings:
    for names, given in ((COMPARED, {}), (ON_A_RANGE, {"length": "1-10"})):
        if name in names:  # each set shares its data, size and steps
            models = [each.partition("/")[2].partition("@")[0] for each in names]
            return comparison.plan(models, given)[names.index(name)]
    task, model = name.split("/")
    return resolve({"task": task, "model": model})


def path_of(name: str) -> Path:
    package = Path(__file__).parents[1]
    installed = package / "weights"
    return (installed if installed.is_dir() else package.parent / "weights") / f"{name}{runfile.SUFFIX}"


@cache
def load(name: str) -> Run:
    return runfile.load(path_of(name))
