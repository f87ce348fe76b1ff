"""A run's answers to typed sources."""

from collections.abc import Sequence

from s2s.data.dataset import Dataset
from s2s.data.insights import Answer
from s2s.data.sampling import Sampling
from s2s.engine.decoding import Decoder
from s2s.engine.scorer import Scorer
from s2s.runs.run import Run
from s2s.tasks import Task


def true_answers(task: Task, data: Dataset | None, source: str) -> tuple[str, ...]:
    if task.language_model:
        return ()
    if (solved := task.solve(source)) is not None:
        return (solved,)
    source = source if data and source in data.held_out else task.fold(source)
    return (data.held_out.get(source) or data.trained.get(source, ())) if data else ()


def write(
    run: Run, sources: Sequence[str], beam: int | None = None, sampling: Sampling | None = None
) -> list[list[int]]:
    settings, facts, width = run.settings, run.facts, 1 if sampling else beam or run.settings.beam
    beginnings = facts.beginnings(settings, sources)
    return Decoder(run).answer(facts.encode_sources(settings, sources), width, beginnings, sampling)


def answer(
    run: Run,
    data: Dataset | None,
    sources: Sequence[str],
    beam: int | None = None,
    marks: bool = True,
    sampling: Sampling | None = None,
) -> list[Answer]:
    task, vocabulary = run.task, run.facts.target_vocabulary
    known = {s: truth for s in sources if marks and (truth := true_answers(task, data, s))}
    scorer, rows = Scorer(run.settings, run.facts, known), {source: row for row, source in enumerate(known)}
    answers = []
    for source, ids in zip(sources, write(run, sources, beam, sampling), strict=True):
        tokens = vocabulary.decode(ids)
        predicted, begun = task.join(tokens), task.fold(source) if task.language_model else ""
        answers.append(
            Answer(
                source=source,
                predicted=predicted,
                tokens=tuple(vocabulary.raw(ids)),
                marked=scorer.mark(rows[source], ids) if source in rows else None,
                trained_on=data.trains_on(predicted if task.language_model else source) if data else None,
                unknown=run.facts.source_vocabulary.unknown(task.source_tokens(source)),
                cut_short=vocabulary.marks and len(tokens) == len(ids),
                folded=task.fold(source) if task.fold(source) != source else "",
                skipped=vocabulary.unknown(task.target_tokens(begun)) if begun else (),
            )
        )
    return answers
