"""Bitwise AND, OR and XOR of two numbers from 0 to 99, written in decimal.

>>> Logic().solve(Logic().parse("74 xor 27"))
'81'
>>> Logic().source_tokens("74XOR27")
['7', '4', 'XOR', '2', '7']
>>> Logic().parse_all("74 27")
['74AND27', '27AND74', '74OR27', '27OR74', '74XOR27', '27XOR74']
"""

import operator
import re
from random import Random
from types import MappingProxyType

from s2s.errors import Refusal
from s2s.tasks.base import DIGITS, Task, quoted, tidy

OPERATORS = {"AND": operator.and_, "OR": operator.or_, "XOR": operator.xor}
SIGNS = {"&": "AND", "|": "OR", "^": "XOR"}
LARGEST = 99
OPERATOR = re.compile("(AND|XOR|OR)")


class Logic(Task):
    name = "logic"
    summary = "Bitwise AND, OR or XOR of two numbers from 0 to 99: 74XOR27 → 81."
    example = "74 xor 27"
    source_symbols = (*DIGITS, *OPERATORS)
    grouped_by = "operator"
    defaults = MappingProxyType(
        {"hidden": 128, "examples": 60_000, "epochs": 9, "batch_size": 64, "learning_rate": 0.01}
    )

    def sample(self, rng: Random, length: int) -> str:
        return f"{rng.randint(0, LARGEST)}{rng.choice(list(OPERATORS))}{rng.randint(0, LARGEST)}"

    def solve(self, source: str) -> str:
        left, name, right = OPERATOR.split(source)
        return str(OPERATORS[name](int(left), int(right)))

    def key(self, source: str) -> str:
        # 27 XOR 74 gives 74 XOR 27 away, and so do 74 AND 27 and 74 OR 27 together.
        return " ".join(sorted(OPERATOR.split(source)[::2]))

    def group(self, source: str) -> str:
        return OPERATOR.split(source)[1]

    def source_tokens(self, source: str) -> list[str]:
        left, name, right = OPERATOR.split(source)
        return [*left, name, *right]

    def parse(self, typed: str) -> str:
        sources = self.parse_all(typed)
        if len(sources) > 1:
            raise Refusal(f"The input has no operator: put AND, OR or XOR in it, as in {self.example}.")
        return sources[0]

    def parse_all(self, typed: str) -> list[str]:
        text = tidy(typed, self.example)
        match = re.fullmatch(r"([0-9]+)([^0-9]+)([0-9]+)", text.rstrip("=? "))
        if not match:
            raise Refusal(f"{quoted(text)} is not two whole numbers and an operator, as in {self.example}.")
        for number in (match[1], match[3]):
            if len(number.lstrip("0")) > len(str(LARGEST)):
                raise Refusal(f"{quoted(number)} is too large: operands run from 0 to {LARGEST}.")
        left, right = int(match[1][-2:]), int(match[3][-2:])
        name = match[2].strip(" ,;").upper()
        if not name:
            both = (f"{a}{name}{b}" for name in OPERATORS for a, b in ((left, right), (right, left)))
            return list(dict.fromkeys(both))
        if (name := SIGNS.get(name, name)) not in OPERATORS:
            raise Refusal(f"{quoted(match[2].strip())} is not an operator: use AND, OR or XOR.")
        return [f"{left}{name}{right}"]
