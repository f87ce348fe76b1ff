"""Visitors' runs and files on disk, each visitor in a folder of their own. Nothing is ever evicted."""

import hashlib
import json
import re
import threading
import time
from dataclasses import replace
from pathlib import Path

from s2s.config.settings import Settings
from s2s.errors import Refusal
from s2s.runs import runfile
from s2s.runs.files import write_atomically
from s2s.runs.run import Arrays, Run
from s2s.server.entry import Entry, PairsFile
from s2s.server.limits import Limits

FORGET_AFTER = 1800  # seconds; an absent visitor's runs are then read from disk again


def visitor_of(token: object) -> str:
    """The browser keeps a random token. Only its hash is used here, so a folder's name opens nothing."""
    if not isinstance(token, str) or not re.fullmatch("[0-9a-f]{32}", token):
        raise Refusal("The page has not finished loading: try again, or reload it.")
    return hashlib.sha256(token.encode()).hexdigest()[:32]


class Store:
    def __init__(self, folder: Path, limits: Limits) -> None:
        self.folder, self.limits = folder, limits
        self._lock = threading.RLock()
        self._entries: dict[str, dict[str, Entry]] = {}
        self._seen: dict[str, float] = {}
        self._bytes: dict[str, int] = {}
        self._numbers: dict[str, int] = {}
        for path in folder.glob("*/*"):
            self._bytes[path.parent.name] = self._bytes.get(path.parent.name, 0) + path.stat().st_size

    def entries(self, visitor: str) -> dict[str, Entry]:
        """By id, oldest first. The dictionary is replaced and never changed, so any thread may read it."""
        self._seen[visitor] = time.monotonic()
        if (known := self._entries.get(visitor)) is not None:
            return known
        found = sorted(
            filter(None, map(self._read, (self.folder / visitor).glob("*.json"))), key=lambda e: e.created
        )
        with self._lock:
            self._forget_absent()
            return self._entries.setdefault(visitor, {entry.id: entry for entry in found})

    def megabytes(self, visitor: str) -> float:
        return self._bytes.get(visitor, 0) / 1e6

    def check_room(self, visitor: str, runs: int = 0, size: float = 0) -> None:
        if runs and len(self.entries(visitor)) + runs > self.limits.visitor_stored_runs:
            raise Refusal(
                f"You can keep {self.limits.visitor_stored_runs} runs here: delete some in the Runs tab."
            )
        if self.megabytes(visitor) + size / 1e6 > self.limits.visitor_megabytes:
            raise Refusal(
                f"Your runs and files would pass {self.limits.visitor_megabytes:g} MB, "
                "the most for one visitor: delete some in the Runs tab."
            )
        if (sum(list(self._bytes.values())) + size) / 1e6 > self.limits.server_megabytes:
            raise Refusal(
                "The server's space for runs is full: delete some of yours, or tell whoever runs it."
            )

    def add(self, entry: Entry) -> None:
        """It gets a new number: a deleted run's may still be on a slice that is in a worker."""
        with self._lock:
            known = self.entries(entry.owner)
            self._numbers[entry.owner] = 1 + max([self._numbers.get(entry.owner, 0), *map(int, known)])
            entry.id = str(self._numbers[entry.owner])
            self._entries[entry.owner] = known | {entry.id: entry}

    def describe(self, entry: Entry) -> None:
        """Write what the run's own file does not hold."""
        pairs = entry.pairs and {
            "file": entry.pairs.path.name,
            "name": entry.pairs.name,
            "options": entry.pairs.options,
        }
        record = {"name": entry.name, "created": entry.created, "group": entry.group, "pairs": pairs}
        self._write(entry, ".json", json.dumps(record | {"settings": vars(entry.settings)}).encode())

    def checkpoint(self, entry: Entry, run: Run) -> None:
        """If it cannot be written, the run stays whole in memory and the last checkpoint stays on disk."""
        try:
            if not self._path(entry, ".json").exists():
                self.describe(entry)
            self._write(entry, runfile.SUFFIX, runfile.to_bytes(run))
            entry.unsaved = ""
        except Refusal as refusal:
            entry.unsaved = str(refusal)
        entry.saved = time.monotonic()

    def save_what_is_unsaved(self) -> None:
        for entry in [entry for entries in list(self._entries.values()) for entry in entries.values()]:
            if entry.unsaved and entry.run and not entry.busy:
                self.checkpoint(entry, entry.run)

    def whole(self, entry: Entry) -> Run | None:
        """The run with its arrays."""
        run = entry.run
        if run is None or run.arrays.weights:
            return run
        return replace(run, arrays=runfile.load(self._path(entry, runfile.SUFFIX)).arrays)

    def delete(self, entry: Entry) -> None:
        with self._lock:
            kept = {id: each for id, each in self.entries(entry.owner).items() if id != entry.id}
            self._entries[entry.owner] = kept
            self._numbers[entry.owner] = max(self._numbers.get(entry.owner, 0), int(entry.id))
            for suffix in (".json", runfile.SUFFIX):
                self._remove(self._path(entry, suffix))

    def keep_file(self, visitor: str, content: bytes) -> str:
        """Store an upload, in place of any earlier one that no run uses, and return its id."""
        path = self.file(visitor, hashlib.sha256(content).hexdigest()[:32], must_exist=False)
        used = {entry.pairs.path for entry in self.entries(visitor).values() if entry.pairs}
        unused = sorted(
            set(path.parent.glob("*.upload")) - used - {path}, key=lambda each: each.stat().st_mtime
        )
        for old in unused[:-1]:  # the one before may still be in the visitor's form
            self._remove(old)
        if not path.exists():
            self._put(path, content)
        return path.stem

    def discard(self, path: Path) -> None:
        """Remove an upload, unless a run trains on it."""
        with self._lock:
            if all(
                not each.pairs or each.pairs.path != path for each in self.entries(path.parent.name).values()
            ):
                self._remove(path)

    def file(self, visitor: str, id: str, must_exist: bool = True) -> Path:
        path = self.folder / visitor / f"{id}.upload"
        if not re.fullmatch("[0-9a-f]{32}", id) or (must_exist and not path.exists()):
            raise Refusal("There are no pairs to use: upload or paste them in the Train tab.")
        return path

    def _path(self, entry: Entry, suffix: str) -> Path:
        return self.folder / entry.owner / f"{entry.id}{suffix}"

    def _write(self, entry: Entry, suffix: str, content: bytes) -> None:
        path = self._path(entry, suffix)
        self._put(path, content)
        if entry.id not in self.entries(entry.owner):  # deleted while it was being written
            self._remove(path)

    def _put(self, path: Path, content: bytes) -> None:
        visitor, growth = path.parent.name, len(content) - _size(path)
        if growth > 0:
            self.check_room(visitor, size=growth)
        write_atomically(path, content)
        with self._lock:
            self._bytes[visitor] = self._bytes.get(visitor, 0) + growth

    def _remove(self, path: Path) -> None:
        with self._lock:
            self._bytes[path.parent.name] = self._bytes.get(path.parent.name, 0) - _size(path)
            path.unlink(missing_ok=True)

    def _read(self, path: Path) -> Entry | None:
        try:
            record = json.loads(path.read_bytes())
            entry = Entry(path.stem, path.parent.name, record["name"], Settings(**record["settings"]))
            entry.created, entry.group = record["created"], record["group"]
            if pairs := record["pairs"]:
                options = tuple(
                    (name, tuple(v) if isinstance(v, list) else v) for name, v in pairs["options"]
                )
                entry.pairs = PairsFile(path.with_name(pairs["file"]), pairs["name"], options)
        except (OSError, ValueError, KeyError, TypeError):
            return None  # damaged by something else; it is left as it is
        if (saved := path.with_suffix(runfile.SUFFIX)).exists():
            try:
                entry.run = runfile.load(saved, arrays=False)
            except Refusal as refusal:
                entry.note = str(refusal)
        return entry

    def _forget_absent(self) -> None:
        for visitor, seen in list(self._seen.items()):
            entries = self._entries.get(visitor, {}).values()
            if time.monotonic() - seen > FORGET_AFTER and not any(e.busy or e.unsaved for e in entries):
                self._entries.pop(visitor, None)
                self._numbers.pop(visitor, None)
                del self._seen[visitor]


def light(run: Run) -> Run:
    return replace(run, arrays=Arrays({}))


def _size(path: Path) -> int:
    return path.stat().st_size if path.exists() else 0
