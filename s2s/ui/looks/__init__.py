"""The views of the Inspect tab. To add one, write a function from `Asking` to markup and list it in `LOOKS`.

Another tab shows one with `draw`, after `wire(page, scope)` with a scope of its own for the view's controls.
"""

from collections.abc import Awaitable, Callable
from typing import NamedTuple

from markupsafe import Markup

from s2s.errors import Refusal
from s2s.server.entry import Entry
from s2s.ui import siblings
from s2s.ui.asking import LABELS, Asking
from s2s.ui.looks import basics, gradients, sampling, transformer
from s2s.ui.page import Page
from s2s.views import controls
from s2s.views.markup import error, join, note, tag

ANSWER, INSIDE, TRAINING = GROUPS = ("Its answer", "Inside it", "Its training")


class Look(NamedTuple):
    title: str
    group: str
    how_to_read: str
    draw: Callable[[Asking], Awaitable[Markup]]
    applies: Callable[[Entry], object] = lambda entry: True
    takes_input: bool = True
    greedy: bool = True  # it shows the greedy answer to its input, whatever the run's beam


def _has_answers(entry: Entry) -> bool:
    return not entry.settings.task_spec.language_model


def _has_embeddings(entry: Entry) -> bool:
    return any(layer.kind.startswith("Embedding") for layer in (entry.run.layers if entry.run else ()))


LOOKS = {
    "unrolled": Look(
        "Unrolled", ANSWER, "Tokens go in below each box and come out above it.", basics.unrolled
    ),
    "what-if": Look(
        "What if",
        ANSWER,
        "The decoder reads its own output, so one forced token can change what follows.",
        basics.what_if,
        lambda entry: entry.settings.architecture.reads_tokens,
    ),
    "beam": Look(
        "Beam search",
        ANSWER,
        "Each step keeps the likeliest candidates, and drops those that are struck through.",
        basics.beam,
        greedy=False,
    ),
    "sampling": Look(
        "Sampling",
        ANSWER,
        "Move a slider to reshape the probabilities that each token is drawn with.",
        sampling.look,
        greedy=False,
    ),
    "failure": Look(
        "Find a failure",
        ANSWER,
        "A search for short inputs that this run gets wrong: click a cross to open one.",
        basics.failures,
        _has_answers,
        takes_input=False,
    ),
    "attention": Look(
        "Attention",
        INSIDE,
        "Each row is one token: the darker a cell, the more it looked at that column's token.",
        lambda asking: (transformer if asking.entry.settings.architecture.multi_head else basics).attention(
            asking
        ),
        lambda entry: (
            entry.settings.architecture.link == "attention" or entry.settings.architecture.multi_head
        ),
    ),
    "heads": Look(
        "Heads off",
        INSIDE,
        "Click a head to turn it off, and see what the model can no longer do.",
        transformer.heads_off,
        lambda entry: entry.settings.architecture.multi_head and _has_answers(entry),
    ),
    "positions": Look(
        "Positions",
        INSIDE,
        "One token at 16 places, left to right. Where columns differ, attention can tell places apart.",
        transformer.places,
        lambda entry: "positions" in entry.settings.architecture.options and _has_answers(entry),
    ),
    "states": Look(
        "States and gates",
        INSIDE,
        "Each column is one step and each row one unit: blue is above zero, orange below.",
        basics.states,
        lambda entry: entry.settings.architecture.recurrent,
    ),
    "embeddings": Look(
        "Embeddings",
        INSIDE,
        "Each token's learned vector, flattened to the two directions in which the vectors differ most.",
        basics.embeddings,
        _has_embeddings,
        takes_input=False,
    ),
    "gradient": Look(
        "Gradient flow",
        TRAINING,
        "How much of an output's gradient reaches each earlier step, as a multiple of its own step's.",
        gradients.through_time,
        lambda entry: entry.settings.architecture.recurrent and entry.settings.architecture.writes_from_state,
        greedy=False,
    ),
    "clipping": Look(
        "Clipping",
        TRAINING,
        "A gradient that is larger than the limit is scaled down to it before the step is taken.",
        gradients.over_training,
        takes_input=False,
    ),
    "past": Look(
        "Back in time",
        TRAINING,
        "Drag the slider to replay training on the same held-out examples.",
        basics.past,
        lambda entry: entry.run and entry.run.frames,
        takes_input=False,
    ),
    "code": Look(
        "Code",
        TRAINING,
        "These lines train this run again. Below them is its model in plain Keras, ready to paste.",
        basics.code,
        takes_input=False,
    ),
}


def offered(entry: Entry) -> dict[str, Look]:
    return {name: look for name, look in LOOKS.items() if look.applies(entry)}


async def draw(name: str, asking: Asking) -> Markup:
    """One view of `asking`'s run and input, under the controls that it reads."""
    look = LOOKS[name]
    try:
        if not look.applies(asking.entry):
            raise Refusal(f"{look.title} has nothing to show of {asking.entry.name}.")
        drawn = join(tag("p.how", look.how_to_read), await look.draw(asking))
    except Refusal as refusal:
        drawn = error(refusal)
    beam = asking.entry.settings.beam
    differs = f"This view decodes greedily, so it can differ from the run's answers, with beam {beam}."
    return join(
        controls.row(*asking.controls.values(), kind="options"),
        drawn,
        note(differs * (beam > 1 and look.takes_input and look.greedy)),
    )


def wire(page: Page, scope: str) -> None:
    page.remember(*(f"{scope}.{name}" for name in LABELS))
    page.on(transformer.OFF, transformer.switch)
    page.on(siblings.TRAIN, siblings.train)
