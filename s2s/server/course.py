"""A course folder: the teacher's own data sets, tasks, models, units and challenges, offered to everyone."""

import difflib
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from s2s.errors import Refusal
from s2s.experiments import units
from s2s.experiments.lesson import Unit
from s2s.experiments.units import UNITS
from s2s.pairs import WHOLE_LINES, read_pairs_file
from s2s.pairs.records import AS_HEADER
from s2s.runs import own_code, own_data
from s2s.server.classroom import challenge
from s2s.server.classroom.challenge import Challenge

# Each folder, with how its files' names end. A data set may be of any kind that can be uploaded.
FOLDERS = {"data": "", "lines": "", "tasks": ".py", "models": ".py", "units": ".toml", "challenges": ".toml"}
MOST_WARNINGS = 5  # for one data set


class DataSet(NamedTuple):
    content: bytes  # as it was checked, even if the file is edited later
    task: str
    rows: int
    options: dict[str, str]  # for reading it


@dataclass(frozen=True)
class Course:
    data: dict[str, DataSet] = field(default_factory=dict)
    challenges: dict[str, Challenge] = field(default_factory=dict)
    units: dict[str, Unit] = field(default_factory=UNITS.copy)  # the lab's, then the folder's
    warnings: list[str] = field(default_factory=list)

    def data_for(self, task: str) -> dict[str, DataSet]:
        return {name: each for name, each in self.data.items() if each.task == task}


def load(folder: str | None, models: Sequence[str] = (), tasks: Sequence[str] = ()) -> Course:
    """Offers the folder's code together with these other files, and checks everything in it."""
    files = _listing(Path(folder).expanduser()) if folder is not None else {name: [] for name in FOLDERS}
    own_code.offer([*models, *map(str, files["models"])], [*tasks, *map(str, files["tasks"])])
    course = Course(challenges={f"course/{path.stem}": challenge.load(path) for path in files["challenges"]})
    for path in files["units"]:
        unit = units.load(path)
        if any(unit.name == other.name or unit.title == other.title for other in course.units.values()):
            raise Refusal(f"{path}: there is a unit with this file name or title already.")
        course.units[unit.name] = unit
    for path in files["data"] + files["lines"]:
        options = {"separator": WHOLE_LINES} if path in files["lines"] else {}
        try:
            if path.name in course.data:
                raise Refusal("Another data set has this name.")
            pairs = read_pairs_file(path, **options)
            own_data.settle({}, pairs)
        except Refusal as refusal:
            raise Refusal(f"{path}: {refusal}") from None
        course.data[path.name] = DataSet(
            path.read_bytes(), own_data.task_of(pairs), len(pairs.sources), options
        )
        lost = [each for each in pairs.left_out if each.reason != AS_HEADER]
        course.warnings.extend(f"{path}: {each}" for each in lost[:MOST_WARNINGS])
        if more := len(lost[MOST_WARNINGS:]):
            course.warnings.append(f"{path}: {more:,} more rows are left out; `s2s pairs` lists them all.")
    return course


def _listing(folder: Path) -> dict[str, list[Path]]:
    """Anything else, such as notes or secret test files, is left alone, unless it looks like a slip."""
    if not folder.is_dir():
        raise Refusal(f"There is no course folder at {folder}.")
    for path in folder.iterdir():
        close = difflib.get_close_matches(path.name.lower(), FOLDERS, 1, 0.85)
        if path.is_dir() and close and not (folder / close[0]).is_dir():
            raise Refusal(f"{path} would be passed over: rename it to {close[0]}.")
    files = {
        name: [
            path
            for path in sorted((folder / name).glob("*"))
            if not path.name.startswith((".", "_", "~")) and path.suffix.lower() != ".md"
        ]
        for name in FOLDERS
    }
    for name, paths in files.items():
        for path in paths:
            if not path.is_file() or not path.name.endswith(FOLDERS[name]):
                raise Refusal(f"{path}: the folder {name} holds only {FOLDERS[name] or 'data'} files.")
    if not any(files.values()):
        raise Refusal(f"{folder} offers nothing: give it folders named {', '.join(FOLDERS)}.")
    return files
