"""A run's scores on test sets, and a search for its failures. This loads TensorFlow."""

from collections.abc import Iterable

import numpy as np

from s2s.data import dataset, metrics
from s2s.data.dataset import Answers, Dataset
from s2s.data.insights import Failures
from s2s.data.metrics import Marked
from s2s.engine.decoding import Decoder
from s2s.engine.scorer import Scorer
from s2s.experiments.evaluation import Evaluation, Group, sequences_at, trained_range
from s2s.runs.run import Run

MOST_GROUPS = 10
FAILURES_SHOWN, FAILURE_TOKENS = 6, 8000


def at_lengths(
    run: Run,
    lengths: Iterable[int],
    count: int | None = None,
    beam: int | None = None,
    rows: int | None = None,
) -> tuple[Group, ...]:
    """Score unseen sources at each length, keeping the first `rows` answers of each (None keeps all)."""
    decoder, groups = Decoder(run), []
    for length in lengths:
        scorer = Scorer(
            run.settings, run.facts, dataset.unseen(run.settings, length, count or sequences_at(length))
        )
        groups.append(_group(length, scorer.score(decoder, beam or run.settings.beam), rows))
    return tuple(groups)


def on_pairs(run: Run, pairs: Answers, beam: int | None = None, rows: int | None = None) -> Evaluation:
    """Score these sources, as a whole and by the task's own grouping."""
    task = run.settings.task_spec
    marked = Scorer(run.settings, run.facts, pairs).score(Decoder(run), beam or run.settings.beam)
    labels = [task.group(row.source) for row in marked]
    names = _group_names(labels)
    by_name: dict[int | str, list[Marked]] = {name: [] for name in names.values()}
    for label, row in zip(labels, marked, strict=True):
        by_name[names[label]].append(row)
    groups = tuple(_group(name, members, rows) for name, members in by_name.items())
    return Evaluation(
        task.grouped_by, groups, trained_range(run), metrics.score(marked), _unknown(run, pairs)
    )


def failures(run: Run, data: Dataset) -> tuple[Failures, ...]:
    """The shortest wrong answers among held-out inputs, then among inputs of lengths that it never met."""
    settings, decoder = run.settings, Decoder(run)

    def search(pairs: Answers, lengths: str = "") -> Failures:
        marked = Scorer(settings, run.facts, pairs).score(decoder, settings.beam)
        wrong = sorted((row for row in marked if not row.right), key=lambda row: len(row.source))
        return Failures(len(marked), len(wrong), tuple(wrong[:FAILURES_SHOWN]), lengths)

    found = [search(data.sample(1000, FAILURE_TOKENS))]
    if settings.task_spec.longest_trained:
        longest = settings.length
        others = {1, settings.min_length // 2, settings.min_length - 1, longest + 1, longest + 2, 2 * longest}
        lengths = sorted(others - {0, *settings.lengths})
        pairs: Answers = {}
        for length in lengths:
            pairs |= dataset.unseen(settings, length, min(200, FAILURE_TOKENS // 4 // length))
        found.append(search(pairs, ", ".join(map(str, lengths))))
    return tuple(found)


def _group(label: int | str, marked: list[Marked], rows: int | None) -> Group:
    return Group(label, metrics.score(marked), metrics.by_position(marked), tuple(marked[:rows]))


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


def _unknown(run: Run, pairs: Answers) -> tuple[str, ...]:
    task, notes = run.settings.task_spec, []
    sides = {
        "source": (run.facts.source_vocabulary, map(task.source_tokens, pairs)),
        "target": (run.facts.target_vocabulary, (task.target_tokens(truth[0]) for truth in pairs.values())),
    }
    for side, (vocabulary, token_rows) in sides.items():
        if affected := [unknown for tokens in token_rows if (unknown := vocabulary.unknown(tokens))]:
            symbols = list(dict.fromkeys(symbol for unknown in affected for symbol in unknown))
            listed = " ".join(symbols[:20]) + (f" and {len(symbols) - 20:,} more" if symbols[20:] else "")
            rows = f"{len(affected):,} with {side} symbols never seen in training"
            notes.append(f"Scored with the rest: {rows} ({listed}).")
    return tuple(notes)
