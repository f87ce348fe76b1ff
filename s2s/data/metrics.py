"""Scores and their 95% intervals."""

import math
import operator
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from s2s.data import overlap
from s2s.data.overlap import Overlap

Z95 = 1.959964


@dataclass(frozen=True)
class Score:
    """Free-running, on `count` distinct sources."""

    count: int
    exact_match: float
    exact_match_interval: tuple[float, float]
    token_accuracy: float
    token_accuracy_interval: tuple[float, float]
    character_error_rate: float
    # For sentences only, and from 0 to 100 as they are published.
    bleu: float | None = None
    bleu_interval: tuple[float, float] | None = None
    chrf: float | None = None
    chrf_interval: tuple[float, float] | None = None
    signature: str | None = None  # sacreBLEU's
    # For language models only: in nats for each token, the end token included.
    loss: float | None = None
    loss_interval: tuple[float, float] | None = None
    perplexity: float | None = None
    perplexity_interval: tuple[float, float] | None = None

    def figures(self) -> dict[str, Any]:
        """Those that apply, by name."""
        return applying(vars(self), language_model=self.loss is not None)


def applying(figures: dict[str, Any], language_model: bool) -> dict[str, Any]:
    """A language model has no true answer to match."""
    return {
        name: value
        for name, value in figures.items()
        if value is not None and not (language_model and ("exact_match" in name or "error_rate" in name))
    }


class Marked(NamedTuple):
    """One answer, checked against the true target that is nearest to it."""

    source: str
    expected: str
    predicted: str
    tokens: tuple[str, ...]  # as predicted, with the end mark if there is one
    hits: tuple[bool, ...]  # for each expected token, whether the prediction has it in that place
    edits: int  # characters to change to reach the expected text
    characters: int  # in the expected text
    overlap: Overlap | None = None  # for a sentence
    losses: tuple[float, ...] = ()  # a language model's, for each token that it knows

    @property
    def right(self) -> bool:
        return all(self.hits)


def token_hits(written: Sequence[object], expected: Sequence[object]) -> tuple[bool, ...]:
    """For each expected token, whether the answer has it in that place."""
    return tuple(map(operator.eq, written, expected, strict=False)) + (False,) * (
        len(expected) - len(written)
    )


def wilson(share: float, count: float) -> tuple[float, float]:
    """Wilson's interval, which stays honest at 0% and 100%."""
    centre = share + Z95**2 / (2 * count)
    spread = Z95 * math.sqrt(share * (1 - share) / count + Z95**2 / (4 * count**2))
    scale = 1 + Z95**2 / count
    return max(0.0, min(share, (centre - spread) / scale)), min(1.0, max(share, (centre + spread) / scale))


def over_seeds(shares: Sequence[float], count: int) -> tuple[float, float]:
    """Student's interval for the mean of several runs, each scored on `count` inputs. One run gives none.

    Seeds that agree still leave the doubt about the test set, so it is never narrower than Wilson's.
    """
    mean, freedom = float(np.mean(shares)), len(shares) - 1
    if not freedom:
        return mean, mean
    spread = _student(freedom) * float(np.std(shares, ddof=1)) / math.sqrt(len(shares))
    low, high = wilson(mean, max(1, count))
    return max(0.0, min(low, mean - spread)), min(1.0, max(high, mean + spread))


def _student(freedom: int) -> float:
    """The 97.5% point of Student's t, by Fisher's expansion where that is good to three figures."""
    z = Z95
    terms = (
        z,
        (z**3 + z) / 4,
        (5 * z**5 + 16 * z**3 + 3 * z) / 96,
        (3 * z**7 + 19 * z**5 + 17 * z**3 - 15 * z) / 384,
    )
    expansion = sum(term / freedom**power for power, term in enumerate(terms))
    return {1: 12.706, 2: 4.303, 3: 3.182, 4: 2.776}.get(freedom, expansion)


def score(rows: Sequence[Marked], bootstrap: bool = True) -> Score:
    """A point of a curve can do without the slow intervals of BLEU and chrF."""
    hits = np.array([sum(row.hits) for row in rows])
    tokens = np.array([len(row.hits) for row in rows])
    exact, accuracy = float(np.mean(hits == tokens)), float(hits.sum() / tokens.sum())
    # Tokens of one sequence fail together, so they are worth fewer independent trials than their number.
    variance = float(np.sum((hits - accuracy * tokens) ** 2) / float(tokens.sum()) ** 2)
    trials = accuracy * (1 - accuracy) / variance if variance > 1e-18 else len(rows)
    return Score(
        count=len(rows),
        exact_match=exact,
        exact_match_interval=wilson(exact, len(rows)),
        token_accuracy=accuracy,
        token_accuracy_interval=wilson(accuracy, min(max(trials, len(rows)), int(tokens.sum()))),
        character_error_rate=sum(row.edits for row in rows) / sum(row.characters for row in rows),
        **overlap.scores([row.overlap for row in rows if row.overlap], bootstrap),
        **_losses([row.losses for row in rows if row.losses]),
    )


def _losses(rows: Sequence[Sequence[float]]) -> dict[str, Any]:
    """Lines are the independent trials, and not their tokens."""
    if not rows:
        return {}
    sums, tokens = np.array([(sum(row), len(row)) for row in rows]).T
    loss = float(sums.sum() / tokens.sum())
    spread = Z95 * float(np.linalg.norm(sums - loss * tokens) / tokens.sum())
    ends = max(0.0, loss - spread), loss + spread
    return {
        "loss": loss,
        "loss_interval": ends,
        "perplexity": perplexity(loss),
        "perplexity_interval": tuple(map(perplexity, ends)),
    }


def perplexity(loss: float) -> float:
    return math.exp(min(loss, 700))  # beyond that it is no longer a number


def by_position(rows: Sequence[Marked]) -> tuple[float, ...]:
    """Accuracy at each output position, over the rows that reach it."""
    hits, counts = np.zeros((2, max(len(row.hits) for row in rows)))
    for row in rows:
        hits[: len(row.hits)] += row.hits
        counts[: len(row.hits)] += 1
    return tuple((hits / counts).tolist())


def percent(share: float) -> str:
    """One decimal, never rounded to a perfect 100% or a flat 0% that was not scored."""
    if share in (0, 1):
        return f"{share:.0%}"
    return f"{share if share > 1 else min(max(share, 0.001), 0.999):.1%}"
