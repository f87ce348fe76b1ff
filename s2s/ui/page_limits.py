"""The page takes less than the command line does, and its refusals name the page's own range."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from s2s.config.settings import SPECS
from s2s.errors import Refusal
from s2s.runs.defaults import read


def page_high(name: str) -> float:
    return SPECS[name].page_high or SPECS[name].high


def read_in_page(given: Mapping[str, object]) -> dict[str, Any]:
    for name, value in given.items():
        if name in SPECS and SPECS[name].page_high:
            try:
                replace(SPECS[name], high=page_high(name)).read(value)
            except Refusal as refusal:
                raise Refusal(f"{str(refusal)[:-1]}; the command line goes higher.") from None
    return read(given)
