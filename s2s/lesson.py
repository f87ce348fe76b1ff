"""Seven experiments. Each makes one claim, says how to check it, and explains the figures that it got.

`python -m benchmarks.lesson` checks every claim on every seed that the page offers.
"""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Literal, NamedTuple

import numpy as np

from s2s.defaults import resolve
from s2s.evaluation import Evaluation
from s2s.insights import Inside
from s2s.metrics import Score, percent
from s2s.run import Run
from s2s.settings import Settings

SEEDS = range(5)


class Result(NamedTuple):
    runs: tuple[Run, ...]
    tests: tuple[Evaluation, ...] = ()  # one for each run, at the step's lengths
    inside: Inside | None = None  # the last run, on its first held-out example

    def score(self, number: int = 0) -> Score:
        score = self.runs[number].score
        assert score
        return score

    def exact(self, number: int = 0, length: int | None = None) -> float:
        return (self.tests[number][length] if length else self.score(number)).exact_match

    @property
    def mirrored(self) -> float:
        """The share of outputs that attend most to the digit that they copy, or to its neighbour."""
        assert self.inside and self.inside.attention is not None
        peaks = self.inside.attention[-1, 0].argmax(axis=1)
        return float(np.mean(np.abs(peaks - np.arange(len(peaks))[::-1]) <= 1))


@dataclass(frozen=True)
class Step:
    title: str  # a neutral name, since the claim would give the answer away
    claim: str
    question: str
    options: tuple[str, ...]
    answer: int
    runs: Mapping[str, Mapping[str, object]]  # by name
    figure: Literal["learning", "curves", "exposure", "lengths", "attention"]
    holds: Callable[[Result], bool]
    explain: Callable[[Result], str]
    lengths: tuple[int, ...] = ()

    def settings(self, seed: int) -> list[Settings]:
        return [resolve({**given, "seed": seed}) for given in self.runs.values()]


_LONG = {"hidden": 32, "length": 20, "epochs": 10, "examples": 4000}
_RANGE = {"hidden": 32, "length": "1-10", "epochs": 10}

STEPS = (
    Step(
        "Examples",
        "It learns from examples.",
        "A model sees 3,200 examples such as 8 4 2 3 7 → 7 3 2 4 8, and is never told the rule. "
        "How many inputs that it has not seen will it reverse?",
        ("Almost none: it can only memorise", "About half", "Almost all"),
        2,
        {"encoder-decoder": {}},
        "learning",
        lambda r: r.runs[0].points[0].val_exact_match < 0.05 and r.exact() > 0.95,
        lambda r: (
            f"It began at {percent(r.runs[0].points[0].val_exact_match)} and ended at {percent(r.exact())} "
            f"on {r.score().count:,} inputs that it never trained on. Nobody wrote the rule down: each step only "
            f"nudged its {r.runs[0].parameters:,} weights to make the examples a little more likely."
        ),
    ),
    Step(
        "Scores",
        "Token accuracy flatters.",
        "A classic tutorial's model gets about half of all digits right. "
        "How many whole five-digit answers does it get right?",
        ("Fewer than one in ten", "About a quarter", "About half"),
        0,
        {"classic-bidirectional": {"recipe": "classic-bidirectional"}},
        "learning",
        lambda r: 0.4 < r.score().token_accuracy < 0.65 and r.exact() < 0.1,
        lambda r: (
            f"It gets {percent(r.score().token_accuracy)} of digits right, and {percent(r.exact())} of "
            f"{r.score().count:,} whole answers. One wrong digit spoils an answer, so always ask which of the two a "
            "score counts."
        ),
    ),
    Step(
        "The bottleneck",
        "Everything passes through one vector.",
        "The encoder hands the decoder one small state, from 16 units. That is enough for 5 digits. "
        "With the same examples and steps, how does it do when trained on 20?",
        ("Just as well", "A little worse", "It gets almost none right"),
        2,
        {"5 digits": {"hidden": 16}, "20 digits": {"hidden": 16, "length": 20, "examples": 4000}},
        "curves",
        lambda r: r.exact(0) > 0.95 and r.exact(1) < 0.1,
        lambda r: (
            f"With 5 digits it gets {percent(r.exact(0))} right, and with 20 digits {percent(r.exact(1))}. "
            "The decoder never sees the source, only the encoder's last state, which is the same size however "
            "much it has to hold. Try a larger hidden size in the Train tab."
        ),
    ),
    Step(
        "Teacher forcing",
        "Training differs from generating.",
        "In training, the decoder is given the true previous digit. In use, it has only its own. "
        "What happens to a half-trained model's token accuracy when it is on its own?",
        ("It stays the same", "It falls by ten points or more", "It falls to chance"),
        1,
        {"half-trained": {"hidden": 16, "length": 10, "epochs": 10, "examples": 4000}},
        "exposure",
        lambda r: (
            r.runs[0].points[-1].val_forced_token_accuracy - r.runs[0].points[-1].val_token_accuracy >= 0.1
        ),
        lambda r: (
            f"On the same {r.runs[0].points[-1].val_count:,} inputs, it gets "
            f"{percent(r.runs[0].points[-1].val_forced_token_accuracy)} of digits with the true previous one supplied, "
            f"and {percent(r.runs[0].points[-1].val_token_accuracy)} on its own. A mistake is fed back in and breeds "
            "more, which training never showed it. This is exposure bias."
        ),
    ),
    Step(
        "Other lengths",
        "100% is not an algorithm.",
        "The model of step 1 reverses almost every five-digit input. How will it do on ten digits?",
        ("Almost all right: it knows the rule", "About half right", "Almost none right"),
        2,
        {"encoder-decoder": {}},
        "lengths",
        lambda r: r.exact(0, 5) > 0.95 and r.exact(0, 10) < 0.05,
        lambda r: (
            f"It gets {percent(r.exact(0, 5))} at length 5, {percent(r.exact(0, 6))} at 6 and "
            f"{percent(r.exact(0, 10))} at 10. It found a way to fit the lengths that it saw, which is not the rule "
            "that you would write. A held-out score speaks only for inputs like those in training."
        ),
        lengths=tuple(range(3, 11)),
    ),
    Step(
        "Attention",
        "Attention learns the alignment.",
        "Now the decoder may look back at any of 20 source digits, and nobody tells it where. "
        "Where does it learn to look as it writes?",
        ("Everywhere equally", "Along the source, from its end to its start", "Always at the last digit"),
        1,
        {"one vector": _LONG, "attention": _LONG | {"model": "attention"}},
        "attention",
        lambda r: r.mirrored >= 0.8 and r.exact(1) > 0.95 and r.exact(0) < 0.5,
        lambda r: (
            f"With attention it gets {percent(r.exact(1))} right, and through one vector {percent(r.exact(0))}. "
            f"In the map, {r.mirrored:.0%} of the outputs look hardest at the digit that they copy, or at its "
            "neighbour, whose state holds that digit too. Only the loss taught it that."
        ),
    ),
    Step(
        "Far out",
        "Attention alone does not extrapolate.",
        "An attention model is trained on every length from 1 to 10, and gets almost all of them right. "
        "How will it do on 30 digits?",
        ("Almost none right", "About half right", "Almost all right: it has the alignment"),
        0,
        {
            "attention": _RANGE | {"model": "attention"},
            "location-attention": _RANGE | {"model": "location-attention"},
        },
        "lengths",
        lambda r: r.exact(0, 10) > 0.95 and r.exact(0, 30) < 0.05 and r.exact(1, 30) > 0.95,
        lambda r: (
            f"Attention gets {percent(r.exact(0, 10))} at length 10 and {percent(r.exact(0, 30))} at 30. "
            f"Location attention gets {percent(r.exact(1, 30))} at 30, because it is built to walk the source "
            "forwards or backwards. What carries a model beyond its data is an assumption that suits the task."
        ),
        lengths=(5, 10, 12, 15, 20, 30),
    ),
)
