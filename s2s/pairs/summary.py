"""Lengths and vocabulary sizes, for the preview."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import partial
from statistics import median_low

from s2s.pairs.records import Pairs
from s2s.pairs.sift import units

Cut = Callable[[str], list[str]]


@dataclass(frozen=True)
class Side:
    """All in tokens. The median is the length of a real row: the lower of the middle two."""

    shortest: int
    median: int
    longest: int
    vocabulary: int


@dataclass(frozen=True)
class Summary:
    source: Side
    target: Side
    distinct_sources: int


def describe(pairs: Pairs, task_tokens: tuple[Cut, Cut] | None = None) -> Summary:
    """In the tokens that training will see, if it is known how it cuts each side."""
    source, target = task_tokens or (
        partial(units, split=s) for s in (pairs.source_split, pairs.target_split)
    )
    return Summary(
        source=_describe_side(map(source, pairs.sources)),
        target=_describe_side(map(target, pairs.targets)),
        distinct_sources=len(set(pairs.sources)),
    )


def _describe_side(rows: Iterable[list[str]]) -> Side:
    lengths = []
    vocabulary: set[str] = set()
    for tokens in rows:
        lengths.append(len(tokens))
        vocabulary.update(tokens)
    return Side(min(lengths), median_low(lengths), max(lengths), len(vocabulary))
