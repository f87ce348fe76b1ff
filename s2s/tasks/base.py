"""What every task offers. Sources and targets are text, in the form that the page shows."""

import unicodedata
from collections.abc import Mapping, Sequence
from random import Random
from types import MappingProxyType
from typing import ClassVar

from s2s.errors import Refusal

DIGITS = tuple("0123456789")
MAX_TYPED = 5000  # characters; far more than 500 digits with commas and spaces between them


class Task:
    name: ClassVar[str]
    summary: ClassVar[str]
    example: ClassVar[str]  # an input, as a person might type it
    source_symbols: ClassVar[tuple[str, ...]] = DIGITS
    target_symbols: ClassVar[tuple[str, ...]] = DIGITS
    same_length: ClassVar[bool] = False  # the output is as long as the input, so there is no end token
    length_means: ClassVar[str] = ""
    longest_trained: ClassVar[int] = 0  # 0: the task has no length to set
    longest_tested: ClassVar[int] = 0
    trains_on_shorter: ClassVar[bool] = False  # "length 3" means "up to 3" unless a range says otherwise
    lengths_overlap: ClassVar[bool] = False  # one source may be drawn at several lengths
    grouped_by: ClassVar[str] = "length"  # what scores are broken down by
    language_model: ClassVar[bool] = False  # it is shown nothing, and what is typed begins its output
    generated: ClassVar[bool] = True  # False: the examples come from a file
    sentences: ClassVar[bool] = False  # its answers are scored by BLEU
    options: ClassVar[tuple[str, ...]] = ()  # settings that are passed to the constructor
    defaults: ClassVar[Mapping[str, object]] = MappingProxyType({})

    @classmethod
    def about_length(cls) -> str:
        if cls.longest_trained:
            return f"Length is {cls.length_means}."
        return f"It has no length to set; scores break down by {cls.grouped_by}."

    def sample(self, rng: Random, length: int) -> str:
        """One random source."""
        raise NotImplementedError

    def solve(self, source: str) -> str | None:
        """The true answer, or None where no rule gives one."""
        raise NotImplementedError

    def parse(self, typed: str) -> str:
        """The source that a person meant, or a refusal that names what is wrong."""
        raise NotImplementedError

    def parse_all(self, typed: str) -> list[str]:
        """The sources to try for one typed line; a task may offer several."""
        return [self.parse(typed)]

    def parse_target(self, typed: str) -> str:
        """An answer from a test file, in the form that `solve` gives."""
        return tidy(typed, self.example)

    def obeys(self, line: str) -> bool | None:
        """Whether a language model's line follows the task's rule, or None where there is no rule."""
        return None

    def key(self, source: str) -> str:
        """Sources with one key fall on one side of the split."""
        return source

    def fold(self, source: str) -> str:
        """In the letter case that the model reads."""
        return source

    def group(self, source: str) -> int | str:
        return len(self.source_tokens(source))

    def length_weight(self, length: int) -> float:
        """How often this length is drawn from a range, relative to the others."""
        return 1.0

    def typical_tokens(self, length: int) -> tuple[int, int]:
        """About how many source and target tokens an example has, for estimates of time."""
        source = self.sample(Random(0), length)
        return len(self.source_tokens(source)), len(self.target_tokens(self.solve(source) or ""))

    def source_tokens(self, source: str) -> list[str]:
        return list(source)

    def target_tokens(self, target: str) -> list[str]:
        return list(target)

    def characters(self, target: str) -> str:
        """The part of an output that the character error rate counts."""
        return target

    def join(self, tokens: Sequence[str]) -> str:
        """Output tokens as text."""
        return "".join(tokens)


def tidy(typed: str, example: str) -> str:
    """Typed text with full-width forms and white space made plain."""
    if len(typed) > MAX_TYPED:
        raise Refusal(f"The input is too long: it has {len(typed):,} characters.")
    text = " ".join(unicodedata.normalize("NFKC", typed).split())
    if not text:
        raise Refusal(f"The input is empty: type something like {example}.")
    return text


def quoted(text: str) -> str:
    """A user's text, short enough to stand in a message."""
    return f"'{text}'" if len(text) <= 40 else f"'{text[:37]}...'"
