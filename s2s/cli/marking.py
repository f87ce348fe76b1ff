"""`s2s evaluate` on a pile of runs: a row for each, whatever is wrong with some of them."""

import glob
import os
import sys
from argparse import Namespace
from collections import deque
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from typing import Any

from s2s import api
from s2s.cli.arguments import reading
from s2s.cli.output import note, print_json, print_table
from s2s.config.settings import SPECS
from s2s.errors import Refusal
from s2s.export import tables
from s2s.pairs.read import load
from s2s.runs import own_code, runfile
from s2s.text import counted
from s2s.workers import machine
from s2s.workers.process import Died, Process

WORTH_A_HELPER = 10  # files
COLUMNS = (
    *("file", "exact_match", "low", "high", "inputs", "token_accuracy", "character_error_rate"),
    *("bleu", "chrf", "loss", "headline", "task", "model", "parameters", "notes", "error"),
)


def files_of(given: list[str]) -> Iterator[str]:
    """A folder stands for the runs under it. Windows' shells leave a pattern to the program."""
    for name in given:
        pattern = os.path.join(glob.escape(name), "**", f"*{runfile.SUFFIX}") if os.path.isdir(name) else name
        yield from [name] if os.path.isfile(name) else sorted(glob.glob(pattern, recursive=True)) or [name]


def mark(arguments: Namespace, files: list[str]) -> None:
    if arguments.data is None or arguments.lengths:
        raise Refusal(
            "A row for each run needs one test for all of them: give --data FILE, and no --lengths."
        )
    if arguments.csv and arguments.json:
        raise Refusal("Give --csv or --json, not both.")
    # A mistake of the marker's stops everything at once, and is not blamed on every file.
    load(arguments.data)
    SPECS["beam"].read(arguments.beam or 1)
    _code(arguments)
    marked = _marked(files, arguments)
    rows = [dict.fromkeys(COLUMNS) | {"file": file} | marked[file] for file in files]
    if failed := sum(bool(row["error"]) for row in rows):
        note(f"{counted(failed, 'file')} of {len(rows)} could not be scored.")
    if len({row["inputs"] for row in rows} - {None}) > 1:
        note(
            "The runs were scored on different numbers of inputs, since some had trained on part of the test."
        )
    if arguments.csv:
        cells = (["" if cell is None else cell for cell in row.values()] for row in rows)
        sys.stdout.buffer.write(tables.to_csv([COLUMNS, *cells]).decode("utf-8-sig").encode())
    elif arguments.json:
        print_json(rows)
    else:
        print_table([("File", "Score", "Inputs", ""), *map(_for_reading, rows)])


def _code(arguments: Namespace) -> runfile.Given:
    given = own_code.with_names({"model": arguments.model, "task": arguments.task})
    return {kind: [name] if name else [] for kind, name in given.items()}


def _marked(files: list[str], arguments: Namespace) -> dict[str, dict[str, Any]]:
    """A large pile is shared with a helper process, and this one does whatever the helper could not."""
    # Runs of one shape are of about one size, so from opposite ends the two rarely trace the same shape.
    pile = deque(sorted(files, key=lambda file: os.path.isfile(file) and os.path.getsize(file)))
    marked: dict[str, dict[str, Any]] = {}

    def work(take: Callable[[], str], row_of: Callable[[str], Any]) -> None:
        with suppress(IndexError, Died):  # the pile is empty, or the helper is gone
            while isinstance(row := row_of(file := take()), dict):
                marked[file] = row

    if len(files) >= WORTH_A_HELPER and machine.workers() > 1:
        helper = Process(0)
        with ThreadPoolExecutor(1) as thread:
            try:
                helping = thread.submit(
                    work, pile.pop, lambda f: helper.call(f"{__name__}:_row", (f, arguments))
                )
                work(pile.popleft, lambda file: _row(file, arguments))
                helping.result()
            finally:
                helper.end()
    return {file: marked.get(file) or _row(file, arguments) for file in files}


def _row(file: str, arguments: Namespace) -> dict[str, Any]:
    try:
        model = api.load_with(file, _code(arguments))
        result = model.evaluate(data=arguments.data, beam=arguments.beam, **reading(arguments))
    except Refusal as refusal:
        return {"error": str(refusal)}
    except Exception as failure:  # one file must never cost the others their marks
        return {"error": f"It could not be scored ({type(failure).__name__})."}
    score = result.overall
    assert score
    figures, lead = score.figures() | {"inputs": score.count}, model.run.facts.headline
    if "exact_match" in figures:  # a language model has none
        figures["low"], figures["high"] = score.exact_match_interval
    about = {"task": model.settings.task, "model": model.settings.model, "parameters": model.parameters}
    kept = {name: round(value, 6) for name, value in figures.items() if name in COLUMNS}
    return kept | about | {"headline": lead.named(lead.of(score)), "notes": " ".join(result.notes)}


def _for_reading(row: dict[str, Any]) -> tuple[str, ...]:
    if row["error"]:
        return row["file"], "", "", row["error"]
    return row["file"], row["headline"], f"{row['inputs']:,}", row["notes"]
