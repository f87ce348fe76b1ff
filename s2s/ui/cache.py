"""Gradio renders the page and compresses its files anew for every browser. Here that is done once."""

import asyncio
import gzip
import re
from collections import OrderedDict
from collections.abc import Hashable
from typing import NamedTuple

from starlette.datastructures import Headers, MutableHeaders
from starlette.types import ASGIApp, Message, Receive, Scope, Send

_SAME_FOR_EVERYONE = re.compile(r"/|/theme\.css|/(assets|static|svelte)/.+\.(js|css)")
# Gradio writes the lab's address into the page, from these.
_ADDRESS = ("host", "x-forwarded-host", "x-forwarded-proto", "x-gradio-server")
MOST_REPLIES, MOST_BYTES = 500, 30_000_000


class Reply(NamedTuple):
    status: int
    headers: list[tuple[bytes, bytes]]
    body: bytes


class Cache:
    def __init__(self, app: ASGIApp) -> None:
        self.app = app
        self._replies: OrderedDict[Hashable, Reply] = OrderedDict()
        self._rendering = asyncio.Lock()  # a hall asks for the same thing at the same moment

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if not (key := _key(scope)):
            return await self.app(scope, receive, send)
        if reply := self._replies.get(key):
            self._replies.move_to_end(key)
        else:
            async with self._rendering:
                reply = self._replies.get(key) or await self._render(key, scope, receive)
        await send({"type": "http.response.start", "status": reply.status, "headers": [*reply.headers]})
        await send({"type": "http.response.body", "body": reply.body})

    async def _render(self, key: Hashable, scope: Scope, receive: Receive) -> Reply:
        messages: list[Message] = []

        async def collect(message: Message) -> None:
            messages.append(message)

        await self.app(scope, receive, collect)
        status, headers = messages[0]["status"], MutableHeaders(scope=messages[0])
        body = await asyncio.to_thread(gzip.compress, b"".join(each.get("body", b"") for each in messages), 6)
        headers.update({"content-encoding": "gzip", "content-length": str(len(body))})
        headers.add_vary_header("Accept-Encoding")
        if status != 200:
            return Reply(status, headers.raw, body)
        if "/assets/" in scope["path"]:  # their names change with their content
            headers["cache-control"] = "max-age=31536000, immutable"
        reply = self._replies[key] = Reply(status, headers.raw, body)
        kept = self._replies
        while len(kept) > MOST_REPLIES or sum(len(each.body) for each in kept.values()) > MOST_BYTES:
            kept.popitem(last=False)
        return reply


def _key(scope: Scope) -> Hashable:
    """All that the reply depends on, or nothing if it is not one to keep."""
    path = scope.get("path", "").removeprefix(scope.get("root_path", ""))
    if scope.get("method") != "GET" or not _SAME_FOR_EVERYONE.fullmatch(path):
        return None
    headers = Headers(scope=scope)
    if "gzip" not in headers.get("accept-encoding", "") or "range" in headers:
        return None
    return path, scope["scheme"], scope["query_string"], *map(headers.get, _ADDRESS)
