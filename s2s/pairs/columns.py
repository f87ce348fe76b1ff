"""Name the columns, and choose the source and the target among them."""

import re
from collections import Counter
from collections.abc import Callable
from itertools import pairwise

from s2s.errors import Refusal
from s2s.pairs.doubt import Candidate, Doubt, quoted
from s2s.pairs.headings import role_of
from s2s.pairs.layout import Layout
from s2s.pairs.records import Row
from s2s.text import normalise

Column = tuple[int, ...]  # the positions of the cells that are joined to make one side
Columns = tuple[Column, Column]

_SAMPLE_ROWS = 1_000
_LONGEST_NAME = 100
_CREDIT = re.compile(r"CC[- ]?(BY|0)|Attribution:|^https?://")
_NUMBER = re.compile(r"-?\d+([.,]\d*)?")


def name_columns(layout: Layout) -> list[str]:
    headings = layout.headings
    names: dict[str, str] = {}
    for index in range(layout.width):
        name = normalise(headings[index][:_LONGEST_NAME]) if index < len(headings) else ""
        if not name or name.isdecimal():  # a number as a name would be taken for a position
            name = f"Column {index + 1}"
        while name.casefold() in names:
            name = f"{name} ({index + 1})"
        names[name.casefold()] = name
    return list(names.values())


def text_in(row: Row, column: Column) -> str:
    if len(column) > 1:
        return " ".join(text_in(row, (index,)) for index in column).strip()
    return row.cells[column[0]] if column[0] < len(row.cells) else ""


def by_number(columns: Columns) -> tuple[str, str]:
    source, target = ("+".join(str(index + 1) for index in column) for column in columns)
    return source, target


def name_of(column: Column, names: list[str]) -> str:
    return " + ".join(names[index] for index in column)


def find_columns(chosen: tuple[str, str], names: list[str]) -> Columns:
    """Two columns given by name or by number, each perhaps joined from several, as in "1+2"."""
    positions = {f"column {index + 1}": index for index in range(len(names))}
    positions |= {str(index + 1): index for index in range(len(names))}
    positions |= {name.casefold(): index for index, name in enumerate(names)}

    def find(column: str) -> Column:
        parts = [column] if column.casefold() in positions else [part.strip() for part in column.split("+")]
        for part in parts:
            if part.casefold() not in positions:
                listed = ", ".join(names[:10]) + (", …" if len(names) > 10 else "")
                raise Refusal(
                    f"There is no column “{part}”; choose the two columns by name ({listed}) "
                    f"or by number (1 to {len(names)})."
                )
        return tuple(positions[part.casefold()] for part in parts)

    source, target = map(find, chosen)
    [(commonest, uses)] = Counter(source + target).most_common(1)
    if uses > 1:
        raise Refusal(f"“{names[commonest]}” is chosen twice; choose two different columns.")
    return source, target


def guess_columns(layout: Layout, names: list[str], notes: list[str], name: str) -> Columns:
    """Adds to `notes` if filled columns go unused."""
    sample = layout.body[:: len(layout.body) // _SAMPLE_ROWS + 1]
    cells = [_filled(sample, index) for index in range(layout.width)]
    roles = [role_of(each) for each in names]
    unlikely: list[Callable[[int], bool]] = [
        lambda index: not cells[index] and names[index] == f"Column {index + 1}",
        lambda index: roles[index] == "id",
        lambda index: _are_mostly(_CREDIT.search, cells[index]),
        lambda index: roles[index] == "extra",
        lambda index: index == 0 and _count_upwards(cells[index]),
        lambda index: 2 * len(cells[index]) < len(sample),
        lambda index: _are_mostly(_NUMBER.fullmatch, cells[index]),
        lambda index: len(sample) > 3 and len(set(cells[index])) == 1,
    ]
    likely = list(range(layout.width))
    for is_unlikely in unlikely:
        rest = [index for index in likely if not is_unlikely(index)]
        likely = rest if len(rest) > 1 else likely

    if "source" in roles and "target" in roles:
        source, target = roles.index("source"), roles.index("target")
    else:
        source, target = likely[:2]
        # A column that keeps repeating is a category, or needs a second one to decide the answer.
        rivals = [index for index in range(source + 1, target) if roles[index] == "extra"]
        rivals += [] if roles[source] and roles[target] else likely[2:]
        if rivals and any(_repeat(_filled(layout.body[:_SAMPLE_ROWS], index)) for index in (source, target)):
            raise _which_columns(sorted([source, target, rivals[0]]), layout.body[0], name)
    unused = [each for index, each in enumerate(names) if cells[index] and index not in (source, target)]
    if unused:
        notes.append(
            f"The pairs come from “{names[source]}” and “{names[target]}”, not from "
            f"“{'”, “'.join(unused[:5])}”{' and more' if len(unused) > 5 else ''}; "
            "choose the two columns (--columns) to change that."
        )
    return (source,), (target,)


def _which_columns(three: list[int], row: Row, name: str) -> Doubt:
    a, b, c = three
    ways: list[Columns] = [((a,), (b,)), ((b,), (c,)), ((a,), (c,)), ((a, b), (c,)), ((a, c), (b,))]
    return Doubt(
        f"More than two columns of {name} could be the pairs; choose them, as in --columns {b + 1} {c + 1}, "
        f"or join two, as in --columns {a + 1}+{b + 1} {c + 1}.",
        [
            Candidate(quoted(*(text_in(row, side) for side in way)), {"columns": by_number(way)})
            for way in ways
        ],
    )


def _filled(rows: list[Row], index: int) -> list[str]:
    return [row.cells[index] for row in rows if index < len(row.cells) and row.cells[index]]


def _repeat(cells: list[str]) -> bool:
    return len(set(cells)) <= 0.75 * len(cells)


def _are_mostly(matches: Callable[[str], object], cells: list[str]) -> bool:
    return sum(bool(matches(cell)) for cell in cells) > 0.9 * len(cells)


def _count_upwards(cells: list[str]) -> bool:
    """Row numbers, bare or after a fixed prefix as in "ex-001"."""
    matches = [match for cell in cells if (match := re.fullmatch(r"(\D{0,20})(\d{1,18})", cell))]
    return len(matches) == len(cells) and all(
        first[1] == second[1] and int(first[2]) < int(second[2]) for first, second in pairwise(matches)
    )
