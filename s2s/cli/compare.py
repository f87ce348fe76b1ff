"""`s2s compare`."""

from argparse import Namespace
from collections.abc import Iterable
from dataclasses import asdict

from s2s import api
from s2s.cli.arguments import given
from s2s.cli.output import print_json, print_table, progress_bar
from s2s.cli.train import read_files
from s2s.data import dataset
from s2s.errors import Refusal
from s2s.experiments import comparison
from s2s.experiments.evaluation import nearby_lengths
from s2s.runs import own_code, own_data


def compare(arguments: Namespace) -> None:
    models = _existing(arguments) if arguments.runs else _trained(arguments)
    runs = [model.run for model in models]
    varied = None if arguments.runs else arguments.vary
    tests = []
    if runs[0].settings.task_spec.longest_trained and not varied:
        lengths = nearby_lengths(run.settings for run in runs)
        tests = [model.evaluate(lengths).groups for model in models]
    if arguments.runs:
        contenders = comparison.each_by_itself(runs, arguments.runs, tests)
    else:
        contenders = comparison.over_seeds([run.settings for run in runs], runs, tests)
    answers = [model.predict(arguments.typed) for model in models] if arguments.typed is not None else []
    sentences = [
        comparison.differences_sentence(contenders, varied),
        "" if varied else comparison.verdict(contenders),
    ]
    if arguments.json:
        records = [
            {
                "model": run.settings.model,
                "settings": run.settings.applied(),
                "parameters": run.parameters,
                "training_seconds": run.training_seconds,
                "epochs_to_99": run.epochs_to(comparison.LEARNED),
                **(asdict(run.score) if run.score else {}),
                "lengths": {group.label: asdict(group.score) for group in tests[row]} if tests else {},
                "answer": answers[row] if answers else None,
            }
            for row, run in enumerate(runs)
        ]
        print_json({"runs": records, "notes": [*filter(None, sentences)]})
        return
    rows = comparison.table(contenders)
    if answers:
        rows.append(
            [f"Answer to {arguments.typed}", *(answers[runs.index(each.runs[0])] for each in contenders)]
        )
    print_table([*zip(*rows, strict=True)] if varied else rows)
    print(*filter(None, sentences), sep="\n")


def _registered(models: Iterable[str]) -> list[str]:
    return [own_code.register("model", model) for model in models]


def _existing(arguments: Namespace) -> list[api.Trained]:
    asked = given(arguments)
    task = [asked.pop("task")] if own_code.is_own(asked.get("task")) else []
    if asked or arguments.models or arguments.data or arguments.vary or arguments.seeds > 1:
        raise Refusal("--runs compares runs as they are, so it takes no models, settings or data.")
    code = {"model": _registered(arguments.more_models), "task": task}
    models = [api.load_with(name, code) for name in arguments.runs]
    comparison.check_existing([model.settings for model in models])
    return models


def _trained(arguments: Namespace) -> list[api.Trained]:
    if arguments.values and not arguments.vary:
        raise Refusal("--values needs --vary, to say which setting takes them.")
    asked, data = given(arguments), None
    if arguments.data is not None or arguments.validation is not None:
        settings, data = own_data.settle(asked, *read_files(arguments))
        asked |= {"task": settings.task, **own_data.splits_of(settings)}
    names = _registered(name for typed in arguments.models or () for name in typed.split(",") if name)
    more = _registered(arguments.more_models)
    usual = comparison.default_models(asked.get("task"))[: max(0, comparison.MOST - len(more))]
    planned = comparison.plan(
        [*(names or usual), *more],
        asked,
        arguments.seeds,
        arguments.vary,
        " ".join(arguments.values),
        data.facts if data else None,
    )
    if arguments.typed is not None:
        planned[0].task_spec.parse(arguments.typed)  # before the training, not after it
    # Every model is built before any is trained, so that a mistake in the last costs no waiting.
    models = [api.begin(settings, data or dataset.generate(settings)) for settings in planned]
    for model in models:
        with progress_bar(model.run) as show:
            model.train(watch=lambda now: show(now.run))
    return models
