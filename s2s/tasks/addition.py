"""Add two whole numbers, a character at a time.

>>> Addition().solve(Addition().parse("535 + 61"))
'596'
>>> Addition().key("535+61") == Addition().key("61+535")
True
"""

import re
from random import Random
from types import MappingProxyType

from s2s.errors import Refusal
from s2s.tasks.base import DIGITS, Task, quoted, tidy


class Addition(Task):
    name = "addition"
    summary = "Add two numbers: 535+61 → 596."
    example = "535 + 61"
    source_symbols = (*DIGITS, "+")
    length_means = "the number of digits in the longer of the two numbers"
    longest_trained = 10
    longest_tested = 20
    trains_on_shorter = True
    defaults = MappingProxyType(
        {
            "length": 3,
            "hidden": 96,
            "examples": 50_000,
            "epochs": 7,
            "batch_size": 64,
            "learning_rate": 0.012,
            "weight_decay": 0.02,
            "reverse_source": True,
        }
    )

    def sample(self, rng: Random, length: int) -> str:
        digits = [length, rng.randint(1, length)]
        rng.shuffle(digits)
        return "+".join(str(rng.randrange(10 ** (n - 1) if n > 1 else 0, 10**n)) for n in digits)

    def solve(self, source: str) -> str:
        return str(sum(map(int, source.split("+"))))

    def key(self, source: str) -> str:
        return "+".join(sorted(source.split("+")))

    def group(self, source: str) -> int:
        return max(map(len, source.split("+")))

    def length_weight(self, length: int) -> float:
        # There are only 55 one-digit sums; an equal share would be spent repeating them.
        return 4.0 ** min(length, 3)

    def parse(self, typed: str) -> str:
        text = tidy(typed, self.example)
        plain = re.sub(r"(?<=[0-9]),(?=[0-9]{3}\b)", "", text).rstrip("=? ")
        match = re.fullmatch(r"([0-9]+) ?\+ ?([0-9]+)", plain)
        if not match:
            raise Refusal(f"{quoted(text)} is not two whole numbers joined by +, as in {self.example}.")
        source = "+".join(number.lstrip("0") or "0" for number in match.groups())
        if self.group(source) > self.longest_tested:
            raise Refusal(f"The input is too long: a number may have at most {self.longest_tested} digits.")
        return source
