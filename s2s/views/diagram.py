"""A small picture of an architecture, drawn from its entry in the catalogue."""

from markupsafe import Markup

from s2s.config.catalogue import Architecture
from s2s.views.markup import note, tag

_ENCODER, _DECODER, _LABELLER = (22, 60, 98), (196, 238, 280), (112, 150, 188)
_FED = {"truth": ("start", "y₁", "y₂"), "own": ("start", "ŷ₁", "ŷ₂"), "zero": "000", "context": "ccc"}
_LOW = "₁₂₃"


def model_card(model: Architecture, task: str) -> Markup:
    return tag(
        "div.model", "" if model.own else diagram(model), tag("p", model.summary), note(model.note(task))
    )


def diagram(model: Architecture) -> Markup:
    positional = model.link == "position"
    readers = _LABELLER if positional else _ENCODER
    both_ways = model.two_way or not (model.recurrent or model.decoder_only)
    parts = _row(readers, "decoder" if model.decoder_only else "encoder", [f"x{n}" for n in _LOW], both_ways)
    for x, n in zip(readers if positional else _DECODER, _LOW, strict=True):
        parts += [_arrow(x, 27, 0, -10), f'<text x="{x}" y="11">ŷ{n}</text>']
    if not positional:
        parts += _row(_DECODER, "decoder", list(_FED[model.feed]), False)
    if model.link == "vector":
        parts += [_arrow(110, 37, 22, 0), _arrow(160, 37, 22, 0)]
        parts.append('<circle class="context" cx="147" cy="37" r="12"/><text x="147" y="41">c</text>')
    elif not positional:
        for x, strength in zip(_ENCODER, (0.3, 0.3, 1), strict=True):
            parts.append(
                f'<path class="look" opacity="{strength}" d="M{x} 27Q{(x + 184) / 2} {x / 8 - 8} 184 32"/>'
            )
        parts.append('<text x="147" y="50">attend</text>')
    return tag(
        "svg.diagram",
        Markup("".join(parts)),
        viewBox="0 0 302 74",
        role="img",
        aria_label=f"Diagram of {model.name}",
    )


def _row(places: tuple[int, ...], kind: str, inputs: list[str], both_ways: bool) -> list[str]:
    parts = []
    for x, label in zip(places, inputs, strict=True):
        parts.append(f'<rect class="{kind}" x="{x - 12}" y="27" width="24" height="20" rx="4"/>')
        parts += [_arrow(x, 59, 0, -10), f'<text x="{x}" y="71">{label}</text>']
    for x in places[:-1]:
        gap = places[1] - places[0] - 25
        parts.append(_arrow(x + 12, 37 - 4 * both_ways, gap, 0))
        if both_ways:
            parts.append(_arrow(x + 13 + gap, 41, -gap, 0))
    return parts


def _arrow(x: float, y: float, dx: float, dy: float) -> str:
    head = "m-3 4l3-4l3 4" if dy else "m-4-3l4 3l-4 3" if dx > 0 else "m4-3l-4 3l4 3"
    return f'<path d="M{x} {y}l{dx} {dy}{head}"/>'
