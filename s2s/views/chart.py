"""A chart as plain data. The page draws it as SVG, and downloads draw it with matplotlib."""

from collections.abc import Sequence
from dataclasses import dataclass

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
    x_range: tuple[float, float] | None = None
    shaded: tuple[float, float] | None = None  # the trained lengths
    categories: Sequence[str] = ()  # names for x = 0, 1, ...; points are then not joined
    note: str = ""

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
