"""The model unrolled over one input, stopped at one step of its decoding."""

from collections.abc import Sequence

import numpy as np
from markupsafe import Markup

from s2s.data.insights import Candidate, Inside
from s2s.runs.run import Run
from s2s.text import visible
from s2s.views.answers import chip, probability
from s2s.views.heatmap import picture
from s2s.views.markup import columns, join, note, section, tag
from s2s.views.training import as_fed

WINDOW = 9  # steps shown on each side; a longer input scrolls with the step
_STAND_IN = {"zero": "0", "context": "context"}


def unrolled(run: Run, inside: Inside, step: int, source: str) -> Markup:
    decoding, model = inside.decoding, run.settings.architecture
    both_ways = _both_ways(run, inside)
    if model.link == "position":
        title = f"Reader{', both ways' * both_ways}: one label for each position"
        sides = [_writer(run, inside, step, title)]
    else:
        sides = [_encoder(run, inside, step), _context(run, inside), _writer(run, inside, step, "Decoder")]
    stripes = "The stripes in a box are its top layer's hidden state: blue is positive, orange negative."
    ways = "One layer reads the source forwards and another backwards, so every box has seen all of it."
    fed = f", fed {visible(decoding.fed[step])}" * model.reads_tokens
    tokens = [
        token for token in inside.expected or decoding.written if token in run.facts.target_vocabulary.ids
    ]
    raw = "The raw tokens, as in training" + ", with its own answer as target" * (not inside.expected)
    return join(
        tag("div.unrolled" + ".parallel" * (not model.recurrent) + ".both-ways" * both_ways, *sides),
        note(ways * both_ways, stripes * model.recurrent),
        columns(
            section(f"Step {step + 1}{fed}: the likeliest tokens", probabilities(decoding.likeliest[step])),
            section(raw, as_fed(run, source, run.settings.task_spec.join(tokens))),
        ),
    )


def _both_ways(run: Run, inside: Inside) -> bool:
    return len(inside.encoder) > run.settings.layers


def _encoder(run: Run, inside: Inside, step: int) -> Markup:
    source = inside.decoding.source
    weights = None if inside.attention is None else inside.attention[-1, :, step].mean(axis=0)
    steps = _window(len(source), len(source) if weights is None else int(weights.argmax()))
    boxes = [_box(run, "encoder", _weight(weights, n), inside.encoder, n, source[n]) for n in steps]
    title = "Encoder" + ", both ways" * _both_ways(run, inside)
    return _side(title + ", under this step's attention" * (weights is not None), boxes, steps, len(source))


def _context(run: Run, inside: Inside) -> Markup:
    if inside.context is None:
        return Markup()
    title = "Context" if run.settings.architecture.link == "vector" else "First state"
    box = tag("div.context", _strip(inside.context), f"{len(inside.context)} numbers")
    return tag("div.side", tag("h4", title), box)


def _writer(run: Run, inside: Inside, step: int, title: str) -> Markup:
    """The side that gives the output: a decoder, or a labeller's one reader."""
    decoding, expected, feed = inside.decoding, inside.expected, run.settings.architecture.feed
    steps, boxes = _window(len(decoding.written), step), []
    for n in steps:
        verdict = (
            "" if expected is None else "right" if (decoding.written[n],) == expected[n : n + 1] else "wrong"
        )
        written, now = chip("?") if n > step else chip(decoding.written[n], verdict), ".now" * (n == step)
        if feed == "nothing":
            boxes.append(_box(run, f"encoder{now}", written, inside.encoder, n, decoding.source[n]))
        elif n > step:
            boxes.append(_box(run, "decoder.later", written, {}, n, _STAND_IN.get(feed, "?")))
        else:
            boxes.append(
                _box(run, f"decoder{now}", written, inside.decoder, n, _STAND_IN.get(feed, decoding.fed[n]))
            )
    return _side(title, boxes, steps, len(decoding.written))


def _box(
    run: Run, kind: str, above: Markup, layers: dict[str, dict[str, np.ndarray]], n: int, fed: str
) -> Markup:
    top = [*layers.values()][-(len(layers) // run.settings.layers) :]  # one layer, or its two directions
    strip = _strip(np.concatenate([way["hidden state"][n] for way in top])) if top else ""
    cell = run.settings.cell.upper() if run.settings.architecture.recurrent else "block"
    return tag(f"div.step.{kind}", tag("div", above), tag("div.cell", cell, strip), tag("div", chip(fed)))


def probabilities(candidates: Sequence[Candidate]) -> Markup:
    rows = (
        join(
            chip(token),
            tag("span.track", tag("i", style=f"width:{share:.1%}")),
            tag("span", probability(share)),
        )
        for token, share in candidates
    )
    return tag("div.bars", *rows)


def _window(count: int, focus: int) -> range:
    first = max(0, min(focus - WINDOW // 2, count - WINDOW))
    return range(first, min(count, first + WINDOW))


def _side(title: str, cells: list[Markup], steps: range, count: int) -> Markup:
    before, after = (tag("div.more", f"{n} more") if n else "" for n in (steps[0], count - 1 - steps[-1]))
    return tag("div.side", tag("h4", title), tag("div.steps", before, *cells, after))


def _strip(values: np.ndarray) -> Markup:
    reach = max(1.0, float(np.abs(values).max()))
    return tag("span.strip", style=f"background-image:url({picture(values[:, None], -reach, reach)})")


def _weight(weights: np.ndarray | None, n: int) -> Markup:
    if weights is None:
        return Markup()
    return tag("span.weight", f"{weights[n]:.0%}", tag("i", style=f"height:{weights[n] * 18:.0f}px"))
