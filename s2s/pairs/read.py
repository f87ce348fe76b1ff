"""From a file or pasted text to pairs."""

import os
import re
from collections.abc import Sequence
from pathlib import Path
from typing import Any, get_args

from s2s.errors import Refusal
from s2s.pairs import limits, lines
from s2s.pairs.archives import Parallel
from s2s.pairs.columns import by_number, find_columns, guess_columns, name_columns, name_of
from s2s.pairs.formats import Content, read_list, read_table
from s2s.pairs.layout import find_layout
from s2s.pairs.records import Pairs, Reading
from s2s.pairs.sift import keep_within_limits, take_pairs
from s2s.text import Split, normalise, suggest_split

OnePath = str | os.PathLike[str]
Paths = OnePath | Sequence[OnePath]


def read_pairs(
    content: Content,
    name: str = "pasted text",
    *,
    columns: tuple[str, str] | None = None,
    header: bool | None = None,
    separator: str | None = None,
    encoding: str | None = None,
    answer_separator: str | None = None,
    source_split: Split | None = None,
    target_split: Split | None = None,
) -> Pairs:
    """Read a file's bytes, or pasted text. An option left as None is worked out, or raises a `Doubt`."""
    if separator == lines.WHOLE_LINES:
        _check_options(None, [target_split], ())
        return lines.as_pairs(read_list(content, name, encoding), name, header, target_split)
    _check_options(columns, (source_split, target_split), (separator, answer_separator))
    chosen = None if columns is None else (normalise(str(columns[0])), normalise(str(columns[1])))
    table = read_table(content, name, separator, encoding)
    notes = list(table.notes)
    layout = find_layout(table, header, chosen or (), notes)
    if not layout.body:
        raise Refusal(f"There is only a header in {name}; add pairs below it, or say that it has no header.")

    names = name_columns(layout)
    used = find_columns(chosen, names) if chosen else guess_columns(layout, names, notes, name)
    pairs, left_out = take_pairs(layout, used, table.separator, answer_separator, name)
    source_split = source_split or suggest_split(pair.source for pair in pairs)
    target_split = target_split or suggest_split(pair.target for pair in pairs)
    pairs, too_long = keep_within_limits(pairs, source_split, target_split, name)
    source_name, target_name = (name_of(column, names) for column in used)
    names = list(dict.fromkeys([*names, source_name, target_name]))
    return Pairs(
        name=name,
        sources=[pair.source for pair in pairs],
        targets=[pair.target for pair in pairs],
        source_split=source_split,
        target_split=target_split,
        column_names=names,
        columns=(names.index(source_name), names.index(target_name)),
        has_header=layout.header is not None,
        reading=Reading(
            by_number(used), layout.header_option, table.separator, table.encoding, answer_separator
        ),
        left_out=sorted(left_out + too_long, key=lambda row: row.line),
        notes=notes,
    )


def read_pairs_file(path: Paths, **options: Any) -> Pairs:
    """One file, or two parallel ones, named without their folders. Takes the options of `read_pairs`."""
    content, name = load(path)
    return read_pairs(content, **{"name": name, **options})


def load(path: Paths) -> tuple[bytes | Parallel, str]:
    """The content, and a name for it."""
    paths: list[Any] = [path] if not isinstance(path, list | tuple) else list(path)
    if len(paths) not in (1, 2) or not all(isinstance(each, str | os.PathLike) for each in paths):
        raise Refusal("Give the path of one file of pairs, or of two: the sources and then the targets.")
    contents, names = [_bytes_of(each) for each in paths], [Path(each).name for each in paths]
    if len(paths) == 1:
        return contents[0], names[0]
    return Parallel(contents[0], contents[1], (names[0], names[1])), " and ".join(names)


def _bytes_of(path: OnePath) -> bytes:
    file = Path(path)
    try:
        if file.is_dir():
            raise Refusal(f"Could not read {path}, which is a folder; choose a file of pairs.")
        with file.open("rb") as stream:
            content = stream.read(limits.MAX_BYTES + 1)
    except Refusal:
        raise
    except (OSError, ValueError) as error:
        cause = getattr(error, "strerror", None) or str(error)
        raise Refusal(f"Could not read {path} ({cause.lower()}); check its name and permissions.") from error
    limits.check_size(len(content), file.name)
    return content


def _check_options(
    columns: tuple[str, str] | None, splits: Sequence[str | None], marks: Sequence[str | None]
) -> None:
    if columns is not None and (isinstance(columns, str) or len(columns) != 2):
        raise Refusal("Choose exactly two columns: the source, then the target.")
    for split in splits:
        if split is not None and split not in get_args(Split):
            raise Refusal(f"Text cannot be split into “{split}”; choose one of {', '.join(get_args(Split))}.")
    for mark in marks:
        if mark is not None and not (isinstance(mark, str) and re.fullmatch(r"[^\r\n]{1,40}", mark)):
            raise Refusal("A separator is 1 to 40 characters on one line.")
