"""Taking a model's picture, with the same two traced functions that decode."""

import numpy as np
import tensorflow as tf

from s2s.data import picture
from s2s.data.picture import Pass, Picture, packed
from s2s.engine.decoding import Decoder, Glimpse
from s2s.engine.passes import Encoded
from s2s.engine.search import Choice, largest

ONLY_ROW = np.array([0])


def take(decoder: Decoder, source: str, expected: str | None) -> Picture:
    settings, facts = decoder.settings, decoder.facts
    sources = facts.encode_sources(settings, [source])
    encoded, length = decoder.encode(sources, ONLY_ROW), int(sources.lengths[0])
    if (begun := facts.beginnings(settings, [source])) is not None:  # a language model reads along
        line = (begun if expected is None else facts.encode_targets(settings, [expected])).values
        return Picture(source, expected, "", "", 0, _decode(decoder, encoded, 0, len(line), line))
    free, forced = _decode(decoder, encoded, length, int(decoder.limits(sources.lengths)[0])), None
    if expected is not None and settings.architecture.reads_tokens:
        truth = facts.encode_targets(settings, [expected]).values[: picture.MOST_STEPS]
        if not np.array_equal(free.likeliest[:, 0], truth):
            forced = _decode(decoder, encoded, length, len(truth), truth)
    encoder = "" if encoded.top is None else _states(encoded.top.numpy()[0, :length])
    # A decoder that is fed the context starts from nothing; any other is handed it as its first state.
    handed = tf.nest.flatten(encoded.memory if settings.architecture.feed == "context" else encoded.state)
    context = [
        n for part in handed if part.shape.rank == 2 and part.dtype.is_floating for n in part.numpy()[0]
    ]
    return Picture(source, expected, encoder, _states(np.array(context)), len(context), free, forced)


def _decode(
    decoder: Decoder, encoded: Encoded, length: int, steps: int, fed: np.ndarray | None = None
) -> Pass:
    glimpses: list[Glimpse] = []
    symbols, shares = [], []

    def note(choice: Choice) -> None:
        log_p = choice.log_probabilities[0]
        count = log_p.size if log_p.size <= picture.WHOLE_VOCABULARY else picture.LIKELIEST
        symbols.append(best := largest(log_p, count)[0])
        if not length and choice.tokens[0, 0] not in best:  # the token that really came has its place
            best[-1] = choice.tokens[0, 0]
        shares.append(np.exp(log_p[0, best]))

    limit, forced = np.array([min(steps, picture.MOST_STEPS)]), None if fed is None else fed[None]
    decoder.search(encoded, limit, 1, forced, note, glimpses, stop_at_end=fed is None)
    tops = [each.top[0] for each in glimpses if each.top is not None]
    maps = [each.attention[0, -1, :, :length].mean(axis=0) for each in glimpses if each.attention is not None]
    return Pass(
        len(symbols),
        packed(np.array(symbols), "<u2"),
        packed(np.array(shares) / picture.SHARE_STEP, "<u2"),
        _states(np.array(tops)),
        packed(np.array(maps) * 255, "u1"),
    )


def _states(values: np.ndarray) -> str:
    """Of units spread evenly, so that both directions of a two-way layer are among them."""
    units = values.shape[-1]
    shown = min(units, picture.MOST_UNITS)
    return packed(values[..., np.arange(shown) * units // max(1, shown)] / picture.STATE_STEP, "i1")
