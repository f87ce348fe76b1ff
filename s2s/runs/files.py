"""Where things are kept, and writing that never leaves half a file."""

import contextlib
import itertools
import os
import time
import uuid
from collections.abc import Callable
from pathlib import Path

from s2s.errors import Refusal

PAUSES = (0.01, 0.03, 0.1, 0.3, 0.6)  # seconds between tries on a file that is held open


def home() -> Path:
    return Path(os.environ.get("S2S_HOME") or "~/.seq2seq-lab").expanduser()


def new_file(folder: Path, stem: str, suffix: str) -> Path:
    """An empty file with the first free number in its name, even if others are choosing at the same time."""
    try:
        folder.mkdir(parents=True, exist_ok=True)
        for number in itertools.count(1):
            with contextlib.suppress(FileExistsError):
                (path := folder / f"{stem}-{number}{suffix}").touch(exist_ok=False)
                break
    except OSError as error:
        raise Refusal(
            f"Nothing can be saved in {folder} ({error.strerror}): set S2S_HOME, or give --out."
        ) from None
    return path


def write_atomically(path: Path, content: bytes) -> None:
    """Whatever goes wrong, the file is either as it was or complete."""
    partial = path.with_name(f".{uuid.uuid4().hex}.partial")
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        try:
            with partial.open("wb") as file:
                file.write(content)
                file.flush()
                os.fsync(file.fileno())
            _retrying(lambda: partial.replace(path))
        finally:
            with contextlib.suppress(Refusal):
                remove(partial)
    except OSError as error:
        raise Refusal(
            f"{path.name} could not be saved ({error.strerror}); nothing was overwritten."
        ) from None


def remove(path: Path) -> None:
    try:
        _retrying(lambda: path.unlink(missing_ok=True))
    except OSError as error:
        raise Refusal(f"{path.name} could not be deleted ({error.strerror}): try again.") from None


def remove_partial_files(folder: Path) -> None:
    """What a crash left of unfinished writes. Nothing may be writing under this folder."""
    for path in folder.rglob(".*.partial"):
        with contextlib.suppress(Refusal):
            remove(path)


def _retrying(change: Callable[[], object]) -> None:
    """Windows will not replace or delete a file while a reader or a virus scanner has it open."""
    for pause in PAUSES:
        with contextlib.suppress(PermissionError):
            change()
            return
        time.sleep(pause)
    change()
