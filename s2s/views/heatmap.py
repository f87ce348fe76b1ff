"""A grid of numbers as a picture, with tokens along its sides drawn in the browser's own fonts."""

import base64
import io
import json
import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from markupsafe import Markup
from PIL import Image

from s2s.experiments.charts import Heatmap
from s2s.text import spelled
from s2s.views.markup import tag

_ONE_SIDED = np.array([[247, 250, 253], [8, 64, 130]])
_TWO_SIDED = np.array([[200, 80, 0], [250, 250, 250], [8, 80, 160]])
MOST_LABELS, LONGEST_LABEL, MOST_NUMBERED = 56, 9, 14
_MASKED = (200, 203, 210)


class Pick(NamedTuple):
    """The cell that is chosen, from 0, and the events by which a click sends another, from 1."""

    row: int
    column: int
    row_event: str
    column_event: str


def picture(values: np.ndarray, low: float, high: float) -> str:
    """A PNG with one pixel for each number, as a data address."""
    stops = _TWO_SIDED if low < 0 else _ONE_SIDED
    levels = np.linspace(0, len(stops) - 1, 255)
    palette = np.stack([np.interp(levels, range(len(stops)), channel) for channel in stops.T], axis=1)
    shades = (np.clip((values - low) / (high - low), 0, 1) * 254).round()
    image = Image.fromarray(np.nan_to_num(shades, nan=255).astype(np.uint8))
    image.putpalette(np.vstack([palette, _MASKED]).astype(np.uint8).tobytes())
    image.save(file := io.BytesIO(), "PNG", compress_level=1)
    return f"data:image/png;base64,{base64.b64encode(file.getvalue()).decode()}"


def draw(heatmap: Heatmap, pick: Pick | None = None) -> Markup:
    rows, columns = heatmap.values.shape
    across = min(48.0, (360 if heatmap.rows and columns <= 24 else 520 if pick else 760) / columns)
    down = min(across, 760 / rows, max(16, 400 / rows)) if heatmap.rows else 210 / rows
    size = min(20, max(12, across * 0.55))
    top_labels, side_labels = _labels(heatmap.columns), _labels(heatmap.rows)
    widest = max(len(label) for _, label in top_labels)
    upright = columns > MOST_LABELS or widest * size * 0.6 <= across
    left = 26 + size * 0.62 * max((len(label) for _, label in side_labels), default=0)
    top = 26 + size * (1 if upright else 0.62 * widest)
    width, height = across * columns, down * rows

    source = picture(heatmap.values, heatmap.low, heatmap.high)
    parts = [tag("image", href=source, x=left, y=top, width=width, height=height, preserveAspectRatio="none")]
    parts.append(tag("rect.frame", x=left, y=top, width=width, height=height))
    parts += _hatching(np.isnan(heatmap.values), left, top, across, down)
    for n, label in top_labels:
        turned = not upright and len(label) > 1
        x = left + (n + 0.5) * across + turned * size * 0.3
        place = f"translate({x:.1f} {top - 6:.0f})" + " rotate(-90)" * turned
        parts.append(tag("text", label, transform=place, text_anchor="start" if turned else "middle"))
    for n, label in side_labels:
        parts.append(
            tag(
                "text",
                label,
                x=f"{left - 6:.0f}",
                y=f"{top + (n + 0.5) * down + size * 0.35:.1f}",
                text_anchor="end",
            )
        )
    if heatmap.rows and max(rows, columns) <= MOST_NUMBERED:
        for row, column in np.argwhere(heatmap.values >= 0.15).tolist():
            value = heatmap.values[row, column]
            x, y = left + (column + 0.5) * across, top + (row + 0.5) * down + 5
            parts.append(
                tag("text.on-dark" if value > 0.5 else "text.on-light", f"{value * 100:.0f}", x=x, y=y)
            )
    parts.append(tag("text.axis", heatmap.axes[0], x=left + width / 2, y=13))
    parts.append(
        tag("text.axis", heatmap.axes[1], transform=f"translate(13 {top + height / 2:.0f}) rotate(-90)")
    )
    if pick:
        x, y = left + pick.column * across, top + pick.row * down
        events = json.dumps([(pick.row_event, rows), (pick.column_event, columns)])
        parts.append(tag("rect.picked", x=x, y=y, width=across, height=down))
        parts.append(tag("rect", x=left, y=top, width=width, height=height, data_pick=events))
    whole = f"0 0 {left + width + 8:.0f} {top + height + 4:.0f}"
    style = f"max-width:{left + width + 8:.0f}px;font-size:{size:.0f}px"
    svg = tag("svg", *parts, viewBox=whole, style=style, role="img", aria_label=heatmap.title)
    return tag("figure.heatmap", tag("figcaption", heatmap.title), svg)


def _hatching(masked: np.ndarray, left: float, top: float, across: float, down: float) -> list[Markup]:
    runs = []
    for row in np.flatnonzero(masked.any(axis=1)).tolist():
        edges = np.flatnonzero(np.diff(masked[row], prepend=False, append=False))
        for first, end in edges.reshape(-1, 2).tolist():
            x, y, width = left + first * across, top + row * down, (end - first) * across
            runs.append(f"M{x:.1f} {y:.1f}h{width:.1f}v{down:.1f}h{-width:.1f}z")
    lines = tag(
        "pattern", tag("path", d="M0 8L8 0"), id="hatch", width=8, height=8, patternUnits="userSpaceOnUse"
    )
    return [lines, tag("path.masked", d="".join(runs))] if runs else []


def _labels(tokens: Sequence[str]) -> list[tuple[int, str]]:
    """Every token, or along a long side some positions: a sample of the tokens would read as the input."""
    if len(tokens) > MOST_LABELS:
        every = 10 * math.ceil(len(tokens) / 100)
        return [(n - 1, f"#{n}") for n in (1, *range(every, len(tokens) + 1, every))]
    return [(n, label[:LONGEST_LABEL]) for n, label in enumerate(spelled(tokens))]
