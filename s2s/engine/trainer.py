"""Training as a pure function: `advance(run, data, steps)` returns the next run.

A step depends only on the run and its number, so however training is sliced, the weights come out the same.
"""

import math
import time
from dataclasses import replace
from functools import lru_cache

import numpy as np

from s2s.config.settings import Settings
from s2s.data.dataset import Dataset
from s2s.engine import progress
from s2s.engine.initial import initial_weights
from s2s.engine.network import network_for, network_of
from s2s.engine.passes import OWN
from s2s.engine.steps import BETA1, BLOCK, Block, Shape, compiled_steps, tally
from s2s.errors import Refusal
from s2s.runs import plan
from s2s.runs.estimate import in_halves, run_seconds
from s2s.runs.run import Arrays, Run, Segment, steps_per_epoch

WORTH_A_WIDTH = 4  # seconds of training for each width, beyond which less padding repays more compiling


class Feed:
    """A dataset's training examples as numbers, cut into the blocks that the compiled steps take."""

    def __init__(self, settings: Settings, data: Dataset) -> None:
        self.settings, self.facts, self.start = settings, data.facts, data.facts.start_token(settings)
        self.sources = data.facts.encode_sources(settings, data.sources)
        self.targets = data.facts.encode_targets(settings, data.targets)
        lengths = np.stack([self.sources.lengths, self.targets.lengths], axis=1)
        self.padded = not settings.task_spec.same_length or len(settings.lengths) > 1
        language_model = settings.task_spec.language_model
        quantiles = plan.LINE_QUANTILES if language_model else plan.LENGTH_QUANTILES
        by_length = (
            not settings.task_spec.generated
            and settings.architecture.skips_padding
            and run_seconds(settings, data.facts) > WORTH_A_WIDTH * len(quantiles)
        )
        self.batches = plan.Batches(
            lengths, settings.batch_size, settings.seed, quantiles if by_length else (1.0,)
        )
        self.halved = in_halves(settings, data.facts)
        # A language model's tokens must weigh the same in every batch, or it would learn to end lines early.
        self.usual_tokens = language_model and settings.batch_size * self.targets.lengths.mean()

    def shape(self, widths: list[int]) -> Shape:
        smoothed, clipped = self.settings.label_smoothing > 0, self.settings.clip > 0
        own_feed = self.settings.own_share > 0
        return Shape(
            self.settings.batch_size,
            widths[0],
            widths[1],
            self.padded,
            smoothed,
            clipped,
            own_feed,
            self.halved,
        )

    def block(self, run: Run, most: int) -> tuple[Shape, Block]:
        settings = self.settings
        rows, widths = self.batches.take(run.step, min(most, BLOCK))
        rates, number = plan.rates(run, len(rows)), run.step + 1 + np.arange(len(rows))
        corrected = rates * np.sqrt(1 - settings.beta2**number) / (1 - BETA1**number)

        constants = (settings.beta2, settings.clip, settings.label_smoothing)
        numbers = np.stack(np.broadcast_arrays(corrected, rates * settings.weight_decay, *constants), axis=1)
        target = self.targets.padded(rows, widths[1])
        fed = np.roll(target, 1)
        if settings.own_share:
            fed[self._draws(run.step, len(rows))[..., : widths[1]] < settings.own_share] = OWN
        fed[..., 0] = self.start
        lengths = self.targets.lengths.take(rows)
        real = np.tri(widths[1] + 1, widths[1], -1, np.float32).take(lengths, axis=0).reshape(len(rows), -1)

        def filled(steps: np.ndarray, kind: type) -> np.ndarray:
            whole: np.ndarray = np.zeros((BLOCK, *steps.shape[1:]), kind)
            whole[: len(steps)] = steps
            return whole

        return self.shape(widths), Block(
            source=filled(self.facts.source_rows(settings, self.sources, rows, widths[0]), np.int32),
            fed=filled(fed, np.int32),
            target=filled(target.reshape(real.shape), np.int32),
            shares=filled(
                real / (self.usual_tokens or lengths.sum(axis=1, keepdims=True, dtype=np.float32)), np.float32
            ),
            numbers=filled(numbers, np.float32),
            count=np.int32(len(rows)),
            seed=np.array([settings.seed, run.step], np.int64),
        )

    def _draws(self, step: int, count: int) -> np.ndarray:
        """From 0 to 1, for each token of `count` steps. A step's draws are the same however it is reached."""
        size = (self.settings.batch_size, int(self.batches.widths[:, 1].max()))
        stream = np.random.PCG64(self.settings.seed).jumped().advance(step * math.prod(size))
        return np.random.Generator(stream).random((count, *size))


_feed = lru_cache(maxsize=32)(Feed)


def begin(settings: Settings, data: Dataset) -> Run:
    network = network_for(settings, data.facts)
    return Run(
        settings=settings,
        facts=data.facts,
        layers=network.layers,
        segments=(Segment(settings.epochs * steps_per_epoch(settings, data.facts.training_count)),),
        arrays=Arrays(initial_weights(network, settings.seed)),
    )


def prepare(settings: Settings, data: Dataset) -> None:
    """Compile everything that a run with these settings will need."""
    network, feed = network_for(settings, data.facts), _feed(settings, data)
    for widths in feed.batches.widths.tolist():
        compiled_steps(network, feed.shape(widths))


def advance(run: Run, data: Dataset, steps: int) -> Run:
    """Train for `steps` steps, or until the run ends, scoring it at each point on the way."""
    if data.facts.digest != run.facts.digest:
        raise Refusal("These are not the examples that this run was trained on.")
    last = min(run.step + steps, run.last_step)
    while run.step < last and not run.ending:
        started, point = time.perf_counter(), plan.next_point(run)
        before, run = run, take_steps(run, data, min(point, last))
        if (
            before.step == 0 and not run.ending
        ):  # only now, since the decoder is traced while the steps compile
            first = progress.with_first_frame(before, data)
            run = replace(run, examples=first.examples, frames=first.frames)
        if run.step == point:
            run = progress.record(run, data, started)
        else:
            run = replace(run, seconds=run.seconds + time.perf_counter() - started)
    return run


def advance_for(run: Run, data: Dataset, seconds: float, until: int | None = None) -> Run:
    """Train for about this long, and at least one step, but not past step `until`."""
    last, deadline = min(until or run.last_step, run.last_step), time.perf_counter() + seconds
    while True:
        pace = run.training_seconds / run.step if run.training_seconds else math.inf
        fitting = max(1, int((deadline - time.perf_counter()) / pace))
        run = advance(run, data, min(fitting, plan.next_point(run) - run.step, last - run.step))
        if run.ending or run.step >= last or time.perf_counter() >= deadline:
            return run


def take_steps(run: Run, data: Dataset, last: int) -> Run:
    """The optimiser's steps alone, with no scoring, up to step `last`."""
    network, feed, before = network_of(run), _feed(run.settings, data), run
    flat = network.flatten(run.arrays.weights)
    moments = np.zeros((2, len(flat)), np.float32) if run.arrays.moments is None else run.arrays.moments
    state, sums, seconds = [flat, *moments], run.tally, 0.0
    while run.step < last:
        shape, block = feed.block(run, last - run.step)
        steps = compiled_steps(network, shape)
        started = time.process_time(), time.perf_counter()
        *state, log = steps(*state, block)
        # Processor time, so that a crowded machine does not inflate it, unless two cores were sooner.
        seconds += min(time.process_time() - started[0], time.perf_counter() - started[1])
        sums = tally(sums, block, log)
        segment = run.segments[-1]
        run = replace(
            run, segments=(*run.segments[:-1], replace(segment, done=segment.done + int(block.count)))
        )
    flat, mean, square = map(np.array, state)
    if not all(np.isfinite(part).all() for part in (flat, square, sums)):
        return replace(before, ending="diverged")  # with the last weights that were numbers
    return replace(
        run,
        arrays=replace(run.arrays, weights=network.unflatten(flat), moments=np.stack([mean, square])),
        tally=tuple(sums),
        check=run.check or network.check,
        training_seconds=run.training_seconds + seconds,
    )
