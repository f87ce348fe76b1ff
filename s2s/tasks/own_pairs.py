"""The user's own pairs: the examples come from a file, and no rule gives the answer.

>>> OwnPairs("characters", "words").source_tokens("한")
['ᄒ', 'ᅡ', 'ᆫ']
>>> OwnPairs("subwords", spelling=Spelling("at\\n c\\n cat", "", "lower")).source_tokens("Cats eat")
[' cat', 's', ' ', 'e', 'at']
"""

from collections.abc import Sequence
from types import MappingProxyType
from typing import ClassVar, NamedTuple

from s2s.errors import Refusal
from s2s.tasks.base import Task
from s2s.text import Case, Split, detokenise, folded, is_unspaced, likeness, normalise, tokenise

CHARACTERS_A_SUBWORD = 4


class Spelling(NamedTuple):
    """What the training pairs taught about cutting text. Pieces come one a line, commonest first."""

    source_pieces: str | None = None  # None until they have been learned
    target_pieces: str | None = None
    case: Case = "mixed"  # of the sources
    verbatim: bool = False  # as in format version 1: words keep their punctuation, and no sources are alike


class OwnPairs(Task):
    name = "pairs"
    summary = "Your own source and target pairs, from a file."
    example = ""
    longest_tested = 500
    grouped_by = "source length"
    generated = False
    options: ClassVar[tuple[str, ...]] = ("source_split", "target_split")
    defaults = MappingProxyType(
        {
            "model": "attention",
            "attention": "additive",
            "bidirectional": True,
            "hidden": 128,
            "input": "embedding",
            "embedding_size": 64,
            "learning_rate": 0.004,
            "dropout": 0.3,
            "label_smoothing": 0.1,
            "weight_decay": 0.1,
            "keep_best": True,
            "beam": 4,
        }
    )

    def __init__(
        self,
        source_split: Split = "characters",
        target_split: Split = "characters",
        spelling: Spelling | None = None,
    ) -> None:
        self.source_split, self.target_split = source_split, target_split
        self.source_pieces, self.target_pieces, self.case, self.verbatim = spelling or Spelling()

    def spelled(self, spelling: Spelling) -> "OwnPairs":
        return type(self)(self.source_split, self.target_split, spelling)

    def solve(self, source: str) -> None:
        return None

    def typical_tokens(self, length: int) -> tuple[int, int]:
        return 10, 10  # a guess, for as long as no file has been read

    def parse(self, typed: str) -> str:
        """This needs no pieces, so a source can be checked before they are learned."""
        source = normalise(typed)
        if self.source_split == "subwords":
            count, unit, most = len(source), "characters", CHARACTERS_A_SUBWORD * self.longest_tested
        else:
            count, unit, most = len(self.source_tokens(source)), "tokens", self.longest_tested
        if not count:
            raise Refusal("The input is empty: type a source like those in your pairs.")
        if count > most:
            raise Refusal(f"The input is too long: {count:,} {unit}, and the most is {most:,}.")
        return source

    def parse_target(self, typed: str) -> str:
        return normalise(typed)

    def key(self, source: str) -> str:
        return source if self.verbatim else likeness(source)

    def group(self, source: str) -> int:
        """In words where the tokens are subwords, so that runs with different pieces share their groups."""
        if self.source_split == "subwords" and not is_unspaced([source]):
            return len(source.split())
        return len(source if self.source_split == "subwords" else self.source_tokens(source))

    def fold(self, source: str) -> str:
        return folded(source, self.case)

    def source_tokens(self, source: str) -> list[str]:
        return tokenise(self.fold(source), self.source_split, self.source_pieces, self.verbatim)

    def target_tokens(self, target: str) -> list[str]:
        return tokenise(target, self.target_split, self.target_pieces, self.verbatim)

    def join(self, tokens: Sequence[str]) -> str:
        return detokenise(list(tokens), self.target_split)
