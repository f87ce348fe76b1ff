"""Tokens as points, near one another where their vectors are alike."""

import numpy as np
from markupsafe import Markup

from s2s.data.internals import Projection
from s2s.text import visible
from s2s.views.heatmap import LONGEST_LABEL
from s2s.views.markup import note, tag

WIDTH, HEIGHT, MARGIN = 480, 330, 34
FEW = 20  # tokens, whose labels can be large


def scatter(projection: Projection) -> Markup:
    """Both axes have one scale. A label that would cover another is left to the point's tooltip."""
    points, room = projection.points, np.array([WIDTH, HEIGHT]) - 2 * MARGIN
    middle, spans = (points.max(axis=0) + points.min(axis=0)) / 2, np.ptp(points, axis=0)
    places = (points - middle) / (max(spans / room) or 1) + (WIDTH / 2, HEIGHT / 2)
    size = 20 if len(points) <= FEW else 14
    parts, taken = [tag("rect.frame", width=WIDTH, height=HEIGHT)], list[tuple[float, float, float]]()
    for token, (x, y) in zip(map(visible, projection.tokens), places.round(1).tolist(), strict=True):
        parts.append(tag("circle", cx=x, cy=y, r=4, data_tip=token))
        label = token[:LONGEST_LABEL]
        half = 0.31 * size * len(label)
        for line in (y - 7, y + size + 2):
            if all(abs(x - at) > half + wide or abs(line - level) > size * 0.9 for at, level, wide in taken):
                taken.append((x, line, half))
                parts.append(tag("text", label, x=x, y=round(line, 1)))
                break
    shown, which = len(points), "commonest" if projection.commonest else "first"
    about = note(
        f"Two directions of {projection.size}, which hold {projection.kept:.0%} of the variance.",
        f"The {which} {shown} of {projection.vocabulary:,} tokens." * (shown < projection.vocabulary),
        "Point at an unlabelled dot to name it." * (len(taken) < shown),
    )
    box, style = f"0 0 {WIDTH} {HEIGHT}", f"font-size:{size}px"
    picture = tag("svg", *parts, viewBox=box, style=style, role="img", aria_label=projection.name)
    return tag("figure.scatter", tag("figcaption", projection.name), picture, about)
