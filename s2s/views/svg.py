"""Charts as inline SVG: a fraction of a millisecond each, so they can stream to a whole class."""

import json
import math
from collections.abc import Callable

from markupsafe import Markup

from s2s.data.metrics import percent
from s2s.experiments.charts import COLOURS, Chart, Series, power_of_ten, round_ticks, x_ticks, y_powers
from s2s.views.markup import explained, join, note, tag

LEFT, RIGHT, TOP, BOTTOM = 48, 14, 10, 42
USUAL, SMALL, WIDE = (440, 226), (300, 158), (460, 150)  # width and height
SLANTED_ROOM = 62
MOST_POINTS, MOST_MARKERS = 250, 30
# Each colour has a marker of its own, so series differ in more than colour.
MARKERS = (
    "m-4 0a4 4 0 1 0 8 0a4 4 0 1 0-8 0",
    "m-3.6-3.6h7.2v7.2h-7.2z",
    "m0-5l4.6 8h-9.2z",
    "m0-5l5 5-5 5-5-5z",
    "m0 5l4.6-8h-9.2z",
    "m-5-1.5h10v3h-10z",
)
Scale = Callable[[float], float]


def charts(*several: Chart) -> Markup:
    return tag("div.columns.charts", *map(draw, several))


def draw(chart: Chart, size: tuple[int, int] = USUAL) -> Markup:
    slanted = sum(map(len, chart.categories)) > 44
    left, width, height = LEFT + 30 * slanted, size[0], size[1] + SLANTED_ROOM * slanted
    floor, (low, high) = size[1] - BOTTOM, chart.span
    warp: Scale = math.log if chart.logarithmic else float
    highest = max((y for series in chart.series for y in (*series.y, *series.high)), default=2.5)
    y_ticks = [0, 0.25, 0.5, 0.75, 1] if chart.share else round_ticks(0, max(1e-3, highest), True)

    y_labels = {y: f"{y:.0%}" if chart.share else f"{y:g}" for y in y_ticks}
    if chart.powers:
        y_labels = {10.0**power: power_of_ten(power) for power in y_powers(chart)}
    least, *_, most = y_labels

    def x_at(x: float) -> float:
        return left + (warp(min(max(x, low), high)) - warp(low)) / (warp(high) - warp(low)) * (
            width - left - RIGHT
        )

    def y_at(y: float) -> float:
        part = math.log(max(y, least) / least, most / least) if chart.powers else y / most
        return floor - min(1, part) * (floor - TOP)

    parts: list[str] = []
    if chart.shaded and chart.shaded[1] >= low and chart.shaded[0] <= high:
        start, end = x_at(chart.shaded[0] - 0.4), x_at(chart.shaded[1] + 0.4)
        parts.append(
            tag("rect.shaded", x=round(start), y=TOP, width=round(max(2, end - start)), height=floor - TOP)
        )
    if chart.divide:
        at = round(x_at(chart.divide[0]))
        parts.append(tag("path.divide", d=f"M{at} {TOP}V{floor}"))
        for name, gap, anchor in zip(chart.divide[1:], (-5, 5), ("end", "start"), strict=True):
            parts.append(tag("text.side-name", name, x=at + gap, y=floor - 5, text_anchor=anchor))
    for y, label in y_labels.items():
        parts.append(f'<path class="grid" d="M{left} {y_at(y):.0f}H{width - RIGHT}"/>')
        parts.append(f'<text x="{left - 7}" y="{y_at(y) + 5:.0f}" text-anchor="end">{label}</text>')
    for x, name in x_ticks(chart)[:: 1 + (size == SMALL and len(x_ticks(chart)) > 7)]:
        place = f"translate({x_at(x):.0f} {floor + 19})" + " rotate(-30) scale(.85)" * slanted
        parts.append(tag("text", name, transform=place, text_anchor="end" if slanted else "middle"))
    if not slanted:
        parts.append(tag("text", chart.x_title, x=(left + width) // 2, y=height - 4, text_anchor="middle"))
    parts += [_series(chart, series, x_at, y_at) for series in chart.series if series.x]
    picture = tag(
        "svg", Markup("".join(parts)), viewBox=f"0 0 {width} {height}", role="img", aria_label=chart.title
    )
    if chart.timed:  # the player moves the cursor, which fades what lies after it
        axis = f"{left / width:.4f} {1 - RIGHT / width:.4f} {high}"
        cursor = tag("div.cursor", data_axis=axis, style=f"height: {(floor + 4) / height:.1%}")
        picture = tag("div.timed", picture, cursor)
    return tag(
        "figure.chart", tag("figcaption", explained(chart.title)), picture, _legend(chart), note(chart.note)
    )


def _series(chart: Chart, series: Series, x_at: Scale, y_at: Scale) -> str:
    every = math.ceil(len(series.x) / MOST_POINTS) if not series.low else 1
    xs = [x_at(x + chart.nudge(series)) for x in series.x]
    points = [f"{x:.1f} {y_at(y):.1f}" for x, y in zip(xs, series.y, strict=True)][::-every][::-1]
    parts = (
        []
        if chart.categories
        else [f'<path class="line{" dashed" * series.dashed}" d="M{"L".join(points)}"/>']
    )
    if series.low:
        bars = (
            f"M{x:.1f} {y_at(a):.1f}V{y_at(b):.1f}"
            for x, a, b in zip(xs, series.low, series.high, strict=True)
        )
        parts.append(f'<path class="interval" d="{"".join(bars)}"/>')
    marked = (
        points
        if series.low and (chart.categories or len(points) <= MOST_MARKERS)
        else points[-1:] * (not series.dashed)
    )
    marker = MARKERS[series.colour % len(MARKERS)]
    parts.append(f'<path class="marker" d="{"".join(f"M{point}{marker}" for point in marked)}"/>')
    return f'<g class="c{series.colour % len(COLOURS)}">{"".join(parts)}</g>'


def _readings(chart: Chart, series: Series) -> Markup:
    """A timed series' latest value, and every earlier one for the player. Several seeds have no one value."""
    if (
        not chart.timed
        or not series.x
        or sum(each.colour == series.colour and not each.dashed for each in chart.series) > 1
    ):
        return Markup()
    texts = [percent(y) if chart.share else f"{y:.{chart.decimals}f}" for y in series.y]
    readings = [(round(x, 4), text) for x, text in zip(series.x, texts, strict=True)]
    return tag("b", texts[-1], data_readings=json.dumps(readings, separators=(",", ":")))


def _legend(chart: Chart) -> Markup:
    keys = []
    for series in filter(lambda each: each.label, chart.series):
        marker = (
            ""
            if series.dashed
            else f'<path class="marker" d="M13 6{MARKERS[series.colour % len(MARKERS)]}"/>'
        )
        line = Markup(f'<path class="line{" dashed" * series.dashed}" d="M0 6h26"/>{marker}')
        keys.append(
            tag(
                "span",
                tag(f"svg.c{series.colour % len(COLOURS)}", line, viewBox="0 0 26 12"),
                series.label,
                _readings(chart, series),
            )
        )
    if chart.shaded:
        keys.append(tag("span", tag("i.swatch"), "trained lengths"))
    return tag("div.legend", join(*keys))
