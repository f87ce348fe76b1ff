"""Where things are kept, and writing that never leaves half a file."""

import contextlib
import itertools
import os
import uuid
from pathlib import Path

from s2s.errors import Refusal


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
            partial.replace(path)
        finally:
            partial.unlink(missing_ok=True)
    except OSError as error:
        raise Refusal(
            f"{path.name} could not be saved ({error.strerror}); nothing was overwritten."
        ) from None
