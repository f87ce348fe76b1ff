"""A chart as plain data. The page draws it as SVG, and downloads draw it with matplotlib."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

COLOURS = (
    "#0072b2",
    "#d55e00",
    "#009e73",
    "#b8609a",
    "#b07d00",
    "#5a5a5a",
)  # told apart by the colour-blind too


@dataclass(frozen=True)
class Series:
    label: str  # empty keeps it out of the legend
    x: Sequence[float]
    y: Sequence[float]
    colour: int = 0
    dashed: bool = False
    low: Sequence[float] = ()  # with `high`, an interval at each point
    high: Sequence[float] = ()


@dataclass(frozen=True)
class Chart:
    title: str
    x_label: str
    series: Sequence[Series]
    share: bool = True  # the y axis runs from 0 to 100%
    decimals: int = 3  # of a reading that is not a share
    x_range: tuple[float, float] | None = None
    shaded: tuple[float, float] | None = None  # the trained lengths
    categories: Sequence[str] = ()  # names for x = 0, 1, ...; points are then not joined
    note: str = ""
    timed: bool = False  # x is the epoch, so the page can replay it
    powers: tuple[int, int] | None = None  # the y axis is logarithmic, between these powers of ten
    divide: tuple[float, str, str] | None = None  # an x, with the names of what lies to its left and right

    @property
    def span(self) -> tuple[float, float]:
        if self.categories:
            return -0.5, len(self.categories) - 0.5
        xs = [x for series in self.series for x in series.x] or [0, 1]
        low, high = self.x_range or (min(xs), max(xs))
        return (low, high) if high > low else (low / 2, high + 1)

    @property
    def logarithmic(self) -> bool:
        low, high = self.span
        return self.shaded is not None and low > 0 and high > 40 and high > 8 * self.shaded[1]

    @property
    def x_title(self) -> str:
        return self.x_label + " (log scale)" * self.logarithmic

    def nudge(self, series: Series) -> float:
        """How far to move a series sideways, so that equal scores in one category do not hide each other."""
        return 0.16 * (series.colour - (len(self.series) - 1) / 2) if self.categories else 0


@dataclass(frozen=True)
class Heatmap:
    title: str
    values: np.ndarray  # (rows, columns); NaN where a cell is masked
    columns: Sequence[str]
    rows: Sequence[str] = ()  # empty for a layer's units, which have no names
    low: float = 0.0  # 0, or minus `high`
    high: float = 1.0
    axes: tuple[str, str] = ("", "")  # what the columns and the rows are


def x_ticks(chart: Chart) -> list[tuple[float, str]]:
    low, high = chart.span
    if chart.categories:
        return list(enumerate(chart.categories))
    ticks = [1, 2, 5, 10, 20, 50, 100, 200, 500] if chart.logarithmic else round_ticks(low, high, False)
    return [(x, f"{x:g}") for x in ticks if low <= x <= high and (x == int(x) or (high <= 2 and low == 0))]


def y_powers(chart: Chart) -> range:
    """The powers of ten to mark on a logarithmic axis: round ones, which cover its range."""
    low, high = chart.powers or (0, 1)
    step = math.ceil((high - low) / 5)
    return range(low // step * step, high + step, step)


def power_of_ten(power: int) -> str:
    raised = str(power).translate(str.maketrans("-0123456789", "⁻⁰¹²³⁴⁵⁶⁷⁸⁹"))
    return f"{10**power:g}" if abs(power) < 3 else f"10{raised}"


def round_ticks(low: float, high: float, few: bool) -> list[float]:
    """Round numbers that cover the range."""
    rough = (high - low) / (5 if few else 10)
    power = 10 ** math.floor(math.log10(rough))
    step = next(power * factor for factor in (1, 2, 5, 10) if power * factor >= rough)
    return [round(n * step, 9) for n in range(math.floor(low / step), math.ceil(high / step) + 1)]
