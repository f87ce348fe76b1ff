"""Read a user's own pairs from CSV, TSV, text, JSON, xlsx, or two parallel files."""

from s2s.pairs.archives import pack_parallel
from s2s.pairs.decoding import ENCODINGS
from s2s.pairs.doubt import Candidate, Doubt
from s2s.pairs.limits import MAX_BYTES, MAX_PAIRS, MAX_TOKENS, MAX_VOCABULARY
from s2s.pairs.lines import WHOLE_LINES
from s2s.pairs.read import read_pairs, read_pairs_file
from s2s.pairs.readings import readings_to_try
from s2s.pairs.records import OPTIONS, LeftOut, Pairs, Reading
from s2s.pairs.rows import SEPARATORS
from s2s.pairs.summary import Side, Summary, describe

__all__ = [
    "ENCODINGS",
    "MAX_BYTES",
    "MAX_PAIRS",
    "MAX_TOKENS",
    "MAX_VOCABULARY",
    "OPTIONS",
    "SEPARATORS",
    "WHOLE_LINES",
    "Candidate",
    "Doubt",
    "LeftOut",
    "Pairs",
    "Reading",
    "Side",
    "Summary",
    "describe",
    "pack_parallel",
    "read_pairs",
    "read_pairs_file",
    "readings_to_try",
]
