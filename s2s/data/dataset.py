"""Examples as plain data, split by a hash; and drawing them from a task."""

import hashlib
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache
from itertools import islice
from random import Random

import numpy as np

from s2s.config.settings import Settings
from s2s.data import ngrams
from s2s.data.measures import MEASURES, Kind, Measure
from s2s.data.overlap import Tokeniser
from s2s.data.vocabulary import PAD, START, UNKNOWN, Sequences, Vocabulary
from s2s.errors import Refusal
from s2s.pairs import Pairs, Reading
from s2s.tasks import OwnPairs, Task
from s2s.tasks.own_pairs import Spelling
from s2s.text import (
    are_sentences,
    is_unspaced,
    likeness,
)

HELD_OUT_SHARE = 5  # one key in five
FEW_HELD_OUT = 100
MOST_HELD_OUT = 10_000  # scoring more would cost time and barely narrow the interval

Answers = dict[str, tuple[str, ...]]  # each distinct source, with every target that counts as right


@dataclass(frozen=True)
class Facts:
    """What a run keeps about its data. It holds no example."""

    digest: str
    file_digest: str  # of the user's training file's sources, to recognise it again; empty for a task
    validated: bool  # the held-out sources came from a file of their own
    source_vocabulary: Vocabulary
    target_vocabulary: Vocabulary
    training_count: int
    held_out_count: int
    source_lengths: tuple[int, int]  # shortest and longest in training, in tokens, without marks
    longest_target: int
    mean_tokens: tuple[float, float]  # source and target
    reading: Reading | None = None  # how the user's file was read
    kind: Kind = "exact"
    bleu_tokeniser: Tokeniser = "13a"
    spelling: Spelling | None = None  # of the user's pairs
    shared_count: int = 0  # validation sources that the training file had too
    counted_losses: tuple[float, ...] = ()  # a bigram's and a trigram's, on the lines of the final score
    too_long_count: int = 0  # pairs left out once they were cut into tokens

    def task(self, settings: Settings) -> Task:
        """The task, cutting text as it does for this data."""
        task = settings.task_spec
        return task.spelled(self.spelling) if isinstance(task, OwnPairs) and self.spelling else task

    @property
    def measures(self) -> tuple[Measure, ...]:
        return MEASURES[self.kind]

    @property
    def unit(self) -> str:
        return "line" if self.kind == "lines" else "input"

    @property
    def headline(self) -> Measure:
        return self.measures[0]

    def start_token(self, settings: Settings) -> int:
        if self.target_vocabulary.marks:
            return START
        return 0 if settings.start_token == "zero" else len(self.target_vocabulary)

    def padding(self, settings: Settings) -> int:
        """The number that fills up a short source. Where there are no marks, 0 is a symbol like any other."""
        if self.source_vocabulary.marks:
            return PAD
        read = not settings.architecture.skips_padding and len(settings.lengths) > 1
        return len(self.source_vocabulary) if read else -1

    def least_width(self, settings: Settings) -> int:
        """A model that may read its padding has every source filled up to this, in training and after."""
        if settings.architecture.skips_padding or self.padding(settings) < 0:
            return 0
        return self.source_lengths[1] + self.source_vocabulary.marks

    def source_rows(
        self, settings: Settings, sources: Sequences, rows: np.ndarray, width: int | None = None
    ) -> np.ndarray:
        """These rows as the model takes them."""
        padding = self.padding(settings)
        width = width or max(int(sources.lengths[rows].max()), self.least_width(settings))
        ids = sources.padded(rows, width, padding)
        return ids if settings.architecture.skips_padding else np.where(ids == UNKNOWN, padding, ids)

    def encode_sources(self, settings: Settings, sources: Iterable[str]) -> Sequences:
        tokens, direction = self.task(settings).source_tokens, -1 if settings.reverse_source else 1
        return self.source_vocabulary.encode(tokens(source)[::direction] for source in sources)

    def beginnings(self, settings: Settings, typed: Sequence[str]) -> Sequences | None:
        """What a language model's output must start with, less any token that it does not know."""
        if self.kind != "lines":
            return None
        task, known = self.task(settings), self.target_vocabulary.ids
        rows = [[known[t] for t in task.target_tokens(task.fold(text)) if t in known] for text in typed]
        # The closing -1 leaves the next token to the model.
        values = np.array([number for row in rows for number in (*row, UNKNOWN)], np.int32)
        return Sequences(values, np.array([len(row) + 1 for row in rows], np.int32))

    def encode_targets(self, settings: Settings, targets: Iterable[str]) -> Sequences:
        return self.target_vocabulary.encode(map(self.task(settings).target_tokens, targets))


@dataclass(frozen=True, eq=False)
class Dataset:
    facts: Facts
    sources: list[str]
    targets: list[str]
    held_out: Answers

    def sample(self, most: int = MOST_HELD_OUT, tokens: int = 150_000) -> Answers:
        """The held-out sources, or the first of them if there are very many or they are long."""
        count = min(most, max(200, int(tokens / self.facts.mean_tokens[1])))
        return dict(islice(self.held_out.items(), count))

    @cached_property
    def trained(self) -> Answers:
        return gather(self.sources, self.targets)

    @cached_property
    def _trained_likes(self) -> set[str]:
        return set(map(likeness, self.trained))

    def trains_on(self, source: str) -> bool:
        """On this source or, among the user's pairs, on one that is alike."""
        return source in self.trained or (
            bool(self.facts.spelling) and likeness(source) in self._trained_likes
        )


def gather(sources: Iterable[str], targets: Iterable[str]) -> Answers:
    found: dict[str, dict[str, None]] = {}
    for source, target in zip(sources, targets, strict=True):
        found.setdefault(source, {})[target] = None
    return {source: tuple(answers) for source, answers in found.items()}


def is_held_out(task: Task, source: str) -> bool:
    """No seed enters this, so a source that is held out for one run is held out for all."""
    return falls_out(task.key(source))


def falls_out(key: str) -> bool:
    return split_hash(key) % HELD_OUT_SHARE == 0


def split_hash(text: str) -> int:
    return int.from_bytes(hashlib.blake2b(text.encode(), digest_size=8, salt=b"split").digest())


def generate(settings: Settings) -> Dataset:
    if not settings.task_spec.generated:
        raise Refusal("This run was trained on your own pairs, so it needs that file again.")
    return _generate(_only(settings, "task", "length", "min_length", "examples", "seed"))


def _only(settings: Settings, *names: str) -> Settings:
    """Only what shapes the data, so that models under comparison share it."""
    return Settings(**{name: getattr(settings, name) for name in (*names, *settings.task_spec.options)})


@lru_cache(maxsize=32)
def _generate(settings: Settings) -> Dataset:
    """Training examples are drawn with replacement, so an epoch keeps its size where few sources exist."""
    task, rng = settings.task_spec, Random(settings.seed)
    wanted_held_out = min(settings.examples // HELD_OUT_SHARE, MOST_HELD_OUT)
    wanted = settings.examples - settings.examples // HELD_OUT_SHARE
    weights = [task.length_weight(length) for length in settings.lengths]
    sources: list[str] = []
    held_out: dict[str, None] = {}
    drawn = 0
    while len(sources) < wanted or (len(held_out) < wanted_held_out and drawn < 15 * wanted_held_out):
        for length in rng.choices(settings.lengths, weights, k=100):
            source = task.sample(rng, length)
            if is_held_out(task, source):
                held_out[source] = None
            else:
                sources.append(source)
        drawn += 100
        if drawn > 20 * settings.examples:
            break
    if len(sources) < wanted or not held_out:
        raise Refusal(f"{task.name} gives too few different sources at this length to hold some out.")
    sources = sources[:wanted]
    return assemble(
        task,
        sources,
        [task.solve(source) or "" for source in sources],
        _solved(task, list(held_out)[:wanted_held_out]),
    )


def unseen(settings: Settings, length: int, count: int) -> Answers:
    """Up to `count` distinct sources of one length that no run with these settings trains on."""
    drawn = ("examples", "seed") if settings.task_spec.lengths_overlap else ()
    return _unseen(_only(settings, "task", "length", "min_length", *drawn), length, count)


@lru_cache(maxsize=128)
def _unseen(settings: Settings, length: int, count: int) -> Answers:
    task, rng = settings.task_spec, Random(f"test {length}")
    untrained_length = task.longest_trained > 0 and length not in settings.lengths
    trained = generate(settings).trained if task.lengths_overlap else {}
    found: dict[str, None] = {}
    for _ in range(20 * count + 200):
        source = task.sample(rng, length)
        if (untrained_length and source not in trained) or is_held_out(task, source):
            found[source] = None
            if len(found) == count:
                break
    if not found:
        raise Refusal(f"{task.name} gives no source at length {length} that is not trained on.")
    return _solved(task, found)


def file_digest(pairs: Pairs) -> str:
    return hashlib.sha256("\n".join(sorted(set(pairs.sources))).encode()).hexdigest()


def _solved(task: Task, sources: Iterable[str]) -> Answers:
    return {source: (task.solve(source) or "",) for source in sources}


def assemble(
    task: Task,
    sources: list[str],
    targets: list[str],
    held_out: Answers,
    file: Pairs | None = None,
    validated: bool = False,
) -> Dataset:
    source_symbols, source_lengths = _survey(map(task.source_tokens, sources))
    target_symbols, target_lengths = _survey(map(task.target_tokens, targets))
    if isinstance(task, OwnPairs) and task.source_pieces:
        source_symbols = _with_parts(source_symbols, task.source_pieces)
    if isinstance(task, OwnPairs) and task.target_pieces:
        target_symbols = _with_parts(target_symbols, task.target_pieces)
    if task.generated and task.source_symbols:
        source_symbols, target_symbols = task.source_symbols, task.target_symbols
    held_out_rows = ("\t".join((source, *answers)) for source, answers in held_out.items())
    digest = hashlib.sha256("\n".join((*sources, *targets, *held_out_rows)).encode()).hexdigest()
    sentences = task.sentences or (file and are_sentences(targets))
    facts = Facts(
        digest=digest,
        file_digest=file_digest(file) if file else "",
        validated=validated,
        source_vocabulary=Vocabulary(source_symbols, marks=not task.same_length),
        target_vocabulary=Vocabulary(target_symbols, marks=not task.same_length),
        training_count=len(sources),
        held_out_count=len(held_out),
        source_lengths=(min(source_lengths), max(source_lengths)),
        longest_target=max(target_lengths),
        mean_tokens=(sum(source_lengths) / len(sources), sum(target_lengths) / len(sources)),
        reading=file.reading if file else None,
        kind="lines" if task.language_model else "sentences" if sentences else "exact",
        bleu_tokeniser="char" if is_unspaced(targets) else "13a",
    )
    data = Dataset(facts, sources, targets, held_out)
    if not task.language_model:
        return data
    trained, tested = (
        facts.target_vocabulary.encode(map(task.target_tokens, s)) for s in (targets, data.sample())
    )
    return replace(data, facts=replace(facts, counted_losses=tuple(ngrams.losses(trained, tested)[1:])))


def _with_parts(symbols: Sequence[str], pieces: str) -> tuple[str, ...]:
    """A new word may need any piece or character, even one that training met only within longer pieces."""
    return tuple(sorted({*symbols, *"".join(symbols), *pieces.split("\n")}))


def _survey(rows: Iterable[Sequence[str]]) -> tuple[tuple[str, ...], list[int]]:
    symbols: set[str] = set()
    lengths = []
    for row in rows:
        symbols.update(row)
        lengths.append(len(row))
    return tuple(sorted(symbols)), lengths
