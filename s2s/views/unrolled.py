"""The model unrolled over one input, stopped at one step of its decoding."""

from collections.abc import Sequence

import numpy as np

from s2s.insights import Candidate, Inside
from s2s.run import Run
from s2s.views.heatmap import picture
from s2s.views.markup import Html, chip, columns, join, note, probability, section, tag, visible
from s2s.views.training import as_fed

WINDOW = 9  # steps shown on each side; a longer input scrolls with the step
_STAND_IN = {"zero": "0", "context": "context"}


def unrolled(run: Run, inside: Inside, step: int, source: str) -> Html:
    decoding, model = inside.decoding, run.settings.architecture
    weights = None if inside.attention is None else inside.attention[-1, :, step].mean(axis=0)
    cell = run.settings.cell.upper() if model.recurrent else "block"

    def written(n: int) -> Html:
        if n > step:
            return chip("?", "later")
        right = inside.expected is None or decoding.written[n : n + 1] == inside.expected[n : n + 1]
        return chip(decoding.written[n], "wrong" if not right else "right" if inside.expected else "")

    def column(
        kind: str, above: object, states: dict[str, dict[str, np.ndarray]], n: int, below: object
    ) -> Html:
        shown = states and "later" not in kind
        strip = _strip([*states.values()][-1]["hidden state"][n]) if shown else ""
        return tag(
            f"div.step.{kind}", tag("div.above", above), tag("div.cell", cell, strip), tag("div.below", below)
        )

    def when(n: int) -> str:
        return "now" if n == step else "later" if n > step else "earlier"

    if model.link == "position":
        steps = _window(len(decoding.source), step)
        cells = [
            column(
                f"encoder.{'now' * (n == step) or 'earlier'}",
                written(n),
                inside.encoder,
                n,
                chip(decoding.source[n]),
            )
            for n in steps
        ]
        parts = [_side("Reader: one label for each position", cells, steps, len(decoding.source))]
    else:
        steps = _window(
            len(decoding.source), len(decoding.source) if weights is None else int(weights.argmax())
        )
        cells = [
            column("encoder", _weight(weights, n), inside.encoder, n, chip(decoding.source[n])) for n in steps
        ]
        parts = [
            _side(
                "Encoder" + ", with attention now" * (weights is not None), cells, steps, len(decoding.source)
            )
        ]
        if inside.context is not None:
            parts.append(
                tag(
                    "div.side",
                    tag("h4", "Context"),
                    tag("div.context", _strip(inside.context), f"{len(inside.context)} numbers"),
                )
            )
        steps, cells = _window(len(decoding.written), step), []
        for n in steps:
            fed = chip(_STAND_IN.get(model.feed) or ("?" if n > step else decoding.fed[n]))
            cells.append(column(f"decoder.{when(n)}", written(n), inside.decoder, n, fed))
        parts.append(_side("Decoder", cells, steps, len(decoding.written)))

    given = f", fed {visible(decoding.fed[step])}" * model.reads_tokens
    likeliest = section(
        f"Step {step + 1}{given}: the likeliest tokens", probabilities(decoding.likeliest[step])
    )
    tokens = inside.expected or decoding.written
    target = run.settings.problem.join(
        [token for token in tokens if token in run.facts.target_vocabulary.ids]
    )
    raw = section(
        "The raw tokens" if inside.expected else "The raw tokens, with its own answer as target",
        as_fed(run, source, target),
    )
    stripes = (
        note("The stripes in a box are its top layer's hidden state: blue is positive, orange negative.")
        if inside.encoder
        else ""
    )
    return join(
        tag("div.unrolled" + ".parallel" * (not model.recurrent), *parts), stripes, columns(likeliest, raw)
    )


def probabilities(candidates: Sequence[Candidate]) -> Html:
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


def _side(title: str, cells: list[Html], steps: range, count: int) -> Html:
    before, after = (tag("div.more", f"{n} more") if n else "" for n in (steps[0], count - 1 - steps[-1]))
    return tag("div.side", tag("h4", title), tag("div.steps", before, *cells, after))


def _strip(values: np.ndarray) -> Html:
    reach = max(1.0, float(np.abs(values).max()))
    return tag("span.strip", style=f"background-image:url({picture(values[:, None], -reach, reach)})")


def _weight(weights: np.ndarray | None, n: int) -> Html:
    if weights is None:
        return Html()
    return tag("span.weight", f"{weights[n]:.0%}", tag("i", style=f"height:{weights[n] * 18:.0f}px"))
