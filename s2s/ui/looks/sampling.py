"""Temperature, top-k and top-p, beside greedy and beam search."""

import contextlib

from markupsafe import Markup

from s2s.config.settings import SAMPLING
from s2s.data.insights import Samples
from s2s.data.sampling import Sampling
from s2s.errors import Refusal
from s2s.ui.asking import Asking
from s2s.views import controls, samples

TRACKS = {"temperature": (0, 3, 0.05), "top_k": (0, 20, 1), "top_p": (0, 1, 0.01)}  # from, to, in steps of


async def look(asking: Asking) -> Markup:
    visit, typed = asking.visit, {}
    for name, track in TRACKS.items():
        spec, key = SAMPLING[name], asking.key(name)
        typed[name] = text = visit.text(key).strip() or asking.presets.get(name, f"{spec.default:g}")
        position = spec.default
        with contextlib.suppress(Refusal):  # said below, once every control is on screen
            position = spec.read(text)
        shown = visit.text(key, text)
        asking.controls[name] = controls.slider(spec.label, key, shown, position, *track[:2], step=track[2])
    seed = visit.whole(key := asking.key("seed"), 0, 10**8)
    sampling, step = Sampling.read(**typed, seed=seed), visit.whole(asking.key("step"), 1, 1000)
    found: Samples = await asking.look("samples", sampling, step - 1)
    asking.number("step", found.steps)
    asking.controls["seed"] = controls.button("Draw again", key, str(seed + 1))
    return samples.reshaping(asking.run, found)
