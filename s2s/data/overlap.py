"""BLEU and chrF, by sacreBLEU (Post, 2018) at its defaults, with bootstrap intervals (Koehn, 2004).

Both are computed from counts that add up over sentences, so each answer is counted once and any group of
answers can be scored or resampled. sacreBLEU's own significance tests use the same two methods.
"""

from collections.abc import Sequence
from functools import cache
from typing import Any, Literal, NamedTuple

import numpy as np

Tokeniser = Literal["13a", "char"]  # how BLEU finds words: at spaces and punctuation, or one a character
ORDERS = 4
RESAMPLES = 1000


class Overlap(NamedTuple):
    """What an answer shares with its true answers."""

    bleu: tuple[int, ...]  # its length, the nearest true length, then matches and n-grams for each order
    chrf: tuple[int, ...]
    references: int
    tokeniser: Tokeniser


@cache
def _metric(name: str, tokeniser: Tokeniser = "13a") -> Any:
    import sacrebleu

    return sacrebleu.BLEU(tokenize=tokeniser) if name == "bleu" else sacrebleu.CHRF()


def count(answer: str, truths: Sequence[str], tokeniser: Tokeniser) -> Overlap:
    references = [[truth] for truth in truths]
    metrics = (_metric("bleu", tokeniser), _metric("chrf"))
    bleu, chrf = (tuple(each._extract_corpus_statistics([answer], references)[0]) for each in metrics)
    return Overlap(bleu, chrf, len(truths), tokeniser)


def scores(rows: Sequence[Overlap], intervals: bool = True) -> dict[str, Any]:
    """The fields of a `Score`; none for no rows."""
    found: dict[str, Any] = {}
    if rows:
        for name in ("bleu", "chrf"):
            found[name], found[f"{name}_interval"] = _scored(name, rows, intervals)
        found["signature"] = _signatures(rows[0].tokeniser, {row.references for row in rows})
    return found


def _scored(name: str, rows: Sequence[Overlap], interval: bool) -> tuple[float, tuple[float, float] | None]:
    """`bleu` or `chrf` from 0 to 100, and the middle 95% of its values on resampled sentences."""
    counts = np.array(sorted(getattr(row, name) for row in rows), float)  # so that their order has no say
    rng = np.random.default_rng(0)

    def of(times: np.ndarray) -> float:
        return min(100.0, _metric(name)._compute_score_from_stats((times @ counts).tolist()).score)

    value, n = of(np.ones(len(rows))), len(rows)
    if not interval:
        return value, None
    draws = [of(np.bincount(rng.integers(n, size=n), minlength=n)) for _ in range(RESAMPLES)]
    low, high = np.quantile(draws, (0.025, 0.975)).tolist()
    return value, (min(low, value), max(high, value))


def _signatures(tokeniser: Tokeniser, references: set[int]) -> str:
    """What to quote beside the scores. `references` has each number of true answers that a source had."""
    parts = []
    for name, label in (("bleu", "BLEU"), ("chrf", "chrF2")):
        metric = _metric(name, tokeniser)
        metric.num_refs = min(references) if len(references) == 1 else -1
        parts.append(f"{label}|{metric.get_signature()}")
    return " ".join(parts)


def words(text: str, tokeniser: Tokeniser) -> list[str]:
    """As BLEU sees them."""
    return _metric("bleu", tokeniser).tokenizer(text).split()
