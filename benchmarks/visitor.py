"""A visitor without a browser. It keeps the widgets' values, and sends the requests that the page sends."""

import asyncio
import html
import json
import re
import secrets
from collections import defaultdict
from functools import cache

import httpx
from gradio_client.utils import apply_diff


@cache
def _page(url):
    config = httpx.get(f"{url}/config", trust_env=False, timeout=60).json()
    return {each["id"]: each["props"] for each in config["components"]}, {
        each["api_name"]: each for each in config["dependencies"]
    }


class Reply(str):
    """All the HTML that an event has shown."""

    @property
    def text(self):
        return " ".join(html.unescape(re.sub("<[^>]+>", " ", self)).split())

    @property
    def error(self):
        found = re.search('<p class="(?:error|status failed)".*?</p>', self)
        return Reply(found[0]).text if found else ""

    @property
    def has_curve(self):
        return 'class="line' in self


class Visitor:
    def __init__(self, url, token=None):
        self.props, self.events = _page(url)
        self.values = {id: props.get("value") for id, props in self.props.items()}
        self.token, self.session = token or secrets.token_hex(16), secrets.token_hex(6)
        self.http = httpx.AsyncClient(base_url=url, timeout=300, verify=False, trust_env=False)
        self._inboxes, self._waiting, self._reader = defaultdict(asyncio.Queue), set(), None

    async def __aenter__(self):
        return self

    async def __aexit__(self, *_):
        if self._reader:
            self._reader.cancel()
        await self.http.aclose()

    async def arrive(self):
        (await self.http.get("/")).raise_for_status()
        return (await asyncio.gather(self.do("open"), self.do("watch")))[1]

    async def upload(self, event, content, name, kind="pairs"):
        sent = await self.http.post(f"/lab/upload/{kind}", content=content, headers={"X-Visitor": self.token})
        self.values[self.events[event]["inputs"][1]] = json.dumps({"name": name} | sent.json())
        return await self.do(event)

    async def download(self, event, widgets=None):
        reply = await self.do(event, widgets)
        assert not reply.error, reply.error
        return await self.http.get("/" + self.values[self.events[event]["outputs"][-1]])

    async def do(self, event, widgets=None):
        return [reply async for reply in self.watch(event, widgets)][-1]

    async def watch(self, name, widgets=None):
        """Set these widgets, by label, then fire the event and give each of its replies."""
        event = self.events[name]
        by_label = {self.props[id].get("label"): id for id in event["inputs"]}
        self.values |= {by_label[label]: value for label, value in (widgets or {}).items()}
        data = [self.token, *(self.values[id] for id in event["inputs"][1:])]
        request = {"data": data, "fn_index": event["id"], "session_hash": self.session}
        id = (
            (await self.http.post("/gradio_api/queue/join", json=request))
            .raise_for_status()
            .json()["event_id"]
        )
        self._waiting.add(id)
        if not self._reader or self._reader.done():
            self._reader = asyncio.create_task(self._read())
        outputs, shown = None, {}
        while True:
            message = await self._inboxes[id].get()
            if not message["success"]:
                raise RuntimeError(message)
            data, last = message["output"]["data"], message["msg"] == "process_completed"
            outputs = data if last or outputs is None else [*map(apply_diff, outputs, data)]
            for widget, new in zip(event["outputs"], outputs, strict=True):
                if not isinstance(new, dict) or "value" in new:
                    shown[widget] = self.values[widget] = new["value"] if isinstance(new, dict) else new
            yield Reply(
                " ".join(value for value in shown.values() if isinstance(value, str) and value[:1] == "<")
            )
            if last:
                del self._inboxes[id]
                return

    async def _read(self):
        done = set()
        try:
            while self._waiting - done:
                async with self.http.stream(
                    "GET", f"/gradio_api/queue/data?session_hash={self.session}"
                ) as stream:
                    async for line in stream.raise_for_status().aiter_lines():
                        message = json.loads(line[5:]) if line else {}
                        if message.get("msg") in ("process_generating", "process_completed"):
                            self._inboxes[message["event_id"]].put_nowait(message)
                        if message.get("msg") == "process_completed":
                            done.add(message["event_id"])
        except httpx.HTTPError as error:
            for id in self._waiting - done:
                self._inboxes[id].put_nowait({"success": False, "error": repr(error)})
        self._waiting -= done
