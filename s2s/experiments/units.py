"""The course's units, and reading one from its TOML file: see docs/course-folder.md."""

import re
from collections.abc import Collection, Mapping
from pathlib import Path
from string import Template
from typing import Any

from s2s.config.settings import SAMPLING, SPECS, Settings, Spec
from s2s.errors import Refusal
from s2s.experiments import comparison, quantities, toml_file
from s2s.experiments.evaluation import read_lengths
from s2s.experiments.lesson import ACROSS, SEEDS, Check, Measurement, Step, Unit
from s2s.experiments.quantities import ATTENTION, OPTIONS, QUANTITIES
from s2s.experiments.toml_file import at
from s2s.runs.defaults import resolve
from s2s.tasks.base import quoted

FOLDER = Path(__file__).parents[1] / "units"
DEFAULT = "attention"
MOST_STEPS, MOST_OPTIONS = 12, 6
CHARTS = ("learning", "curves", "losses", "exposure", "lengths", "alignment")
VIEWS = (
    *("unrolled", "what-if", "beam", "sampling", "failure", "attention", "heads", "positions"),
    *("states", "embeddings", "gradient", "clipping", "past", "code"),
)
FIGURE = Spec("A figure", "", "", choices=(*CHARTS, *VIEWS))
CONTROLS = {
    **{
        name: Spec(name.capitalize(), "", 1, 1, 1000)
        for name in ("step", "output", "width", "moment", "layer", "head", "row", "column")
    },
    **{name: OPTIONS[name] for name in SAMPLING if name in OPTIONS},
    "kind": ATTENTION,
    "off": ATTENTION,
}
_REQUIRED = ("title", "question", "options", "answer", "runs", "figure", "claim", "check", "explanation")
_OPTIONAL = ("settings", "lengths", "input", "view", "measure")
_NAME = "[a-z][a-z0-9_]*"
_CHECK = re.compile(rf"({_NAME})(?: ?([-/]) ?({_NAME}))? ?([<>]=?) ?(-?[0-9]+(?:\.[0-9]+)?(?:e-?[0-9]+)?)")


def load(path: Path) -> Unit:
    """It is named after its file, less any number in front, which only sets the order."""
    name = re.sub("^[0-9]+-(?=.)", "", path.stem.lower())
    with toml_file.reading(path) as given:
        toml_file.check_keys(given, ("title", "step"), ("title", "step"))
        with at("title"):
            title = _text(given["title"])
        with at("step"):
            if not isinstance(given["step"], list) or not 1 <= len(given["step"]) <= MOST_STEPS:
                raise Refusal(f"A unit has 1 to {MOST_STEPS} steps, each under a line [[step]].")
        steps = []
        for place, table in enumerate(given["step"]):
            with at("step", place):
                steps.append(_step(table, name, place + 1))
        return Unit(name, title, tuple(steps))


def _step(given: Any, unit: str, number: int) -> Step:
    toml_file.check_keys(given, (*_REQUIRED, *_OPTIONAL), _REQUIRED)
    texts = {"input": ""}
    for key in ("title", "question", "answer", "claim", "explanation", "input"):
        with at(key):
            if key in given:
                texts[key] = _text(given[key])
    with at("options"):
        options = _texts(given["options"])
        if not 2 <= len({*options}) == len(options) <= MOST_OPTIONS:
            raise Refusal(f"A question has 2 to {MOST_OPTIONS} options, all different.")
    with at("answer"):
        answer = options.index(_among(texts.pop("answer"), options, "options"))
    runs = _runs(given)
    with at("input"):
        for settings in runs.values() if texts["input"] else ():
            settings.task_spec.parse_all(texts["input"])
    with at("figure"):
        figures = tuple(map(FIGURE.read, _texts(given["figure"])))
        if "alignment" in figures:
            quantities.ALIGNS.check("alignment", [*runs.values()][-1])
    with at("lengths"):
        lengths = _lengths(given.get("lengths"), [*runs.values()][-1], "lengths" in figures)
    with at("view"):
        toml_file.check_keys(given.get("view", {}), CONTROLS)
        view = {name: str(value) for name, value in _read(given.get("view", {}), CONTROLS).items()}
    measurements = {}
    with at("measure"):
        for name, table in _table(given.get("measure", {})).items():
            with at(name):
                if not re.fullmatch(_NAME, name):
                    raise Refusal("A measurement's name is made of small letters, digits and _.")
                measurements[name] = _measurement(table, runs, lengths)
    with at("check"):
        checks = tuple(_check(text, measurements) for text in _texts(given["check"]))
    with at("explanation"):
        if not (explanation := Template(texts.pop("explanation"))).is_valid():
            raise Refusal("A $ comes before a measurement's name: write $$ for the sign itself.")
        for name in explanation.get_identifiers():
            _among(name, measurements, "measurements")
    return Step(
        unit,
        number,
        options=options,
        answer=answer,
        runs=runs,
        lengths=lengths,
        figures=figures,
        view=view,
        measurements=measurements,
        checks=checks,
        explanation=explanation,
        **texts,
    )


def _runs(given: Mapping[str, Any]) -> dict[str, Settings]:
    with at("settings"):
        resolve(shared := _table(given.get("settings", {})), strict=False)
    runs: dict[str, Settings] = {}
    with at("runs"):
        if not 1 <= len(_table(given["runs"])) <= comparison.MOST:
            raise Refusal(f"A step has 1 to {comparison.MOST} runs.")
        for name, own in given["runs"].items():
            with at(name):
                settings = resolve(shared | _table(own))
                SPECS["seed"].read(settings.seed + SEEDS[-1])
                if not settings.task_spec.generated:
                    raise Refusal("A unit needs a task that makes its own examples.")
                if twin := next((other for other in runs if runs[other] == settings), None):
                    raise Refusal(f"This run has the same settings as {quoted(twin)}.")
                runs[name] = settings
                comparison.check_one_task([*runs.values()])
    return runs


def _lengths(given: object, settings: Settings, charted: bool) -> tuple[int, ...]:
    if given is None and charted and settings.task_spec.longest_trained:
        raise Refusal("The figure of lengths needs the key lengths.")
    return () if given is None else tuple(read_lengths(given, settings))


def _measurement(given: Any, runs: Mapping[str, Settings], lengths: Collection[int]) -> Measurement:
    what = _among(_table(given).get("what"), QUANTITIES, "things that can be measured")
    quantity = QUANTITIES[what]
    required = [name for name, needed in quantity.options.items() if needed]
    toml_file.check_keys(given, ("what", "of", "across", *quantity.options), required)
    if ("of" in given) + ("across" in given) not in ((1,) if len(runs) > 1 else (0, 1)):
        raise Refusal('Say which run to measure, either as of = "its name" or as across = "highest".')
    names = (_among(given["of"], runs, "runs"),) if "of" in given else tuple(runs)
    options = _read({name: given[name] for name in quantity.options if name in given}, OPTIONS)
    if "length" in options and (options["length"] not in lengths or "off" in options):
        raise Refusal("A length must be among the step's lengths, and cannot go with off.")
    for name in names:
        quantity.needs.check(what, runs[name])
        if "off" in options:
            quantities.HEADS.check("off", runs[name])
    return Measurement(what, names, options, _among(given.get("across", "highest"), ACROSS, "choices"))


def _check(text: str, measured: Collection[str]) -> Check:
    if not (found := _CHECK.fullmatch(text)):
        raise Refusal(f"{quoted(text)} is not a check: write one like a > 0.9, a - b >= 0.1 or a / b < 2.")
    for name in filter(None, (found[1], found[3])):
        _among(name, measured, "measurements")
    return Check(found[1], found[2], found[3], found[4], float(found[5]))


def _read(given: Mapping[str, object], specs: Mapping[str, Spec]) -> dict[str, Any]:
    values = {}
    for name, value in given.items():
        with at(name):
            values[name] = specs[name].read(value)
    return values


def _among(name: object, known: Collection[str], what: str) -> str:
    if not isinstance(name, str) or name not in known:
        raise Refusal(f"{quoted(str(name or ''))} is not among the {what}: {'; '.join(known) or 'none'}.")
    return name


def _table(value: object) -> dict[str, Any]:
    if not isinstance(value, dict):
        raise Refusal("This must be a table, such as { hidden = 16 }.")
    return value


def _text(value: object) -> str:
    if not isinstance(value, str) or not value.strip():
        raise Refusal("This must be text in quotes, and not empty.")
    return " ".join(value.split())


def _texts(value: object) -> tuple[str, ...]:
    return tuple(map(_text, value if isinstance(value, list) and value else [value]))


UNITS = {unit.name: unit for unit in map(load, sorted(FOLDER.glob("*.toml")))}
