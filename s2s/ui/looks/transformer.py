"""Views of multi-head attention and of positions."""

import asyncio
from collections.abc import Sequence

from markupsafe import Markup
from pydantic import BaseModel

from s2s.config.settings import SPECS
from s2s.data.internals import Head, Opened
from s2s.text import spelled
from s2s.ui.asking import Asking
from s2s.ui.siblings import Siblings
from s2s.ui.visit import Visit
from s2s.views import controls, heads, heatmap, positions
from s2s.views.markup import columns, join, note, section, tag

MEAN, OFF = "mean", "heads.off"


async def attention(asking: Asking) -> Markup:
    opened: Opened = await asking.look("heads", ())
    kinds = {each.kind: heads.KINDS[each.kind] for each in opened.attentions}
    kind = asking.choice("kind", kinds, "cross")
    layers = {str(each.layer): each for each in opened.attentions if each.kind == kind}
    shown = layers[asking.choice("layer", [*layers], [*layers][-1])]
    numbers = {str(n + 1): n for n in range(len(shown.weights))}
    choices: dict[str, int | None] = {**numbers, MEAN: None} if len(numbers) > 1 else {**numbers}
    head = choices[asking.choice("head", {key: heads.thumbnail(shown, n) for key, n in choices.items()})]
    asking.figures.append(weights := heads.weights_map(shown, head))
    hatched = "Hatched cells are masked, and get no weight." * (not shown.allowed.all())
    if head is None:
        return join(heatmap.draw(weights), note(hatched, "Choose one head to see a weight worked out."))
    row = _place(asking, "row", shown.rows, len(shown.rows) * 2 // 3)
    column = _place(asking, "column", shown.columns, int(shown.weights[head, row].argmax()))
    drawn = heatmap.draw(weights, heatmap.Pick(row, column, asking.key("row"), asking.key("column")))
    worked = section("One weight, worked out", heads.worked_out(shown, head, row, column))
    return columns(drawn, tag("div", worked, note("Click any cell to work it out.", hatched)))


def _place(asking: Asking, name: str, tokens: Sequence[str], default: int) -> int:
    labels = {str(n): f"{label} (place {n})" for n, label in enumerate(spelled(tokens), 1)}
    return int(asking.choice(name, labels, str(default + 1), listed=True)) - 1


class Switch(BaseModel):
    run: str
    heads: list[tuple[int, int]]


def _key(run: str, head: Sequence[int]) -> str:
    return f"{run} {head[0]} {head[1]}"


def switch(visit: Visit, pressed: Switch) -> None:
    """Off, unless they all are already. Only one run's switches are remembered."""
    off = {key for key in visit.texts(OFF) if key.startswith(f"{pressed.run} ")}
    keys = {_key(pressed.run, head) for head in pressed.heads}
    visit.set(OFF, sorted(off - keys if keys <= off else off | keys))


async def heads_off(asking: Asking) -> Markup:
    visit, entry = asking.visit, asking.entry
    whole: Opened = await asking.look("heads", ())
    every = (Head(n, k) for n, each in enumerate(whole.attentions) for k in range(len(each.weights)))
    switched, preset = visit.texts(OFF), asking.presets.get("off")  # a kind whose heads start out off
    off = tuple(
        head
        for head in every
        if (_key(entry.id, head) in switched) != (whole.attentions[head.attention].kind == preset)
    )
    without = await asking.look("heads", off) if off else whole
    cases = dict.fromkeys([(), off]) if entry.pairs or entry.settings.task_spec.generated else ()
    scores = await asyncio.gather(
        *(visit.lab.questions.without_heads(visit.visitor, entry, c) for c in cases)
    )
    return columns(
        heads.switches(whole, off, OFF, entry.id),
        heads.ablation(asking.run, whole, without, scores, len(off)),
    )


async def places(asking: Asking) -> Markup:
    visit, entry = asking.visit, asking.entry
    siblings = Siblings(visit, entry, "positions", SPECS["positions"].choices)
    ready, cards = siblings.ready, []
    asked = (visit.lab.questions.look_at_weights(visit.visitor, each, "places") for each in ready.values())
    orders, *found = await asyncio.gather(asking.look("orders"), *asked)
    pictures = dict(zip(ready, found, strict=True))
    asking.figures += positions.maps(entry.settings.positions, pictures[entry.settings.positions])
    for kind in siblings.found:
        each = ready.get(kind)
        action: object = tag("span.note", "this run") if each is entry else ""
        if each and each is not entry:
            action = controls.button("Inspect", "inspect.run", each.id, "small", aria_label=f"Inspect {kind}")
        cards.append(positions.card(kind, each.run if each else None, pictures.get(kind), action))
    return join(tag("div.kinds", *cards), siblings.offer("Train the other kinds"), positions.shuffled(orders))
