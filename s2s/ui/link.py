"""The page's state as a query string, and back. A bad value gets a message and the default."""

import re
from collections.abc import Callable, Mapping
from typing import Any, NamedTuple
from urllib.parse import parse_qsl, urlencode

from s2s.config.settings import Settings
from s2s.errors import Refusal
from s2s.runs import migrations
from s2s.runs.defaults import resolve
from s2s.ui.page_limits import read_in_page

MOST_FIELDS = 80
_NOT_OURS = re.compile("_.*|utm_.*|fbclid|gclid|logs|embed")  # added by Gradio, Spaces and social sites


class Link(NamedTuple):
    settings: dict[str, Any]
    view: dict[str, Any]  # the tab, and what else it shows
    errors: list[str]


def write(fields: Mapping[str, object]) -> str:
    def text(value: object) -> str:
        if isinstance(value, list):
            return ",".join(map(str, value))
        return str(value).lower() if isinstance(value, bool) else str(value)

    if migrations.settings(fields, 1) != fields:  # only a link that once meant something else needs this
        fields = {**fields, "version": migrations.VERSION}
    return urlencode({name: text(v) for name, v in fields.items() if v not in (None, "", [])}, safe=",/@")


def parse(query: str, views: Mapping[str, Callable[[str], Any]], check: Callable[[Settings], None]) -> Link:
    """`views` reads each field that is not a setting. `check` refuses settings that the server would."""
    fields = {name.strip().lower(): value for name, value in parse_qsl(query.lstrip("?"))[:MOST_FIELDS]}
    link, version = Link({}, {}, []), migrations.VERSION if fields.pop("version", None) else 1
    # The task and the model decide what the rest may be, and a length bounds the shortest length.
    order = {"recipe": 0, "task": 1, "model": 2, "length": 3}
    for name in sorted(fields, key=lambda name: order.get(name, len(order))):
        try:
            if name in views:
                link.view[name] = views[name](fields[name])
            elif not _NOT_OURS.fullmatch(name):
                more = migrations.settings(read_in_page({name: fields[name]}), version)
                check(resolve(link.settings | more, strict=False))
                link.settings.update(more)
        except Refusal as refusal:
            link.errors.append(str(refusal))
    return link
