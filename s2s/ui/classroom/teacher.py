"""The teacher's page. Its views, actions and downloads are on routes of their own, which all need the key."""

from collections import Counter
from urllib.parse import unquote

from markupsafe import Markup
from starlette.middleware import Middleware
from starlette.requests import Request
from starlette.responses import JSONResponse
from starlette.routing import Route
from starlette.types import ASGIApp, Receive, Scope, Send

from s2s.server.classroom import roster
from s2s.server.classroom.address import Listening
from s2s.server.classroom.key import SHORTEST, VARIABLE, TeacherKey
from s2s.server.lab import Lab
from s2s.ui.classroom import challenge, experiment, hand_in, joining, poll, sending, students
from s2s.ui.classroom.shared import room_of
from s2s.ui.page import Page, html
from s2s.ui.visit import Visit
from s2s.views import classroom, controls
from s2s.views.markup import join, note, status, tag
from s2s.workers.machine import on_a_space

BASE = "lab/teacher"
INTERVAL = 0.25
TABS = {
    "predict": poll.build,
    "settings": sending.build,
    "experiment": experiment.build,
    "challenge": challenge.build,
    "hand-in": hand_in.build,
    "students": students.build,
}
ON_A_SPACE = "A Space's disk is wiped when it restarts, and the class with it: export it before you leave."


class KeyCheck:
    def __init__(self, app: ASGIApp, key: TeacherKey) -> None:
        self.app, self._key = app, key

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        tried = unquote(Request(scope).headers.get("x-teacher-key", "")).strip()
        if self._key.opens(tried):
            return await self.app(scope, receive, send)
        why = "That is not the teacher's key." if tried else "This page needs the teacher's key."
        if not self._key.text:
            why = (
                f"To teach here, give the Space a secret named {VARIABLE}, of {SHORTEST} characters or more."
            )
        await JSONResponse({"detail": why}, 403)(scope, receive, send)


def build(lab: Lab, key: TeacherKey, listening: Listening) -> list[Route]:
    page = fill(Page(lab, BASE), listening)
    guard = [Middleware(KeyCheck, key)]
    return [Route(each.path, each.endpoint, methods=each.methods, middleware=guard) for each in page.routes]


def fill(page: Page, listening: Listening) -> Page:
    html(_lock(), kind="lock")
    page.view("heading", _heading, "heading")
    with page.tabs():
        with page.in_tab("join"):
            joining.build(page, listening)
        for name, build_tab in TABS.items():
            with page.in_tab(name):
                build_tab(page)
    page.remember("tab")
    for event in ("open", "reopen"):
        page.on(event, lambda visit, _: visit.go_to(visit.choice("tab", ("join", *TABS))))
    return page


def _lock() -> Markup:
    box = tag("input", type="password", id="teacher-key", autocomplete="current-password", required=True)
    return tag(
        "form.narrow",
        tag("h2", "The teacher's page"),
        tag("p", role="alert"),
        note("Open the private link that the lab printed when it started, or give the key."),
        controls.field("Teacher's key", "teacher-key", box),
        tag("button.primary", "Unlock"),
    )


def _heading(visit: Visit) -> Markup:
    visit.keep_asking(INTERVAL)
    room = room_of(visit)
    warning = status(ON_A_SPACE, "fair") if on_a_space() else ""
    if not (the_class := room.the_class):
        return join(joining.starting(visit), warning)
    counts = visit.watch(lambda: Counter(line.doing for line in roster.lines(visit.lab, room)))
    present = tag("span", tag("b", counts.total() - counts["away"]), f" of {counts.total()} here")
    doing = (students.badge(name, f"{counts[name]} {name}") for name in roster.DOINGS[:3] if counts[name])
    code = tag("span", "Code ", tag("b.text", classroom.spaced(the_class.code))) if the_class.joining else ""
    links = (
        tag("a", "Open the lab", href=".", target="_blank", rel="noopener"),
        tag("button.small", "Lock this page", type="button", data_lock=True),
    )
    return join(
        tag("header.started", tag("h1", the_class.name), tag("p.glance", present, *doing), code, *links),
        warning,
    )
