"""Scoring a run as it trains: its points, its fixed examples, its best weights, and how it ends."""

import math
import time
from dataclasses import replace
from functools import lru_cache

import numpy as np

from s2s.config.settings import Settings
from s2s.data import metrics
from s2s.data.dataset import Dataset
from s2s.data.metrics import Marked
from s2s.data.sampling import Sampling
from s2s.engine import picture
from s2s.engine.answers import answer, true_answers
from s2s.engine.decoding import Decoder
from s2s.engine.scorer import Scorer
from s2s.runs import plan
from s2s.runs.run import Ending, Frame, Point, Run, Tally

EXAMPLES, SAMPLES = 4, 10
READABLE_TOKENS = 10
MOST_FRAMES, MOST_FRAME_BYTES = 60, 400_000


@lru_cache(maxsize=32)
def _watched(settings: Settings, data: Dataset) -> tuple[Scorer, list[int]]:
    """The held-out sources that are scored at every point, and which of them are the fixed examples."""
    scorer = Scorer(settings, data.facts, data.sample(1000, tokens=plan.watching(settings, data.facts)[0]))
    distance = np.abs(scorer.targets.lengths[:50] - READABLE_TOKENS)
    several_answers = [len(targets) > 1 for _, targets in scorer.pairs[:50]]  # these come last
    rows = (scorer.task.source_tokens(source) for source, _ in scorer.pairs[:50])
    repeats = [len(tokens) - len(set(tokens)) for tokens in rows]  # they make a picture harder to follow
    count = SAMPLES if scorer.task.language_model and data.facts.mean_tokens[1] < 20 else EXAMPLES
    return scorer, np.lexsort((repeats, distance, several_answers))[:count].tolist()


def record(run: Run, data: Dataset, started: float) -> Run:
    decoder, (scorer, fixed) = Decoder(run), _watched(run.settings, data)
    rows, val_loss, val_forced_accuracy = scorer.validate(decoder)
    if not math.isfinite(val_loss):
        return replace(run, ending="diverged")
    if (beam := plan.watching(run.settings, run.facts)[1]) > 1:
        rows = scorer.score(decoder, beam)
    run = _with_frame(run, data, decoder, [rows[row] for row in fixed])
    score = metrics.score(rows, bootstrap=False)
    sums = Tally(*run.tally)
    point = Point(
        step=run.step,
        epoch=run.epoch,
        seconds=run.seconds + time.perf_counter() - started,
        loss=sums.loss / sums.tokens,
        token_accuracy=sums.right_tokens / sums.tokens,
        exact_match=sums.right_sequences / sums.sequences,
        val_loss=val_loss,
        val_token_accuracy=score.token_accuracy,
        val_forced_token_accuracy=val_forced_accuracy,
        val_exact_match=score.exact_match,
        val_character_error_rate=score.character_error_rate,
        val_count=score.count,
        gradient_norm=sums.gradient_norm / sums.steps if sums.steps else None,
        largest_gradient_norm=sums.largest_gradient_norm if sums.steps else None,
        val_bleu=score.bleu,
        val_chrf=score.chrf,
    )
    run = replace(
        run,
        points=(*run.points, point),
        tally=(),
        seconds=point.seconds,
    )
    return _after_epoch(run, data) if run.step % run.steps_per_epoch == 0 else run


def with_first_frame(run: Run, data: Dataset) -> Run:
    """Of the untrained model, so that a replay starts from nothing."""
    decoder, (scorer, fixed) = Decoder(run), _watched(run.settings, data)
    few = Scorer(run.settings, run.facts, dict(scorer.pairs[row] for row in fixed))
    return _with_frame(run, data, decoder, few.score(decoder))


def _with_frame(run: Run, data: Dataset, decoder: Decoder, examples: list[Marked]) -> Run:
    source = run.watched or examples[0].source
    truth = true_answers(run.task, data, source) if run.watched else [examples[0].expected]
    taken = picture.take(decoder, source, next(iter(truth), None))
    frame = Frame(run.epoch, tuple(row.tokens for row in examples), picture=taken)
    if run.task.language_model:  # the same luck at every point, so that only the model changes
        drawn = answer(run, data, [""] * len(examples), sampling=Sampling(seed=run.settings.seed))
        tokens, copies = zip(*((each.tokens, bool(each.trained_on)) for each in drawn), strict=True)
        frame = replace(frame, answers=tokens, copies=copies)
    return replace(
        run,
        examples=tuple((row.source, row.expected) for row in examples),
        frames=_thinned((*run.frames, frame)),
    )


def _after_epoch(run: Run, data: Dataset) -> Run:
    settings = run.settings
    epochs = [point for point in run.points if point.step % run.steps_per_epoch == 0]
    lowest_loss = min(epochs, key=lambda point: point.val_loss)
    if settings.keep_best or settings.patience:
        lead = run.facts.headline
        highest = max(epochs, key=lambda p: (lead.merit(lead.at(p)), -p.val_character_error_rate, p.step))
        if (highest if settings.keep_best else lowest_loss).step == run.step:
            run = replace(run, best_step=run.step, arrays=replace(run.arrays, best=run.arrays.weights))
    if run.step == run.last_step:
        return conclude(run, data, "finished")
    waited = min(run.step - lowest_loss.step, run.segments[-1].done) // run.steps_per_epoch
    return conclude(run, data, "early") if 0 < settings.patience <= waited else run


def stop(run: Run, data: Dataset) -> Run:
    """With a last point, so that the curves and the examples show the weights that are kept."""
    run = record(run, data, time.perf_counter()) if run.tally else run
    return run if run.ending else conclude(run, data, "stopped")


def conclude(run: Run, data: Dataset, ending: Ending) -> Run:
    """End the run, and score the weights that it will answer with."""
    started, run = time.perf_counter(), replace(run, ending=ending)
    rows = Scorer(run.settings, run.facts, data.sample()).score(Decoder(run), run.settings.beam)
    return replace(run, score=metrics.score(rows), seconds=run.seconds + time.perf_counter() - started)


def _thinned(frames: tuple[Frame, ...]) -> tuple[Frame, ...]:
    """Within a fixed budget: drop the frame whose neighbours are closest, early epochs counting for more."""

    def size(frame: Frame) -> int:
        drawn = frame.picture.size if frame.picture else len(frame.attention)
        return drawn + sum(len(token) + 3 for answer in frame.answers for token in answer)

    while len(frames) > 2 and (len(frames) > MOST_FRAMES or sum(map(size, frames)) > MOST_FRAME_BYTES):
        times = np.sqrt([frame.epoch for frame in frames])
        drop = 1 + int(np.argmin(times[2:] - times[:-2]))
        frames = frames[:drop] + frames[drop + 1 :]
    return frames
