"""One open page. Its events change its state, in the order that they happened; its views follow the state.

Slow work runs beside the requests and never inside one, so a page holds no connection while it waits.
"""

import asyncio
import inspect
import math
import time
import traceback
from collections.abc import Awaitable, Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

from markupsafe import Markup

from s2s.errors import Refusal
from s2s.server.lab import Lab
from s2s.ui.visit import PageState, Visit
from s2s.views.markup import error

Draw = Callable[[Visit], Markup | Awaitable[Markup]]
Act = Callable[[Visit, Any], Awaitable[None] | None]
WAIT_SECONDS = 0.08  # most views are ready by then, and come with the reply to their event
ABANDONED_SECONDS = 8.0  # nobody has asked for this long, so nobody is waiting
CLOSED_SECONDS = 90.0  # a hidden tab may still be waiting for a download, and asks only once a minute


class Region(NamedTuple):
    tab: str  # empty for one that shows whichever tab is open
    draw: Draw


@dataclass
class Drawing:
    visit: Visit
    task: asyncio.Task[Markup]
    sent: bool = False


class Session:
    def __init__(
        self, lab: Lab, state: PageState, regions: Mapping[str, Region], actions: Mapping[str, Act]
    ) -> None:
        self.lab, self.state, self._regions, self._actions = lab, state, regions, actions
        self.last_event = 0
        self._drawings: dict[str, Drawing] = {}
        self._acting: dict[str, asyncio.Task[Markup]] = {}
        self._timers: dict[float, asyncio.TimerHandle] = {}

    async def apply(self, events: Sequence[tuple[int, str, Any]]) -> None:
        """The browser sends an event until it is answered, so one may come twice."""
        self._unless_asked_again(CLOSED_SECONDS, self._abandon_actions)
        for number, name, value in events:
            if number > self.last_event:
                self.last_event = number
                if earlier := self._acting.get(name):
                    earlier.cancel()
                if name in self._actions:
                    self._acting[name] = asyncio.create_task(self._act(self._actions[name], value))
                    # It reads the state as it is now, before the next event changes it.
                    await asyncio.sleep(0)
        if events:  # whatever the visitor does, a view that was refused gets another try
            self._drawings = {id: each for id, each in self._drawings.items() if not _refused(each)}

    async def views(self, everything: bool) -> dict[str, Markup]:
        """Those of the open tab that have changed. `everything` is for a browser that has missed a reply."""
        if everything:
            for drawing in self._drawings.values():
                drawing.sent = False
        deadline = time.monotonic() + WAIT_SECONDS
        if acting := self.acting:
            await asyncio.wait(acting, timeout=WAIT_SECONDS)
        self._redraw()
        if pending := [self._drawings[id].task for id in self.waiting]:
            await asyncio.wait(pending, timeout=max(0.001, deadline - time.monotonic()))
        self._unless_asked_again(ABANDONED_SECONDS, self._abandon_views)
        ready = {id: each for id, each in self._drawings.items() if each.task.done() and not each.sent}
        for drawing in ready.values():
            drawing.sent = True
        return {id: drawing.task.result() for id, drawing in ready.items()}

    @property
    def waiting(self) -> list[str]:
        return [id for id, drawing in self._drawings.items() if not drawing.task.done()]

    @property
    def acting(self) -> list[asyncio.Task[Markup]]:
        return [task for task in self._acting.values() if not task.done()]

    @property
    def stale(self) -> bool:
        return any(drawing.visit.stale for drawing in self._open_drawings())

    @property
    def interval(self) -> float | None:
        """The seconds until an idle page should ask again, if it should at all."""
        least = min((drawing.visit.interval for drawing in self._open_drawings()), default=math.inf)
        return least if least < math.inf else None

    def keep_runs_going(self) -> bool:
        """A run that no page shows pauses by itself. True if any of this page's is training."""
        self.state.started = {entry for entry in self.state.started if entry.busy}
        seen = (entry for drawing in self._open_drawings() for entry in drawing.visit.entries_seen)
        training = self.state.started | {entry for entry in seen if entry.busy}
        for entry in training:
            entry.watched = time.monotonic()
        return bool(training)

    def _open_drawings(self) -> list[Drawing]:
        return [drawing for id, drawing in self._drawings.items() if self._is_open(id)]

    def _is_open(self, id: str) -> bool:
        return self._regions[id].tab in ("", self.state.values.get("tab", "train"))

    def _redraw(self) -> None:
        for id, region in self._regions.items():
            drawing, is_open = self._drawings.get(id), self._is_open(id)
            if drawing and (drawing.visit.stale if is_open else not drawing.task.done()):
                self._drawings.pop(id).task.cancel()
            if is_open and id not in self._drawings:
                visit = Visit(self.lab, self.state)
                self._drawings[id] = Drawing(visit, asyncio.create_task(_guarded(region.draw, visit)))

    async def _act(self, action: Act, value: Any) -> Markup:
        visit = Visit(self.lab, self.state)
        if refusal := await _guarded(action, visit, value):
            visit.tell(refusal)
        return refusal

    def _unless_asked_again(self, seconds: float, abandon: Callable[[], None]) -> None:
        if timer := self._timers.get(seconds):
            timer.cancel()
        self._timers[seconds] = asyncio.get_running_loop().call_later(seconds, abandon)

    def _abandon_views(self) -> None:
        for id in self.waiting:
            self._drawings.pop(id).task.cancel()

    def _abandon_actions(self) -> None:
        for task in self.acting:
            task.cancel()


class _Refused(Markup):
    """Shown in place of a view."""


def _refused(drawing: Drawing) -> bool:
    return drawing.task.done() and isinstance(drawing.task.result(), _Refused)


async def _guarded(handler: Callable[..., Any], *arguments: Any) -> Markup:
    try:
        result = handler(*arguments)
        return (await result if inspect.isawaitable(result) else result) or Markup()
    except Refusal as refusal:
        return _Refused(error(refusal))
    except Exception as failure:
        traceback.print_exc()
        return _Refused(error(f"The lab could not do that ({type(failure).__name__}); its log says why."))
