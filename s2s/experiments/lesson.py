"""Seven experiments. Each makes one claim, says how to check it, and explains the figures that it got.

`python -m benchmarks.lesson` checks every claim on every seed that the page offers.
"""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Literal, NamedTuple

import numpy as np

from s2s.config.settings import Settings
from s2s.data.insights import Inside
from s2s.data.metrics import Score, percent
from s2s.experiments.evaluation import Evaluation
from s2s.runs.defaults import resolve
from s2s.runs.run import Point, Run

SEEDS = range(5)


class Result(NamedTuple):
    runs: tuple[Run, ...]
    tests: tuple[Evaluation, ...] = ()  # one for each run, at the step's lengths
    inside: Inside | None = None  # the last run, on its first held-out example

    def score(self, number: int = 0) -> Score:
        score = self.runs[number].score
        assert score
        return score

    def point(self, number: int = -1) -> Point:
        return self.runs[0].points[number]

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
    question: str
    options: tuple[str, ...]
    answer: int
    runs: Mapping[str, Mapping[str, object]]  # by name
    figure: Literal["learning", "curves", "exposure", "lengths", "attention"]
    measure: Callable[[Result], tuple[float, ...]]  # shares and counts
    claim: str
    check: Callable[..., bool]  # of what was measured
    explanation: str  # with a place for each figure
    lengths: tuple[int, ...] = ()

    def settings(self, seed: int) -> list[Settings]:
        return [resolve({**given, "seed": seed}) for given in self.runs.values()]

    def holds(self, result: Result) -> bool:
        return self.check(*self.measure(result))

    def explain(self, result: Result) -> str:
        figures = (f"{each:,}" if isinstance(each, int) else percent(each) for each in self.measure(result))
        return self.explanation.format(*figures)


# The runs of one step differ only in what the step is about.
_SMALL = {"hidden": 16, "examples": 4000, "learning_rate": 0.02}
_LONG = {
    "hidden": 32,
    "length": 20,
    "epochs": 10,
    "examples": 4000,
    "learning_rate": 0.01,
    "bidirectional": True,
}
_RANGE = {"hidden": 32, "length": "1-10", "epochs": 10}

STEPS = (
    Step(
        title="Examples",
        question="A model sees 3,200 training examples such as 84237 → 73248, and is never told the rule. "
        "How many inputs that it has not seen will it reverse?",
        options=("Almost none: it can only memorise", "About half", "Almost all"),
        answer=2,
        runs={"encoder-decoder": {}},
        figure="learning",
        measure=lambda r: (r.point(0).val_exact_match, r.exact(), r.score().count, r.runs[0].parameters),
        claim="It learns from examples.",
        check=lambda first, last, *_: first < 0.05 and last > 0.95,
        explanation="It began at {} and ended at {} on {} inputs that it never trained on. Nobody wrote the "
        "rule down: each step only nudged its {} weights to make the examples a little more likely.",
    ),
    Step(
        title="Scores",
        question="A classic tutorial's model gets about half of all digits right. "
        "How many whole five-digit answers does it get right?",
        options=("Fewer than one in ten", "About a quarter", "About half"),
        answer=0,
        runs={"classic-bidirectional": {"recipe": "classic-bidirectional"}},
        figure="learning",
        measure=lambda r: (r.score().token_accuracy, r.exact(), r.score().count),
        claim="Token accuracy flatters.",
        check=lambda tokens, exact, _: 0.4 < tokens < 0.65 and exact < 0.1,
        explanation="It gets {} of digits right, and {} of {} whole answers. One wrong digit spoils an "
        "answer, so always ask which of the two a score counts.",
    ),
    Step(
        title="The bottleneck",
        question="The encoder hands the decoder one small state, from 16 units. That is enough for 5 digits. "
        "With as many examples and steps, how does it do when trained on 20?",
        options=("Just as well", "A little worse", "It gets almost none right"),
        answer=2,
        runs={"5 digits": _SMALL, "20 digits": _SMALL | {"length": 20}},
        figure="curves",
        measure=lambda r: (r.exact(0), r.exact(1), r.score(1).count),
        claim="Everything passes through one vector.",
        check=lambda short, long, _: short > 0.95 and long < 0.1,
        explanation="With 5 digits it gets {} right, and with 20 digits {}, of {} each. The decoder never "
        "sees the source, only the encoder's last state, which is the same size however much it has to hold.",
    ),
    Step(
        title="Teacher forcing",
        question="In training, the decoder is given the true previous digit. In use, it has only its own. "
        "What happens to a half-trained model's token accuracy when it is on its own?",
        options=("It stays the same", "It falls by ten points or more", "It falls to chance"),
        answer=1,
        runs={"half-trained": {"hidden": 16, "length": 10, "epochs": 10, "examples": 4000}},
        figure="exposure",
        measure=lambda r: (
            r.point().val_count,
            r.point().val_forced_token_accuracy,
            r.point().val_token_accuracy,
        ),
        claim="Training differs from generating.",
        check=lambda _, forced, free: 0.3 < free <= forced - 0.1,
        explanation="On the same {} inputs, it gets {} of digits with the true previous one supplied, and {} "
        "on its own. A mistake is fed back in and breeds more, which training never showed it. "
        "This is exposure bias.",
    ),
    Step(
        title="Other lengths",
        question="The model of step 1 was trained on five-digit inputs only, and reverses almost all of "
        "them. Without more training, how will it do on ten digits?",
        options=("Almost all right: it knows the rule", "About half right", "Almost none right"),
        answer=2,
        runs={"encoder-decoder": {}},
        lengths=tuple(range(3, 11)),
        figure="lengths",
        measure=lambda r: (r.exact(0, 5), r.exact(0, 6), r.exact(0, 10)),
        claim="A high score is not an algorithm.",
        check=lambda five, _, ten: five > 0.95 and ten < 0.05,
        explanation="It gets {} right with five digits, {} with six and {} with ten. It learned to reverse "
        "five digits, and not to reverse. A held-out score speaks only for inputs like those in training.",
    ),
    Step(
        title="Attention",
        question="Now the decoder may look back at any of 20 source digits, and nobody tells it where. "
        "Where does it learn to look as it writes?",
        options=(
            "Everywhere equally",
            "Along the source, from its end to its start",
            "Always at the last digit",
        ),
        answer=1,
        runs={"one vector": _LONG, "attention": _LONG | {"model": "attention"}},
        figure="attention",
        measure=lambda r: (r.exact(1), r.score(1).count, r.exact(0), r.mirrored),
        claim="Attention learns the alignment.",
        check=lambda attending, _, plain, mirrored: attending > 0.95 and plain < 0.5 and mirrored >= 0.8,
        explanation="With attention it gets {} of {} right, and through one vector {}. In the map, {} of the "
        "outputs look hardest at the digit that they copy or at its neighbour, whose state holds that digit "
        "too. Only the loss taught it that.",
    ),
    Step(
        title="Far out",
        question="An attention model is trained on every length from 1 to 10, and gets almost all of them "
        "right. How will it do on 30 digits?",
        options=("Almost none right", "About half right", "Almost all right: it has the alignment"),
        answer=0,
        runs={model: _RANGE | {"model": model} for model in ("attention", "location-attention")},
        lengths=(5, 10, 12, 15, 20, 30),
        figure="lengths",
        measure=lambda r: (r.exact(0, 10), r.exact(0, 30), r.exact(1, 30)),
        claim="Attention alone does not extrapolate.",
        check=lambda near, far, by_location: near > 0.95 and far < 0.05 and by_location > 0.95,
        explanation="Attention gets {} at length 10 and {} at 30. Location attention gets {} at 30, because "
        "it is built to walk the source forwards or backwards. What carries a model beyond its data is an "
        "assumption that suits the task.",
    ),
)
