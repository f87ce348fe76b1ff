"""Rough cost of a run before it starts, fitted on one core of a 2.4 GHz server. Once it runs, it is timed."""

import math

from s2s.config.settings import Settings
from s2s.data.dataset import HELD_OUT_SHARE, MOST_HELD_OUT, Facts
from s2s.runs.plan import WATCHED_TOKENS, watching
from s2s.runs.run import Run

COMPILE_SECONDS = 2.0
SCORING = 1.25  # scoring adds about a quarter to the time of the steps
MANY_SYMBOLS = 200
HALVED_BATCH, HALVED_SECONDS = 64, 0.005  # the least, below which handing over costs more than it gains


def step_seconds(
    settings: Settings, source_tokens: float, target_tokens: float, vocabulary: int = 10
) -> float:
    model, hidden = settings.architecture, settings.hidden
    if "heads" in model.options and vocabulary > MANY_SYMBOLS:
        return _transformer_step_seconds(settings, source_tokens, target_tokens, vocabulary)
    ways = 2 if settings.bidirectional or model.two_way else 1
    positions = source_tokens * ways + (0 if model.link == "position" else target_tokens)
    width = settings.embedding_size if settings.input == "embedding" else vocabulary
    products = hidden * (hidden + width) + (settings.layers - 1) * hidden * hidden * (1 + ways)
    pairs = source_tokens * target_tokens
    if model.decoder_only:  # every layer sets the whole sequence against itself
        products, pairs = 3 * settings.layers * hidden**2, settings.layers * positions**2
    work = model.work * (0.4 if settings.cell == "rnn" else 1)
    if settings.teacher_forcing < 1:  # it chooses its tokens first: in one pass, or in up to one for each
        work *= 1.3 if "cell" in model.options else 1 + target_tokens / 4
    microseconds = positions * (settings.layers * (5 + 0.6 * hidden) + 0.0085 * products) * work
    microseconds += target_tokens * vocabulary * (0.1 + 0.003 * hidden)
    if model.link == "attention":
        microseconds += pairs * hidden * (0.06 if settings.attention == "additive" else 0.005)
    return (microseconds * max(settings.batch_size, 8) / 32 + 0.01 * products * (1 + ways)) / 1e6


def _transformer_step_seconds(settings: Settings, source: float, target: float, vocabulary: int) -> float:
    """On real text nearly all of its time goes on products, so they are counted."""
    hidden, layers = settings.hidden, settings.layers
    products = hidden * (layers * 10 * hidden * (source + target) + target * vocabulary)
    products += 2 * layers * hidden * (source**2 + source * target + target**2)
    weights = hidden * (layers * 20 * hidden + (3 - settings.tied) * vocabulary)
    return 5.8e-11 * products * max(settings.batch_size, 8) + 3e-9 * weights


def _usual_tokens(settings: Settings, facts: Facts | None) -> tuple[float, float]:
    source, target = facts.mean_tokens if facts else settings.task_spec.typical_tokens(settings.length)
    padded = not settings.task_spec.same_length  # and closed by an end token
    return (1.2 * source + 1, 1.2 * target + 1) if padded else (source, target)


def in_halves(settings: Settings, facts: Facts) -> bool:
    """Whether a step is worth sharing between two cores. This decides bits, so no clock has a say in it."""
    large = settings.batch_size >= HALVED_BATCH and settings.batch_size % 2 == 0
    return (
        large and step_seconds(settings, *_usual_tokens(settings, facts), _symbols(facts)[1]) > HALVED_SECONDS
    )


def run_seconds(settings: Settings, facts: Facts | None = None) -> float:
    """Training and scoring, without compiling. `facts` are needed for the user's own pairs."""
    count = facts.training_count if facts else settings.examples - settings.examples // HELD_OUT_SHARE
    source, target = _usual_tokens(settings, facts)
    step = step_seconds(settings, source, target, _symbols(facts)[1])
    tokens, beam = watching(settings, facts) if facts else (WATCHED_TOKENS, settings.beam)
    scored = max(30, settings.epochs + 10) * min(1000, count / 4, tokens / target)
    scoring = scored * (1 + beam // 2 / 2) / max(settings.batch_size, 8)
    return step * (settings.epochs * math.ceil(count / settings.batch_size) + scoring)


def seconds_left(run: Run) -> float:
    """At the pace of the steps that it has taken."""
    return SCORING * run.training_seconds / run.step * (run.last_step - run.step)


def final_score_seconds(settings: Settings, facts: Facts | None = None) -> float:
    """At most. Decoding a batch costs about a third of training on it, for each candidate."""
    count = facts.held_out_count if facts else settings.examples // HELD_OUT_SHARE
    batches = min(count, MOST_HELD_OUT) / max(settings.batch_size, 8)
    return batches * settings.beam * longest_step_seconds(settings, facts) / 3


def longest_step_seconds(settings: Settings, facts: Facts | None = None) -> float:
    tokens = (
        (facts.source_lengths[1], facts.longest_target)
        if facts
        else settings.task_spec.typical_tokens(settings.length)
    )
    return step_seconds(settings, *tokens, _symbols(facts)[1])


def parameters(settings: Settings, facts: Facts | None = None) -> int:
    """About how many, without building the model."""
    model, hidden, (source, target) = settings.architecture, settings.hidden, _symbols(facts)
    ways = 2 if settings.bidirectional or model.two_way else 1
    sides, sums = ways + (model.link != "position"), {"lstm": 4, "gru": 3, "rnn": 1}[settings.cell]
    entering = (
        settings.embedding_size
        if settings.input == "embedding"
        else sums * hidden
        if model.recurrent
        else hidden
    )
    squares = sides * sums * (1 + (settings.layers - 1) * (1 + ways))
    if model.decoder_only:
        squares = 12 * settings.layers
    return squares * hidden**2 + (source + target) * entering + target * hidden


def _symbols(facts: Facts | None) -> tuple[int, int]:
    return (len(facts.source_vocabulary), len(facts.target_vocabulary)) if facts else (10, 10)


def duration(seconds: float) -> str:
    """A span of time, no more exact than an estimate is."""
    if seconds < 90:
        return f"{max(1, round(seconds)) if seconds < 15 else 5 * round(seconds / 5)} s"
    return f"{round(seconds / 60)} min" if seconds < 5400 else f"{seconds / 3600:.1f} hours"
