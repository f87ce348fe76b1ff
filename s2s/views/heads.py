"""Multi-head attention: each head's map, one weight worked out, and what turning heads off does."""

import math
from collections.abc import Collection, Sequence

import numpy as np
from markupsafe import Markup

from s2s.data.internals import Attention, Head, Opened
from s2s.data.metrics import Score, token_hits
from s2s.experiments.charts import Heatmap
from s2s.runs.run import Run
from s2s.text import counted, spelled
from s2s.views import heatmap
from s2s.views.answers import chip, chips, probability
from s2s.views.controls import button
from s2s.views.markup import join, note, section, table, tag, with_small_range
from s2s.views.training import token_rows

NUMBERS_SHOWN, KEYS_SHOWN = 8, 8
KINDS = {"encoder": "Encoder, on itself", "decoder": "Decoder, on itself", "cross": "Decoder, on the source"}
NAMES = {"encoder": "Encoder self-attention", "decoder": "Masked self-attention", "cross": "Cross-attention"}


def name_of(attention: Attention) -> str:
    unmasked = attention.kind == "decoder" and attention.allowed.all() and len(attention.rows) > 1
    return f"{'Self-attention' if unmasked else NAMES[attention.kind]}, layer {attention.layer}"


def weights_map(attention: Attention, head: int | None) -> Heatmap:
    """One head, or the mean of them all."""
    values = attention.weights.mean(axis=0) if head is None else attention.weights[head]
    title = f"{name_of(attention)}, {'mean of the heads' if head is None else f'head {head + 1}'} (%)"
    axes = ("keys: what is looked at", "queries: what looks")
    return Heatmap(
        title, np.where(attention.allowed, values, np.nan), attention.columns, attention.rows, axes=axes
    )


def thumbnail(attention: Attention, head: int | None) -> Markup:
    picture = heatmap.picture(weights_map(attention, head).values, 0, 1)
    small = tag("span.thumb", style=f"background-image:url({picture})")
    return join(small, "Mean" if head is None else f"Head {head + 1}")


def worked_out(attention: Attention, head: int, row: int, column: int) -> Markup:
    query, key, value = (
        attention.queries[head, row],
        attention.keys[head, column],
        attention.values[head, column],
    )
    asks, answers = chip(spelled(attention.rows)[row]), chip(spelled(attention.columns)[column])
    product, depth = attention.products(head)[row, column], len(query)
    weights = attention.weights[head, row]
    weight, scaled = float(weights[column]), product / math.sqrt(depth)
    masked = "This key is masked, so its score is replaced by −∞." * (not attention.allowed[row, column])
    steps = [
        (
            join(tag("b", "Multiply"), " query by key, and add up: ", tag("b", _number(product)), "."),
            _vectors(
                [(join("query of ", asks), query), (join("key of ", answers), key), ("product", query * key)]
            ),
        ),
        (
            join(
                tag("b", "Scale"),
                f": {_number(product)} ÷ √{depth} = ",
                tag("b", _number(scaled)),
                ". ",
                masked,
            ),
            "",
        ),
        (
            join(tag("b", "Softmax"), " over the row's scores gives it ", tag("b", probability(weight)), "."),
            _softmax(attention, head, row, column),
        ),
        (
            join(tag("b", "Read"), " that much of its value. The head gives the sum over all keys."),
            _vectors(
                [
                    (join("value of ", answers), value),
                    (f"× {weight:.3f}", weight * value),
                    ("sum", weights @ attention.values[head]),
                ]
            ),
        ),
    ]
    more = f"Each vector has {depth} numbers; the first {NUMBERS_SHOWN} are shown." * (depth > NUMBERS_SHOWN)
    return join(tag("ol.worked", *(tag("li", tag("p", said), shown) for said, shown in steps)), note(more))


def _softmax(attention: Attention, head: int, row: int, column: int) -> Markup:
    """Of a long row, the chosen key and the heaviest; the others are summed."""
    scores, weights = attention.scores(head)[row], attention.weights[head, row]
    heaviest = dict.fromkeys([column, *np.argsort(-weights, kind="stable").tolist()])
    shown = sorted([*heaviest][: KEYS_SHOWN - (len(weights) > KEYS_SHOWN)])
    labels = spelled(attention.columns)
    cells: list[tuple[object, ...]] = [
        (chip(labels[n]), _number(scores[n]), _share(weights[n])) for n in shown
    ]
    if others := len(weights) - len(shown):
        cells.append((f"{others} more", "", _share(np.delete(weights, shown).sum())))
    rows = zip(("key", "score", "weight"), zip(*cells, strict=True), strict=True)
    return _grid([*rows], shown.index(column))


def _vectors(rows: Sequence[tuple[object, np.ndarray]]) -> Markup:
    return _grid([(name, [*map(_number, vector[:NUMBERS_SHOWN])]) for name, vector in rows])


def _grid(rows: Sequence[tuple[object, Sequence[object]]], chosen: int = -1) -> Markup:
    lines = (
        tag(
            "tr",
            tag("th", name, scope="row"),
            *(tag("td" + ".chosen" * (n == chosen), c) for n, c in enumerate(cells)),
        )
        for name, cells in rows
    )
    return tag("div.scroll", tag("table.numbers", *lines))


def _number(value: float) -> str:
    return f"{value:z.2f}".replace("-", "−").replace("inf", "∞")


def _share(weight: float) -> str:
    return f"{weight:.0%}"


def switches(opened: Opened, off: Collection[Head], event: str, run_id: str) -> Markup:
    """Each button's event carries the run and the heads to switch."""
    rows = []
    for place, attention in enumerate(opened.attentions):
        heads = [Head(place, number) for number in range(len(attention.weights))]
        each = (
            button(
                thumbnail(attention, head.number),
                event,
                {"run": run_id, "heads": [head]},
                "head",
                aria_pressed=str(head not in off).lower(),
                aria_label=f"{name_of(attention)}, head {head.number + 1}",
            )
            for head in heads
        )
        word = "All on" if all(head in off for head in heads) else "All off"
        whole = button(
            word, event, {"run": run_id, "heads": heads}, "small", aria_label=f"{word}: {name_of(attention)}"
        )
        rows.append(tag("div.switches", tag("h4", name_of(attention), whole), *each))
    return tag("div", *rows)


def ablation(run: Run, whole: Opened, without: Opened, scores: Sequence[Score], count: int) -> Markup:
    """`scores` are with every head and without `count` of them, or none if the examples are not at hand."""
    names, expected = ["Every head on", f"{counted(count, 'head')} off"][: 1 + bool(count)], whole.expected
    answers = [
        (
            name,
            chips(each.decoding.written, token_hits(each.decoding.written, expected) if expected else None),
        )
        for name, each in zip(names, (whole, without), strict=False)
    ]
    rows = [
        (name, *(with_small_range(each.with_range(score)) for each in run.facts.measures))
        for name, score in zip(names, scores, strict=False)
    ]
    scored = (
        section(
            f"On {counted(scores[0].count, 'held-out input')}",
            table([("Heads", *(each.title for each in run.facts.measures)), *rows], "figures"),
            note("Brackets are 95% intervals. Nothing is trained again."),
        )
        if scores
        else note("This run came without its pairs, so there is no held-out score.")
    )
    truth = [("True answer", chips(expected))] if expected else []
    return tag("div", section("On this input", token_rows([*truth, *answers])), scored)
