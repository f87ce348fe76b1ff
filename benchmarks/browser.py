"""A visitor who fetches what a browser does, cheaply, since a hall of them shares the lab's cores."""

import asyncio
import json
import shutil
from urllib.parse import urlsplit

from playwright.sync_api import sync_playwright
from pydantic_core import from_json

from benchmarks.visitor import Visitor

CONNECTIONS = 6  # a browser's, to one host


def fetched_by_chromium(url):
    """The paths that a real browser asks for, from an empty cache until the first screen is drawn."""
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(
            executable_path=shutil.which("chromium"), args=["--disable-background-networking"]
        )
        page, asked = browser.new_page(), []
        page.on("request", lambda request: request.method == "GET" and asked.append(request.url))
        page.goto(url)
        page.wait_for_selector(".stage")
        page.wait_for_load_state("networkidle")
        browser.close()
    return [each.removeprefix(url) for each in asked if each.startswith(url)]


class Connection:
    def __init__(self, url):
        self.address, self.reader, self.writer = urlsplit(url), None, None

    def close(self):
        if self.writer:
            self.writer.close()

    async def ask(self, request, headers="", body=b""):
        """As a browser does, it connects again if the server has closed a connection that lay idle."""
        head = (
            f"{request} HTTP/1.1\r\nHost: {self.address.netloc}\r\nAccept-Encoding: gzip, deflate\r\n"
            f"Content-Length: {len(body)}\r\n{headers}\r\n"
        )
        if self.writer and not self.reader.at_eof():
            try:
                return await self._exchange(head.encode() + body)
            except asyncio.IncompleteReadError, ConnectionError:
                pass
        self.close()
        self.reader, self.writer = await asyncio.open_connection(self.address.hostname, self.address.port)
        return await self._exchange(head.encode() + body)

    async def _exchange(self, request):
        self.writer.write(request)
        head = (await self.reader.readuntil(b"\r\n\r\n")).lower()
        assert head.startswith(b"http/1.1 200"), head
        if b"content-length:" in head:
            return await self.reader.readexactly(int(head.partition(b"content-length:")[2].split()[0]))
        body = b""
        while size := int(await self.reader.readline(), 16):
            body += (await self.reader.readexactly(size + 2))[:-2]
        await self.reader.readline()
        return body


class Browser(Visitor):
    def __init__(self, url, paths):
        super().__init__(url)
        self.paths, self.connections = paths, [Connection(url) for _ in range(CONNECTIONS)]

    async def __aexit__(self, *_):
        for connection in self.connections:
            connection.close()

    async def load(self):
        page, *rest = self.paths
        await self.connections[0].ask(f"GET {page}")
        waiting = iter(rest)

        async def fetch(connection):
            for path in waiting:
                await connection.ask(f"GET {path}")

        await asyncio.gather(*map(fetch, self.connections))

    async def send(self, message):
        headers, body = f"X-Visitor: {self.token}\r\n", json.dumps(message).encode()
        return from_json(await self.connections[0].ask(f"POST {self.base}/page", headers, body))
