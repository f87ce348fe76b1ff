"""What the server learns of a visitor's file. The pairs themselves stay in the workers."""

from typing import NamedTuple

from s2s.data.dataset import Facts
from s2s.pairs import Pairs, Summary


class Preview(NamedTuple):
    pairs: Pairs  # only the first few
    total: int
    summary: Summary
    facts: Facts | None
    error: str = ""  # why they cannot be trained on, where there are no facts
