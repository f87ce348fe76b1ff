"""What the tasks on a row of digits share.

>>> DigitTask().parse("[0, 4, 2]"), DigitTask().parse("０４２")
('0 4 2', '0 4 2')
"""

import re
from collections.abc import Sequence
from random import Random

from s2s.errors import Refusal
from s2s.tasks.base import Task, quoted, tidy


class DigitTask(Task):
    example = "8 4 2 3 7"
    same_length = True
    length_means = "the number of digits"
    longest_trained = 50
    longest_tested = 500
    options = ("digits",)

    def __init__(self, digits: str = "0-9") -> None:
        self.with_zero = digits == "0-9"

    def sample(self, rng: Random, length: int) -> str:
        if self.with_zero:
            return " ".join(str(rng.randrange(10**length)).zfill(length))
        return " ".join(rng.choices("123456789", k=length))

    def parse(self, typed: str) -> str:
        parts = re.findall(r"[^\s,;、'\"]+", tidy(typed, self.example).strip("[](){}'\" "))
        if not parts:
            raise Refusal(f"The input has no digits: type something like {self.example}.")
        if stray := re.search(r"[^0-9]+", "".join(parts)):
            raise Refusal(f"{quoted(stray[0])} is not a digit: use only 0 to 9, as in {self.example}.")
        if len(parts) > 1 and (number := next((part for part in parts if len(part) > 1), None)):
            raise Refusal(f"{quoted(number)} is not a single digit: each item must be 0 to 9.")
        digits = "".join(parts)
        if len(digits) > self.longest_tested:
            raise Refusal(
                f"The input is too long: {len(digits):,} digits, and the most is {self.longest_tested}."
            )
        return " ".join(digits)

    def parse_target(self, typed: str) -> str:
        return self.parse(typed)

    def source_tokens(self, source: str) -> list[str]:
        return source.split()

    def target_tokens(self, target: str) -> list[str]:
        return target.split()

    def characters(self, target: str) -> str:
        return target.replace(" ", "")

    def join(self, tokens: Sequence[str]) -> str:
        return " ".join(tokens)
