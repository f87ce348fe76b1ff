"""All that a visitor can ask of the server. Each call names the visitor, and reaches only their runs."""

import asyncio
import secrets
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from s2s.config.settings import SPECS, Settings
from s2s.data.dataset import Facts
from s2s.errors import Refusal
from s2s.experiments import pretrained
from s2s.runs import estimate, runfile
from s2s.runs.defaults import resolve, shortest_form
from s2s.runs.own_data import splits_of
from s2s.server.entry import Entry, PairsFile
from s2s.server.limits import Limits
from s2s.server.pool import Pool
from s2s.server.questions import Questions, trained
from s2s.server.store import Store, light
from s2s.server.training import Training, shape_of
from s2s.server.turns import Job
from s2s.text import normalise

LONGEST_NAME = 60
BYTES_FOR_A_PARAMETER = 16  # weights, best weights and Adam's two moments


class Lab:
    def __init__(self, home: Path, limits: Limits) -> None:
        default = resolve({})
        warm_up = Job("", "s2s.server.jobs:warm_up", (default,), shape=shape_of(default, None))
        self.limits = limits
        self.pool = Pool(limits.workers, limits.worker_megabytes, warm_up)
        self.store = Store(home / "visitors", limits)
        self.training = Training(self.pool, self.store, limits)
        self.questions = Questions(self.pool, self.store)
        self._pretrained: dict[str, Entry] = {}
        self._shared: dict[Settings, Entry] = {}

    def close(self) -> None:
        self.pool.close()
        self.training.close()
        self.store.save_what_is_unsaved()

    def mine(self, visitor: str) -> list[Entry]:
        """Newest first."""
        return list(self.store.entries(visitor).values())[::-1]

    def lesson_runs(self) -> list[Entry]:
        return [entry for entry in self._shared.values() if entry.ended]

    def pretrained(self, name: str) -> Entry:
        if name not in self._pretrained:
            run = pretrained.load(name)
            self._pretrained[name] = Entry(
                name, "", f"{name} (pretrained)", run.settings, run=run, pretrained=True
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
    ) -> list[Entry]:
        """One run, or the runs of a comparison: all of them or none. Those that they replace are stopped."""
        group, entries = secrets.token_hex(8) if len(planned) > 1 else "", []
        for settings in planned:
            self.limits.check_run(settings, facts)
            entry = Entry(
                "",
                visitor,
                _name(settings, pairs),
                settings,
                group=group,
                pairs=pairs,
                facts=facts,
                slow=slow,
            )
            entries.append(entry)
        size = BYTES_FOR_A_PARAMETER * sum(estimate.parameters(settings, facts) for settings in planned)
        self.store.check_room(visitor, len(planned), size)
        self.training.check_places(visitor, entries, replacing)
        for entry in replacing:
            self.stop(entry)
        for entry in entries:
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

    def prepare(self, settings: Settings) -> bool:
        """Compile for settings that someone is about to train with. False if that would delay anybody."""
        shape = shape_of(settings, None)
        if not settings.task_spec.generated or self.pool.holds(shape):
            return True
        if idle := self.pool.idle:
            self.pool.submit(Job("", "s2s.server.jobs:prepare", (settings,), shape=shape))
        return idle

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
        if entry.pairs:
            self.store.discard(entry.pairs.path)
        self.training.pause(entry)
        self.store.save_what_is_unsaved()  # there may be room now

    def download(self, entry: Entry) -> Callable[[], bytes]:
        run = trained(entry)
        return lambda: runfile.to_bytes((self.store.whole(entry) or run).without_pairs())

    async def upload(self, visitor: str, file_id: str, name: str) -> Entry:
        path, name = self.store.file(visitor, file_id), normalise(name)[: 2 * LONGEST_NAME]
        try:
            self.store.check_room(visitor, 1)
            run = await asyncio.to_thread(runfile.load, path, True, self.limits.parameters, name)
        finally:
            self.store.discard(path)
        if estimate.parameters(run.settings, run.facts) > 2 * self.limits.parameters:
            raise Refusal(f"{name} claims a model too large to open here.")
        await self.questions.ask(visitor, "server.jobs:check_weights", (run.to_answer(),), quick=True)
        entry = Entry("", visitor, name.removesuffix(runfile.SUFFIX)[:LONGEST_NAME], run.settings)
        self.store.add(entry)
        await asyncio.to_thread(self.store.checkpoint, entry, run)
        entry.run = run if entry.unsaved else light(run)
        return entry

    def pairs_file(self, visitor: str, id: str, name: str, options: Mapping[str, Any]) -> PairsFile:
        chosen = tuple(sorted((option, value) for option, value in options.items() if value is not None))
        return PairsFile(self.store.file(visitor, id), normalise(name)[:LONGEST_NAME], chosen)

    async def attach(self, visitor: str, id: object, file: PairsFile) -> None:
        """Give an uploaded run its pairs again."""
        entry = self.own(visitor, id)
        if entry.settings.task_spec.generated:
            raise Refusal(f"{entry.name} makes its own examples, so it needs no file.")
        if trained(entry).facts.validated:
            raise Refusal("This run had a validation file too, so go on with it on the command line.")
        options = dict(file.options) | splits_of(entry.settings)
        file = file._replace(options=tuple(sorted(options.items())))
        await self.questions.ask(visitor, "server.jobs:check_pairs", (light(trained(entry)), file))
        self.store.describe(replace(entry, pairs=file))
        entry.pairs = file

    def crowd(self, entries: Sequence[Entry]) -> tuple[int, float]:
        """How many visitors are training, and about how many seconds these runs have left."""
        work: dict[str, float] = {}
        left = {entry: job.seconds_left for entry in self.training.busy() if (job := entry.job)}
        for entry, seconds in left.items():
            work[entry.payer] = work.get(entry.payer, 0) + seconds
        own = [left.get(entry, 0) for entry in entries]
        # Turns are equal, so each other visitor takes as much as these runs do, or finishes first.
        shared = sum(min(seconds, sum(own)) for seconds in work.values()) / self.pool.trainers
        return len(work), max(shared, max(own))


def _name(settings: Settings, pairs: PairsFile | None) -> str:
    """The main settings, and the first few others that are not the defaults."""
    main = ("task", "model", "length", "hidden", *settings.task_spec.options)
    others = [
        f"{name} {value}".replace("_", " ")
        for name, value in shortest_form(settings).items()
        if name not in main
    ]
    return ", ".join(
        [settings.model, pairs.name if pairs else settings.topic, f"hidden {settings.hidden}", *others[:2]]
    )
