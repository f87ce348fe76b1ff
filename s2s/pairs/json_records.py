"""Read JSON and JSON Lines as a table."""

import json
import re
from collections.abc import Iterator
from typing import Any

from s2s.errors import Refusal
from s2s.pairs import limits
from s2s.pairs.headings import role_of
from s2s.pairs.records import BETWEEN_ITEMS, Row, Table

# An object becomes a tuple of its entries, so that a repeated key loses nothing. Numbers stay as typed.
_DECODER = json.JSONDecoder(object_pairs_hook=tuple, parse_int=str, parse_float=str, parse_constant=str)
_REMARK = re.compile(r"^(?:```|//|# ).*", re.MULTILINE)  # copied along with JSON from a page or a program
_START = re.compile(rf"(?:\s|{_REMARK.pattern})*+[\[{{]", re.MULTILINE)
_SPACE = re.compile(r"\s*")
_MEANT_AS_JSON = re.compile(r"""\s*+(\[\s*+)?(\{\s*+["'][^\n:]*:|[\[(]\s*+["'])""")
_THEN_A_CELL = re.compile(r"\s*+[^\n]*?([\]})] *+(\t|->|-->|=>|→|\|\|\|) *+\S|[\]}] *+[,;] *+\w)")


def read_json(text: str, name: str, notes: list[str], encoding: str | None) -> Table | None:
    """None for other text, such as pairs whose sources are lists in brackets."""
    if not _START.match(text):
        return None
    text = _REMARK.sub("", text)
    if sum(map(text.count, ",[{")) > limits.MAX_CELLS:
        raise limits.too_many_cells(name)
    try:
        values = list(_values(text, name))
        records = list(enumerate(_records(values[0][1]), 1)) if len(values) == 1 else values
        return _table(records, name, notes, encoding)
    except json.JSONDecodeError as error:
        if not _MEANT_AS_JSON.match(text) or _THEN_A_CELL.match(text):
            return None
        raise Refusal(
            f"Line {error.lineno} of {name} is not valid JSON at character {error.colno}; "
            "mend it, or choose a separator (--separator) to read the file as text."
        ) from error
    except RecursionError as error:
        raise Refusal(f"The JSON in {name} is nested too deeply; give a list of pairs.") from error
    except UnicodeEncodeError as error:
        raise Refusal(f"There is half of a character in {name}; export it again.") from error


def _values(text: str, name: str) -> Iterator[tuple[int, Any]]:
    """Each top-level value with its line: one for JSON, and many for JSON Lines."""
    start, end, line = 0, 0, 1
    for _ in range(limits.MAX_ROWS + 1):
        space = _SPACE.match(text, end)
        assert space  # it may be empty
        if space.end() == len(text):
            return
        if end and "\n" not in space[0]:
            raise json.JSONDecodeError("a second value on one line", text, space.end())
        line, start = line + text.count("\n", start, space.end()), space.end()
        value, end = _DECODER.raw_decode(text, start)
        yield line, value
    raise limits.too_many_rows(name)


def _records(document: Any) -> list[Any]:
    if isinstance(document, list):
        return document if len(document) != 2 or any(map(_is_nested, document)) else [document]
    keys, values = [key for key, _ in document], [value for _, value in document]
    tables = [value for value in values if isinstance(value, list) and any(map(_is_nested, value))]
    if tables:  # {"version": 1, "data": [...]}; of several, such as train and test, none is picked
        return tables[0] if len(tables) == 1 else []
    if len(keys) == 1 and isinstance(values[0], tuple):
        return _records(values[0])
    are_headings = sum(role_of(key) is not None for key in keys) >= max(2, len(keys) / 2)
    if not are_headings and not all(map(_is_numbered, values)):  # {"cat": "chat", ...}
        return [value if isinstance(value, tuple) else [key, value] for key, value in document]
    if not all(isinstance(value, list) or _is_numbered(value) for value in values):
        return [document]
    columns = [value if isinstance(value, list) else [cell for _, cell in value] for value in values]
    if len(set(map(len, columns))) > 1:
        return []
    return [tuple(zip(keys, cells, strict=True)) for cells in zip(*columns, strict=True)]


def _is_nested(value: Any) -> bool:
    return isinstance(value, list | tuple)


def _is_numbered(value: Any) -> bool:
    """An object keyed by row number, which is how pandas writes a column."""
    return isinstance(value, tuple) and all(key.isdecimal() for key, _ in value)


def _table(records: list[tuple[int, Any]], name: str, notes: list[str], encoding: str | None) -> Table:
    if not records:
        raise Refusal(f"There is no single list of pairs in {name}; give a list of arrays or of objects.")
    if len(records) > limits.MAX_ROWS:
        raise limits.too_many_rows(name)
    # The fullest record orders the columns, so that a key missing from the first cannot swap the sides.
    fullest = max((dict(_cells(record, ())) for _, record in records[:100]), key=len)
    positions = {path: index for index, path in enumerate(fullest)}
    rows = []
    for line, record in records:
        found = {positions.setdefault(path, len(positions)): cell for path, cell in _cells(record, ())}
        if len(positions) > limits.MAX_COLUMNS or len(positions) * len(records) > limits.MAX_CELLS:
            raise limits.too_many_cells(name)
        if "".join(found.values()).encode():  # an escape can spell half of a character
            rows.append(Row(line, [found.get(index, "") for index in range(len(positions))]))
    if any(BETWEEN_ITEMS in cell for row in rows for cell in row.cells):
        notes.append(
            "A list is read as one text with spaces, unless it is a target and "
            "a mark between answers is given (--answer-separator)."
        )
    headings = [path[-1] if path and isinstance(path[-1], str) else "" for path in positions]
    return Table(rows, None, notes, encoding, headings if any(headings) else None)


def _cells(value: Any, path: tuple[str | int, ...]) -> Iterator[tuple[tuple[str | int, ...], str]]:
    """Every text in a record, with the keys that lead to it."""
    if not _is_nested(value):
        yield path, _text(value)
    elif isinstance(value, list) and path and not any(map(_is_nested, value)):
        yield path, BETWEEN_ITEMS.join(map(_text, value)).strip()
    else:
        for key, inner in enumerate(value) if isinstance(value, list) else value:
            yield from _cells(inner, (*path, key))


def _text(value: str | bool | None) -> str:
    return "" if value is None else value.strip() if isinstance(value, str) else json.dumps(value)
