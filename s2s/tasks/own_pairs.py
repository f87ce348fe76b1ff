"""The user's own pairs: the examples come from a file, and no rule gives the answer.

>>> OwnPairs("characters", "words").source_tokens("한")
['ᄒ', 'ᅡ', 'ᆫ']
"""

from collections.abc import Sequence
from types import MappingProxyType

from s2s.errors import Refusal
from s2s.tasks.base import Task
from s2s.text import Split, detokenise, normalise, tokenise


class OwnPairs(Task):
    name = "pairs"
    summary = "Your own source and target pairs, from a file."
    example = ""
    longest_tested = 500
    grouped_by = "source length"
    generated = False
    options = ("source_split", "target_split")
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

    def __init__(self, source_split: Split = "characters", target_split: Split = "characters") -> None:
        self.source_split, self.target_split = source_split, target_split

    def solve(self, source: str) -> None:
        return None

    def typical_tokens(self, length: int) -> tuple[int, int]:
        return 10, 10  # a guess, for as long as no file has been read

    def parse(self, typed: str) -> str:
        source = normalise(typed)
        count = len(self.source_tokens(source))
        if not count:
            raise Refusal("The input is empty: type a source like those in your pairs.")
        if count > self.longest_tested:
            raise Refusal(f"The input is too long: {count:,} tokens, and the most is {self.longest_tested}.")
        return source

    def parse_target(self, typed: str) -> str:
        return normalise(typed)

    def source_tokens(self, source: str) -> list[str]:
        return tokenise(source, self.source_split)

    def target_tokens(self, target: str) -> list[str]:
        return tokenise(target, self.target_split)

    def join(self, tokens: Sequence[str]) -> str:
        return detokenise(list(tokens), self.target_split)
