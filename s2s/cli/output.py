"""Printing: tables, JSON, notes and the progress bar."""

import json
import sys
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

from s2s.pairs import WHOLE_LINES, Pairs
from s2s.runs import estimate
from s2s.runs.run import Run

LEFT_OUT_SHOWN = 20
SAMPLE_SECONDS = 30


def note(text: str) -> None:
    print(text, file=sys.stderr)


def print_json(value: Any) -> None:
    print(json.dumps(value, indent=2, ensure_ascii=False))


def print_table(rows: Sequence[Sequence[str]], indent: str = "") -> None:
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    for row in rows:
        print(indent + "  ".join(cell.ljust(width) for cell, width in zip(row, widths, strict=True)).rstrip())


def report_reading(pairs: Pairs, most: int | None = LEFT_OUT_SHOWN) -> None:
    source, target = (pairs.column_names[column] for column in pairs.columns)
    sides = f"pairs, from {source} (split into {pairs.source_split}) to {target}"
    what = "lines" if pairs.reading.separator == WHOLE_LINES else sides
    note(f"{pairs.name}: {len(pairs.sources):,} {what} (split into {pairs.target_split}).")
    for line in (*pairs.notes, *map(str, pairs.left_out[:most])):
        note(line)
    if most and (more := len(pairs.left_out[most:])):
        note(f"{more:,} more rows were left out; `s2s pairs` lists them all.")


def _sample(run: Run) -> str:
    """The same held-out sentence each time, so that it can be seen to get better."""
    (source, truth), frame = run.examples[0], run.frames[-1]
    return f"Epoch {frame.epoch:.1f}: {source}\n  model: {run.written(frame.answers[0])}\n  true:  {truth}"


@contextmanager
def progress_bar(run: Run) -> Iterator[Any]:
    """Gives a function to call with the run as it advances."""
    from tqdm import tqdm

    # The time left is not tqdm's, which would take the first steps' compiling for their pace.
    layout = "{desc} {percentage:3.0f}%|{bar}| {elapsed}{postfix}"
    pause = 0.1 if sys.stderr.isatty() else 5  # a log file needs fewer lines
    with tqdm(
        desc=run.settings.model, total=run.last_step, initial=run.step, bar_format=layout, mininterval=pause
    ) as bar:
        sampled = time.monotonic()

        def show(now: Run) -> None:
            nonlocal sampled
            if now.facts.kind == "sentences" and now.frames and time.monotonic() - sampled > SAMPLE_SECONDS:
                bar.write(_sample(now), file=sys.stderr)
                sampled = time.monotonic()
            if now.points:
                last, lead = now.points[-1], now.facts.headline
                figures = f"loss {last.loss:.3f}, held-out {lead.named(lead.at(last))}"
                left = "" if now.ending else f"{estimate.duration(estimate.seconds_left(now))} left, "
                bar.set_postfix_str(f"{left}epoch {now.epoch:.1f}/{now.epochs}, {figures}", refresh=False)
            bar.update(now.step - bar.n)

        yield show
