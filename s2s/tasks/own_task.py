"""A user's task: `sample(rng, length)` and `solve(source)`, both giving text. Each character is a token."""

from random import Random
from types import MappingProxyType
from typing import ClassVar

from s2s.errors import Refusal
from s2s.tasks.base import Task, quoted
from s2s.user_code import Code

MOST_CHARACTERS = 500
TRIED, TRIED_LENGTH = 200, 5


class OwnTask(Task):
    code: ClassVar[Code]
    alphabet: ClassVar[set[str]]  # of the sources sampled so far
    source_symbols = target_symbols = ()  # those of the training examples
    length_means = "whatever its `sample` makes of it"
    longest_trained = 50
    longest_tested = 200
    lengths_overlap = True
    defaults = MappingProxyType({"hidden": 64, "examples": 10_000})

    def sample(self, rng: Random, length: int) -> str:
        source = self._text("sample", rng, length).strip()
        if not source:
            raise Refusal(f"{self.name}: sample gave an empty source at length {length}.")
        self.alphabet.update(source)
        self.agrees(source, self._text("solve", source))
        return source

    def solve(self, source: str) -> str | None:
        """Anyone may type a source, so `solve` sees only the task's own characters, and may fail on them."""
        try:
            return self._text("solve", source) if self.alphabet.issuperset(source) else None
        except Refusal:
            return None

    def agrees(self, source: str, answer: str | None) -> None:
        if (again := self._text("solve", source)) != answer:
            raise Refusal(
                f"{self.name}: solve gave two answers for {quoted(source)}, {quoted(answer or '')} and "
                f"{quoted(again)}, and no model can learn both: the answer must follow from the source alone."
            )

    def parse(self, typed: str) -> str:
        if not 0 < len(source := typed.strip()) <= MOST_CHARACTERS:
            raise Refusal(f"The input must have 1 to {MOST_CHARACTERS} characters, as in {self.example}.")
        return source

    def parse_target(self, typed: str) -> str:
        return typed

    def _text(self, function: str, *arguments: object) -> str:
        with self.code.blamed():
            text = self.code.function(function)(*arguments)
        if not isinstance(text, str):
            raise Refusal(f"{self.name}: {function} must return text, not {quoted(repr(text))}.")
        if len(text) > MOST_CHARACTERS or "\n" in text:
            raise Refusal(
                f"{self.name}: {function} must return one line of at most {MOST_CHARACTERS} characters."
            )
        return text


def task_of(code: Code, name: str) -> type[OwnTask]:
    """Tried on a few hundred sources, so that the usual mistakes show before any training."""
    kind: type[OwnTask] = type("OwnTask", (OwnTask,), {"name": name, "code": code, "alphabet": set()})
    task, rng = kind(), Random(0)
    pairs = [(source := task.sample(rng, TRIED_LENGTH), task.solve(source)) for _ in range(TRIED)]
    rng = Random(0)
    if any(task.sample(rng, TRIED_LENGTH) != source for source, _ in pairs):
        raise Refusal(
            f"{name}: sample must draw only from its rng, so that a seed gives the same examples again."
        )
    for source, answer in pairs:  # this time, not straight after the source was sampled
        task.agrees(source, answer)
    kind.example, answer = next(((s, a) for s, a in pairs if a), ("", ""))
    if not answer:
        raise Refusal(f"{name}: solve gave only empty answers.")
    kind.summary = code.summary or f"Your own task: {kind.example} → {answer}."
    return kind
