"""What a handler sees of one open page: its state and its visitor's runs. Whatever is read is remembered,
so that a view is drawn again exactly when something that it shows has changed.
"""

import math
import time
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from typing import Any

from markupsafe import Markup

from s2s.errors import Refusal
from s2s.server.entry import Entry
from s2s.server.lab import Lab

MOST_ITEMS = 100
QUIET_AT_MOST = 1.5  # seconds between two estimates of the time left


@dataclass
class PageState:
    visitor: str
    token: str
    values: dict[str, Any]  # the browser keeps a copy, so nothing in it can be trusted
    started: set[Entry] = field(default_factory=set)  # the runs that this page set going
    effects: list[tuple[str, Any]] = field(default_factory=list)  # for the browser to do, once


class Visit:
    def __init__(self, lab: Lab, page: PageState) -> None:
        self.lab, self.page, self.visitor = lab, page, page.visitor
        self.entries_seen: set[Entry] = set()
        self.interval = math.inf
        self._read: list[tuple[Callable[[], object], object]] = []

    @property
    def stale(self) -> bool:
        return any(probe() != value for probe, value in self._read)

    def watch[T](self, probe: Callable[[], T]) -> T:
        self._read.append((probe, value := probe()))
        return value

    def keep_asking(self, seconds: float) -> None:
        """For a view that other people change: its page asks this often, even when it is idle."""
        self.interval = min(self.interval, seconds)

    def set(self, key: str, value: object) -> None:
        self.page.values[key] = value

    def effect(self, name: str, value: object = None) -> None:
        self.page.effects.append((name, value))

    def tell(self, notice: Markup) -> None:
        """It floats over the page, so that nothing moves."""
        self.effect("notice", notice)

    def go_to(self, tab: str) -> None:
        self.set("tab", tab)
        self.effect("tab", tab)

    def _value[T](self, key: str, kind: type[T], default: T) -> T:
        value = self.watch(lambda: self.page.values.get(key))
        return value if isinstance(value, kind) else default

    def text(self, key: str, default: str = "") -> str:
        return self._value(key, str, default)

    def flag(self, key: str) -> bool:
        return self._value(key, bool, False)

    def texts(self, key: str, default: Iterable[str] = ()) -> list[str]:
        return [*dict.fromkeys(map(str, self._value(key, list, [*default])[:MOST_ITEMS]))]

    def mapping(self, key: str) -> dict[str, str]:
        return {name: str(value) for name, value in self._value(key, dict, {}).items()}

    def choice(self, key: str, choices: Iterable[str]) -> str:
        """The first, unless another has been chosen."""
        choices = list(choices)
        return chosen if (chosen := self.text(key)) in choices else choices[0]

    def whole(self, key: str, low: int, high: int, default: int | None = None) -> int:
        text = self.text(key).strip()[:9]
        return max(low, min(high, int(text) if text.isdecimal() else default or low))

    def entries(self, ids: Iterable[str]) -> list[Entry]:
        """Those of these runs that still exist."""
        ids = list(ids)
        return self._watch_entries(lambda: [entry for id in ids if (entry := self._find(id))])

    def mine(self) -> list[Entry]:
        return self._watch_entries(lambda: self.lab.mine(self.visitor))

    def follow(self, entries: Sequence[Entry]) -> None:
        """Draw again at each new point too, and not only when a run starts or comes to rest."""
        self.watch(lambda: [entry.run and len(entry.run.points) for entry in entries])

    def follow_clock(self, entries: Sequence[Entry]) -> None:
        self.watch(lambda: any(entry.busy for entry in entries) and time.monotonic() // QUIET_AT_MOST)

    def _watch_entries(self, find: Callable[[], list[Entry]]) -> list[Entry]:
        entries = [entry for entry, *_ in self.watch(lambda: [*map(_at_a_glance, find())])]
        self.entries_seen.update(entries)
        return entries

    def _find(self, id: str) -> Entry | None:
        try:
            return self.lab.find(self.visitor, id)
        except Refusal:
            return None


def _at_a_glance(entry: Entry) -> tuple[Entry, object]:
    run = entry.run
    progress = run and (entry.busy or (run.step, run.ending))
    return entry, (entry.name, entry.pairs, entry.active, entry.busy, entry.unsaved, progress)
