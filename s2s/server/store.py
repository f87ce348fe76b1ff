"""Visitors' runs on disk, each visitor in a folder of their own. No run is ever evicted."""

import logging
import threading
import time
from dataclasses import replace
from pathlib import Path

from s2s.errors import Refusal
from s2s.runs import runfile
from s2s.runs.run import Arrays, Run
from s2s.server.disk import Disk
from s2s.server.entry import Entry
from s2s.server.limits import Limits
from s2s.server.record import read_fields
from s2s.server.uploads import GRACE_SECONDS, Uploads

FORGET_AFTER = 1800  # seconds; an absent visitor's runs are then read from disk again
SUFFIXES = (runfile.SUFFIX, ".json")


class Store:
    def __init__(self, folder: Path, limits: Limits) -> None:
        self.folder, self.limits, self.disk = folder, limits, Disk(folder, limits)
        self.uploads = Uploads(self.disk, lambda visitor: self.entries(visitor).values())
        self._lock = threading.RLock()
        self._entries: dict[str, dict[str, Entry]] = {}
        self._seen: dict[str, float] = {}
        self._numbers: dict[str, int] = {}  # each visitor's highest id, of damaged and deleted runs too

    def entries(self, visitor: str) -> dict[str, Entry]:
        """By id, oldest first. The dictionary is replaced and never changed, so any thread may read it."""
        self._seen[visitor] = time.monotonic()
        if (known := self._entries.get(visitor)) is not None:
            return known
        numbers = sorted({int(path.stem) for path in self.disk.listing(visitor, *SUFFIXES)})
        found = [entry for number in numbers if (entry := self._read(visitor, str(number)))]
        with self._lock:
            self._numbers.setdefault(visitor, max(numbers, default=0))
            return self._entries.setdefault(visitor, {entry.id: entry for entry in found})

    def megabytes(self, visitor: str) -> float:
        return self.disk.megabytes(visitor)

    def check_room(self, visitor: str, runs: int = 0, size: float = 0) -> None:
        if runs and len(self.entries(visitor)) + runs > self.limits.visitor_stored_runs:
            raise Refusal(
                f"You can keep {self.limits.visitor_stored_runs} runs here: delete some in the Runs tab."
            )
        try:
            self.disk.check_room(visitor, size)
        except Refusal:
            self.uploads.sweep(GRACE_SECONDS, visitor)
            self.disk.check_room(visitor, size)

    def keep_file(self, visitor: str, content: bytes) -> str:
        """Store an upload and return its id. It expires unless it is kept as a set of pairs."""
        self.check_room(visitor, size=len(content))
        return self.uploads.receive(visitor, content)

    def add(self, entry: Entry) -> None:
        """It gets a new number: a deleted run's may still be on a slice that is in a worker."""
        with self._lock:
            known = self.entries(entry.owner)
            self._numbers[entry.owner] += 1
            entry.id = str(self._numbers[entry.owner])
            self._entries[entry.owner] = known | {entry.id: entry}

    def describe(self, entry: Entry) -> None:
        """Write what the run's own file does not hold."""
        self._write(entry, ".json", entry.to_bytes())

    def checkpoint(self, entry: Entry) -> None:
        """If it cannot be written, the run stays whole in memory and the last checkpoint stays on disk."""
        with entry.saving:
            try:
                if not self._path(entry, ".json").exists():
                    self.describe(entry)
                if (run := entry.run) and run.arrays.weights:
                    self._write(entry, runfile.SUFFIX, runfile.to_bytes(run))
                entry.unsaved = ""
            except Refusal as refusal:
                entry.unsaved = str(refusal)
            entry.saved = time.monotonic()

    def save_what_is_unsaved(self) -> None:
        for entry in [entry for entries in list(self._entries.values()) for entry in entries.values()]:
            if entry.unsaved and not entry.busy:
                self.checkpoint(entry)

    def tidy(self) -> None:
        """What is due every few seconds."""
        self.uploads.sweep()
        self.save_what_is_unsaved()
        with self._lock:
            for visitor, seen in list(self._seen.items()):
                entries = self._entries.get(visitor, {}).values()
                if time.monotonic() - seen > FORGET_AFTER and not any(e.busy or e.unsaved for e in entries):
                    self._entries.pop(visitor, None)
                    self._numbers.pop(visitor, None)
                    del self._seen[visitor]

    def whole(self, entry: Entry) -> Run | None:
        """The run with its arrays."""
        run = entry.run
        if run is None or run.arrays.weights:
            return run
        return replace(run, arrays=runfile.load(self._path(entry, runfile.SUFFIX)).arrays)

    def delete(self, entry: Entry) -> None:
        with entry.saving:
            for suffix in SUFFIXES:
                self.disk.remove(self._path(entry, suffix))
            self.uploads.outlive(entry)
            with self._lock:
                kept = {id: each for id, each in self.entries(entry.owner).items() if id != entry.id}
                self._entries[entry.owner] = kept

    def copy(self, source: str, target: str) -> None:
        """Give one visitor copies of another's runs and pairs, less those that they have already."""

        def version(entry: Entry) -> object:
            return entry.created, entry.settings, entry.run and entry.run.step

        had = {version(entry) for entry in self.entries(target).values()}
        entries = [entry for entry in self.entries(source).values() if version(entry) not in had]
        known = {file.id for file in self.uploads.kept(target)}
        sets = [file for file in self.uploads.kept(source) if file.id not in known]
        paths = [self._path(e, suffix) for e in entries for suffix in SUFFIXES] + [file.path for file in sets]
        if not paths:
            return
        self.check_room(target, len(entries), sum(path.stat().st_size for path in paths if path.exists()))
        self.uploads.check_sets(target, (file.id for file in sets))
        for file in reversed(sets):
            self.keep_file(target, file.path.read_bytes())
            self.uploads.keep(file.moved_to(self.folder / target))
        for entry in entries:
            pairs = entry.pairs and entry.pairs.moved_to(self.folder / target)
            copy = Entry("", target, entry.name, entry.settings, entry.created, entry.group, entry.planned)
            copy.pairs, copy.facts, copy.trained_here = pairs, entry.facts, entry.trained_here
            self.insert(copy, self.whole(entry))

    def insert(self, entry: Entry, run: Run | None) -> None:
        """Add and save a run that was trained elsewhere."""
        entry.run = run
        self.add(entry)
        self.checkpoint(entry)
        if run and not entry.unsaved and not entry.busy:
            entry.run = light(run)

    def _path(self, entry: Entry, suffix: str) -> Path:
        return self.folder / entry.owner / f"{entry.id}{suffix}"

    def _write(self, entry: Entry, suffix: str, content: bytes) -> None:
        with entry.saving:
            if entry.id in self.entries(entry.owner):  # or else it was deleted while it trained
                self.disk.write(self._path(entry, suffix), content)

    def _read(self, visitor: str, id: str) -> Entry | None:
        """Either of a run's two files is enough to list it."""
        saved = self.folder / visitor / f"{id}{runfile.SUFFIX}"
        fields = read_fields(saved.with_suffix(".json"))
        try:
            if saved.exists():
                run = runfile.load(saved, arrays=False)
                name = run.name or f"{run.settings.model}, {run.settings.topic} (recovered)"
                known = {"name": name, "settings": run.settings, "created": saved.stat().st_mtime}
                fields = known | fields | {"run": run}
        except Refusal as refusal:
            fields["note"] = str(refusal)
        except Exception:  # one run must never hide the others
            logging.exception("%s cannot be read", saved)
            fields["note"] = f"{saved.name} is damaged."
        return Entry(id, visitor, **fields) if "settings" in fields else None


def light(run: Run) -> Run:
    return replace(run, arrays=Arrays({}))
