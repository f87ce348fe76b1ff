"""The other looks inside a model: attention, states, what-ifs, beams, failures, the past and the code."""

import operator
import re
from collections.abc import Sequence

import numpy as np
from markupsafe import Markup

from s2s.data.insights import Beam, Decoding, Failures, Inside, WhatIf
from s2s.data.metrics import token_hits
from s2s.data.picture import unpacked
from s2s.experiments.charts import Heatmap
from s2s.runs import summary
from s2s.runs.blueprint import build_arguments, source_of
from s2s.runs.run import Frame, Run
from s2s.text import counted, letters, spelled, visible
from s2s.views import heatmap
from s2s.views.answers import answers_table, chip, chips, probability
from s2s.views.markup import columns, join, note, section, tag
from s2s.views.training import examples, token_rows

BEAM_STEPS_SHOWN = 6
_AXES = ("source", "output")


def attention_maps(inside: Inside) -> list[Heatmap]:
    """One for each layer of attention on the source, its heads averaged."""
    assert inside.attention is not None
    decoding, several = inside.decoding, len(inside.attention) > 1
    return [
        Heatmap(
            "Attention (%)" + f", layer {n}" * several,
            heads.mean(axis=0),
            decoding.source,
            decoding.written,
            axes=_AXES,
        )
        for n, heads in enumerate(inside.attention, 1)
    ]


def state_maps(inside: Inside, quantity: str) -> list[Heatmap]:
    """Of each layer that has it: a student's model may mix cells."""
    decoding, maps = inside.decoding, []
    sides = (
        (inside.encoder, decoding.source, "token read"),
        (inside.decoder, decoding.written, "token written"),
    )
    for layers, tokens, axis in sides:
        for name, values in ((name, each[quantity].T) for name, each in layers.items() if quantity in each):
            high = max(1.0, float(np.abs(values).max()))
            low = 0 if quantity.endswith("gate") else -high
            title = f"{name.replace('/', ', ').replace('_', ' ')}: {quantity}, {low:.2g} to {high:.2g}"
            maps.append(Heatmap(title, values, tokens, (), low, high, (axis, f"{len(values)} units")))
    return maps


def what_if(result: WhatIf) -> Markup:
    free, forced, step = result.free, result.forced, result.step
    changed = [
        n for n, token in enumerate(forced.written) if n > step and (token,) != free.written[n : n + 1]
    ]
    marked = (
        chip(letter, "forced" if step in span else "changed" * any(n in changed for n in span))
        for letter, span in letters(forced.written)
    )
    rows = [("Left alone", chips(free.written)), ("Forced", tag("span.chips", *marked))]
    later = len(forced.written) - step - 1
    outcome = f"{len(changed)} of {counted(later, 'later token')} changed" + " (underlined)" * bool(changed)
    sentence = (
        f"With {spelled(forced.written)[step]} in place of {spelled(free.written)[step]} at step {step + 1}, "
        f"{outcome if later else 'the answer ends there'}."
    )
    forcing = section("Force one token", token_rows(rows), tag("p", sentence, " ", _mended(result)))
    return columns(forcing, _exposure(result))


def _mended(result: WhatIf) -> str:
    """The steps that are right only with the forced token, its own among them, and only without it."""
    if not (expected := result.expected):
        return ""
    now, before = (
        {n for n, hit in enumerate(token_hits(decoding.written, expected), 1) if hit}
        for decoding in (result.forced, result.free)
    )

    def listed(steps: set[int]) -> str:
        return f"step{'s' * (len(steps) > 1)} {', '.join(map(str, sorted(steps)))}" if steps else "none"

    return f"Mended: {listed(now - before)}. Spoiled: {listed(before - now)}."


def _exposure(result: WhatIf) -> Markup:
    title, expected = "Teacher-forced and free-running", result.expected
    if not result.teacher_forced or not expected:
        return section(
            title, tag("p", "Teacher forcing needs the true answer, which is not known for this input.")
        )

    def marked(decoding: Decoding) -> tuple[Markup, int]:
        hits = [*map(operator.eq, decoding.written, expected, strict=False)]
        return chips(decoding.written, hits), sum(hits)

    (taught, taught_right), (free, free_right) = marked(result.teacher_forced), marked(result.free)
    rows = [("True answer", chips(expected)), ("Fed the truth", taught), ("Fed its own", free)]
    sentence = (
        f"Of {len(expected)} tokens, it gets {taught_right} when fed the truth and {free_right} on its own."
    )
    hint = "They part only after a mistake: try a half-trained run, or a longer input." * (
        taught_right == free_right
    )
    return section(title, token_rows(rows), tag("p", sentence), note(hint))


def beam(result: Beam, first: int) -> Markup:
    first = max(0, min(first, len(result.steps) - BEAM_STEPS_SHOWN))
    stages = []
    for n, candidates in list(enumerate(result.steps))[first : first + BEAM_STEPS_SHOWN]:
        rows = [
            tag(
                "div.kept" if each.kept else "div.dropped",
                tag(
                    "span.text",
                    "… " * (n + 1 > len(each.tokens) > 8),
                    " ".join(visible(letter) for letter, _ in letters(each.tokens)),
                ),
                tag(
                    "span",
                    probability(each.probability),
                ),
            )
            for each in candidates
        ]
        stages.append(tag("div", tag("h4", f"Step {n + 1}"), *rows))
    same = (
        "the same as greedy decoding"
        if result.best == result.greedy
        else f"where greedy decoding gives {result.greedy}"
    )
    return join(tag("div.beam", *stages), tag("p", "The best is ", tag("b.text", result.best), f", {same}."))


def failures(run: Run, searches: Sequence[Failures], run_id: str) -> Markup:
    parts = []
    for found in searches:
        title = (
            f"At lengths it never trained on ({found.lengths})" if found.lengths else "Among held-out inputs"
        )
        if not found.wrong:
            parts.append(section(title, tag("p", f"None found: it got all {found.tried:,} that were tried.")))
            continue
        count = tag("p", f"{found.wrong:,} wrong of {found.tried:,} tried. The shortest:")
        parts.append(section(title, count, answers_table(run, found.examples, run_id)))
    return join(*parts)


def frame_map(run: Run, frame: Frame) -> Heatmap | None:
    """A frame from before there were pictures has the attention of the first example alone."""
    facts, taken = run.facts, frame.picture
    text, packed = (taken.source, taken.free.attention) if taken else (run.examples[0][0], frame.attention)
    source = facts.source_vocabulary.raw(facts.encode_sources(run.settings, [text]).values.tolist())
    cells = unpacked(packed, "u1")
    if not len(cells) or len(cells) % len(source):
        return None
    values = cells.reshape(-1, len(source)) / 255
    answer = facts.target_vocabulary.raw(taken.free.likeliest[:, 0].tolist()) if taken else frame.answers[0]
    written = [*answer, *[""] * len(values)][: len(values)]
    return Heatmap("Attention on one input (%)", values, source, written, axes=_AXES)


def past(run: Run, frame: Frame, run_id: str = "") -> Markup:
    attention = frame_map(run, frame)
    answers = section(f"At epoch {frame.epoch:.3g} of {run.epoch:.3g}", examples(run, frame, run_id))
    return columns(answers, heatmap.draw(attention) if attention else "")


def model_code(run: Run) -> str:
    """The model's file, and the call that builds this run's model from it."""
    given = build_arguments(run.settings, run.facts)
    arguments = "".join(f"    {name}={value!r},\n" for name, value in given.items())
    return f"{source_of(run.settings)[1].rstrip()}\n\n\nmodel = build(\n{arguments})\nmodel.summary()\n"


def code(run: Run, file: str, reading: tuple[tuple[str, object], ...]) -> Markup:
    python, command = summary.reproduction(run, file, reading)
    partial = any(s.done < s.planned for s in run.segments) and run.ending != "early"
    return join(
        columns(
            _to_copy("In Python", tag("pre", python)),
            _to_copy("On the command line", tag("pre", *_unbroken_flags(command))),
        ),
        note("This run was stopped on the way; these lines train it to the end of its plan." * partial),
        _to_copy(source_of(run.settings)[0], tag("pre.source", model_code(run), tabindex=0)),
    )


def _to_copy(title: str, text: Markup) -> Markup:
    button = tag("button.small", "Copy", type="button", data_copy=True, aria_label=f"Copy: {title}")
    return tag("section", tag("h3", title, button), text)


def _unbroken_flags(command: str) -> list[str]:
    """A browser would end a line after the hyphens."""
    return [
        tag("span.flag", part) if part[:2] == "--" else part for part in re.split(r"(--[a-z-]+)", command)
    ]
