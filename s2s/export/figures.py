"""Charts and heat maps as PNG or SVG, drawn by matplotlib."""

import io
import threading
import warnings
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import cache
from importlib.metadata import files
from typing import TYPE_CHECKING, Any

from s2s.experiments.charts import COLOURS, Chart, Heatmap, power_of_ten, x_ticks, y_powers
from s2s.text import spelled

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_MATPLOTLIB = threading.Lock()  # its settings and its font cache are shared by all threads
_SYSTEM_FONTS = ("Noto Sans CJK JP", "Microsoft YaHei", "Yu Gothic", "Nirmala UI", "Arial Unicode MS")
_MARKERS = "os^Dv_"


def as_file(name: str, figures: Sequence[Chart | Heatmap], kind: object) -> tuple[str, Callable[[], bytes]]:
    format = "svg" if kind == "svg" else "png"
    return f"{name}.{format}", lambda: to_image(figures, format)


@cache
def _fonts() -> list[str]:
    """matplotlib takes each letter from the first that has it. Its own has no Hangul or Chinese."""
    from matplotlib.font_manager import fontManager

    hangul = next(file for file in files("koreanize-matplotlib") or () if file.name == "NanumGothic.ttf")
    fontManager.addfont(str(hangul.locate()))
    installed = {font.name for font in fontManager.ttflist}
    return ["DejaVu Sans", "NanumGothic", *(name for name in _SYSTEM_FONTS if name in installed)]


def to_image(figures: Sequence[Chart | Heatmap], format: str) -> bytes:
    return rendered(to_figure(figures, as_codes=format == "png"), format)


def to_figure(figures: Sequence[Chart | Heatmap], as_codes: bool = True) -> Figure:
    from matplotlib.figure import Figure

    with _drawing():
        figure = Figure((6 * len(figures), 5.6), layout="constrained")
        for axes, each in zip(figure.subplots(1, len(figures), squeeze=False)[0], figures, strict=True):
            axes.set_title(each.title, wrap=True)
            if isinstance(each, Chart):
                _chart(axes, each)
            else:
                _heatmap(axes, each, as_codes)
    return figure


def rendered(figure: Figure, format: str, dpi: int = 150) -> bytes:
    with _drawing():
        figure.savefig(file := io.BytesIO(), format=format, dpi=dpi)
    return file.getvalue()


@contextmanager
def _drawing() -> Iterator[None]:
    import matplotlib

    # Text stays text in an SVG, so the viewer's fonts supply any letters that matplotlib's lack.
    with (
        _MATPLOTLIB,
        warnings.catch_warnings(),
        matplotlib.rc_context({"svg.fonttype": "none", "text.parse_math": False, "font.family": _fonts()}),
    ):
        warnings.filterwarnings("ignore", "Glyph")
        yield


def _chart(axes: Any, chart: Chart) -> None:
    from matplotlib.ticker import PercentFormatter

    if chart.shaded:
        axes.axvspan(chart.shaded[0] - 0.4, chart.shaded[1] + 0.4, color="0.9", label="trained lengths")
    for series in chart.series:
        colour, x = COLOURS[series.colour % len(COLOURS)], [x + chart.nudge(series) for x in series.x]
        line = "" if chart.categories else "--" if series.dashed else "-"
        marker = _MARKERS[series.colour % len(_MARKERS)] if series.low else ""
        axes.plot(
            x,
            series.y,
            color=colour,
            linestyle=line,
            marker=marker,
            label=f" {series.label}" if series.label else None,
        )
        if series.low:
            axes.vlines(x, series.low, series.high, color=colour)
    if chart.logarithmic:
        axes.set_xscale("log")
        axes.set_xticks(*zip(*x_ticks(chart), strict=True))
        axes.minorticks_off()
        axes.set_xlim(0.9 * chart.span[0], 1.1 * chart.span[1])
    if chart.categories:
        axes.set_xticks(range(len(chart.categories)), chart.categories, rotation=30, ha="right")
    if chart.powers:
        axes.set_yscale("log")
        axes.set_ylim(10.0 ** chart.powers[0], 10.0 ** chart.powers[1])
        axes.set_yticks([10.0**power for power in y_powers(chart)], map(power_of_ten, y_powers(chart)))
        axes.minorticks_off()
    if chart.divide:
        axes.axvline(chart.divide[0], color="0.4", linestyle=":", label=" | ".join(chart.divide[1:]))
    if chart.share:
        axes.set_ylim(-0.03, 1.03)
        axes.yaxis.set_major_formatter(PercentFormatter(1))
    axes.set_xlabel(f"{chart.x_title}\n{chart.note}", wrap=True)
    axes.grid(color="0.92")
    if any(series.label for series in chart.series):
        axes.legend(
            fontsize="small",
            loc="upper center",
            bbox_to_anchor=(0.5, -0.42 if chart.categories else -0.22),
            frameon=False,
        )


def _heatmap(axes: Any, heatmap: Heatmap, as_codes: bool) -> None:
    from matplotlib.font_manager import findfont, get_font

    fonts = [get_font(findfont(name)) for name in _fonts()]

    def label(token: str) -> str:
        """In a PNG, a letter that every font lacks is given by its code, and not as an empty box."""
        return "".join(
            c if not as_codes or any(font.get_char_index(ord(c)) for font in fonts) else f"U+{ord(c):04X}"
            for c in token
        )

    colours = "RdBu" if heatmap.low < 0 else "Blues"
    axes.set_facecolor("0.75")  # which shows through a masked cell
    image = axes.imshow(heatmap.values, colours, vmin=heatmap.low, vmax=heatmap.high, aspect="auto")
    axes.figure.colorbar(image, format="{x:.0%}" if heatmap.rows else None)
    for set_ticks, tokens in ((axes.set_xticks, heatmap.columns), (axes.set_yticks, heatmap.rows)):
        if 0 < len(tokens) <= 40:
            set_ticks(range(len(tokens)), [label(token) for token in spelled(tokens)])
    axes.tick_params("x", labelrotation=90 * any(len(label(token)) > 1 for token in heatmap.columns))
    axes.set(xlabel=heatmap.axes[0], ylabel=heatmap.axes[1])
