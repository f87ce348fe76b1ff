"""Read a user's own pairs from CSV, TSV, text or xlsx."""

from s2s.pairs.limits import MAX_BYTES, MAX_PAIRS, MAX_TOKENS, MAX_VOCABULARY
from s2s.pairs.read import read_pairs, read_pairs_file
from s2s.pairs.records import LeftOut, Pairs, Reading
from s2s.pairs.summary import Side, Summary, describe

__all__ = [
    "MAX_BYTES",
    "MAX_PAIRS",
    "MAX_TOKENS",
    "MAX_VOCABULARY",
    "LeftOut",
    "Pairs",
    "Reading",
    "Side",
    "Summary",
    "describe",
    "read_pairs",
    "read_pairs_file",
]
