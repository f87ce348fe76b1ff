"""Scenarios for visitors without a browser."""

import asyncio
import html
import json
import re

from benchmarks.visitor import Screen, Visitor
from s2s.config.settings import Settings
from s2s.server.visitors import visitor_of


def visiting(server, scenario, count=1):
    async def run():
        visitors = [Visitor(server.url) for _ in range(count)]
        try:
            await scenario(*visitors)
        finally:
            await asyncio.gather(*(visitor.__aexit__() for visitor in visitors))

    asyncio.run(run())


def stored(server, token):
    """The settings of a visitor's runs, oldest first, from the server's disk."""
    records = sorted(
        (server.home / "visitors" / visitor_of(token)).glob("*.json"), key=lambda path: int(path.stem)
    )
    return [Settings(**json.loads(path.read_text())["settings"]) for path in records]


def cells(screen, kind):
    """The rows of the first table of this kind, by their first cells."""
    table = re.search(f'<table class="{kind}.*?</table>', screen)[0]
    rows = (re.findall("<t[dh].*?</t[dh]>", row) for row in re.findall("<tr>.*?</tr>", table))
    return {Screen(first).text: [Screen(cell).text for cell in rest] for first, *rest in rows}


def buttons(screen, event):
    """What each of these buttons would send, by its label."""
    found = re.findall(f'data-do="{event}" data-with="(.*?)".*?>(.*?)</button>', screen)
    return {Screen(label).text: json.loads(html.unescape(value)) for value, label in found}


def value_of(screen, name):
    return html.unescape(re.search(f'name="{name}"[^>]* data-value="(.*?)"', screen, re.DOTALL)[1])
