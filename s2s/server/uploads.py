"""Files that visitors send. One that is kept as a set of pairs stays until it is deleted; others expire."""

import contextlib
import hashlib
import json
import re
import threading
import time
from collections.abc import Callable, Iterable
from pathlib import Path

from s2s.errors import Refusal
from s2s.server.disk import Disk
from s2s.server.record import PairsFile, Record

EXPIRY_SECONDS = 3600  # a refused file stays a while, since other reading options may be all that it needs
GRACE_SECONDS = 120  # a younger upload may be on its way to being kept, so it never makes way for another
MOST_SETS = 100
MISSING = "There are no pairs to use: upload or paste them in the Train tab."


class Uploads:
    def __init__(self, disk: Disk, runs_of: Callable[[str], Iterable[Record]]) -> None:
        self.disk, self._runs_of = disk, runs_of
        self._lock = threading.RLock()
        self._arrived = {  # when each upload that is not kept came
            path: path.stat().st_mtime
            for path in disk.listing("*", ".upload")
            if not _description(path).exists()
        }

    def receive(self, visitor: str, content: bytes) -> str:
        path = self._path(visitor, hashlib.sha256(content).hexdigest()[:32])
        with self._lock:
            self._arrived[path] = time.time()
        if not path.exists():
            self.disk.write(path, content)
        return path.stem

    def find(self, visitor: str, id: str) -> Path:
        if not (path := self._path(visitor, id)).exists():
            raise Refusal(MISSING)
        return path

    def kept(self, visitor: str) -> list[PairsFile]:
        """Newest first. A run's pairs count as kept, with or without a description of their own."""
        dated = {run.pairs.path: (run.created, run.pairs) for run in self._runs_of(visitor) if run.pairs}
        for path in self.disk.listing(visitor, ".pairs"):
            upload = path.with_suffix(".upload")
            try:
                stored = json.loads(path.read_bytes())
                dated[upload] = float(stored["created"]), PairsFile.from_json(stored, path.parent)
            except OSError, ValueError, KeyError, TypeError:  # the pairs outlive a damaged description
                dated.setdefault(upload, (0, PairsFile(upload, "recovered pairs", ())))
        newest_first = sorted(dated.values(), key=lambda each: -each[0])
        return [file for _, file in newest_first if file.path.exists()]

    def keep(self, file: PairsFile, replacing: str = "") -> None:
        visitor = file.path.parent.name
        with self._lock:
            self.find(visitor, file.id)
            self.check_sets(visitor, [file.id], replacing)
            self._describe(file, time.time())
            if replacing not in ("", file.id) and not self._user(earlier := self._path(visitor, replacing)):
                self._remove(earlier)

    def check_sets(self, visitor: str, ids: Iterable[str], replacing: str = "") -> None:
        before = {path.stem for path in self.disk.listing(visitor, ".pairs")}
        if len(before - {replacing} | set(ids)) > max(MOST_SETS, len(before)):
            raise Refusal(f"You can keep {MOST_SETS} sets of pairs here: delete some first.")

    def outlive(self, run: Record) -> None:
        """Give a run's pairs a description of their own, so that they stay when it goes."""
        with self._lock, contextlib.suppress(Refusal):  # a full disk must not prevent deleting a run
            if run.pairs and run.pairs.path.exists() and not _description(run.pairs.path).exists():
                self._describe(run.pairs, run.created)

    def delete(self, visitor: str, id: str) -> None:
        with self._lock:
            if run := self._user(path := self._path(visitor, id)):
                raise Refusal(f"Run {run.id} ({run.name}) uses these pairs: delete it first.")
            self._remove(path)

    def discard(self, path: Path) -> None:
        """Remove an upload, unless it is kept."""
        with self._lock, contextlib.suppress(Refusal):  # the next sweep tries again
            if run := self._user(path):
                self.outlive(run)
            elif not _description(path).exists():
                self.disk.remove(path)
            self._arrived.pop(path, None)

    def sweep(self, seconds: float = EXPIRY_SECONDS, visitor: str = "") -> None:
        """Discard what came this long ago, from one visitor or from all."""
        for path in list(self._arrived):
            with self._lock:
                old = time.time() - self._arrived.get(path, time.time()) > seconds
                if old and visitor in ("", path.parent.name):
                    self.discard(path)

    def _path(self, visitor: str, id: str) -> Path:
        if not re.fullmatch("[0-9a-f]{32}", id):
            raise Refusal(MISSING)
        return self.disk.folder / visitor / f"{id}.upload"

    def _user(self, path: Path) -> Record | None:
        runs = self._runs_of(path.parent.name)
        return next((run for run in runs if run.pairs and path in run.pairs.paths), None)

    def _describe(self, file: PairsFile, created: float) -> None:
        self.disk.write(_description(file.path), json.dumps(file.to_json() | {"created": created}).encode())

    def _remove(self, path: Path) -> None:
        self.disk.remove(path)
        self.disk.remove(_description(path))


def _description(upload: Path) -> Path:
    return upload.with_suffix(".pairs")
