"""A question for the user, where a file can be read in more than one way."""

from collections.abc import Iterable
from typing import Any, NamedTuple

from s2s.errors import Refusal
from s2s.text import normalise

_LONGEST_QUOTE = 40


class Candidate(NamedTuple):
    label: str
    options: dict[str, Any]  # to add to those that the file was read with


class Doubt(Refusal):
    """The message names the flag that settles it, and each candidate is one answer."""

    def __init__(self, message: str, candidates: Iterable[Candidate] = ()) -> None:
        super().__init__(message)
        self.candidates = tuple(candidates)


def quoted(*cells: str) -> str:
    """The beginnings of some cells, as in “cat” → “chat”."""
    texts = [normalise(cell[: 10 * _LONGEST_QUOTE]) for cell in cells]
    return " → ".join(f"“{text[:_LONGEST_QUOTE]}{'…' * (len(text) > _LONGEST_QUOTE)}”" for text in texts)
