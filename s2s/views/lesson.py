"""A lesson step's question, its figure, and what came of it."""

from collections.abc import Mapping, Sequence

from markupsafe import Markup

from s2s.data.dataset import HELD_OUT_SHARE
from s2s.experiments import plots
from s2s.experiments.charts import Chart
from s2s.experiments.lesson import STEPS, Result, Step
from s2s.runs.run import Run
from s2s.text import counted
from s2s.views import heatmap, inspecting, svg, training
from s2s.views.answers import judgement
from s2s.views.diagram import model_card
from s2s.views.markup import columns, join, note, section, table, tag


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
                f"{each.examples - each.examples // HELD_OUT_SHARE:,} training examples, "
                f"{each.epochs} epochs."
            ),
        )
        for name, each in zip(step.runs, step.settings(seed), strict=True)
    )
    return tag(
        "div.absent", tag("p", "Make your prediction, then run the experiment. It trains:"), columns(*runs)
    )


def learning(step: Step, runs: Sequence[Run | None], run_id: str = "") -> Markup:
    """While the runs train, and afterwards for the steps that need no more than their curves."""
    if step.figure == "learning" and runs[0]:
        return training.live(runs[0], run_id)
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
    count = plots.followed([run for _, _, run in begun])
    return svg.charts(Chart(title, "epoch", lines, x_range=(0, first.epochs), note=count))


def figure(step: Step, result: Result, run_id: str) -> Markup:
    if step.figure == "lengths":
        tested = [plots.Tested(*each) for each in zip(step.runs, result.runs, result.tests, strict=True)]
        return svg.charts(plots.score_charts(tested)[0])
    curves = learning(step, result.runs, run_id)
    return (
        columns(heatmap.draw(inspecting.attention_maps(result.inside)[-1]), curves)
        if result.inside
        else curves
    )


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


def ending(guesses: Mapping[str, str]) -> Markup:
    made = [guesses[step.title] == step.options[step.answer] for step in STEPS if step.title in guesses]
    tally = f"You made {counted(len(made), 'prediction')}, and {sum(made)} came true. " * bool(made)
    return join(
        tag("h2", "That is the lesson"), tag("p.question", f"{tally}Now change something, and predict again.")
    )


def recap(guesses: Mapping[str, str]) -> Markup:
    rows = [
        (
            f"{n}. {step.title}",
            tag("b", step.claim),
            judgement([guesses[step.title] == step.options[step.answer]]) if step.title in guesses else "–",
        )
        for n, step in enumerate(STEPS, 1)
    ]
    return table([("Step", "What it showed", "Your prediction"), *rows], "recap")
