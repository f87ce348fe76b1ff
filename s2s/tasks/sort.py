"""Sort a row of digits, smallest first.

>>> Sort().solve("8 4 2 3 2")
'2 2 3 4 8'
"""

from s2s.tasks.digits import DigitTask


class Sort(DigitTask):
    name = "sort"
    summary = "Put the digits in order: 8 4 2 3 7 → 2 3 4 7 8."

    def solve(self, source: str) -> str:
        return " ".join(sorted(source.split()))
