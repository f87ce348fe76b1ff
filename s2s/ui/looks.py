"""The views of the Inspect tab. Each asks the lab one thing, and says which controls it needs."""

from collections.abc import Awaitable, Callable
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from markupsafe import Markup

from s2s.config.settings import SPECS
from s2s.data.insights import Inside
from s2s.experiments.charts import Heatmap
from s2s.server.entry import Entry
from s2s.server.questions import Questions, trained
from s2s.views import heatmap, inspecting, unrolled
from s2s.views.markup import columns, tag

MEAN = "mean"


@dataclass
class Asking:
    """What the visitor's controls hold. A view claims those that it uses, with their ranges."""

    questions: Questions
    visitor: str
    entry: Entry
    values: dict[str, Any]
    claimed: dict[str, dict[str, Any]] = field(default_factory=dict)
    figures: list[Heatmap] = field(default_factory=list)

    def source(self) -> str:
        self.claimed["typed"] = {}
        return self.entry.settings.task_spec.parse_all(str(self.values["typed"] or ""))[0]

    def number(self, name: str, most: int) -> int:
        """From 1."""
        given = self.values[name]
        value = int(max(1, min(most, given))) if isinstance(given, int | float) else 1
        self.claimed[name] = {"maximum": max(2, most)} | ({} if value == given else {"value": value})
        return value

    def choice(self, name: str, choices: list[str]) -> str:
        value = self.values[name] if self.values[name] in choices else choices[0]
        self.claimed[name] = {"choices": choices, "value": value}
        return value

    async def inside(self) -> Inside:
        return await self.questions.look(self.visitor, self.entry, "inside", self.source())

    def drawn(self, *maps: Heatmap) -> Markup:
        self.figures += maps
        return columns(*map(heatmap.draw, maps))


def _does_not_apply(why: str) -> Markup:
    return tag("p.absent", why)


async def _unrolled(asking: Asking) -> Markup:
    inside = await asking.inside()
    step = asking.number("step", len(inside.decoding.written))
    return unrolled.unrolled(trained(asking.entry), inside, step - 1, asking.source())


async def _attention(asking: Asking) -> Markup:
    settings = asking.entry.settings
    if settings.architecture.link != "attention":
        path = "through one vector" if settings.architecture.link == "vector" else "position by position"
        return _does_not_apply(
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
        return _does_not_apply(
            f"The {asking.entry.settings.model} is not recurrent, so it has no states or gates."
        )
    inside = await asking.inside()
    quantity = asking.choice("quantity", [*next(iter(inside.encoder.values()))])
    return asking.drawn(*inspecting.state_maps(trained(asking.entry), inside, quantity))


async def _what_if(asking: Asking) -> Markup:
    if not asking.entry.settings.architecture.reads_tokens:
        return _does_not_apply(
            f"The {asking.entry.settings.model} model is never fed its own output, "
            "so forcing a token changes nothing."
        )
    asking.claimed["token"] = {}
    wanted, token = asking.number("step", 10**4), str(asking.values["token"] or "")
    result = await asking.questions.look(
        asking.visitor, asking.entry, "what_if", asking.source(), wanted - 1, token.strip() or token[:1]
    )
    asking.number("step", len(result.free.written))
    return inspecting.what_if(result)


async def _beam(asking: Asking) -> Markup:
    width = asking.number("width", int(SPECS["beam"].high))
    result = await asking.questions.beam(asking.visitor, asking.entry, asking.source(), width)
    hidden_steps = len(result.steps) - inspecting.BEAM_STEPS_SHOWN
    return inspecting.beam(result, asking.number("step", hidden_steps + 1) - 1 if hidden_steps > 0 else 0)


async def _failures(asking: Asking) -> Markup:
    return inspecting.failures(
        trained(asking.entry), await asking.questions.failures(asking.visitor, asking.entry)
    )


async def _past(asking: Asking) -> Markup:
    run = trained(asking.entry)
    if not run.frames:
        return _does_not_apply("A saved run holds none of your pairs, so it has no examples to replay.")
    frame = run.frames[asking.number("moment", len(run.frames)) - 1]
    asking.figures += filter(None, [inspecting.frame_map(run, frame)])
    return inspecting.past(run, frame)


async def _code(asking: Asking) -> Markup:
    file = asking.entry.pairs
    return inspecting.code(trained(asking.entry), *((file.name, file.options) if file else ("pairs.tsv", ())))


class Look(NamedTuple):
    title: str
    how_to_read: str
    draw: Callable[[Asking], Awaitable[Markup]]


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
        "A search for short inputs that this run gets wrong: click one to open it.",
        _failures,
    ),
    "past": Look("Back in time", "Drag the slider to replay training on the same held-out examples.", _past),
    "code": Look(
        "Code", "These lines train this run again, and below them is the model's real source.", _code
    ),
}
