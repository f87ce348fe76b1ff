"""Name the columns, and choose the source and the target among them."""

import re
from collections.abc import Callable
from itertools import pairwise

from s2s.errors import Refusal
from s2s.pairs.headings import role_of
from s2s.pairs.layout import Layout
from s2s.text import normalise

_SAMPLE_ROWS = 1_000
_LONGEST_NAME = 100
_CREDIT = re.compile(r"CC[- ]?(BY|0)|Attribution:|^https?://")
_NUMBER = re.compile(r"-?\d+([.,]\d*)?")


def name_columns(layout: Layout) -> list[str]:
    headings = layout.header.cells if layout.header else []
    names: dict[str, str] = {}
    for index in range(layout.width):
        name = normalise(headings[index][:_LONGEST_NAME]) if index < len(headings) else ""
        if not name or name.isdecimal():  # a number as a name would be taken for a position
            name = f"Column {index + 1}"
        while name.casefold() in names:
            name = f"{name} ({index + 1})"
        names[name.casefold()] = name
    return list(names.values())


def find_columns(chosen: tuple[str, str], names: list[str]) -> tuple[int, int]:
    """The positions of two columns given by name or by number."""
    positions = {f"column {index + 1}": index for index in range(len(names))}
    positions |= {str(index + 1): index for index in range(len(names))}
    positions |= {name.casefold(): index for index, name in enumerate(names)}
    for column in chosen:
        if column.casefold() not in positions:
            listed = ", ".join(names[:10]) + (", …" if len(names) > 10 else "")
            raise Refusal(
                f"There is no column “{column}”; choose the two columns by name ({listed}) "
                f"or by number (1 to {len(names)})."
            )
    source, target = (positions[column.casefold()] for column in chosen)
    if source == target:
        raise Refusal(f"The source and the target are both “{names[source]}”; choose two different columns.")
    return source, target


def guess_columns(layout: Layout, names: list[str], notes: list[str]) -> tuple[int, int]:
    """Adds to `notes` if filled columns go unused."""
    sample = layout.body[:: len(layout.body) // _SAMPLE_ROWS + 1]
    cells = [
        [row.cells[index] for row in sample if index < len(row.cells) and row.cells[index]]
        for index in range(layout.width)
    ]
    roles = [role_of(name) for name in names]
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
    candidates = list(range(layout.width))
    for is_unlikely in unlikely:
        rest = [index for index in candidates if not is_unlikely(index)]
        candidates = rest if len(rest) > 1 else candidates

    if "source" in roles and "target" in roles:
        source, target = roles.index("source"), roles.index("target")
    else:
        source, target = candidates[:2]
    unused = [name for index, name in enumerate(names) if cells[index] and index not in (source, target)]
    if unused:
        notes.append(
            f"The pairs come from “{names[source]}” and “{names[target]}”, not from "
            f"“{'”, “'.join(unused[:5])}”{' and more' if len(unused) > 5 else ''}; "
            "choose the two columns to change that."
        )
    return source, target


def _are_mostly(matches: Callable[[str], object], cells: list[str]) -> bool:
    return sum(bool(matches(cell)) for cell in cells) > 0.9 * len(cells)


def _count_upwards(cells: list[str]) -> bool:
    """Row numbers, bare or after a fixed prefix as in "ex-001"."""
    matches = [match for cell in cells if (match := re.fullmatch(r"(\D{0,20})(\d{1,18})", cell))]
    return len(matches) == len(cells) and all(
        first[1] == second[1] and int(first[2]) < int(second[2]) for first, second in pairwise(matches)
    )
