"""The class's one SQLite file. Every change is on disk before anyone is told of it."""

import sqlite3
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from s2s.errors import Refusal
from s2s.runs import files

# A file's `user_version` counts the scripts that it has had. To change the format, add one and edit none.
MIGRATIONS = (
    """
    CREATE TABLE class (
        name TEXT NOT NULL, code TEXT NOT NULL, started REAL NOT NULL,
        joining INTEGER NOT NULL DEFAULT 1, real_names INTEGER NOT NULL DEFAULT 0
    );
    CREATE TABLE students (
        id INTEGER PRIMARY KEY, visitor TEXT NOT NULL UNIQUE, name TEXT NOT NULL, nickname TEXT NOT NULL,
        joined REAL NOT NULL, removed INTEGER NOT NULL DEFAULT 0, hand_up INTEGER NOT NULL DEFAULT 0
    );
    CREATE TABLE activities (
        id INTEGER PRIMARY KEY, kind TEXT NOT NULL, title TEXT NOT NULL, state TEXT NOT NULL,
        opened REAL NOT NULL, spec TEXT NOT NULL, secret TEXT NOT NULL
    );
    CREATE TABLE responses (
        id INTEGER PRIMARY KEY, activity INTEGER NOT NULL, student INTEGER NOT NULL,
        at REAL NOT NULL, body TEXT NOT NULL, file BLOB
    );
    CREATE INDEX responses_by_activity ON responses (activity, student);
    """,
)


class Database:
    def __init__(self, path: Path) -> None:
        """Nothing is written until there is something to keep, so someone who works alone has no file."""
        self.path, self.version = path, 0
        self._lock = threading.RLock()
        self._connection: sqlite3.Connection | None = None
        if path.exists():
            self._open()

    def rows(self, query: str, *values: object) -> list[Any]:
        with self._lock:
            return self._connection.execute(query, values).fetchall() if self._connection else []

    @contextmanager
    def changing(self) -> Iterator[sqlite3.Connection]:
        """One transaction: all of it is kept, or none."""
        with self._lock:
            try:
                with self._connection or self._open() as connection:
                    yield connection
            except sqlite3.OperationalError as error:
                raise Refusal(f"That could not be saved ({error}); nothing was lost.") from None
            self.version += 1

    def change(self, statement: str, *values: object) -> None:
        with self.changing() as connection:
            connection.execute(statement, values)

    def to_bytes(self) -> bytes:
        with self._lock:
            return self._connection.serialize() if self._connection else b""

    def close(self) -> None:
        with self._lock:
            if self._connection:
                self._connection.close()
            self._connection = None

    def delete(self) -> None:
        with self._lock:
            self.close()
            try:
                files.remove(self.path)
            except Refusal:
                self._open()
                raise
            self.version += 1

    def _open(self) -> sqlite3.Connection:
        try:
            self._connection = connection = sqlite3.connect(self.path, check_same_thread=False)
            ((done,),) = connection.execute("PRAGMA user_version")
            if done > len(MIGRATIONS):
                raise Refusal(f"{self.path} was written by a newer Seq2Seq Lab, so upgrade to open it.")
            if connection.execute("PRAGMA quick_check").fetchall() != [("ok",)]:
                raise sqlite3.DatabaseError("it is damaged")
            for number, script in enumerate(MIGRATIONS[done:], done + 1):
                connection.executescript(f"BEGIN; {script} PRAGMA user_version = {number}; COMMIT;")
        except sqlite3.DatabaseError as error:
            self.close()
            raise Refusal(
                f"The class in {self.path} cannot be opened ({error}): put an exported copy in its place, "
                "or move it away to start afresh."
            ) from None
        except Refusal:
            self.close()
            raise
        return connection
