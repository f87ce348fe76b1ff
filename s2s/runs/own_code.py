"""Adding the user's own models and tasks to the lab's.

Only the command line and the Python names call this with a path. Everything else, a link or a run file
included, can only name what is already registered.
"""

import json
import os
import re
import subprocess
import sys
import tempfile
from collections.abc import Iterable, Mapping
from contextlib import suppress
from dataclasses import replace
from itertools import count
from pathlib import Path
from typing import Any

from s2s.config.catalogue import MODELS, Architecture
from s2s.config.settings import SPECS, Settings, plain
from s2s.errors import Refusal
from s2s.tasks import TASKS
from s2s.tasks.own_task import task_of
from s2s.user_code import Code

VARIABLE = "S2S_OWN_CODE"
MOST_INHERITED = 32_000  # characters; Windows allows a variable no more
OFFERED = ("layers", "dropout", "heads", "cell")  # settings that a `build` may also take
FUNCTIONS = {"model": ("build",), "task": ("sample", "solve")}
_REGISTRIES: dict[str, dict[str, Any]] = {"model": MODELS, "task": TASKS}


def is_own(name: object) -> bool:
    return isinstance(name, str) and name.lower().endswith((".py", "()"))


def with_names(given: Mapping[str, Any]) -> dict[str, Any]:
    """The same settings, with any code among them registered and called by its name."""
    return {key: register(key, value) if key in FUNCTIONS else value for key, value in given.items()}


def register(kind: str, given: Any) -> Any:
    """The name of a model or task, given as a file, a module, its functions, or a name already."""
    names = FUNCTIONS[kind]
    if isinstance(given, os.PathLike) or (isinstance(given, str) and given.lower().endswith(".py")):
        if given in _REGISTRIES[kind] and not os.path.isfile(given):
            return given
        return _add(kind, Code.of_file(Path(given).expanduser()))
    if given is None or isinstance(given, str):
        return given
    functions = given if isinstance(given, tuple | list) else [getattr(given, name, given) for name in names]
    if len(functions) != len(names) or not all(map(callable, functions)) or len(set(functions)) < len(names):
        raise Refusal(f"Give a {kind} as its name, as a .py file, or as ({', '.join(names)}).")
    return _add(kind, Code.of_functions(**dict(zip(names, functions, strict=True))))


def _add(kind: str, code: Code) -> str:
    """Nothing is ever replaced, so a run that was trained before an edit still has its own code."""
    registry = _REGISTRIES[kind]
    for name, entry in registry.items():
        if getattr(entry, "code", None) == code:
            return name
    numbered = (re.sub(r"(?=(\.py|\(\))$)", f"-{n}" * (n > 1), code.name, flags=re.I) for n in count(1))
    name = next(each for each in numbered if plain(each) not in map(plain, registry))
    adopt({(kind, name): code})
    return name


def _architecture(code: Code, name: str) -> Architecture:
    taken = code.parameters("build")
    if len(taken) < 4:
        raise Refusal(f"{name}: build must take (source_symbols, fed_symbols, target_symbols, hidden).")
    defaults = {}
    for setting in OFFERED:
        with suppress(Refusal):  # a parameter with another kind of default is the user's own business
            defaults[setting] = SPECS[setting].read(taken.get(setting))
    return Architecture(
        name,
        "",
        code.summary or "Your own model.",
        link="unknown",
        feed="truth",
        options=frozenset({"reverse_source", *defaults}),
        defaults={"hidden": 64, "learning_rate": 0.005, "epochs": 25} | defaults,
        work=1.5,
        code=code,
    )


def offer(models: Iterable[str], tasks: Iterable[str]) -> None:
    """For `s2s serve`: check these files, and give them to the page and to every worker started later."""
    files = [
        (kind, Code.of_file(Path(path).expanduser()))
        for kind, paths in (("model", models), ("task", tasks))
        for path in paths
    ]
    if not files:
        return
    for kind, code in files:
        if not is_own(code.name):
            raise Refusal(f"--{kind} takes a .py file, not {code.name}.")
        if kind == "task" and re.search(r"^\s*(import|from)\s.*\b(tensorflow|keras)\b", code.text, re.M):
            raise Refusal(f"{code.name}: a task runs in the server, which never loads TensorFlow or Keras.")
        _add(kind, code)
    # The text itself travels, so that every worker runs what was checked, even if the file is edited.
    inherited = json.dumps([(kind, code.name, code.text, code.path) for kind, code in files])
    if len(inherited) > MOST_INHERITED:
        raise Refusal(
            f"These files are too long to serve: the most is about {MOST_INHERITED:,} characters in all."
        )
    for name, traits in _described(inherited).items() if any(kind == "model" for kind, _ in files) else ():
        MODELS[name] = replace(MODELS[name], **traits)
    os.environ[VARIABLE] = inherited


def inherit() -> None:
    """In a worker: register what the server was given."""
    for kind, *fields in json.loads(os.environ.get(VARIABLE) or "[]"):
        _add(kind, Code(*fields))


def used_by(planned: Iterable[Settings]) -> dict[tuple[str, str], Code]:
    """The user's code in these runs, by kind and name, for another process to `adopt`."""
    names = {(kind, getattr(settings, kind)) for settings in planned for kind in FUNCTIONS}
    # A copy, without what running it has left behind.
    return {(kind, name): replace(_REGISTRIES[kind][name].code) for kind, name in names if is_own(name)}


def adopt(used: Mapping[tuple[str, str], Code]) -> None:
    for (kind, name), code in used.items():
        _REGISTRIES[kind][name] = _architecture(code, name) if kind == "model" else task_of(code, name)


def _described(inherited: str) -> dict[str, dict[str, Any]]:
    path = os.pathsep.join(filter(None, (str(Path(__file__).parents[2]), os.environ.get("PYTHONPATH"))))
    with tempfile.TemporaryDirectory() as folder:
        command = [
            sys.executable,
            "-P",
            "-m",
            "s2s.engine.describe",
            result := os.path.join(folder, "result"),
        ]
        if subprocess.run(command, env=os.environ | {VARIABLE: inherited, "PYTHONPATH": path}).returncode:
            raise Refusal("The models could not be checked, for the reason above.")
        described = json.loads(Path(result).read_text())
    if isinstance(described, str):
        raise Refusal(described)
    return described


class NeedsCode(Refusal):
    """A sound run file, whose model or task is not at hand."""


def for_run(label: str, kind: str, saved: Any, given: Iterable[str] | None) -> Any:
    """Which registered code a saved run is to use. With nothing `given`, any that has the saved name."""
    if not is_own(saved):
        return saved
    names = [*(_REGISTRIES[kind] if given is None else given)]
    if saved in names:
        return saved
    if given is not None and len(names) == 1 and is_own(names[0]):
        return names[0]  # renamed, perhaps; the run's self-check decides
    how = f"s2s.load(..., {kind}=...)" if saved.endswith("()") else f"--{kind} FILE, or {kind}= in Python"
    raise NeedsCode(
        f"{label} holds no code, so it needs its {kind}, {saved[:60]}, again: give it with {how}."
    )
