"""What the models learn: `python -m benchmarks.results [defaults course far recipes logic_recipe]`.

`course` exits with status 1 if a score misses its target.
`python -m benchmarks.results pairs` also trains on each X_train.tsv and X_dev.tsv in the folder S2S_PAIRS.
"""

import os
import sys
import time
from pathlib import Path

import s2s
from benchmarks.report import chosen, seconds, table
from s2s.config.catalogue import MODELS
from s2s.config.recipes import RECIPES
from s2s.data import dataset
from s2s.data.metrics import percent
from s2s.experiments import pretrained
from s2s.runs import summary
from s2s.runs.defaults import resolve, shortest_form

SEEDS = range(5)


def spread(shares):
    low, high = percent(min(shares)), percent(max(shares))
    return low if low == high else f"{low} to {high}"


def flags(given):
    return "`" + " ".join(f"--{name} {value}" for name, value in given.items()) + "`"


def defaults():
    def row(given, seeds):
        runs = [s2s.train(**given, seed=seed).run for seed in seeds]
        reached = next((p.seconds for p in runs[0].points if p.val_exact_match >= 0.99), None)
        scores = spread([run.score.exact_match for run in runs])
        return (
            flags(given),
            len(runs),
            scores,
            f"{runs[0].score.count:,}",
            seconds(reached) if reached else "–",
            seconds(runs[0].seconds),
        )

    five = [
        *({"model": model} for model in MODELS),
        {"length": 3},
        {"length": 4},
        {"hidden": 256},
        {"task": "sort"},
    ]
    one = [{"task": "copy", "model": "one-way"}, *({"task": task} for task in ("dates", "logic", "addition"))]
    one += [{"model": model, "length": 50} for model in ("location-attention", "attention")]
    rows = (row(given, SEEDS if given in five else SEEDS[:1]) for given in five + one)
    table(("`s2s train`", "Seeds", "Exact match", "Held out", "To 99%", "Whole run"), rows)


def course():
    targets = [
        ({"cell": "rnn"}, SEEDS, 0.99, 1),
        ({"model": "gpt"}, SEEDS, 0.99, 1),
        ({"model": "transformer", "positions": "none"}, SEEDS, 0, 0.2),
        *(({"model": "gpt", "task": task}, SEEDS[:1], 0.98, 1) for task in ("sort", "dates", "addition")),
    ]
    missed = []

    def row(given, seeds, low, high):
        scores = [s2s.train(**given, seed=seed).score for seed in seeds]
        shares = [score.exact_match for score in scores]
        if not low <= min(shares) <= max(shares) <= high:
            missed.append(flags(given))
        target = f"at least {low:.0%}" if low else f"under {high:.0%}"
        return flags(given), len(seeds), spread(shares), target, f"{scores[0].count:,}"

    table(("`s2s train`", "Seeds", "Exact match", "Target", "Held out"), (row(*each) for each in targets))
    if missed:
        sys.exit(f"Missed: {', '.join(missed)}.")


def far():
    lengths = (10, 12, 20, 100, 500)

    def row(label, given, seeds=SEEDS):
        results = [s2s.train(**given | {"seed": seed}).evaluate(lengths) for seed in seeds]
        scores = (spread([result[length].exact_match for result in results]) for length in lengths)
        return label, len(results), *scores

    plans = map(pretrained.settings_of, pretrained.ON_A_RANGE)
    rows = [row(f"`{s.model}`, hidden {s.hidden}", shortest_form(s)) for s in plans]
    # The lesson leans on this one, and a failure on one seed in twenty would slip through five.
    rows.append(
        row(
            "`location-attention`, its defaults", {"model": "location-attention", "length": "1-10"}, range(40)
        )
    )
    table(("Trained on 1-10; exact match at", "Seeds", *map(str, lengths)), rows)


def recipes():
    def row(name):
        run = s2s.train(recipe=name).run
        figures = "; ".join(
            f"{what.lower()} {ours} ({theirs})" for what, theirs, ours in summary.beside_published(run)
        )
        return f"`{name}`", figures or "–", percent(run.score.exact_match), seconds(run.seconds)

    names = (name for name, recipe in RECIPES.items() if recipe.in_page)
    table(("Recipe", "Measured (published)", "Held-out exact match", "Time"), map(row, names))


def logic_recipe():
    from s2s.engine import trainer

    settings = resolve({"recipe": "classic-logic"})
    run = trainer.begin(settings, data := dataset.generate(settings))
    run = trainer.advance(run, data, run.steps_per_epoch // 2 + 1)
    rows = [(point.step, f"{point.loss:.3f}", f"{point.val_loss:.3f}") for point in run.points]
    table((f"`classic-logic`, {run.parameters:,} parameters: step", "Loss", "Held-out loss"), rows)
    print(f"{seconds(run.training_seconds / run.step)} a step, of {run.last_step:,} steps.\n")


def pairs():
    def row(path):
        started = time.perf_counter()
        model = s2s.train(data=path, validation=path.with_name(path.name.replace("_train", "_dev")))
        score, took = model.score, seconds(time.perf_counter() - started)
        return (
            path.name,
            percent(score.exact_match),
            percent(score.character_error_rate),
            f"{score.count:,}",
            took,
        )

    files = sorted(Path(os.environ.get("S2S_PAIRS", ".")).glob("*_train.tsv"))
    table(("File", "Exact match", "Character error rate", "Held out", "Time"), map(row, files))


if __name__ == "__main__":
    for part in chosen(
        {each.__name__: each for each in (defaults, course, far, recipes, logic_recipe, pairs)}
    ):
        part()
