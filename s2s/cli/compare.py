"""`s2s compare`."""

from argparse import Namespace
from contextlib import ExitStack
from typing import Any

from s2s.api import Trained, comparing
from s2s.cli.arguments import given
from s2s.cli.output import print_json, print_table, progress_bar
from s2s.cli.train import read_files
from s2s.experiments.comparison import LEARNED
from s2s.export.display import Comparison


def compare(arguments: Namespace) -> None:
    data, validation = read_files(arguments)
    with ExitStack() as open_bars:
        bars: dict[Trained, tuple[ExitStack, Any]] = {}

        def watch(model: Trained) -> None:
            if model not in bars:
                own = open_bars.enter_context(ExitStack())
                bars[model] = own, own.enter_context(progress_bar(model.run))
            own, show = bars[model]
            show(model.run)
            if model.run.ending:
                own.close()

        result = comparing.compare(
            arguments.models,
            model=arguments.more_models,
            runs=arguments.runs,
            seeds=arguments.seeds,
            vary=arguments.vary,
            values=arguments.values,
            try_=arguments.typed,
            data=data,
            validation=validation,
            watch=watch,
            **given(arguments),
        )
    if arguments.json:
        print_json({"runs": _records(result), "notes": result.notes})
    else:
        print_table(result.table)
        print(*result.notes, sep="\n")


def _records(result: Comparison) -> list[dict[str, Any]]:
    return [
        {
            "model": run.settings.model,
            "settings": run.settings.applied(),
            "parameters": run.parameters,
            "training_seconds": run.training_seconds,
            "epochs_to_99": run.epochs_to(LEARNED),
            **(run.score.figures() if run.score else {}),
            "lengths": {g.label: g.score.figures() for g in result.tests[row]} if result.tests else {},
            "answer": result.answers[row] if result.answers else None,
        }
        for row, run in enumerate(model.run for model in result.models)
    ]
