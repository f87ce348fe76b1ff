"""The views of the Inspect tab. Each asks the lab one thing, and draws it."""

from collections.abc import Awaitable, Callable
from typing import NamedTuple

from markupsafe import Markup

from s2s.config.settings import SPECS
from s2s.ui.asking import Asking, DoesNotApply
from s2s.views import inspecting, unrolled

MEAN = "mean"
USUAL_BEAM = 3


async def _unrolled(asking: Asking) -> Markup:
    inside = await asking.inside()
    step = asking.number("step", len(inside.decoding.written))
    return unrolled.unrolled(asking.run, inside, step - 1, asking.source())


async def _attention(asking: Asking) -> Markup:
    settings = asking.entry.settings
    if settings.architecture.link == "unknown":
        raise DoesNotApply(f"The lab cannot see any attention in the {settings.model} model.")
    if settings.architecture.link != "attention":
        path = "through one vector" if settings.architecture.link == "vector" else "position by position"
        raise DoesNotApply(
            f"The {settings.model} model has no attention: the source reaches its output {path}."
        )
    inside = await asking.inside()
    assert inside.attention is not None
    layers, heads = inside.attention.shape[:2]
    if layers * heads == 1:
        return asking.drawn(inspecting.attention_map(inside))
    layer = int(asking.choice("layer", [str(n) for n in range(layers, 0, -1)]))
    head = asking.choice("head", [MEAN, *(str(n + 1) for n in range(heads))])
    return asking.drawn(inspecting.attention_map(inside, layer - 1, None if head == MEAN else int(head) - 1))


async def _states(asking: Asking) -> Markup:
    if not asking.entry.settings.architecture.recurrent:
        raise DoesNotApply(
            f"The {asking.entry.settings.model} model has no recurrent states or gates to show."
        )
    inside = await asking.inside()
    quantity = asking.choice("quantity", [*next(iter(inside.encoder.values()))])
    return asking.drawn(*inspecting.state_maps(asking.run, inside, quantity))


async def _what_if(asking: Asking) -> Markup:
    if not asking.entry.settings.architecture.reads_tokens:
        raise DoesNotApply(
            f"The {asking.entry.settings.model} model is never fed its own output, "
            "so forcing a token changes nothing."
        )
    wanted = asking.number("step", len((await asking.inside()).decoding.written))
    token = asking.text("token", "its second choice")
    return inspecting.what_if(await asking.look("what_if", wanted - 1, token.strip() or token[:1]))


async def _beam(asking: Asking) -> Markup:
    width = asking.number("width", int(SPECS["beam"].high), USUAL_BEAM)
    result = await asking.visit.lab.questions.beam(asking.visit.visitor, asking.entry, asking.source(), width)
    hidden_steps = len(result.steps) - inspecting.BEAM_STEPS_SHOWN
    return inspecting.beam(result, asking.number("step", hidden_steps + 1) - 1 if hidden_steps > 0 else 0)


async def _failures(asking: Asking) -> Markup:
    found = await asking.visit.lab.questions.failures(asking.visit.visitor, asking.entry)
    return inspecting.failures(asking.run, found, asking.entry.id)


async def _past(asking: Asking) -> Markup:
    run = asking.run
    if not run.frames:
        raise DoesNotApply("A saved run holds none of your pairs, so it has no examples to replay.")
    frame = run.frames[asking.number("moment", len(run.frames)) - 1]
    asking.figures += filter(None, [inspecting.frame_map(run, frame)])
    return inspecting.past(run, frame, asking.entry.id)


async def _code(asking: Asking) -> Markup:
    file = asking.entry.pairs
    return inspecting.code(asking.run, *((file.name, file.options) if file else ("pairs.tsv", ())))


class Look(NamedTuple):
    title: str
    how_to_read: str
    draw: Callable[[Asking], Awaitable[Markup]]
    takes_input: bool = True


LOOKS = {
    "unrolled": Look(
        "Unrolled", "Tokens go in below each box and come out above it; arrows carry the state.", _unrolled
    ),
    "attention": Look(
        "Attention",
        "Each row is one output token; the darker a cell, the more it looked at that source token.",
        _attention,
    ),
    "states": Look(
        "States and gates",
        "Each column is one step and each row one unit: blue is above zero, orange below.",
        _states,
    ),
    "what-if": Look(
        "What if", "The decoder reads its own output, so one forced token can change what follows.", _what_if
    ),
    "beam": Look(
        "Beam search",
        "Each step keeps the likeliest candidates, and drops those that are struck through.",
        _beam,
    ),
    "failure": Look(
        "Find a failure",
        "A search for short inputs that this run gets wrong: click a cross to open one.",
        _failures,
        takes_input=False,
    ),
    "past": Look(
        "Back in time",
        "Drag the slider to replay training on the same held-out examples.",
        _past,
        takes_input=False,
    ),
    "code": Look(
        "Code",
        "These lines train this run again, and below them is the model's real source.",
        _code,
        takes_input=False,
    ),
}
