"""Reverse a row of digits.

>>> Reverse().solve("8 4 2 3 7")
'7 3 2 4 8'
"""

from s2s.tasks.digits import DigitTask


class Reverse(DigitTask):
    name = "reverse"
    summary = "Write the digits backwards: 8 4 2 3 7 → 7 3 2 4 8."

    def solve(self, source: str) -> str:
        return source[::-1]
