"""The plausible readings of a file, for a caller who can recognise the right pairs but has no `Reading`."""

from collections.abc import Iterator, Mapping
from contextlib import suppress
from itertools import combinations, product
from typing import Any

from s2s.errors import Refusal
from s2s.pairs.formats import Content, read_table
from s2s.pairs.lines import WHOLE_LINES
from s2s.pairs.read import Paths, load, read_pairs
from s2s.pairs.records import Pairs

_SEPARATORS = (None, "tab", "comma", "semicolon", "arrow")
_OLDER_ENCODINGS = ("cp949", "cp1252")
_MOST_COLUMNS = 6


def readings_to_try(file: bytes | Paths, options: Mapping[str, Any]) -> Iterator[Pairs]:
    """Each different result within `options`, the default first. With none, the default's refusal."""
    content, name = (file, "the file") if isinstance(file, bytes) else load(file)
    given: dict[str, Any] = {"name": name} | {
        option: value for option, value in options.items() if value is not None
    }
    seen: set[int] = set()
    first_refusal = None
    for choices in _choices(content, given):
        try:
            pairs = read_pairs(content, **(given | choices))
        except Refusal as refusal:
            first_refusal = first_refusal or refusal
            continue
        if (key := hash((*pairs.sources, *pairs.targets))) not in seen:
            seen.add(key)
            yield pairs
    if first_refusal and not seen:
        raise first_refusal


def _choices(content: Content, given: Mapping[str, Any]) -> Iterator[dict[str, Any]]:
    yield {}
    if given.get("separator") == WHOLE_LINES:
        return
    # A header that was asked for may have been a comment line, which is now passed over unasked.
    ruled_out = {True: (False,), False: (True, None), None: ()}[given.get("header")]
    headers = [each for each in (False, True, None) if each not in ruled_out]
    for cut, width in _cuts(content, given):
        numbers = [str(number + 1) for number in range(min(width, _MOST_COLUMNS))]
        columns = [None, *combinations(numbers, 2)] if width > 2 and "columns" not in given else []
        for chosen, header in product(columns or [given.get("columns")], headers):
            yield cut | {"columns": chosen, "header": header}


def _cuts(content: Content, given: Mapping[str, Any]) -> Iterator[tuple[dict[str, Any], int]]:
    """The usual separators and encodings that cut many of the rows, each with its number of columns."""
    tried: set[tuple[str | None, str | None]] = set()
    for encoding in (None, *_OLDER_ENCODINGS):
        for separator in _SEPARATORS:
            cut = {
                "separator": given.get("separator", separator),
                "encoding": given.get("encoding", encoding),
            }
            with suppress(Refusal):
                table = read_table(content, given["name"], **cut)
                widths = [len(row.cells) for row in table.rows if len(row.cells) > 1]
                if (table.separator, table.encoding) not in tried and 3 * len(widths) >= len(table.rows):
                    tried.add((table.separator, table.encoding))
                    yield cut, max(widths)
        if any(used is None for _, used in tried):  # Unicode is never mistaken for anything else
            return
