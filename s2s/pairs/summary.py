"""Lengths and vocabulary sizes, for the preview."""

from dataclasses import dataclass
from statistics import median_low

from s2s.pairs.records import Pairs
from s2s.text import Split, tokenise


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


def describe(pairs: Pairs) -> Summary:
    return Summary(
        source=_describe_side(pairs.sources, pairs.source_split),
        target=_describe_side(pairs.targets, pairs.target_split),
        distinct_sources=len(set(pairs.sources)),
    )


def _describe_side(texts: list[str], split: Split) -> Side:
    lengths = []
    vocabulary: set[str] = set()
    for text in texts:
        tokens = tokenise(text, split)
        lengths.append(len(tokens))
        vocabulary.update(tokens)
    return Side(min(lengths), median_low(lengths), max(lengths), len(vocabulary))
