"""Count each run of a letter: aaabb → a3b2.

s2s train --task examples/run_lengths.py --model attention --length 8
"""

from itertools import groupby


def sample(rng, length):
    return "".join(rng.choices("abcd", k=length))


def solve(source):
    return "".join(f"{letter}{len(list(run))}" for letter, run in groupby(source))
