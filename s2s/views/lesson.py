"""A lesson step's question, its charts, and what came of it."""

from collections.abc import Mapping, Sequence

from markupsafe import Markup

from s2s.config.settings import Settings
from s2s.data.dataset import HELD_OUT_SHARE
from s2s.experiments import plots
from s2s.experiments.charts import Chart
from s2s.experiments.evaluation import Evaluation
from s2s.experiments.lesson import Figures, Step, Unit
from s2s.runs.run import Run
from s2s.text import counted
from s2s.views import svg, training
from s2s.views.answers import judgement
from s2s.views.diagram import model_card
from s2s.views.markup import columns, join, note, section, table, tag


def question(step: Step) -> Markup:
    return join(tag("h2", f"Step {step.number}: {step.title}"), tag("p.question", step.question))


def plan(step: Step) -> Markup:
    """What will be trained, before it is. Runs that would look alike share a card."""
    alike: dict[tuple[str, str], list[str]] = {}
    for name, each in step.runs.items():
        alike.setdefault((each.model, _sizes(each)), []).append(name)
    cards = (
        section(
            model if names == [model] else f"{', '.join(names)}: {model}",
            model_card(step.runs[names[0]].architecture, step.runs[names[0]].task),
            note(sizes),
        )
        for (model, sizes), names in alike.items()
    )
    return tag(
        "div.absent", tag("p", "Make your prediction, then run the experiment. It trains:"), columns(*cards)
    )


def _sizes(settings: Settings) -> str:
    return (
        f"Task {settings.topic}, hidden size {settings.hidden}, "
        f"{settings.examples - settings.examples // HELD_OUT_SHARE:,} training examples, "
        f"{counted(settings.epochs, 'epoch')}."
    )


def learning(step: Step, runs: Sequence[Run | None]) -> Markup:
    """While the runs train."""
    return curves(step.figures[0], step, runs)


def curves(figure: str, step: Step, runs: Sequence[Run | None], run_id: str = "") -> Markup:
    """Any figure that is not drawn from the runs' history alone gets their headline scores."""
    begun = [
        (colour, name, run) for colour, (name, run) in enumerate(zip(step.runs, runs, strict=True)) if run
    ]
    if not begun:
        return Markup()
    last = begun[-1][2]
    if figure == "learning":
        return training.live(last, run_id)
    span, count = (0, max(run.epochs for *_, run in begun)), plots.followed([run for *_, run in begun])
    if figure == "exposure":
        lines = [
            plots.series(last, "val_forced_token_accuracy", plots.SUPPLIED, 0, dashed=True),
            plots.series(last, "val_token_accuracy", "on its own output", 1),
        ]
        return svg.charts(Chart("Token accuracy", "epoch", lines, x_range=span, note=count))
    if figure == "losses":
        lines = [plots.series(run, "val_loss", name, colour) for colour, name, run in begun]
        lines += [plots.series(run, "loss", "", colour, dashed=True) for colour, _, run in begun]
        about = f"Solid: {count} Dashed: training."
        return svg.charts(Chart("Loss", "epoch", lines, share=False, x_range=span, note=about))
    lead = last.facts.headline
    lines = [plots.series(run, f"val_{lead.name}", name, colour) for colour, name, run in begun]
    return svg.charts(Chart(lead.title, "epoch", lines, **plots.scale(lead), x_range=span, note=count))


def lengths(step: Step, runs: Sequence[Run], tests: Sequence[Evaluation]) -> Markup:
    tested = [plots.Tested(*each) for each in zip(step.runs, runs, tests, strict=True)]
    return svg.charts(plots.score_charts(tested)[0])


def verdict(step: Step, figures: Figures, guess: object) -> Markup:
    shared = note(
        "The same settings and seed give the same weights, so one run serves everyone who asks for it."
    )
    if not step.holds(figures):
        unusual = "This run did not come out as such runs usually do: try another seed."
        return tag("div.verdict", tag("p", tag("b", unusual), " ", step.explain(figures)), shared)
    answer = step.options[step.answer]
    missed = f"You predicted “{guess}”. " * (guess in step.options)
    judged = "✓ As you predicted" if guess == answer else f"{missed}The answer"
    return tag(
        "div.verdict",
        tag("h3", step.claim),
        tag("p", tag("b", f"{judged}: “{answer}”. "), step.explain(figures)),
        shared,
    )


def _came_true(unit: Unit, guesses: Mapping[str, str]) -> dict[str, bool]:
    return {
        step.key: guesses[step.key] == step.options[step.answer] for step in unit.steps if step.key in guesses
    }


def ending(unit: Unit, guesses: Mapping[str, str]) -> Markup:
    made = _came_true(unit, guesses).values()
    tally = f"You made {counted(len(made), 'prediction')}, and {sum(made)} came true. " * bool(made)
    return join(
        tag("h2", "That is the lesson"), tag("p.question", f"{tally}Now change something, and predict again.")
    )


def recap(unit: Unit, guesses: Mapping[str, str]) -> Markup:
    made = _came_true(unit, guesses)
    rows = [
        (step.label, tag("b", step.claim), judgement([made[step.key]]) if step.key in made else "–")
        for step in unit.steps
    ]
    return table([("Step", "What it showed", "Your prediction"), *rows], "recap")
