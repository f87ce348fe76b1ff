"""The views that ask the lab one thing about one run, and draw it."""

from markupsafe import Markup

from s2s.config.settings import SPECS
from s2s.errors import Refusal
from s2s.ui.asking import Asking
from s2s.views import inspecting
from s2s.views.embeddings import scatter
from s2s.views.markup import columns
from s2s.views.unrolled import unrolled as draw_unrolled

USUAL_BEAM = 3


async def unrolled(asking: Asking) -> Markup:
    inside = await asking.inside()
    step = asking.number("step", len(inside.decoding.written))
    return draw_unrolled(asking.run, inside, step - 1, asking.source())


async def attention(asking: Asking) -> Markup:
    return asking.drawn(*inspecting.attention_maps(await asking.inside()))


async def states(asking: Asking) -> Markup:
    inside = await asking.inside()
    layers = [*inside.encoder.values(), *inside.decoder.values()]
    quantity = asking.choice("quantity", [name for quantities in layers for name in quantities])
    return asking.drawn(*inspecting.state_maps(inside, quantity))


async def embeddings(asking: Asking) -> Markup:
    tables = await asking.visit.lab.questions.look_at_weights(
        asking.visit.visitor, asking.entry, "embeddings"
    )
    if not tables:
        raise Refusal("The lab cannot see which tokens this model's embeddings stand for.")
    return columns(*map(scatter, tables))


async def what_if(asking: Asking) -> Markup:
    wanted = asking.number("step", len((await asking.inside()).decoding.written))
    token = asking.text("token", "its second choice")
    return inspecting.what_if(await asking.look("what_if", wanted - 1, token.strip() or token[:1]))


async def beam(asking: Asking) -> Markup:
    width = asking.number("width", int(SPECS["beam"].high), USUAL_BEAM)
    result = await asking.visit.lab.questions.beam(asking.visit.visitor, asking.entry, asking.source(), width)
    hidden_steps = len(result.steps) - inspecting.BEAM_STEPS_SHOWN
    return inspecting.beam(result, asking.number("step", hidden_steps + 1) - 1 if hidden_steps > 0 else 0)


async def failures(asking: Asking) -> Markup:
    found = await asking.visit.lab.questions.failures(asking.visit.visitor, asking.entry)
    return inspecting.failures(asking.run, found, asking.entry.id)


async def past(asking: Asking) -> Markup:
    run = asking.run
    frame = run.frames[asking.number("moment", len(run.frames)) - 1]
    asking.figures += filter(None, [inspecting.frame_map(run, frame)])
    return inspecting.past(run, frame, asking.entry.id)


async def code(asking: Asking) -> Markup:
    file = asking.entry.pairs
    return inspecting.code(asking.run, *((file.name, file.options) if file else ("pairs.tsv", ())))
