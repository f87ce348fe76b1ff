"""Gradients: how far back one reaches through time, and how large they are over training."""

import math
from collections.abc import Iterable, Mapping
from dataclasses import replace

from markupsafe import Markup

from s2s.data.internals import Reach
from s2s.experiments import plots
from s2s.experiments.charts import Chart, Series, power_of_ten
from s2s.experiments.quantities import multiple
from s2s.runs import summary
from s2s.runs.run import Run
from s2s.views.markup import table

SMALLEST_POWER = -30  # single precision loses numbers not far below this


def reach_charts(untrained: Mapping[str, Reach], trained: Mapping[str, Reach], own: Reach) -> list[Chart]:
    """By the name of each cell. Both charts have one scale, so that they can be compared by eye."""
    every = [*untrained.values(), *trained.values()]
    powers = _powers(share for each in every for share in each.shares)
    longest, colours = max(len(each.shares) for each in every), [*untrained]
    crosses = 0 < own.decoder_steps < len(own.shares)
    return [
        Chart(
            title,
            "steps back from the output",
            [Series(name, range(len(r.shares)), r.shares, colours.index(name)) for name, r in cells.items()],
            share=False,
            x_range=(0, longest - 1),
            powers=powers,
            divide=(own.decoder_steps - 0.5, "decoder", "encoder") if crosses else None,
        )
        for title, cells in (("Before training", untrained), ("After training", trained))
    ]


def reach_table(
    untrained: Mapping[str, Reach], trained: Mapping[str, Reach], runs: Mapping[str, Run]
) -> Markup:
    rows = [
        (name, _times(before), _times(trained[name]) if name in trained else "–", *outcome(runs.get(name)))
        for name, before in untrained.items()
    ]
    heading = ("Cell", "Reaches the first step, before training", "And after", *OUTCOME)
    return table([heading, *rows], "figures")


def _times(reach: Reach) -> str:
    share = reach.shares[-1]
    if share < 10**SMALLEST_POWER:
        return f"under {power_of_ten(SMALLEST_POWER)}"
    return multiple(share)


def norm_charts(runs: Mapping[str, Run]) -> list[Chart]:
    """Norms are taken before any clipping, over the steps since the point before."""
    span, charts = (0, max(run.epochs for run in runs.values())), []
    for measure, title in (("gradient_norm", "Mean"), ("largest_gradient_norm", "Largest")):
        series = []
        for colour, (name, run) in enumerate(runs.items()):
            points = [point for point in run.points if getattr(point, measure)]
            series.append(
                Series(name, [p.epoch for p in points], [getattr(p, measure) for p in points], colour)
            )
            if clip := run.settings.clip:
                series.append(Series(f"its limit, {clip:g}", span, (clip, clip), colour, dashed=True))
        charts.append(Chart(f"{title} gradient norm, before clipping", "epoch", series, False, x_range=span))
    powers = _powers(y for chart in charts for each in chart.series for y in each.y)
    losses = [plots.series(run, "val_loss", name, colour) for colour, (name, run) in enumerate(runs.items())]
    return [
        *(replace(each, powers=powers) for each in charts),
        Chart("Held-out loss", "epoch", losses, False, x_range=span),
    ]


OUTCOME = ("Trained for", "Learning rate", "Score")


def outcome(run: Run | None) -> tuple[str, str, str]:
    if not run:
        return "not trained", "–", "–"
    score = summary.headline(run) if run.score else "it diverged" if run.ending == "diverged" else "–"
    return f"{run.epoch:.3g} epoch{'s' * (run.epoch != 1)}", f"{run.settings.learning_rate:g}", score


def _powers(values: Iterable[float]) -> tuple[int, int]:
    """Those between which a log scale holds the values."""
    logs = [math.log10(max(value, 10**SMALLEST_POWER)) for value in values if math.isfinite(value)]
    low = math.floor(min(logs, default=0))
    return low, max(low + 1, math.ceil(max(logs, default=0)))
