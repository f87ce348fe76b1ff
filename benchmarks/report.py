"""Printing results as the Markdown tables of docs/figures.md."""

import os
import platform
import sys


def table(heading, rows):
    print(f"| {' | '.join(heading)} |\n|{'---|' * len(heading)}", flush=True)
    for row in rows:
        print(f"| {' | '.join(map(str, row))} |", flush=True)
    print()


def chosen(parts):
    """The parts named on the command line, or all of them."""
    print(f"{os.cpu_count()} cores, {platform.machine()}, Python {platform.python_version()}\n")
    if unknown := set(sys.argv[1:]) - set(parts):
        sys.exit(f"There is no part named {unknown.pop()}: choose from {', '.join(parts)}.")
    return [parts[name] for name in sys.argv[1:] or parts]


def seconds(value):
    return f"{value * 1000:.0f} ms" if value < 1 else f"{value:.1f} s"
