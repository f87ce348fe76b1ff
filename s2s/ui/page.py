"""How views and actions are joined to Gradio, and the one route that the browser talks to.

Gradio's own events keep a connection open for each tab that is waiting, of which a browser allows six, and
their replies can overwrite what a visitor has chosen meanwhile. So a page sends short requests, in turn.
"""

import asyncio
import inspect
import json
import time
from collections import OrderedDict
from collections.abc import Awaitable, Callable, Iterator
from contextlib import contextmanager
from typing import Any

import gradio as gr
from pydantic import BaseModel, Field, TypeAdapter, ValidationError
from pydantic_core import from_json, to_json
from starlette.requests import ClientDisconnect, Request
from starlette.responses import JSONResponse, Response
from starlette.routing import Route

from s2s.errors import Refusal
from s2s.server.lab import Lab
from s2s.ui.restraint import Restraint
from s2s.ui.session import Act, Draw, Region, Session
from s2s.ui.status import STARTING
from s2s.ui.transfers import Transfers
from s2s.ui.visit import PageState, Visit

File = tuple[str, Callable[[], bytes]]  # a name, and how to make the content
MOST_SESSIONS, FORGET_AFTER = 2000, 1800  # a page that is forgotten is drawn again from its browser's state
LONGEST_TEXT, LARGEST_STATE = 10_000, 200_000
# Seconds between requests. A crowd gets fewer frames, so that drawing never starves its training.
LEAST_REST, REST_FOR_A_PAGE, MOST_REST, HIDDEN_REST = 0.04, 0.015, 3.0, 20.0
NEAR_THE_FRONT = 10


class Message(BaseModel):
    page: str = Field(max_length=40)
    state: dict[str, Any] = {}  # used only if the server does not know the page
    events: list[tuple[int, str, Any]] = Field([], max_length=500)
    everything: bool = False
    hidden: bool = False


class Page:
    def __init__(self, lab: Lab, base: str = "lab") -> None:
        self.lab, self.transfers, self.tab = lab, Transfers(lab, base), ""
        self.routes = [Route(f"/{base}/page", self._exchange, methods=["POST"]), *self.transfers.routes]
        self._regions: dict[str, Region] = {}
        self._actions: dict[str, Act] = {}
        self._sessions: OrderedDict[tuple[str, str], tuple[Session, float]] = OrderedDict()
        self._restraint = Restraint()
        self._asking: OrderedDict[Session, float] = OrderedDict()
        self.on("again", lambda visit, _: None)  # for a button beside a text box, which has sent its text

    @contextmanager
    def tabs(self) -> Iterator[None]:
        switch = html("", "lab.tabsMounted(() => trigger('select'));")
        with gr.Tabs() as tabs:
            yield
        switch.select(None, outputs=tabs, js="() => ({__type__: 'update', selected: lab.wantedTab})")

    @contextmanager
    def in_tab(self, name: str) -> Iterator[None]:
        self.tab = name
        with gr.Tab(name.capitalize(), id=name, elem_id=f"tab-{name}", elem_classes="lab-tab") as frame:
            yield
        frame.select(None, js=f"() => lab.send('tab', '{name}')")

    def view(self, name: str, draw: Draw, kind: str = "") -> None:
        """A part of the tab that is being built. `draw` runs again when anything that it read has changed."""
        self._regions[id := f"{self.tab}.{name}"] = Region(self.tab, draw)
        html("", f"lab.mount({json.dumps(id)}, element, props, watch);", kind)

    def on(self, name: str, action: Act) -> None:
        """An action that awaits must read the state first: later events do not wait for it.

        An event can carry anything, so its value is checked against the type that the action gives it.
        """
        self._actions[name] = _checked(action)

    def remember(self, *keys: str) -> None:
        """Controls whose value simply goes into the state."""
        for key in keys:
            self.on(key, lambda visit, value, key=key: visit.set(key, plain(value)))  # type: ignore[misc]

    def on_download(self, name: str, file_of: Callable[[Visit, Any], File | Awaitable[File]]) -> None:
        checked = _checked(file_of)

        async def offer(visit: Visit, kind: Any) -> None:
            made = checked(visit, kind)
            file = made if isinstance(made, tuple) else await made
            visit.effect("download", [self.transfers.offer(*file), file[0]])

        self.on(name, offer)

    async def _exchange(self, request: Request) -> Response:
        try:
            message = Message.model_validate_json(await request.body())
            session = self._session(request.headers.get("x-visitor", ""), message)
        except ValidationError, Refusal, ClientDisconnect:
            return JSONResponse({"detail": "That is not a message from the lab's page."}, 422)
        await session.apply(message.events)
        views = {} if message.hidden else await session.views(message.everything)
        unsettled = session.keep_runs_going() or session.acting or session.waiting or session.stale
        effects, session.state.effects = session.state.effects, []
        return JSONResponse(
            {
                "state": session.state.values,
                "views": views,
                "waiting": session.waiting,
                "acting": bool(session.acting),
                "why": "Working…" if self.lab.pool.ready else self.lab.pool.trouble or STARTING,
                "effects": effects,
                "rest": self._rest(session, message.hidden) if unsettled else None,
                "listen": session.interval and (HIDDEN_REST if message.hidden else session.interval),
            }
        )

    def _session(self, token: str, message: Message) -> Session:
        visitor, key, now = self.lab.visitors.identify(token), (token, message.page), time.monotonic()
        session, _ = self._sessions.pop(key, (None, now))
        # A private code changes the visitor, but the page that gave it must first hear how that went.
        if not session or not (session.state.visitor == visitor or session.acting or session.state.effects):
            stored = to_json(message.state, inf_nan_mode="null")  # NaN is no JSON, and never equals itself
            values = from_json(stored) if len(stored) < LARGEST_STATE else {}
            session = Session(self.lab, PageState(visitor, token, values), self._regions, self._actions)
        self._sessions[key] = session, now
        while (
            len(self._sessions) > MOST_SESSIONS or next(iter(self._sessions.values()))[1] < now - FORGET_AFTER
        ):
            self._sessions.popitem(last=False)
        return session

    def _rest(self, session: Session, hidden: bool) -> float:
        if hidden:
            return HIDDEN_REST
        now = asyncio.get_running_loop().time()
        self._asking[session] = now
        self._asking.move_to_end(session)
        while next(iter(self._asking.values())) < now - MOST_REST:
            self._asking.popitem(last=False)
        rest = max(LEAST_REST, min(MOST_REST, REST_FOR_A_PAGE * len(self._asking)))
        # Someone who is waiting for an answer is asked back sooner. So is one who waits for a first point,
        # but less so the longer it takes, or the asking would slow the compiling.
        unbegun = [entry for entry in session.state.started if not entry.run]
        if session.waiting:
            return rest / 4
        if unbegun and self.lab.crowd.place(unbegun) <= NEAR_THE_FRONT:
            waited = time.monotonic() - max(entry.asked for entry in unbegun)
            return min(rest, max(rest, waited / 2) / 4)
        return min(MOST_REST, rest * self._restraint.factor())


def _checked(action: Callable[[Visit, Any], Any]) -> Callable[[Visit, Any], Any]:
    kind = [*inspect.signature(action).parameters.values()][1].annotation
    if kind in (inspect.Parameter.empty, object, Any):
        return action
    adapter = TypeAdapter(kind)

    def act(visit: Visit, value: object) -> Any:
        try:
            value = adapter.validate_python(value)
        except ValidationError:
            raise Refusal("The lab did not understand that: reload the page, and try again.") from None
        return action(visit, value)

    return act


def html(value: str = "", script: str = "", kind: str = "") -> gr.HTML:
    return gr.HTML(value, js_on_load=script, apply_default_css=False, elem_classes=["view", *kind.split()])


def plain(value: object) -> str | bool:
    """A control's value: text, or a tick."""
    if len(text := "" if value is None else str(value)) > LONGEST_TEXT:
        raise Refusal(f"The input is too long: it has {len(text):,} characters.")
    return value if isinstance(value, bool) else text
