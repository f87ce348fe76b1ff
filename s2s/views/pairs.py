"""The preview of a visitor's pairs."""

from markupsafe import Markup

from s2s.data.dataset import FEW_HELD_OUT
from s2s.runs.summary import about_data, too_few_held_out
from s2s.server.preview import Preview
from s2s.text import counted
from s2s.views import sentences
from s2s.views.markup import columns, join, note, section, table, tag
from s2s.views.reading import without_flags

LEFT_OUT_SHOWN = 200


def preview(seen: Preview) -> Markup:
    pairs, summary = seen.pairs, seen.summary
    names = [pairs.column_names[column] for column in pairs.columns]
    rows = [
        (tag("span.text", s), tag("span.text", t)) for s, t in zip(pairs.sources, pairs.targets, strict=True)
    ]
    sides = [
        (side, split, f"{each.shortest} / {each.median} / {each.longest}", f"{each.vocabulary:,}")
        for side, split, each in (
            ("Source", pairs.source_split, summary.source),
            ("Target", pairs.target_split, summary.target),
        )
    ]
    parts = [
        section(
            f"{pairs.name}: {seen.total:,} pairs",
            table([(f"Source ({names[0]})", f"Target ({names[1]})"), *rows]),
        ),
        section(
            "As tokens",
            table([("", "Split into", "Shortest / median / longest", "Vocabulary"), *sides]),
            note(
                *_split(seen),
                "The first row is a header." if pairs.has_header else "There is no header.",
                *map(without_flags, pairs.notes),
            ),
        ),
    ]
    if left_out := pairs.left_out:
        listed = table([("Line", "Why"), *((row.line, row.reason) for row in left_out[:LEFT_OUT_SHOWN])])
        more = note("`s2s pairs` lists them all.") if left_out[LEFT_OUT_SHOWN:] else ""
        parts.append(section(f"Rows left out: {len(left_out):,}", tag("div.short", listed), more))
    pieces = sentences.cut_up(seen.facts, pairs.sources[0], pairs.targets[0]) if seen.facts else ""
    return join(columns(*parts), pieces)


def list_of_lines(seen: Preview) -> Markup:
    facts, pairs = seen.facts, seen.pairs
    first = tag("div.samples", *(tag("span.sample.text", line) for line in pairs.targets))
    sizes = (
        facts
        and f"For training: {facts.training_count:,}. Held out: {facts.held_out_count:,} different ones."
    )
    about = note(sizes or "", *map(without_flags, pairs.notes), *map(str, pairs.left_out[:5]))
    return section(f"{pairs.name}: {counted(seen.total, 'line')}", first, about)


def _split(seen: Preview) -> list[str]:
    if not (facts := seen.facts):
        return []
    symbols = facts.source_vocabulary.symbols + facts.target_vocabulary.symbols
    beyond_ascii = any(len(symbol) == 1 and not symbol.isascii() for symbol in symbols)
    sources = counted(facts.held_out_count, "different source")
    others, validated = seen.total - facts.training_count - facts.too_long_count, facts.validated
    return [
        f"Pairs for training: {facts.training_count:,}.",
        f"Held out: the validation file's {sources}."
        if validated
        else f"Held out: {others:,}, of {sources}.",
        too_few_held_out(facts.held_out_count) * (facts.held_out_count < FEW_HELD_OUT),
        *about_data(facts),
        "An accent or a jamo is a character of its own." * beyond_ascii,
    ]
