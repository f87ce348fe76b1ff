"""A run's scores on test sets, and a search for its failures. This loads TensorFlow."""

import math
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import partial
from operator import itemgetter
from statistics import fmean
from typing import Any, NamedTuple

import numpy as np

from s2s.data import dataset, metrics
from s2s.data.dataset import Answers, Dataset
from s2s.data.insights import Failures
from s2s.data.metrics import Marked
from s2s.data.vocabulary import END, MARKS
from s2s.engine.decoding import Decoder
from s2s.engine.scorer import Scorer
from s2s.experiments.cost import decoding_seconds
from s2s.experiments.evaluation import Evaluation, Group, sequences_at, trained_range
from s2s.runs.run import Run
from s2s.text import counted, visible

MOST_GROUPS = 10
FAILURES_SHOWN, FAILURE_TOKENS = 6, 8000
BATCH_SECONDS = 0.5  # by the estimate
PAIRS_BATCH_SECONDS = 1.5  # so that nearly every run has the very batches of its final score


class TestSet(NamedTuple):
    pairs: Answers
    sum_up: Callable[[list[Marked]], Any]


class Scoring[Result]:
    """Test sets that are scored a batch at a time. Between batches it can be pickled, and go on elsewhere.

    The last bits of a sum depend on the batch that it is in, so the batches never depend on the clock.
    """

    def __init__(
        self,
        run: Run,
        sets: Sequence[TestSet],
        combine: Callable[[list[Any]], Result],
        beam: int | None = None,
        batch_seconds: float = BATCH_SECONDS,
    ) -> None:
        self.run, self.beam, self.batch_seconds = run, beam or run.settings.beam, batch_seconds
        self._sets, self._combine = list(sets), combine
        self._sums: list[Any] = []
        self._batches: list[Answers] = []  # what is left of the first set
        self._marked: dict[str, Marked] = {}

    def advance(self, seconds: float) -> bool:
        """Score for about this long, and at least one batch. True once nothing is left."""
        run, decoder, deadline = self.run, Decoder(self.run), time.perf_counter() + seconds
        while self._sets:
            pairs, sum_up = self._sets[0]
            self._batches = self._batches or list(self._cut(decoder, pairs))
            if self._batches:
                scorer = Scorer(run.settings, run.facts, self._batches.pop(0))
                self._marked |= {row.source: row for row in scorer.score(decoder, self.beam)}
            if not self._batches:
                self._sums.append(sum_up([self._marked[source] for source in pairs]))
                self._sets, self._marked = self._sets[1:], {}
            if time.perf_counter() > deadline:
                break
        return not self._sets

    def result(self) -> Result:
        if self._sets:
            self.advance(math.inf)
        return self._combine(self._sums)

    def _cut(self, decoder: Decoder, pairs: Answers) -> Iterator[Answers]:
        """The decoder's own batches, in pieces where one would take long."""
        settings, facts, items = self.run.settings, self.run.facts, list(pairs.items())
        sources = facts.encode_sources(settings, pairs)
        for rows in decoder.chunks(sources, self.beam):
            seconds = decoding_seconds(settings, facts, len(rows), sources.lengths[rows].max(), self.beam)
            for piece in np.array_split(rows, min(len(rows), 1 + int(seconds / self.batch_seconds))):
                yield dict(items[row] for row in piece)


def at_lengths(
    run: Run,
    lengths: Iterable[int],
    count: int | None = None,
    beam: int | None = None,
    rows: int | None = None,
) -> tuple[Group, ...]:
    """Score unseen sources at each length, keeping `rows` answers of each, mistakes first (None: all)."""
    return for_lengths(run, lengths, count, beam, rows).result()


def on_pairs(run: Run, pairs: Answers, beam: int | None = None, rows: int | None = None) -> Evaluation:
    """Score these sources, as a whole and by the task's own grouping."""
    return for_pairs(run, pairs, beam, rows).result()


def failures(run: Run, data: Dataset) -> tuple[Failures, ...]:
    """The shortest wrong answers among held-out inputs, then among inputs of lengths that it never met."""
    return for_failures(run, data).result()


def for_lengths(
    run: Run,
    lengths: Iterable[int],
    count: int | None = None,
    beam: int | None = None,
    rows: int | None = None,
) -> Scoring[tuple[Group, ...]]:
    sets = [
        TestSet(dataset.unseen(run.settings, n, count or sequences_at(n)), partial(_group, n, rows=rows))
        for n in lengths
    ]
    return Scoring(run, sets, tuple, beam)


def for_pairs(
    run: Run, pairs: Answers, beam: int | None = None, rows: int | None = None
) -> Scoring[Evaluation]:
    sets = [TestSet(pairs, partial(_evaluation, run, pairs, rows))]
    return Scoring(run, sets, itemgetter(0), beam, PAIRS_BATCH_SECONDS)


def for_failures(run: Run, data: Dataset) -> Scoring[tuple[Failures, ...]]:
    settings, sets = run.settings, [TestSet(data.sample(1000, FAILURE_TOKENS), _failures)]
    if settings.task_spec.longest_trained:
        longest = settings.length
        others = {1, settings.min_length // 2, settings.min_length - 1, longest + 1, longest + 2, 2 * longest}
        lengths = sorted(others - {0, *settings.lengths})
        pairs: Answers = {}
        for length in lengths:
            pairs |= dataset.unseen(settings, length, min(200, FAILURE_TOKENS // 4 // length))
        sets.append(TestSet(pairs, partial(_failures, lengths=", ".join(map(str, lengths)))))
    return Scoring(run, sets, tuple)


def _evaluation(run: Run, pairs: Answers, rows: int | None, marked: list[Marked]) -> Evaluation:
    task = run.task
    labels = [task.group(row.source) for row in marked]
    names = _group_names(labels)
    by_name: dict[int | str, list[Marked]] = {name: [] for name in names.values()}
    for label, row in zip(labels, marked, strict=True):
        by_name[names[label]].append(row)
    groups = tuple(_group(name, members, rows) for name, members in by_name.items())
    return Evaluation(
        task.grouped_by,
        groups,
        trained_range(run),
        metrics.score(marked),
        (*_unknown(run, pairs), *_cut_off(run, marked)),
        run.facts.kind,
    )


def _failures(marked: list[Marked], lengths: str = "") -> Failures:
    wrong = sorted((row for row in marked if not row.right), key=lambda row: len(row.source))
    return Failures(len(marked), len(wrong), tuple(wrong[:FAILURES_SHOWN]), lengths)


def _group(label: int | str, marked: list[Marked], rows: int | None) -> Group:
    kept = (
        marked
        if rows is None
        else sorted(marked, key=lambda row: (-fmean(row.losses or [0]), row.right))[:rows]
    )
    return Group(label, metrics.score(marked), metrics.by_position(marked), tuple(kept))


def _group_names(labels: list[int | str]) -> dict[int | str, int | str]:
    """In order. Many different lengths are gathered into bands of about equal count."""
    distinct = sorted(set(labels))
    if len(distinct) <= MOST_GROUPS or isinstance(distinct[0], str):
        return {label: label for label in distinct}
    tops = np.unique(np.quantile(np.array(labels), np.linspace(0, 1, MOST_GROUPS + 1)[1:], method="lower"))
    names: dict[int | str, int | str] = {}
    for band in np.split(np.array(distinct), np.searchsorted(distinct, tops[:-1], side="right")):
        names |= dict.fromkeys(band.tolist(), f"{band[0]}–{band[-1]}" if len(band) > 1 else int(band[0]))
    return names


def _cut_off(run: Run, marked: list[Marked]) -> tuple[str, ...]:
    count = run.facts.target_vocabulary.marks * sum(row.tokens[-1] != MARKS[END] for row in marked)
    return (f"Cut off at the cap, with no end token: {counted(count, 'answer')}.",) if count else ()


def _unknown(run: Run, pairs: Answers) -> tuple[str, ...]:
    task, notes = run.task, []
    if folded := sum(task.fold(source) != source for source in pairs):
        notes.append(
            f"Training had one letter case only, so {counted(folded, 'source')} had to be put in it."
        )
    sides = {
        "source": (run.facts.source_vocabulary, map(task.source_tokens, pairs)),
        "target": (run.facts.target_vocabulary, (task.target_tokens(truth[0]) for truth in pairs.values())),
    }
    for side, (vocabulary, token_rows) in sides.items():
        if affected := [unknown for tokens in token_rows if (unknown := vocabulary.unknown(tokens))]:
            symbols = list(dict.fromkeys(symbol for unknown in affected for symbol in unknown))
            listed = " ".join(map(visible, symbols[:20])) + (
                f" and {len(symbols) - 20:,} more" if symbols[20:] else ""
            )
            rows = f"{len(affected):,} with {side} symbols never seen in training"
            notes.append(f"Scored with the rest: {rows} ({listed}).")
    return tuple(notes)
