"""The teacher's key."""

import hmac
import os
import secrets
from pathlib import Path
from typing import NamedTuple

from s2s.errors import Refusal
from s2s.runs.files import write_atomically
from s2s.workers.machine import on_a_space

VARIABLE, FILE, PAGE = "S2S_TEACHER_KEY", "teacher-key", "teacher"
SHORTEST = 20  # wrong keys are not slowed, or any student could lock the teacher out


class TeacherKey(NamedTuple):
    text: str  # empty where there is no teacher
    given: bool = False  # by whoever started the lab, who then needs no log to learn it

    def opens(self, tried: str) -> bool:
        return bool(self.text) and hmac.compare_digest(tried.encode(errors="replace"), self.text.encode())

    def link(self, url: str) -> str:
        """After a `#`, the key is in no request for the page, and so in no log of a proxy's."""
        return f"{url.rstrip('/')}/{PAGE}" + f"#key={self.text}" * (not self.given) if self.text else ""


def teacher_key(home: Path) -> TeacherKey:
    if given := os.environ.get(VARIABLE, "").strip():
        if len(given) < SHORTEST:
            raise Refusal(f"{VARIABLE} could be guessed: give it at least {SHORTEST} characters.")
        return TeacherKey(given, True)
    if on_a_space():  # its disk does not last, and its log is no place for a key
        return TeacherKey("")
    path = home / FILE
    if not path.exists() or len(path.read_bytes().strip()) < SHORTEST:
        write_atomically(path, secrets.token_hex(16).encode())
        path.chmod(0o600)
    return TeacherKey(path.read_text("utf-8", "replace").strip())
