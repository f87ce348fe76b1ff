"""What the teacher takes away: the marks as a table, the runs that were handed in, and the whole class."""

import io
import re
import time
import zipfile
from collections.abc import Iterable, Iterator
from typing import Any

from s2s.export import tables
from s2s.runs import runfile
from s2s.server.classroom import contest, experiment
from s2s.server.classroom.results import Share
from s2s.server.classroom.room import FILE, Activity, Response, Room

COLUMNS = (
    *("name", "nickname", "activity", "kind", "title", "time", "answer", "right"),
    *("exact_match", "low", "high", "inputs", "headline", "live_exact_match", "rank", "attempts"),
    *("run", "settings", "parameters", "steps", "trained_here", "file"),
)
LONGEST_IN_A_PATH = 40
Cells = dict[str, Any]


def table(room: Room) -> bytes:
    """A row for each student in each activity, answered or not, and for each run of a shared experiment."""
    rows, students = [], room.students()
    asked = [each for each in room.activities(past=True) if each.kind != "settings"]
    for activity in asked:
        answered = list(_answers(room, activity))
        heading = {"activity": activity.id, "kind": activity.kind, "title": activity.title}
        for student in students:
            own = [
                each.body | {"time": _time(each)} | more for each, more in answered if each.student == student
            ]
            rows += [student._asdict() | heading | cells for cells in own or [{}]]
    cells = ([row.get(name, "") for name in COLUMNS] for row in rows or (s._asdict() for s in students))
    return tables.to_csv([COLUMNS, *([int(c) if isinstance(c, bool) else c for c in row] for row in cells)])


def runs(room: Room) -> bytes:
    return _zip(_handed_in(room))


def everything(room: Room) -> bytes:
    """With the class's own file, which a lab opens again when it is put in its home folder."""
    return _zip([("marks.csv", table(room)), (FILE, room.database.to_bytes()), *_handed_in(room)])


def _answers(room: Room, activity: Activity) -> Iterator[tuple[Response, Cells]]:
    responses = room.responses(activity)
    if activity.kind == "challenge":
        for row in contest.board(room, activity, final=True):
            attempts = sum(each.student == row.response.student for each in responses)
            live = Share(*row.response.body["live"]).value
            more = {"right": row.passed, "rank": row.rank, "attempts": attempts, "live_exact_match": live}
            yield row.response, _score(row.share) | more
        return
    for response in responses:
        body = response.body
        if activity.kind == "poll":
            answer, right = (
                activity.spec["options"][body["option"]],
                body["option"] == activity.spec["answer"],
            )
            yield response, {"answer": answer, "right": right}
        elif activity.kind == "hand-in":
            yield response, _score(body["score"]) | {"file": _path(activity, response) + runfile.SUFFIX}
        elif "score" in body:
            shared = experiment.of(activity)
            settings = f"{shared.vary}={shared.named(body['place'])} seed={body['seed']}"
            yield response, _score(body["score"]) | {"settings": settings}


def _score(share: Iterable[float] | None) -> Cells:
    names = ("exact_match", "low", "high", "inputs")
    return {name: round(value, 6) for name, value in zip(names, share, strict=True)} if share else {}


def _time(response: Response) -> str:
    return time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime(response.at))


def _path(activity: Activity, response: Response) -> str:
    """Only letters and digits of a name, after a number that tells any two students apart."""
    name = "-".join(re.findall(r"[^\W_]+", response.student.name))[:LONGEST_IN_A_PATH]
    return f"hand-in-{activity.id}/{response.student.id:03}-{name}"


def _handed_in(room: Room) -> Iterator[tuple[str, bytes]]:
    for activity in room.activities(past=True):
        for response in room.responses(activity) if activity.kind == "hand-in" else ():
            yield _path(activity, response) + runfile.SUFFIX, room.file(response) or b""
            yield _path(activity, response) + ".txt", f"{response.body['answer']}\n".encode()


def _zip(files: Iterable[tuple[str, bytes]]) -> bytes:
    with zipfile.ZipFile(content := io.BytesIO(), "w") as archive:
        for name, data in files:
            archive.writestr(name, data)
    return content.getvalue()
