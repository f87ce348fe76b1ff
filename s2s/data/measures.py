"""The measures, and which of them lead for each kind of data.

Curves, the best epoch, banners, tables and verdicts all ask `Facts.measures`, and none names a measure.
"""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from statistics import fmean
from typing import Any, Literal

from s2s.data.metrics import Score, percent

# An answer is right or wrong, or one of many good ways to say it; a language model has no question at all.
Kind = Literal["exact", "sentences", "lines"]
HOLDS, BROKEN = 0.95, 0.5


@dataclass(frozen=True)
class Measure:
    name: str  # its field in a `Score`, beside NAME_interval; a `Point` has it as val_NAME
    label: str  # as within a sentence
    decimals: int | None = None  # None: a share, shown as a percentage
    lower_is_better: bool = False
    grades: tuple[float, float] | None = None  # the worst that is good, and fair; None: no score is either

    @property
    def title(self) -> str:
        return self.label[0].upper() + self.label[1:] if self.label.islower() else self.label

    @property
    def share(self) -> bool:
        return self.decimals is None

    def of(self, score: Score) -> float:
        return getattr(score, self.name)

    def at(self, point: Any) -> float:
        return getattr(point, f"val_{self.name}")

    def interval(self, score: Score) -> tuple[float, ...]:
        """Its 95% interval, or nothing."""
        return getattr(score, f"{self.name}_interval", None) or ()

    def merit(self, value: float) -> float:
        """Higher is better, whichever way the measure runs."""
        return -value if self.lower_is_better else value

    def clearly_ahead(self, scores: Iterable[Score], rivals: Iterable[Score]) -> bool:
        """Whether the interval of each score lies wholly on the better side of every rival's."""
        worst = min(self.merit(end) for score in scores for end in self.interval(score))
        return worst > max(self.merit(end) for score in rivals for end in self.interval(score))

    def grade(self, score: Score) -> Literal["good", "fair", "poor", "plain"]:
        if not self.grades:
            return "plain"
        merit, good, fair = map(self.merit, (self.of(score), *self.grades))
        return "good" if merit >= good else "fair" if merit >= fair else "poor"

    def text(self, value: float) -> str:
        return percent(value) if self.share else f"{value:.{self.decimals}f}"

    def named(self, value: float) -> str:
        return f"{self.label} {self.text(value)}"

    def spread(self, scores: Sequence[Score]) -> tuple[float, ...]:
        """The mean with the lowest and highest of several scores, or one score with its interval."""
        values = [self.of(score) for score in scores]
        return (fmean(values), min(values), max(values)) if values[1:] else (*values, *self.interval(*scores))

    def with_range(self, *scores: Score) -> str:
        return self.ranged(*self.spread(scores))

    def ranged(self, *values: float) -> str:
        middle, *ends = map(self.text, values)
        return f"{middle} ({ends[0].removesuffix('%')}–{ends[1]})" if ends else middle


EXACT_MATCH = Measure("exact_match", "exact match", grades=(HOLDS, BROKEN))
TOKEN_ACCURACY = Measure("token_accuracy", "token accuracy")
CHARACTER_ERROR_RATE = Measure("character_error_rate", "character error rate", lower_is_better=True)
# What counts as a good BLEU depends on the languages and the test set, so it gets no grade.
BLEU = Measure("bleu", "BLEU", decimals=1)
CHRF = Measure("chrf", "chrF", decimals=1)
LOSS = Measure("loss", "loss", decimals=3, lower_is_better=True)
PERPLEXITY = Measure("perplexity", "perplexity", decimals=2, lower_is_better=True)

# Those that get a chart, the headline first.
MEASURES: dict[Kind, tuple[Measure, ...]] = {
    "exact": (EXACT_MATCH, TOKEN_ACCURACY),
    "sentences": (BLEU, CHRF),
    "lines": (LOSS, PERPLEXITY),
}


def shared(kinds: Iterable[Kind]) -> tuple[Measure, ...]:
    """For several runs side by side. Any answer can be checked for being exact."""
    distinct = set(kinds)
    return MEASURES[distinct.pop() if len(distinct) == 1 else "exact"]


def tabled(charted: tuple[Measure, ...], generated: bool) -> tuple[Measure, ...]:
    """Those that a table has room for."""
    if charted[0] == BLEU:
        return *charted, EXACT_MATCH
    return (*charted, CHARACTER_ERROR_RATE) if charted[0] == EXACT_MATCH and not generated else charted
