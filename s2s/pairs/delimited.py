"""Read CSV, TSV and pasted text as a table, and find the separator."""

import re
import shlex
from collections import Counter
from itertools import dropwhile, islice
from statistics import fmean
from typing import NamedTuple

from s2s.errors import Refusal
from s2s.pairs import limits
from s2s.pairs.doubt import Candidate, Doubt, quoted
from s2s.pairs.layout import COMMENT
from s2s.pairs.records import Table
from s2s.pairs.rows import mark_of, split_rows

_SAMPLE_CHARACTERS = 200_000
_SAMPLE_ROWS = 500
_NEARLY_ALL = 0.9
_SENTENCE_END = re.compile(r"""[.?!…]["'”’»)]?$""")

# In order of preference. The last are common inside text too, so they are only ever offered.
_NEVER_PUNCTUATION = ("bars", "in-out", "arrow")
_PUNCTUATION = ("comma", "semicolon")
_IF_ALONE = ("->", "=>", "dictionary")
_OFFERED = ("|", "_", "::", " = ", " - ", ": ", "  ")
_ONE_SIDE = "for one side of a corpus give both files (--data A B), and for plain lines use --task lines"


def read_text(text: str, name: str, separator: str | None, notes: list[str], encoding: str | None) -> Table:
    if not text.strip():
        return Table([], separator, notes)
    separator = separator or _find_separator(text.lstrip("\n")[:_SAMPLE_CHARACTERS], name, notes)
    marks = "→>" if separator == "arrow" else [mark_of(separator)]
    if sum(map(text.count, marks)) > limits.MAX_CELLS:
        raise limits.too_many_cells(name)
    rows = list(islice(split_rows(text, separator, notes), limits.MAX_ROWS + 1))
    if len(rows) > limits.MAX_ROWS:
        raise limits.too_many_rows(name)
    return Table(rows, separator, notes, encoding)


class _Fit(NamedTuple):
    """How well a separator explains the text. Compared field by field."""

    even_rows: float  # the share of rows that have the commonest number of cells
    no_stray_quotes: bool
    not_punctuation: bool  # in a sentence, a space follows a comma or a semicolon


def _find_separator(sample: str, name: str, notes: list[str]) -> str:
    lines = sample.rstrip().split("\n")
    sample = "\n".join(dropwhile(lambda line: COMMENT.match(line) or line.startswith(";;;"), lines)) or sample
    if _fit(sample, "tab"):  # unlike the others, a tab is never part of a sentence
        return "tab"
    known = (*_PUNCTUATION, *_NEVER_PUNCTUATION, *_IF_ALONE, *_OFFERED)
    fits = {each: fit for each in known if (fit := _fit(sample, each))}
    if not fits:
        raise Refusal(
            f"Most lines of {name} have only one column; "
            f"name the mark between source and target (--separator), or {_ONE_SIDE}."
        )
    ranked = sorted(fits, key=fits.__getitem__, reverse=True)
    best = ranked[0]
    as_even = [each for each in fits if fits[each].even_rows == fits[best].even_rows]
    plain = [each for each in as_even if each in _NEVER_PUNCTUATION]
    if plain and (best not in _PUNCTUATION or not name.lower().endswith(".csv")):
        return plain[0]
    if best in _IF_ALONE and fits[best].even_rows >= _NEARLY_ALL and not set(as_even) & set(_PUNCTUATION):
        return best
    is_spaced = best in _PUNCTUATION and not fits[best].not_punctuation
    is_prose = is_spaced and _is_prose(_rows(sample, best))
    if best in _PUNCTUATION and not is_prose and fits.get("comma") != fits.get("semicolon"):
        if others := [each for each in ranked[1:] if fits[each] == fits[best] or is_spaced]:
            notes.append(f"Lines were cut at the {best}; they could also be cut with {_flag(others[0])}.")
        return best

    flags = " or ".join(map(_flag, ranked[:2]))
    raise Doubt(
        f"{name} looks like sentences, not pairs: {_ONE_SIDE}, or cut each line all the same with {flags}."
        if is_prose
        else f"It is not clear what parts source from target in {name}; choose the separator, as in {flags}.",
        [Candidate(_first_pair(sample, each), {"separator": each}) for each in ranked[:4]],
    )


def _flag(separator: str) -> str:
    return f"--separator{'=' if separator.startswith('-') else ' '}{shlex.quote(separator)}"


def _rows(sample: str, separator: str) -> list[list[str]]:
    return [row.cells for row in islice(split_rows(sample, separator, []), _SAMPLE_ROWS)]


def _first_pair(sample: str, separator: str) -> str:
    filled = ([cell for cell in cells if cell] for cells in _rows(sample, separator))
    return quoted(*next(cells for cells in filled if len(cells) > 1)[:2])


def _fit(sample: str, separator: str) -> _Fit | None:
    rows = _rows(sample, separator)
    # A separator that only pads or indents lines fills one cell a row.
    if not any(sum(map(bool, cells)) > 1 for cells in rows):
        return None
    widths = Counter(len(cells) for cells in rows if len(cells) > 1)
    if 2 * widths.total() < len(rows):
        return None
    mark = mark_of(separator)
    lines = [line.rstrip(f"{mark} ") for line in sample.split("\n") if mark in line]
    is_tight = 2 * sum(mark in line.replace(f"{mark} ", "") for line in lines) > len(lines)
    return _Fit(
        even_rows=max(widths.values()) / len(rows),
        no_stray_quotes=not any(cell.count('"') % 2 for cells in rows for cell in cells),
        not_punctuation=is_tight if separator in _PUNCTUATION else " " not in mark and mark != "dictionary",
    )


def _is_prose(rows: list[list[str]]) -> bool:
    """Whether the cells are clauses: a sentence runs across them, or long lines have any number of them."""
    cut = [cells for cells in rows if len(cells) > 1]
    ends = [[bool(_SENTENCE_END.search(cell)) for cell in (cells[0], cells[-1])] for cells in cut]
    if fmean(first or cells[-1][:1].isupper() for (first, _), cells in zip(ends, cut, strict=True)) > 0.5:
        return False  # one sentence ends at the mark, or another begins
    if fmean(last and " " in cells[0] for (_, last), cells in zip(ends, cut, strict=True)) > 0.5:
        return True
    body = rows[rows.index(cut[0]) :]
    is_even = max(Counter(map(len, body)).values()) >= _NEARLY_ALL * len(body)
    return not is_even and fmean(len(" ".join(cells).split()) for cells in body) > 5
