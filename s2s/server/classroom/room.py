"""The class itself: its students, the activities that the teacher opens, and the responses to them."""

import json
import secrets
import time
import unicodedata
from collections.abc import Mapping
from pathlib import Path
from typing import Any, Literal, NamedTuple

from s2s.errors import Refusal
from s2s.server.classroom import nicknames
from s2s.server.classroom.database import Database
from s2s.server.visitors import ALPHABET, Codes
from s2s.text import normalise

FILE = "class.sqlite3"
CODE_LENGTH = 6  # 30 bits, which take months to try at the rate that is allowed
LONGEST_NAME, MOST_STUDENTS = 60, 500
AWAY_SECONDS = 70  # a browser may let a hidden tab ask only once a minute
Kind = Literal["poll", "settings", "experiment", "challenge", "hand-in"]
# Open and revealed ones take responses. A closed one is still shown, with its outcome; a past one is not.
State = Literal["open", "revealed", "closed", "past"]
NOT_OPEN = "The teacher has closed that."


class Class(NamedTuple):
    name: str
    code: str
    started: float
    joining: bool
    real_names: bool  # on the board


class Student(NamedTuple):
    id: int
    visitor: str
    name: str
    nickname: str
    joined: float
    removed: bool
    hand_up: bool


class Activity(NamedTuple):
    id: int
    kind: Kind
    title: str
    state: State
    opened: float
    spec: dict[str, Any]

    @property
    def takes_responses(self) -> bool:
        return self.state in ("open", "revealed")


class Response(NamedTuple):
    id: int
    student: Student
    at: float
    body: dict[str, Any]


_STUDENT = ", ".join(f"students.{name}" for name in Student._fields)


class Room:
    def __init__(self, home: Path) -> None:
        self.database, self._codes = Database(home / FILE), Codes(CODE_LENGTH)
        self._heard: dict[int, float] = {}

    @property
    def version(self) -> int:
        """It changes whenever anything here does."""
        return self.database.version

    @property
    def the_class(self) -> Class | None:
        rows = self.database.rows(f"SELECT {', '.join(Class._fields)} FROM class")
        return Class(*rows[0]) if rows else None

    def started(self) -> Class:
        if not (the_class := self.the_class):
            raise Refusal("There is no class here just now.")
        return the_class

    def start(self, name: str) -> None:
        if self.the_class:
            raise Refusal("There is a class already: export and delete it first.")
        statement = "INSERT INTO class (name, code, started) VALUES (?, ?, ?)"
        self.database.change(statement, read_name(name), _new_code(), time.time())

    def let_join(self, joining: bool) -> None:
        """Opening again gives a new code, so one that has got out is of no more use."""
        the_class = self.started()
        code = _new_code() if joining and not the_class.joining else the_class.code
        self.database.change("UPDATE class SET joining = ?, code = ?", joining, code)

    def use_real_names(self, real: bool) -> None:
        self.started()
        self.database.change("UPDATE class SET real_names = ?", real)

    def delete(self) -> None:
        self.database.delete()
        self._heard.clear()

    def students(self, removed: bool = False) -> list[Student]:
        rows = self.database.rows(f"SELECT {_STUDENT} FROM students WHERE removed = ?", removed)
        return sorted((Student(*row) for row in rows), key=lambda student: _folded(student.name))

    def student(self, id: object) -> Student:
        if not (rows := self.database.rows(f"SELECT {_STUDENT} FROM students WHERE id = ?", str(id))):
            raise Refusal("There is no such student in the class.")
        return Student(*rows[0])

    def student_of(self, visitor: str) -> Student | None:
        """Removed or not."""
        rows = self.database.rows(f"SELECT {_STUDENT} FROM students WHERE visitor = ?", visitor)
        return Student(*rows[0]) if rows else None

    def member(self, visitor: str) -> Student:
        if not (student := self.student_of(visitor)) or student.removed:
            raise Refusal("You are not in the class: join it first, or ask your teacher.")
        return student

    def join(self, visitor: str, code: str, name: str) -> Student:
        the_class = self.started()
        if self.student_of(visitor):
            return self.member(visitor)
        if not the_class.joining:
            raise Refusal("Joining is closed: ask your teacher to open it.")
        self._codes.look_up(visitor, code, {the_class.code: ""}, "That is not the class's code")
        everyone = self.students() + self.students(removed=True)
        if len(self.students()) >= MOST_STUDENTS:
            raise Refusal(f"The class is full, with {MOST_STUDENTS} students.")
        name, nickname = self._free_name(name), nicknames.new({each.nickname for each in everyone})
        statement = "INSERT INTO students (visitor, name, nickname, joined) VALUES (?, ?, ?, ?)"
        self.database.change(statement, visitor, name, nickname, time.time())
        return self.member(visitor)

    def rename(self, student: Student, name: str) -> None:
        name = self._free_name(name, student)
        self.database.change("UPDATE students SET name = ? WHERE id = ?", name, student.id)

    def remove(self, student: Student, removed: bool = True) -> None:
        """Their responses are kept, and count again once they are restored."""
        if not removed:
            self._free_name(student.name, student, "Rename one of them first.")
        self.database.change("UPDATE students SET removed = ? WHERE id = ?", removed, student.id)

    def raise_hand(self, student: Student, up: bool) -> None:
        self.database.change("UPDATE students SET hand_up = ? WHERE id = ?", up, student.id)

    def hear_from(self, student: Student) -> None:
        self._heard[student.id] = time.monotonic()

    def is_here(self, student: Student) -> bool:
        return student.id in self._heard and time.monotonic() - self._heard[student.id] < AWAY_SECONDS

    def _free_name(self, typed: str, owner: Student | None = None, advice: str = "") -> str:
        name = read_name(typed)
        others = (each for each in self.students() if not owner or each.id != owner.id)
        if _folded(name) in (_folded(each.name) for each in others):
            advice = advice or "Add an initial." + " If it is you, use your private code." * (not owner)
            raise Refusal(f"Someone in the class has that name already. {advice}")
        return name

    def activities(self, past: bool = False) -> list[Activity]:
        """Oldest first. Of each kind, only the latest can be anything but past."""
        query = f"SELECT {', '.join(Activity._fields)} FROM activities WHERE ? OR state != 'past' ORDER BY id"
        return [Activity._make((*row[:-1], json.loads(row[-1]))) for row in self.database.rows(query, past)]

    def current(self, kind: Kind) -> Activity | None:
        return next((each for each in self.activities() if each.kind == kind), None)

    def taking_responses(self, kind: Kind, id: object) -> Activity:
        """The id is the one that the student saw, so that an answer never lands on the next question."""
        if not (activity := self.current(kind)) or activity.id != id or not activity.takes_responses:
            raise Refusal(NOT_OPEN)
        return activity

    def open(self, kind: Kind, title: str, spec: Mapping[str, Any], secret: object = None) -> None:
        self.started()
        with self.database.changing() as connection:
            connection.execute("UPDATE activities SET state = 'past' WHERE kind = ?", (kind,))
            connection.execute(
                "INSERT INTO activities (kind, title, state, opened, spec, secret) VALUES (?, ?, ?, ?, ?, ?)",
                (kind, title, "open", time.time(), json.dumps(spec), json.dumps(secret)),
            )

    def move(self, kind: Kind, state: State) -> None:
        self.started()
        self.database.change(
            "UPDATE activities SET state = ? WHERE kind = ? AND state != 'past'", state, kind
        )

    def secret(self, activity: Activity) -> Any:
        """Kept out of `Activity`, so that no view can draw it."""
        return json.loads(self.database.rows("SELECT secret FROM activities WHERE id = ?", activity.id)[0][0])

    def responses(self, activity: Activity, student: Student | None = None) -> list[Response]:
        """Oldest first, without those of students who have been removed."""
        rows = self.database.rows(
            f"SELECT responses.id, at, body, {_STUDENT} FROM responses "
            "JOIN students ON students.id = student "
            "WHERE activity = ? AND student = coalesce(?, student) AND NOT removed ORDER BY responses.id",
            activity.id,
            student and student.id,
        )
        return [Response(id, Student(*who), at, json.loads(body)) for id, at, body, *who in rows]

    def respond(
        self,
        activity: Activity,
        student: Student,
        body: Mapping[str, Any],
        file: bytes | None = None,
        replacing: bool = False,
    ) -> None:
        """With `replacing`, this takes the place of the student's earlier responses."""
        with self.database.changing() as connection:
            keys = (activity.id, student.id)
            if replacing:
                connection.execute("DELETE FROM responses WHERE activity = ? AND student = ?", keys)
            statement = "INSERT INTO responses (activity, student, at, body, file) VALUES (?, ?, ?, ?, ?)"
            connection.execute(statement, (*keys, time.time(), json.dumps(body), file))

    def amend(self, response: Response, more: Mapping[str, Any]) -> None:
        statement = "UPDATE responses SET at = ?, body = ? WHERE id = ?"
        self.database.change(statement, time.time(), json.dumps(response.body | dict(more)), response.id)

    def file(self, response: Response) -> bytes | None:
        rows = self.database.rows("SELECT file FROM responses WHERE id = ?", response.id)
        return rows[0][0] if rows else None


def printable(text: str) -> str:
    """Without control characters, lone surrogates, or the marks that would turn other text around."""
    turning = ("LRE", "RLE", "LRO", "RLO", "PDF", "LRI", "RLI", "FSI", "PDI")
    return "".join(
        each
        for each in text
        if each == "\n"
        or not (unicodedata.category(each) in ("Cc", "Cs") or unicodedata.bidirectional(each) in turning)
    )


def read_name(typed: str) -> str:
    name = normalise(printable(normalise(typed)))
    if not any(each.isalnum() for each in name):
        raise Refusal("Type a name, with at least one letter or digit.")
    if len(name) > LONGEST_NAME:
        raise Refusal(f"A name has at most {LONGEST_NAME} characters, not {len(name)}.")
    return name


def _folded(name: str) -> str:
    seen = (each for each in unicodedata.normalize("NFKC", name) if unicodedata.category(each) != "Cf")
    return "".join(seen).casefold()


def _new_code() -> str:
    return "".join(secrets.choice(ALPHABET) for _ in range(CODE_LENGTH))
