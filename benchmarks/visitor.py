"""A visitor without a browser. It sends the page's events, and keeps the views that come back."""

import asyncio
import html
import re
import secrets
import time
from functools import cached_property

import httpx


class Screen(str):
    """The HTML of the open tab, and of any notice over it."""

    @property
    def text(self):
        return " ".join(html.unescape(re.sub("<[^>]+>", " ", re.sub("</?span[^>]*>", "", self))).split())

    @property
    def error(self):
        found = re.search('<p class="(?:error|status failed)".*?</p>', self)
        return Screen(found[0]).text if found else ""

    @property
    def has_curve(self):
        return 'class="line' in self

    @property
    def status(self):
        found = re.search('<p class="status.*?</p>', self)
        return Screen(found[0]).text if found else ""


class Visitor:
    base = "/lab"

    def __init__(self, url, token=None):
        self.token, self.page = token or secrets.token_hex(16), secrets.token_hex(8)
        self.url, self.latest_wait = url, 0.0
        self.state, self.views, self.effects, self._count = {}, {}, {}, 0

    @cached_property
    def http(self):
        return httpx.AsyncClient(
            base_url=self.url, headers={"X-Visitor": self.token}, timeout=300, verify=False, trust_env=False
        )

    async def __aenter__(self):
        return self

    async def __aexit__(self, *_):
        await self.http.aclose()

    async def load(self):
        (await self.http.get("/")).raise_for_status()

    async def send(self, message):
        return (await self.http.post(f"{self.base}/page", json=message)).raise_for_status().json()

    async def arrive(self, query=""):
        await self.load()
        return await self.do({"open": query})

    async def upload(self, event, content, name, kind="pairs"):
        sent = await self.http.post(f"/lab/upload/{kind}", content=content)
        return await self.do({event: {"name": name} | sent.json()})

    async def download(self, event, kind=None):
        screen = await self.do({event: kind})
        assert "download" in self.effects, screen.error
        return await self.http.get("/" + self.effects["download"][0])

    async def do(self, *events):
        """The screen once nothing more is happening."""
        return [screen async for screen in self.watch(*events)][-1]

    async def until(self, words, *events):
        async for screen in self.watch(*events):
            if words in screen.text:
                return screen
        raise AssertionError(f"{words!r} never came: {screen.status} {screen.error}")

    async def watch(self, *events):
        """Each event is a name, or values by name. Gives the screen after each reply."""
        named = [
            pair for each in events for pair in ({each: None} if isinstance(each, str) else each).items()
        ]
        numbered = [(self._count + n, *pair) for n, pair in enumerate(named, 1)]
        self._count, self.effects = self._count + len(numbered), {}
        while True:
            asked = time.monotonic()
            reply = await self.send({"page": self.page, "state": self.state, "events": numbered})
            self.state, numbered, self.latest_wait = reply["state"], [], time.monotonic() - asked
            self.views |= reply["views"] | dict.fromkeys(reply["waiting"], "")
            self.effects |= dict(reply["effects"])
            tab = self.state.get("tab", "train")
            shown = (view for id, view in self.views.items() if id.startswith(f"{tab}."))
            yield Screen(" ".join([self.effects.get("notice", ""), *shown]))
            if reply["rest"] is None:
                return
            await asyncio.sleep(reply["rest"])


def choosing(form="train", **settings):
    """The events of a visitor who sets these. The task goes first, since it resets the others."""
    ordered = sorted(settings.items(), key=lambda pair: pair[0] not in ("task", "recipe"))
    return {f"{form}.{name}": value for name, value in ordered}


def lesson_step(step, seed):
    """The events that run one experiment of the lesson."""
    place = {"lesson.unit": step.unit, "lesson.step": step.number, "lesson.seed": seed}
    return {"tab": "lesson"} | place, "lesson.run"
