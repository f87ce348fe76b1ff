"""A language model of the user's own lines: it is shown nothing, and learns to write them.

A line stands as its own source, which decides its side of the split. The model gets none of it.

>>> Lines().source_tokens("ada"), Lines().target_tokens("ada")
([], ['a', 'd', 'a'])
"""

from types import MappingProxyType

from s2s.errors import Refusal
from s2s.tasks.own_pairs import OwnPairs
from s2s.text import normalise


class Lines(OwnPairs):
    name = "lines"
    summary = "A language model of your own names, words or short lines."
    language_model = True
    grouped_by = "length"
    options = ("target_split",)
    defaults = MappingProxyType(
        {
            "model": "recurrent-lm",
            "learning_rate": 0.02,
            "dropout": 0.1,
            "weight_decay": 0.1,
        }
    )

    def parse(self, typed: str) -> str:
        if not (beginning := normalise(typed)):
            raise Refusal("The input is empty: type the beginning of a line.")
        if len(beginning) > (most := 10 * self.longest_tested):
            raise Refusal(f"The input is too long: {len(beginning):,} characters, and the most is {most:,}.")
        return beginning

    def group(self, source: str) -> int:
        return len(self.target_tokens(source))

    def source_tokens(self, source: str) -> list[str]:
        return []
