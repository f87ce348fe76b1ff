"""A teacher and students without browsers."""

import html
import json
import re
from urllib.parse import quote

from benchmarks.visitor import Screen, Visitor


class InClass(Visitor):
    @property
    def strip(self):
        """What shows above every tab."""
        return Screen(" ".join(view for id, view in self.views.items() if id.startswith(".")))

    async def join(self, code, name):
        return await self.do({"class.code": code, "class.name": name}, "class.join")

    async def press(self, event, nth=0):
        """One of the strip's buttons, once the strip is up to date."""
        await self.do()
        values = re.findall(f'data-do="{event}" data-with="(.*?)"', self.strip)
        return await self.do({event: json.loads(html.unescape(values[nth]))})


class Teacher(InClass):
    base = "/lab/teacher"

    def __init__(self, url, key):
        super().__init__(url)
        self.http.headers["X-Teacher-Key"] = quote(key)

    async def start_class(self):
        """Gives the code for joining."""
        await self.do("open", "join.start")
        return self.code

    @property
    def code(self):
        return re.search(r"Code (\w+ \w+)", self.strip.text)[1]


def key_of(server):
    return re.search(r"/teacher#key=(\w+)", server.log.read_text())[1]
