"""All that a visitor can ask of the server. Each call names the visitor, and reaches only their runs."""

import asyncio
import secrets
import threading
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import filelock

from s2s.config.settings import SPECS, Settings
from s2s.data.dataset import Facts
from s2s.errors import Refusal
from s2s.experiments import pretrained
from s2s.runs import estimate, runfile
from s2s.runs.defaults import resolve
from s2s.server import names
from s2s.server.ahead import Ahead
from s2s.server.classroom.experiment import Collector
from s2s.server.classroom.room import Room
from s2s.server.cluster import Cluster
from s2s.server.course import Course
from s2s.server.crowd import Crowd
from s2s.server.entry import Entry, PairsFile
from s2s.server.limits import Limits
from s2s.server.pictures import Pictures
from s2s.server.pool import Pool
from s2s.server.questions import Questions, trained
from s2s.server.scheduler import Job
from s2s.server.store import Store, light
from s2s.server.training import Training, shape_of
from s2s.server.visitors import Visitors
from s2s.text import normalise

LONGEST_NAME, LONGEST_UPLOADED_NAME = 60, 200
TIDY_SECONDS = 5.0
BYTES_FOR_A_PARAMETER = 16  # weights, best weights and Adam's two moments


class Lab:
    def __init__(
        self, home: Path, limits: Limits, course: Course | None = None, cluster: Cluster | None = None
    ) -> None:
        default = resolve({})
        warm_up = Job("", "s2s.server.jobs:warm_up", (default,), shape=shape_of(default, None))
        self.limits, self._claim = limits, _claim(home)
        self.course, self.room = course or Course(), Room(home)
        self.collector = Collector(self.room, self.mine)
        self.store = Store(home / "visitors", limits)
        self.visitors = Visitors(self.store.folder, self._bring_along)
        self.pool = Pool(limits, warm_up, cluster)
        self.training = Training(self.pool, self.store, limits)
        self.ahead = Ahead(self.pool)
        self.crowd = Crowd(self.pool, self.training)
        self.questions = Questions(self.pool, self.store)
        self.pictures = Pictures(self.questions)
        self._pretrained: dict[str, Entry] = {}
        self._shared: dict[Settings, Entry] = {}
        self._closed = threading.Event()
        self._tidying = threading.Thread(target=self._tidy, daemon=True)
        self._tidying.start()

    def close(self) -> None:
        self._closed.set()
        self.pool.close()
        self.training.close()
        self._tidying.join()
        self.store.save_what_is_unsaved()
        self.room.database.close()
        self._claim.release()

    def _tidy(self) -> None:
        while not self._closed.wait(TIDY_SECONDS):
            self.store.tidy()

    def _bring_along(self, source: str, target: str) -> None:
        try:
            self.store.copy(source, target)
        except Refusal as refusal:
            raise Refusal(
                f"This browser's runs and pairs cannot be added to that code's. {refusal}"
            ) from None
        for entry in self.mine(source):
            self.training.pause(entry)

    def mine(self, visitor: str) -> list[Entry]:
        """Newest first."""
        return list(self.store.entries(visitor).values())[::-1]

    def plan_of(self, entry: Entry) -> list[Settings]:
        """Every run that was planned with this one. For a record with no plan, those that are left."""
        if entry.planned or not entry.group:
            return list(entry.planned or [entry.settings])
        return [e.settings for e in self.store.entries(entry.owner).values() if e.group == entry.group]

    def lesson_runs(self) -> list[Entry]:
        return [entry for entry in self._shared.values() if entry.ended]

    def pretrained(self, name: str) -> Entry:
        if name not in self._pretrained:
            run = pretrained.load(name)
            self._pretrained[name] = Entry(
                name, "", names.of_pretrained()[name], run.settings, run=run, pretrained=True
            )
        return self._pretrained[name]

    def find(self, visitor: str, id: object) -> Entry:
        id = str(id)
        if id in pretrained.NAMES:
            return self.pretrained(id)
        shared = (entry for entry in self._shared.values() if entry.id == id)
        if not (entry := next(shared, None) or self.store.entries(visitor).get(id)):
            raise Refusal("That run is not among yours: it may have been deleted. Choose another.")
        return entry

    def own(self, visitor: str, id: object) -> Entry:
        if not (entry := self.find(visitor, id)).owner:
            raise Refusal(f"{entry.name} is everyone's and stays as it is: train a run of your own first.")
        return entry

    def start(
        self,
        visitor: str,
        planned: Sequence[Settings],
        pairs: PairsFile | None = None,
        facts: Facts | None = None,
        slow: bool = False,
        one_epoch: bool = False,
        replacing: Sequence[Entry] = (),
        input: str = "",
    ) -> list[Entry]:
        """One run, or the runs of a comparison: all of them or none. Those that they replace are stopped."""
        for settings in planned:
            self.limits.check_run(settings, facts)
        entries = [
            Entry("", visitor, name, settings, pairs=pairs, facts=facts, slow=slow, input=input)
            for name, settings in zip(names.of_plan(planned, pairs, facts), planned, strict=True)
        ]
        if len(planned) > 1:
            group = secrets.token_hex(8)
            for entry in entries:
                entry.group, entry.planned = group, tuple(planned)
        size = BYTES_FOR_A_PARAMETER * sum(estimate.parameters(settings, facts) for settings in planned)
        self.store.check_room(visitor, len(planned), size)
        self.training.check_places(visitor, entries, replacing)
        for entry in replacing:
            self.stop(entry)
        for entry in entries:
            entry.trained_here = True
            self.store.add(entry)
        self.training.resume(entries, visitor, one_epoch)
        for entry in entries:
            try:
                self.store.describe(entry)
            except Refusal as refusal:
                entry.unsaved = str(refusal)
        return entries

    def stop(self, entry: Entry) -> None:
        """It keeps what it has learned. One that never began is dropped."""
        self.training.stop(entry)
        if not entry.run and not entry.busy:
            self.store.delete(entry)

    def share(self, visitor: str, name: str, settings: Settings) -> Entry:
        """The one run that serves everyone who asks for these settings, since they give the same weights."""
        entry = self._shared.get(settings) or Entry(f"lesson-{len(self._shared)}", "", name, settings)
        if not entry.ended and not entry.busy:
            self.training.resume([entry], visitor)
        self._shared[settings] = entry
        return entry

    def shared(self, settings: Settings) -> Entry | None:
        return self._shared.get(settings)

    def train_further(self, visitor: str, id: object, epochs: object) -> Entry:
        entry, more = self.own(visitor, id), SPECS["epochs"].read(epochs)
        trained(entry)
        self.training.resume([entry], visitor, more=more)
        return entry

    def rename(self, visitor: str, id: object, name: str) -> None:
        entry, name = self.own(visitor, id), normalise(name)
        if not 0 < len(name) <= LONGEST_NAME:
            raise Refusal(f"A name has 1 to {LONGEST_NAME} characters, not {len(name)}.")
        self.store.describe(replace(entry, name=name))
        entry.name = name

    def delete(self, visitor: str, id: object) -> None:
        entry = self.own(visitor, id)
        self.store.delete(entry)
        self.training.abandon(entry)
        self.store.save_what_is_unsaved()  # there may be room now

    def download(self, entry: Entry) -> Callable[[], bytes]:
        run = trained(entry)
        return lambda: runfile.to_bytes(
            replace(self.store.whole(entry) or run, name=entry.name).without_pairs()
        )

    async def upload(self, visitor: str, file_id: str, name: str) -> Entry:
        path, name = self.store.uploads.find(visitor, file_id), normalise(name)[:LONGEST_UPLOADED_NAME]
        try:
            self.store.check_room(visitor, 1)
            run = await asyncio.to_thread(runfile.load, path, True, self.limits.parameters, name)
        finally:
            await asyncio.to_thread(self.store.uploads.discard, path)
        if estimate.parameters(run.settings, run.facts) > 2 * self.limits.parameters:
            raise Refusal(f"{name} claims a model too large to open here.")
        await self.questions.check_weights(visitor, run)
        name = normalise(run.name)[:LONGEST_UPLOADED_NAME] or name.removesuffix(runfile.SUFFIX)
        entry = Entry("", visitor, name, run.settings)
        await asyncio.to_thread(self.store.insert, entry, run)
        return entry

    def pairs_file(self, visitor: str, id: str, name: str, options: Mapping[str, Any]) -> PairsFile:
        path = self.store.uploads.find(visitor, id)
        return PairsFile(path, normalise(name)[:LONGEST_NAME], ()).read_with(options)

    def course_pairs(self, visitor: str, name: str) -> PairsFile:
        """A copy of one of the course's data sets, so that runs on it outlast the course folder."""
        if not (data := self.course.data.get(name)):
            raise Refusal("The course has no such data set: reload the page.")
        return self.pairs_file(visitor, self.store.keep_file(visitor, data.content), name, data.options)

    def pairs_files(self, visitor: str) -> list[PairsFile]:
        """The visitor's kept sets of pairs, newest first."""
        return self.store.uploads.kept(visitor)

    def keep_pairs(self, visitor: str, file: PairsFile, replacing: str = "") -> None:
        """`replacing` is the id of an earlier draft, which goes unless a run uses it."""
        self.store.uploads.keep(file._replace(path=self.store.uploads.find(visitor, file.id)), replacing)

    def delete_pairs(self, visitor: str, id: str) -> None:
        self.store.uploads.delete(visitor, id)

    async def attach(self, visitor: str, id: object, file: PairsFile) -> None:
        """Give an uploaded run its pairs again."""
        entry = self.own(visitor, id)
        if entry.settings.task_spec.generated:
            raise Refusal(f"{entry.name} makes its own examples, so it needs no file.")
        if trained(entry).facts.validated and not file.validation:
            raise Refusal(
                "This run had a validation file too: give both files in the Train tab, then choose them here."
            )
        file = await self.questions.check_pairs(visitor, light(trained(entry)), file)
        self.store.describe(replace(entry, pairs=file))
        entry.pairs = file


def _claim(home: Path) -> filelock.BaseFileLock:
    """Two servers would give out the same ids. The system frees the lock however this process ends."""
    lock = filelock.FileLock(home / "server.lock", blocking=False, thread_local=False)
    try:
        lock.acquire()
    except filelock.Timeout:
        raise Refusal(
            f"Another Seq2Seq Lab is already serving from {home}: stop it, or set S2S_HOME to another folder."
        ) from None
    except OSError as error:
        raise Refusal(f"Nothing can be saved in {home} ({error.strerror}): set S2S_HOME.") from None
    return lock
