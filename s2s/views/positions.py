"""How a Transformer marks each token's place, and what it does when the tokens change places."""

from collections.abc import Sequence

import numpy as np
from markupsafe import Markup

from s2s.data.internals import Order, Places
from s2s.data.metrics import token_hits
from s2s.experiments.charts import Heatmap
from s2s.runs import summary
from s2s.runs.run import Run
from s2s.text import counted, visible
from s2s.views import heatmap
from s2s.views.answers import chips, prediction
from s2s.views.markup import join, note, section, table, tag

IDEAS = {
    "sines": "Fixed waves are added to each token.",
    "learned": "A trained vector is added for each place that training reached.",
    "rotary": "Nothing is added. Queries and keys turn further at each place.",
    "none": "Nothing marks a place, so one token has one key everywhere.",
}


def maps(kind: str, places: Places) -> list[Heatmap]:
    numbers = [str(n + 1) for n in range(len(places.added))]
    pictures = {"Added to the token": places.added, f"The key of {visible(places.token)}": places.keys}
    return [
        Heatmap(
            f"{title} ({kind})", values.T, numbers, (), -high, high, ("place", f"{values.shape[1]} numbers")
        )
        for title, values in pictures.items()
        for high in [float(np.abs(values).max()) or 1.0]
    ]


def card(kind: str, run: Run | None, places: Places | None, action: object) -> Markup:
    """One kind of positions, from a run that has it. `action` opens that run, or is empty."""
    parts: list[object] = [tag("h3", kind.capitalize(), action), tag("p.idea", IDEAS[kind])]
    if places:
        for each in maps(kind, places):
            picture = heatmap.picture(each.values, each.low, each.high)
            caption = each.title.removesuffix(f" ({kind})") + ": nothing" * (not each.values.any())
            drawn = tag(
                "span.band", style=f"background-image:url({picture})", role="img", aria_label=each.title
            )
            parts.append(tag("figure", note(caption), drawn))
    said = summary.headline(run) if run and run.score else "" if run else "Not trained yet."
    return tag("section.kind", *parts, tag("p", said))


def shuffled(orders: Sequence[Order]) -> Markup:
    if len(orders) < 2:
        return note("These tokens have only one order: type an input with different ones.")
    rows = [
        (
            chips(each.source),
            prediction(each.written, token_hits(each.written, each.expected))
            if each.expected
            else chips(each.written),
            *([chips(each.expected)] if each.expected else []),
        )
        for each in orders
    ]
    answers, truths = len({each.written for each in orders}), len({each.expected for each in orders})
    verdict = f"{len(orders)} orders gave {counted(answers, 'different answer')}."
    if answers == 1:
        verdict = f"All {len(orders)} orders gave the same answer."
        verdict += f" The task needs {truths} different ones, so at most one can be right." * (
            truths == len(orders)
        )
    heading = ("Input", "Its answer", "True answer")[: len(rows[0])]
    return section("The same tokens, shuffled", join(tag("p", verdict), table([heading, *rows], "answers")))
