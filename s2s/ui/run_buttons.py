"""Pause, Resume and Stop, for the runs that a tab is showing. Each event says what it wants, so that one sent
twice does no more than one.
"""

from collections.abc import Callable, Sequence

from markupsafe import Markup

from s2s.server.entry import Entry
from s2s.ui.page import Page
from s2s.ui.visit import Visit
from s2s.views.controls import button
from s2s.views.markup import join


def unfinished(entries: Sequence[Entry]) -> list[Entry]:
    return [entry for entry in entries if entry.owner and not entry.ended]


class RunButtons:
    def __init__(self, page: Page, name: str, shown: Callable[[Visit], Sequence[Entry]]) -> None:
        self.name, self._shown = name, shown
        for event, action in (("pause", self._pause), ("resume", self._resume), ("stop", self._stop)):
            page.on(f"{name}.{event}", action)

    def draw(self, visit: Visit) -> Markup:
        entries = unfinished(self._shown(visit))
        paused = entries and not any(entry.active for entry in entries)
        return join(
            *(
                button(label, f"{self.name}.{label.lower()}", disabled=not entries)
                for label in ("Resume" if paused else "Pause", "Stop")
            )
        )

    def _pause(self, visit: Visit, _: object) -> None:
        for entry in unfinished(self._shown(visit)):
            visit.lab.training.pause(entry)

    def _resume(self, visit: Visit, _: object) -> None:
        visit.lab.training.resume(entries := unfinished(self._shown(visit)), visit.visitor)
        visit.page.started.update(entries)

    def _stop(self, visit: Visit, _: object) -> None:
        for entry in unfinished(self._shown(visit)):
            visit.lab.stop(entry)
