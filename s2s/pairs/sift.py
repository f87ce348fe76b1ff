"""Sort the rows of a table into pairs and rows that are left out, each with its reason."""

from typing import NamedTuple

from s2s.errors import Refusal
from s2s.pairs import limits
from s2s.pairs.columns import Columns, text_in
from s2s.pairs.layout import Layout
from s2s.pairs.records import AS_HEADER, BETWEEN_ITEMS, LeftOut, Row
from s2s.text import Split, normalise, tokenise


class Pair(NamedTuple):
    line: int
    source: str
    target: str


def take_pairs(
    layout: Layout, columns: Columns, separator: str | None, answer_separator: str | None, name: str
) -> tuple[list[Pair], list[LeftOut]]:
    left_out = [LeftOut(row.line, "a title or note above the pairs") for row in layout.titles]
    if layout.header:
        left_out.append(LeftOut(layout.header.line, AS_HEADER))
    pairs: list[Pair] = []
    unusable, too_wide = [], []
    for row in layout.body:
        source, target = text_in(row, columns[0]), text_in(row, columns[1])
        answers = _answers(target, answer_separator) if answer_separator else [target]
        if len(row.cells) > layout.width and any(row.cells[layout.width :]):
            too_wide.append(LeftOut(row.line, _too_wide(row, layout.width, separator)))
        elif layout.header and row.cells == layout.header.cells:
            unusable.append(LeftOut(row.line, "repeats the header"))
        elif not source or not target or not answers:
            unusable.append(LeftOut(row.line, f"the {'target' if source else 'source'} is empty"))
        elif len(source) > limits.MAX_CELL_CHARACTERS or len(target) > limits.MAX_CELL_CHARACTERS:
            unusable.append(LeftOut(row.line, f"a cell has over {limits.MAX_CELL_CHARACTERS:,} characters"))
        else:
            source = normalise(source)
            for answer in answers:
                pairs.append(Pair(row.line, source, normalise(answer)))
            if len(pairs) > limits.MAX_PAIRS:
                raise limits.too_many_rows(name)

    if len(too_wide) > len(pairs):
        first = too_wide[0]
        raise Refusal(f"The rows of {name} do not line up, as line {first.line} has {first.reason}.")
    if not pairs:
        first = unusable[0]
        raise Refusal(
            f"No row of {name} is a pair (line {first.line}: {first.reason}); "
            "choose two columns that hold a short source and its target."
        )
    return pairs, left_out + unusable + too_wide


def _answers(target: str, mark: str) -> list[str]:
    return [answer for answer in target.replace(BETWEEN_ITEMS, mark).split(mark) if answer.strip()]


def _too_wide(row: Row, width: int, separator: str | None) -> str:
    fix = f"remove the extra {'tab' if separator == 'tab' else 'separator'}"
    if separator in ("comma", "semicolon"):
        fix = f"put quotation marks around text that holds a {separator}"
    return f"{len(row.cells)} cells where {width} are expected; {fix}"


def units(text: str, split: Split) -> list[str]:
    """Characters, or what stands between spaces: how words are cut further is not known until training."""
    return tokenise(text, split) if split == "characters" else text.split()


def keep_within_limits(
    pairs: list[Pair], source_split: Split, target_split: Split, name: str
) -> tuple[list[Pair], list[LeftOut]]:
    kept, too_long = [], []
    source_symbols: set[str] = set()
    target_symbols: set[str] = set()
    for pair in pairs:
        source, target = units(pair.source, source_split), units(pair.target, target_split)
        if len(source) > limits.MAX_TOKENS:
            too_long.append(LeftOut(pair.line, _too_long("source", source, source_split)))
        elif len(target) > limits.MAX_TOKENS:
            too_long.append(LeftOut(pair.line, _too_long("target", target, target_split)))
        else:
            kept.append(pair)
            source_symbols.update(pair.source if source_split == "subwords" else source)
            target_symbols.update(pair.target if target_split == "subwords" else target)
            if len(source_symbols) > limits.MAX_VOCABULARY:
                raise _too_many_symbols("source", source_split, name)
            if len(target_symbols) > limits.MAX_VOCABULARY:
                raise _too_many_symbols("target", target_split, name)
    if len(too_long) > len(kept):
        first = too_long[0]
        fix = "split that side into subwords, or " if "characters" in first.reason else ""
        raise Refusal(
            f"Most rows of {name} are too long (line {first.line}: {first.reason}); {fix}use shorter texts."
        )
    return kept, too_long


def _too_long(side: str, tokens: list[str], split: Split) -> str:
    return f"the {side} has {len(tokens):,} {split.removeprefix('sub')} and the limit is {limits.MAX_TOKENS}"


def _too_many_symbols(side: str, split: Split, name: str) -> Refusal:
    fix = "split that side into subwords, or " if split == "words" else ""
    return Refusal(
        f"The {side}s of {name} have more than {limits.MAX_VOCABULARY:,} different {split}; "
        f"{fix}use fewer rows."
    )
