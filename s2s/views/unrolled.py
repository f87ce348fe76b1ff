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
    both_ways = _both_ways(inside)
    if model.link == "position":
        title = f"Reader{', both ways' * both_ways}: one label for each position"
        sides = [_writer(run, inside, step, title)]
    else:
        title = "Output, in the same sequence" if model.decoder_only else "Decoder"
        sides = [_encoder(run, inside, step), _context(run, inside), _writer(run, inside, step, title)]
    given = "hidden state, which the arrows carry" if model.recurrent else "output"
    stripes = f"The stripes in a box are its top layer's {given}: blue is positive, orange negative."
    looks = "No state passes from box to box: each attends to " + (
        "those before it."
        if model.decoder_only
        else "the whole source, and a decoder's to those before it too."
    )
    ways = "One layer reads the source forwards and another backwards, so every box has seen all of it."
    fed = f", fed {visible(decoding.fed[step])}" * model.reads_tokens
    tokens = [
        token for token in inside.expected or decoding.written if token in run.facts.target_vocabulary.ids
    ]
    raw = "The raw tokens, as in training" + ", with its own answer as target" * (not inside.expected)
    return join(
        tag("div.unrolled" + ".parallel" * (not model.recurrent) + ".both-ways" * both_ways, *sides),
        note(
            ways * both_ways,
            looks * (model.multi_head and not model.recurrent),
            stripes * (inside.encoder_top is not None),
        ),
        columns(
            section(f"Step {step + 1}{fed}: the likeliest tokens", probabilities(decoding.likeliest[step])),
            section(raw, as_fed(run, source, run.task.join(tokens))),
        ),
    )


def _both_ways(inside: Inside) -> bool:
    return any(name.endswith("/backward") for name in inside.encoder)


def _cell(run: Run, layers: dict[str, dict[str, np.ndarray]]) -> str:
    """What a side is made of: the kind of its top recurrent layer, if it has one."""
    kinds = [layer.kind for layer in run.layers if layer.name in layers]
    if kinds:
        return kinds[-1].partition("(")[0].removeprefix("Simple")
    return "layers" if run.settings.architecture.own else "block" + "s" * (run.settings.layers > 1)


def _encoder(run: Run, inside: Inside, step: int) -> Markup:
    source = inside.decoding.source
    weights = None if inside.attention is None else inside.attention[-1, :, step].mean(axis=0)
    steps = _window(len(source), len(source) if weights is None else int(weights.argmax()))
    cell = _cell(run, inside.encoder)
    boxes = [_box("encoder", _weight(weights, n), cell, inside.encoder_top, n, source[n]) for n in steps]
    title = "Source" if run.settings.architecture.decoder_only else "Encoder"
    title += ", both ways" * _both_ways(inside)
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
    cell = _cell(run, inside.encoder if feed == "nothing" else inside.decoder)
    for n in steps:
        verdict = (
            "" if expected is None else "right" if (decoding.written[n],) == expected[n : n + 1] else "wrong"
        )
        written, now = chip("?") if n > step else chip(decoding.written[n], verdict), ".now" * (n == step)
        if feed == "nothing":
            boxes.append(_box(f"encoder{now}", written, cell, inside.encoder_top, n, decoding.source[n]))
        elif n > step:
            boxes.append(_box("decoder.later", written, cell, None, n, _STAND_IN.get(feed, "?")))
        else:
            fed = _STAND_IN.get(feed, decoding.fed[n])
            boxes.append(_box(f"decoder{now}", written, cell, inside.decoder_top, n, fed))
    return _side(title, boxes, steps, len(decoding.written))


def _box(kind: str, above: Markup, cell: str, top: np.ndarray | None, n: int, fed: str) -> Markup:
    strip = "" if top is None else _strip(top[n])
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
