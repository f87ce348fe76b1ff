"""What a model answered, and what was seen inside it, as plain data for the page to draw."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from s2s.data.metrics import Marked


@dataclass(frozen=True)
class Answer:
    source: str
    predicted: str
    tokens: tuple[str, ...]
    marked: Marked | None  # where the true answer is known
    trained_on: bool | None  # None where the run's examples are not at hand
    unknown: tuple[str, ...]  # source symbols that training never showed
    cut_short: bool  # it reached the cap without writing an end token
    folded: str = ""  # the source as it was read, if its letter case was changed
    skipped: tuple[str, ...] = ()  # symbols of a language model's beginning that it does not know


class Candidate(NamedTuple):
    token: str
    probability: float


@dataclass(frozen=True)
class Decoding:
    """One pass over one source. Every token is raw: marks included, in the order that the model has them."""

    source: tuple[str, ...]
    fed: tuple[str, ...]
    written: tuple[str, ...]
    likeliest: tuple[tuple[Candidate, ...], ...]  # for each step, best first


@dataclass(frozen=True)
class Inside:
    decoding: Decoding
    expected: tuple[str, ...] | None  # raw tokens of the true answer
    context: np.ndarray | None  # every number that a recurrent decoder is handed by its encoder
    attention: np.ndarray | None  # (layers, heads, T, S)
    encoder: dict[str, dict[str, np.ndarray]]  # by layer, then by state or gate: each (S, H)
    decoder: dict[str, dict[str, np.ndarray]]  # likewise, each (T, H)
    encoder_top: np.ndarray | None  # (S, H or 2H): what the top layer gives, recurrent or not
    decoder_top: np.ndarray | None  # (T, H)


@dataclass(frozen=True)
class WhatIf:
    free: Decoding
    step: int  # from 0
    forced: Decoding  # with one token chosen by the visitor
    teacher_forced: Decoding | None  # fed the truth; `written` is what it would have chosen at each step
    expected: tuple[str, ...] | None


class Hypothesis(NamedTuple):
    tokens: tuple[str, ...]  # the last few only, when it is long
    probability: float
    kept: bool


@dataclass(frozen=True)
class Beam:
    steps: tuple[tuple[Hypothesis, ...], ...]  # each step's candidates, best first
    best: str
    greedy: str


@dataclass(frozen=True)
class Samples:
    """Ways to decode one input, and what the model offers at one step of the greedy way."""

    COUNT, WIDTH = 10, 4  # of the draws, and of the beam

    greedy: Answer
    beam: Answer
    drawn: tuple[Answer, ...]
    before: tuple[str, ...]  # the tokens written before that step
    steps: int  # that it chooses in all
    likeliest: tuple[Candidate, ...]
    reshaped: tuple[float, ...]  # what sampling makes of those probabilities
    kept: int  # of the whole vocabulary


@dataclass(frozen=True)
class Failures:
    """Held-out inputs of the kind that the run trained on, and inputs of other lengths."""

    tried: int
    wrong: int
    examples: tuple[Marked, ...]
    lengths: str = ""
