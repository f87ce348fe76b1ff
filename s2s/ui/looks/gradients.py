"""Views of the gradient, each beside runs that differ in one setting."""

import asyncio

from markupsafe import Markup

from s2s.config.settings import SPECS
from s2s.data.internals import Reach
from s2s.runs.run import Run
from s2s.server.entry import Entry
from s2s.server.questions import trained
from s2s.ui.asking import Asking
from s2s.ui.siblings import Siblings
from s2s.views import gradients
from s2s.views.markup import join, note, table

ORTHOGONAL = "Keras starts the plain RNN with an orthogonal matrix, which by itself keeps a gradient's size."


async def through_time(asking: Asking) -> Markup:
    visit, entry = asking.visit, asking.entry
    outputs = (await asking.look("reach", -1, None)).outputs
    step = asking.number("output", outputs, outputs) - 1

    async def reach(of: Entry, untrained: str | None = None) -> Reach:
        place = -1 if step == outputs - 1 else step  # so that the first answer is used again
        return await visit.lab.questions.look(visit.visitor, of, "reach", asking.source(), place, untrained)

    if "cell" in entry.settings.architecture.options:
        siblings = Siblings(visit, entry, "cell", cells := SPECS["cell"].choices)
        names, ready = {cell: cell.upper() for cell in cells}, siblings.ready
    else:
        siblings, names, ready = None, {"": "This model"}, {"": entry}
    runs = {names[cell]: trained(each) for cell, each in ready.items()}
    sound = {cell: each for cell, each in ready.items() if trained(each).ending != "diverged"}
    found = await asyncio.gather(*(reach(entry, cell) for cell in names), *map(reach, sound.values()))
    before = dict(zip(names.values(), found, strict=False))
    after = dict(zip(map(names.__getitem__, sound), found[len(names) :], strict=True))
    others = " and ".join(names[cell] for cell in siblings.missing) if siblings else ""
    return join(
        asking.charted(*gradients.reach_charts(before, after, found[0])),
        siblings.offer(f"Train it with {others}") if siblings else "",
        gradients.reach_table(before, after, runs),
        note(ORTHOGONAL * bool(siblings), "The longer the input, the more there is to see."),
    )


async def over_training(asking: Asking) -> Markup:
    clip = asking.entry.settings.clip or SPECS["clip"].default
    names = {clip: "clipping on", 0.0: "clipping off"}
    siblings = Siblings(asking.visit, asking.entry, "clip", [*names], _has_norms)
    asking.visit.follow([asking.entry])
    runs = {names[value]: trained(each) for value, each in siblings.ready.items()}
    rows = [(name.capitalize(), *gradients.outcome(runs.get(name))) for name in names.values()]
    again = "This run was saved without its gradient norms, but training it again gives them."
    return join(
        asking.charted(*gradients.norm_charts(runs)) if runs else "",
        note(again * (not _has_norms(asking.run))),
        siblings.offer(f"Train it with {' and '.join(map(names.__getitem__, siblings.missing))}"),
        table([("Run", *gradients.OUTCOME), *rows], "figures") if runs else "",
    )


def _has_norms(run: Run) -> bool:
    return all(point.gradient_norm is not None for point in run.points if point.step)
