"""Printing results as the Markdown tables of docs/figures.md."""

import os
import platform
import sys
from typing import NamedTuple

missed = []


class Target(NamedTuple):
    """A table's cell that says what was aimed at. A miss is marked, and `finish` then exits with 1."""

    text: str
    met: bool

    def __str__(self):
        return self.text + " (**missed**)" * (not self.met)


def within(value, most, unit=None):
    """The cells for a figure and its target, in seconds unless there is another unit."""
    if unit:
        return f"{value:.2f}{unit}", Target(f"{most:g}{unit}", value <= most)
    return seconds(value), Target(seconds(most), value <= most)


def all_of(count, total):
    return f"{count} of {total}", Target("all", count == total)


def table(heading, rows):
    print(f"| {' | '.join(heading)} |\n|{'---|' * len(heading)}", flush=True)
    for row in rows:
        print(f"| {' | '.join(map(str, row))} |", flush=True)
        missed.extend(row[0] for cell in row if isinstance(cell, Target) and not cell.met)
    print()


def finish():
    sys.exit(f"Missed: {'; '.join(missed)}." if missed else 0)


def chosen(parts):
    """The parts named on the command line, or all of them."""
    print(f"{os.cpu_count()} cores, {platform.machine()}, Python {platform.python_version()}\n")
    if unknown := set(sys.argv[1:]) - set(parts):
        sys.exit(f"There is no part named {unknown.pop()}: choose from {', '.join(parts)}.")
    return [parts[name] for name in sys.argv[1:] or parts]


def seconds(value):
    return f"{value * 1000:.0f} ms" if value < 1 else f"{value:.1f} s"
