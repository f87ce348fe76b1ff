"""Symbols to numbers and back, and ragged arrays of those numbers."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import chain, repeat

import numpy as np

PAD, START, END = 0, 1, 2
MARKS = ("<pad>", "<start>", "<end>")
UNKNOWN = -1  # matches no prediction, and reaches a model as a blank


@dataclass(frozen=True)
class Sequences:
    """Rows of different lengths, stored end to end so that one long row costs the others nothing."""

    values: np.ndarray
    lengths: np.ndarray

    @cached_property
    def starts(self) -> np.ndarray:
        return np.cumsum(self.lengths) - self.lengths

    @cached_property
    def _width(self) -> int:
        """The length of every row, or 0 if they differ."""
        return int(self.lengths[0]) if len(set(self.lengths.tolist())) == 1 else 0

    def __len__(self) -> int:
        return len(self.lengths)

    def padded(self, rows: np.ndarray, width: int | None = None, padding: int = PAD) -> np.ndarray:
        """The chosen rows, filled up on the right; `rows` may have any shape."""
        if self._width and width in (None, self._width):
            return self.values.reshape(-1, self._width).take(rows, axis=0)
        lengths = self.lengths[rows][..., None]
        columns = np.arange(width or lengths.max())
        values = self.values.take(self.starts[rows][..., None] + columns, mode="clip")
        return np.where(columns < lengths, values, padding).astype(np.int32)


@dataclass(frozen=True)
class Vocabulary:
    """One side's symbols. With `marks`, padding, start and end come first and every row closes with end."""

    symbols: tuple[str, ...]
    marks: bool

    @cached_property
    def tokens(self) -> tuple[str, ...]:
        return MARKS + self.symbols if self.marks else self.symbols

    @cached_property
    def ids(self) -> dict[str, int]:
        # Marks are left out, so a user's literal "<end>" stays an ordinary word.
        first = len(self.tokens) - len(self.symbols)
        return {symbol: number for number, symbol in enumerate(self.symbols, first)}

    @cached_property
    def _names(self) -> tuple[str, ...]:
        return *self.tokens, MARKS[START], "<unknown>"

    def __len__(self) -> int:
        return len(self.tokens)

    def encode(self, rows: Iterable[Sequence[str]]) -> Sequences:
        listed = list(rows)
        lengths = np.fromiter(map(len, listed), np.int32)
        values = np.fromiter(map(self.ids.get, chain.from_iterable(listed), repeat(UNKNOWN)), np.int32)
        if self.marks:
            values, lengths = np.insert(values, np.cumsum(lengths), END), lengths + 1
        return Sequences(values, lengths)

    def unknown(self, tokens: Iterable[str]) -> tuple[str, ...]:
        ids = self.ids
        return tuple({token: None for token in tokens if token not in ids})

    def raw(self, ids: Iterable[int]) -> list[str]:
        """Every token as the model has it. One past the last is the start token of an unmarked side."""
        names = self._names
        return [names[number] for number in ids]

    def decode(self, ids: Sequence[int]) -> list[str]:
        """The tokens of an answer, without the end mark that closes it."""
        tokens = self.tokens
        closed = self.marks and len(ids) > 0 and ids[-1] == END
        return [tokens[number] for number in (ids[:-1] if closed else ids)]
