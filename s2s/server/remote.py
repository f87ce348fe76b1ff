"""What runs in one of Dask's workers. The job goes to a process apart, just as on the server, so it meets the
same limits, finds the lecturer's code, and cannot take Dask's worker down with it.
"""

import hashlib
import pickle
import tempfile
import threading
import time
from collections.abc import Mapping
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

import s2s
from s2s.errors import Refusal
from s2s.server.executor import Done, Local
from s2s.server.limits import Limits
from s2s.server.record import PairsFile
from s2s.server.scheduler import Job
from s2s.workers.process import Died

FORGET_AFTER = 3600  # seconds; a lab that crashed never said that it was leaving


class Lab(NamedTuple):
    id: str
    source: str
    limits: Limits
    environment: dict[str, str]


class Call(NamedTuple):
    """As much of a job as a worker needs."""

    function: str
    arguments: tuple[Any, ...]
    allowance: float
    advice: str

    @classmethod
    def of(cls, job: Job) -> Call:
        return cls(job.function, job.arguments, job.allowance, job.advice)

    @property
    def files(self) -> list[PairsFile]:
        return [each for each in self.arguments if isinstance(each, PairsFile)]

    @property
    def file_names(self) -> list[str]:
        return [path.name for file in self.files for path in file.paths]

    def job(self, folder: Path) -> Job:
        arguments = (
            each.moved_to(folder) if isinstance(each, PairsFile) else each for each in self.arguments
        )
        return Job("", self.function, tuple(arguments), allowance=self.allowance, advice=self.advice)


class Seat:
    """What one lab has in this worker. A file is named for its content, so visitors can share a folder."""

    def __init__(self, lab: Lab) -> None:
        from distributed import get_worker

        self.folder = tempfile.TemporaryDirectory(dir=get_worker().local_directory)
        self.executor, self.used = Local(lab.limits, True, lab.environment), time.monotonic()


_seats: dict[str, Seat] = {}
_one_at_a_time = threading.Lock()


@cache
def source_digest() -> str:
    root, digest = Path(s2s.__file__).parent, hashlib.sha256()
    for name in sorted(path.relative_to(root).as_posix() for path in root.glob("**/*.py")):
        if not name.startswith("weights/"):  # inside the package only once it is installed
            digest.update((root / name).read_text("utf-8").encode())
    return digest.hexdigest()


def take_turn(request: bytes) -> bytes:
    with _one_at_a_time:
        return pickle.dumps(_turn(*pickle.loads(request)))


def leave(lab: str) -> None:
    if seat := _seats.pop(lab, None):
        seat.executor.end()
        seat.folder.cleanup()


def _turn(lab: Lab, warm_up: Call, call: Call, contents: Mapping[str, bytes] | None) -> Done | None:
    """Nothing, to ask for the contents of the job's files."""
    if lab.source != source_digest():
        raise Died(Refusal("The cluster has another version of the lab: install the same on every machine."))
    for id, seat in list(_seats.items()):
        if not seat.executor.alive or (id != lab.id and time.monotonic() - seat.used > FORGET_AFTER):
            leave(id)
    fresh = lab.id not in _seats
    seat = _seats[lab.id] = Seat(lab) if fresh else _seats[lab.id]
    seat.used, folder = time.monotonic(), Path(seat.folder.name)
    if fresh:
        seat.executor.start(warm_up.job(folder))
    if contents is None and not all((folder / name).exists() for name in call.file_names):
        return None
    for name, content in (contents or {}).items():
        (folder / name).write_bytes(content)
    return seat.executor.run(call.job(folder))
