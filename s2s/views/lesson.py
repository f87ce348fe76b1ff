"""A lesson step's question, its figure, and what came of it."""

from collections.abc import Sequence

from markupsafe import Markup

from s2s.experiments import plots
from s2s.experiments.charts import Chart
from s2s.experiments.lesson import STEPS, Result, Step
from s2s.runs.run import Run
from s2s.views import heatmap, inspecting, svg, training
from s2s.views.diagram import model_card
from s2s.views.markup import columns, join, note, section, tag


def question(step: Step) -> Markup:
    return join(tag("h2", f"Step {STEPS.index(step) + 1}: {step.title}"), tag("p.question", step.question))


def plan(step: Step, seed: int) -> Markup:
    """What will be trained, before it is."""
    runs = (
        section(
            f"{name}: {each.model}" if name != each.model else name,
            model_card(each.architecture, each.task),
            note(
                f"Length {each.length_text}, hidden size {each.hidden}, "
                f"{each.examples:,} examples, {each.epochs} epochs."
            ),
        )
        for name, each in zip(step.runs, step.settings(seed), strict=True)
    )
    return tag(
        "div.absent", tag("p", "Make your prediction, then run the experiment. It trains:"), columns(*runs)
    )


def learning(step: Step, runs: Sequence[Run | None]) -> Markup:
    """While the runs train, and afterwards for the steps that need no more than their curves."""
    if step.figure == "learning" and runs[0]:
        return training.live(runs[0])
    begun = [
        (colour, name, run) for colour, (name, run) in enumerate(zip(step.runs, runs, strict=True)) if run
    ]
    if not begun:
        return Markup()
    first = begun[0][2]
    lines = [plots.series(run, "val_exact_match", name, colour) for colour, name, run in begun]
    if step.figure == "exposure":
        lines = [
            plots.series(first, "val_forced_token_accuracy", plots.SUPPLIED, 0, dashed=True),
            plots.series(first, "val_token_accuracy", "on its own output", 1),
        ]
    title = "Token accuracy" if step.figure == "exposure" else "Exact match"
    count = f"On {first.points[-1].val_count:,} held-out inputs." if first.points else ""
    return svg.charts(Chart(title, "epoch", lines, x_range=(0, first.epochs), note=count))


def figure(step: Step, result: Result) -> Markup:
    if step.figure == "lengths":
        tested = [
            plots.Tested(*each, each[-1]) for each in zip(step.runs, result.runs, result.tests, strict=True)
        ]
        return svg.charts(plots.score_charts(tested)[0])
    curves = learning(step, result.runs)
    return columns(heatmap.draw(inspecting.attention_map(result.inside)), curves) if result.inside else curves


def verdict(step: Step, result: Result, guess: object) -> Markup:
    shared = note(
        "The same settings and seed give the same weights, so one run serves everyone who asks for it."
    )
    if not step.holds(result):
        unusual = "This run did not come out as such runs usually do: try another seed."
        return tag("div.verdict", tag("p", tag("b", unusual), " ", step.explain(result)), shared)
    answer = step.options[step.answer]
    missed = f"You predicted “{guess}”. " * (guess in step.options)
    judged = "✓ As you predicted" if guess == answer else f"{missed}The answer"
    return tag(
        "div.verdict",
        tag("h3", step.claim),
        tag("p", tag("b", f"{judged}: {answer.lower()}. "), step.explain(result)),
        shared,
    )
