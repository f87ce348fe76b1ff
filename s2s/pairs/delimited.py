"""Read CSV, TSV and pasted text as a table."""

from collections import Counter
from itertools import islice
from typing import NamedTuple

from s2s.errors import Refusal
from s2s.pairs import limits
from s2s.pairs.records import Table
from s2s.pairs.rows import SEPARATORS, split_rows

_SAMPLE_CHARACTERS = 200_000
_SAMPLE_ROWS = 500
_OLDER_ENCODINGS = {"cp949": "CP949 (Korean)", "cp1252": "Windows-1252 (Western European)"}


def read_text(content: bytes | str, name: str, separator: str | None) -> Table:
    notes: list[str] = []
    text = content if isinstance(content, str) else _decode(content, name, notes)
    if "\0" in text:
        raise _not_text(name)
    text = text.replace("\ufeff", "").replace("\r\n", "\n").replace("\r", "\n")
    if not text.strip():
        return Table([], separator, notes)
    if text.count("\n") > limits.MAX_LINES:
        raise limits.too_many_rows(name)
    separator = separator or _find_separator(text.lstrip("\n")[:_SAMPLE_CHARACTERS], name)
    if text.count(SEPARATORS.get(separator, "→")) > limits.MAX_CELLS:
        raise limits.too_many_cells(name)
    rows = list(islice(split_rows(text, separator, notes), limits.MAX_ROWS + 1))
    if len(rows) > limits.MAX_ROWS:
        raise limits.too_many_rows(name)
    return Table(rows, separator, notes)


def _decode(content: bytes, name: str, notes: list[str]) -> str:
    from charset_normalizer import from_bytes

    # Word lists and phones do not look like prose, and judged as prose some valid UTF-8 loses to CP949.
    # A sample of one byte leaves the choice to which of the encodings can decode the whole file.
    match = from_bytes(
        content,
        cp_isolation=["utf_8", "utf_16", "utf_32", *_OLDER_ENCODINGS],
        steps=1,
        chunk_size=1,
        threshold=float("inf"),
        preemptive_behaviour=False,
    ).best()
    if match is None:
        raise _not_text(name)
    if match.encoding in _OLDER_ENCODINGS:
        notes.append(
            f"The file is not UTF-8 and was read as {_OLDER_ENCODINGS[match.encoding]}; "
            "if letters look wrong, save it as CSV UTF-8."
        )
    return str(match)


def _not_text(name: str) -> Refusal:
    return Refusal(f"Could not read {name} as text or as a workbook; save it as CSV UTF-8 or as xlsx.")


class _Fit(NamedTuple):
    """How well a separator explains the text. Compared field by field."""

    even_rows: float  # the share of rows that have the commonest number of cells
    no_stray_quotes: bool
    not_punctuation: bool  # in a sentence, a space follows a comma or a semicolon


def _find_separator(sample: str, name: str) -> str:
    fits = {each: fit for each in ("tab", "arrow", "comma", "semicolon") if (fit := _fit(sample, each))}
    if not fits:
        raise Refusal(
            f"Most lines of {name} have only one column; "
            "put a tab, a comma, a semicolon or -> between each source and its target."
        )
    if "tab" in fits:  # unlike the others, a tab is never part of a sentence
        return "tab"
    best = [each for each, fit in fits.items() if fit == max(fits.values())]
    if "arrow" in fits and not name.lower().endswith(".csv") and fits["arrow"][0] == fits[best[0]][0]:
        return "arrow"
    best = [each for each in best if each != "arrow"] or best
    if len(best) > 1:
        raise Refusal(f"Commas and semicolons split {name} equally well; choose the separator.")
    return best[0]


def _fit(sample: str, separator: str) -> _Fit | None:
    rows = [row.cells for row in islice(split_rows(sample, separator, []), _SAMPLE_ROWS)]
    # A separator that only pads or indents lines fills one cell a row.
    if not any(sum(map(bool, cells)) > 1 for cells in rows):
        return None
    widths = Counter(len(cells) for cells in rows if len(cells) > 1)
    if 2 * widths.total() < len(rows):
        return None
    mark = SEPARATORS.get(separator)
    return _Fit(
        even_rows=max(widths.values()) / len(rows),
        no_stray_quotes=not any(cell.count('"') % 2 for cells in rows for cell in cells),
        not_punctuation=mark is None or sample.count(mark) > sample.count(f"{mark} "),
    )
