"""`s2s list` and `s2s pairs`."""

from argparse import Namespace

from s2s.cli.arguments import given, reading
from s2s.cli.output import print_table, report_reading
from s2s.config.catalogue import MODELS
from s2s.config.recipes import RECIPES
from s2s.experiments import pretrained
from s2s.runs import own_data, summary
from s2s.runs.defaults import read
from s2s.tasks import TASKS


def everything(_: Namespace) -> None:
    sections = {
        "Tasks": {name: f"{task.summary} {task.about_length()}" for name, task in TASKS.items()},
        "Models": {name: model.summary for name, model in MODELS.items()},
        "Recipes": {name: recipe.summary for name, recipe in RECIPES.items()},
        "Pretrained runs": {name: summary.headline(pretrained.load(name)) for name in pretrained.NAMES},
    }
    for title, rows in sections.items():
        print(title)
        print_table(list(rows.items()), indent="  ")


def pairs(arguments: Namespace) -> None:
    found = own_data.pairs_of(arguments.data, reading(arguments) | read(given(arguments)))
    report_reading(found, most=None)
    print(*map("\t".join, zip(found.sources, found.targets, strict=True)), sep="\n")
