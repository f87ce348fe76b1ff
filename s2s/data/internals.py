"""Gradients, attention heads, positions and embeddings, as plain data for the page to draw."""

import math
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from s2s.data.insights import Decoding


@dataclass(frozen=True)
class Reach:
    """The size of one output's gradient at each state before it, as a multiple of its size at its own."""

    shares: tuple[float, ...]  # by steps back, so the first is 1
    decoder_steps: int  # how many of them are the decoder's; the rest are the encoder's
    outputs: int  # tokens in the whole answer


class Head(NamedTuple):
    attention: int  # from 0, in the order of `Opened.attentions`
    number: int  # from 0


@dataclass(frozen=True)
class Attention:
    """One layer's, of one kind. N heads, T rows that ask, S columns that answer, D numbers a head."""

    kind: str  # "encoder" or "decoder" for self-attention, or "cross"
    layer: int  # from 1, among those of its kind
    rows: tuple[str, ...]
    columns: tuple[str, ...]
    queries: np.ndarray  # (N, T, D)
    keys: np.ndarray  # (N, S, D)
    values: np.ndarray  # (N, S, D)
    allowed: np.ndarray  # (T, S)
    weights: np.ndarray  # (N, T, S), as the model computed them

    def products(self, head: int) -> np.ndarray:
        """(T, S): each query times each key."""
        return self.queries[head].astype(float) @ self.keys[head].T

    def scores(self, head: int) -> np.ndarray:
        """(T, S): what the softmax is given."""
        return np.where(self.allowed, self.products(head) / math.sqrt(self.keys.shape[-1]), -np.inf)


@dataclass(frozen=True)
class Opened:
    decoding: Decoding
    expected: tuple[str, ...] | None
    attentions: tuple[Attention, ...]  # in the order that they are computed


@dataclass(frozen=True)
class Places:
    """What the first attention layer can tell about P places that all hold the same token."""

    token: str
    added: np.ndarray  # (P, H): what enters the first block, less the token's own vector
    keys: np.ndarray  # (P, N x D)


class Order(NamedTuple):
    source: tuple[str, ...]
    written: tuple[str, ...]
    expected: tuple[str, ...] | None


@dataclass(frozen=True)
class Projection:
    """A table of embeddings, along the two directions in which it varies most."""

    name: str
    tokens: tuple[str, ...]
    points: np.ndarray  # (tokens, 2)
    kept: float  # the share of the variance that the two directions hold
    size: int  # numbers for each token
    vocabulary: int  # of which `tokens` may be only some
    commonest: bool  # those are the commonest, and not merely the first
