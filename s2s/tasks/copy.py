"""Copy a row of digits.

>>> Copy().solve("8 4 2 3 7")
'8 4 2 3 7'
"""

from s2s.tasks.digits import DigitTask


class Copy(DigitTask):
    name = "copy"
    summary = "Repeat the digits: 8 4 2 3 7 → 8 4 2 3 7."

    def solve(self, source: str) -> str:
        return source
