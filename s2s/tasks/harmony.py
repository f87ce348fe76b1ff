"""A language model of made-up words. Each keeps to front vowels (e, i) or to back ones (a, o, u), and ends
in -ler or -lar to match. Two consonants often part the vowels, and then a trigram cannot see the rule.

>>> [Harmony().obeys(word) for word in ("kentimler", "boskunlar", "kentimlar", "kntimler")]
[True, True, False, False]
"""

import re
from random import Random
from types import MappingProxyType

from s2s.tasks.base import Task, tidy

ONSETS, CODAS = "bdkmstvz", "lmnrs"
VOWELS = {"ler": "ei", "lar": "aou"}  # by the ending that they take
SYLLABLES = (2, 3, 3, 4)
CODA_SHARE = 0.7


class Harmony(Task):
    name = "harmony"
    summary = "A language model of generated words whose vowels agree: kentimler, boskunlar."
    example = "bos"
    language_model = True
    grouped_by = "length"
    source_symbols = target_symbols = ()
    defaults = MappingProxyType({"model": "recurrent-lm", "hidden": 32, "epochs": 10, "learning_rate": 0.01})

    def sample(self, rng: Random, length: int) -> str:
        word, ending = "", rng.choice(list(VOWELS))
        for _ in range(rng.choice(SYLLABLES)):
            word += rng.choice(ONSETS) + rng.choice(VOWELS[ending])
            word += rng.choice(CODAS) if rng.random() < CODA_SHARE else ""
        return word + ending

    def solve(self, source: str) -> str:
        return source

    def obeys(self, line: str) -> bool:
        counts = f"{min(SYLLABLES)},{max(SYLLABLES)}"
        forms = (f"([{ONSETS}][{vowels}][{CODAS}]?){{{counts}}}{end}" for end, vowels in VOWELS.items())
        return bool(re.fullmatch("|".join(forms), line))

    def parse(self, typed: str) -> str:
        return tidy(typed, self.example).lower()

    def group(self, source: str) -> int:
        return len(source)

    def source_tokens(self, source: str) -> list[str]:
        return []
