"""The commands and their flags. Nothing slow is imported here, so that `--help` answers at once."""

import argparse
from typing import Any, NoReturn

from s2s.config.catalogue import DEFAULT_COMPARISON
from s2s.config.settings import SAMPLING, SPECS
from s2s.errors import Refusal

_PARALLEL = ", or two parallel files: sources, then targets"
_RUN = "a saved file, or a pretrained run such as reverse/attention"


class Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        raise Refusal(f"{message[0].upper()}{message[1:]}; see `{self.prog} --help`.")


def parser() -> Parser:
    top = Parser(
        prog="s2s", description="Train sequence-to-sequence models in seconds, and see why they fail."
    )
    commands = top.add_subparsers(title="commands", metavar="COMMAND", required=True)

    def command(name: str, function: str, help: str, json: bool = False) -> argparse.ArgumentParser:
        made = commands.add_parser(name, help=help, description=f"{help[0].upper()}{help[1:]}.")
        made.set_defaults(command=function)
        if json:
            made.add_argument("--json", action="store_true", help="print the result as JSON")
        return made

    serve = command("serve", "serve:serve", "serve the lab to browsers")
    serve.add_argument("--host", help="default: GRADIO_SERVER_NAME, or this machine only")
    serve.add_argument(
        "--port", type=int, help="default: GRADIO_SERVER_PORT, or the first free one from 7860"
    )

    serve.add_argument("--password", help="ask visitors for this; default: S2S_PASSWORD, or none")
    serve.add_argument(
        "--share", action="store_true", help="also serve at a public address, behind a password"
    )

    serve.add_argument("--cluster", metavar="ADDRESS", help="train on the workers of this Dask scheduler")
    serve.add_argument("--course", metavar="FOLDER", help="offer this folder's data, code and challenges")
    for kind in ("model", "task"):
        help = f"also offer this {kind} of your own; may be repeated"
        serve.add_argument(f"--{kind}", action="append", default=[], metavar="FILE.py", help=help)

    train = command("train", "train:train", "train a model and save it", json=True)
    train.add_argument("--recipe", help="a classic tutorial's settings; `s2s list` names them")
    train.add_argument("--out", metavar="FILE", help="default: a new file in the folder S2S_HOME/runs")
    train.add_argument(
        "--resume", metavar="RUN", help="finish an interrupted run, or add --epochs more to any"
    )
    _files(train, "train on these pairs: CSV, TSV, text, JSON or xlsx", validation=True)
    _settings(train)

    predict = command("predict", "predict:predict", "answer inputs with a run")
    predict.add_argument("run", metavar="RUN", help=_RUN)
    predict.add_argument(
        "inputs", metavar="INPUT", nargs="*", default=[], help="default: each line of standard input"
    )
    _flag(predict, "beam")
    _sampling(predict, "With any of these it samples, afresh for each input.")
    _code(predict)

    sample = command("sample", "predict:sample", "write new lines with a language model")
    sample.add_argument("run", metavar="RUN", help="a saved file, or a pretrained run such as harmony/gpt")
    sample.add_argument("--count", metavar="N", default=10, help="how many; default: 10")
    _sampling(sample, "Applied in this order. One seed always gives the same lines.")
    _code(sample)

    evaluate = command(
        "evaluate", "evaluate:evaluate", "score a run on inputs that it never trained on", json=True
    )
    evaluate.add_argument("runs", metavar="RUN", nargs="+", help=f"{_RUN}; or several, or a folder of them")
    evaluate.add_argument("--csv", action="store_true", help="print a row for each run, scored on --data")
    evaluate.add_argument(
        "--lengths", nargs="+", metavar="N", help="such as 4 5 6 or 1-100; default: near those trained"
    )
    _flag(evaluate, "beam")
    _code(evaluate)
    _files(evaluate, "score these pairs")

    compare = command("compare", "compare:compare", "train models side by side", json=True)
    compare.add_argument(
        "--models", nargs="+", metavar="M", help=f"two to four; default: {' '.join(DEFAULT_COMPARISON)}"
    )
    compare.add_argument(
        "--model",
        dest="more_models",
        action="append",
        default=[],
        metavar="FILE.py",
        help="add your own model",
    )
    compare.add_argument(
        "--runs", nargs="+", metavar="RUN", help="compare runs that exist, and train nothing"
    )
    compare.add_argument(
        "--seeds", type=int, choices=range(1, 6), default=1, help="repeat over this many seeds"
    )
    compare.add_argument(
        "--vary", metavar="SETTING", help="train at several values of this setting, such as hidden or cell"
    )
    compare.add_argument("--values", nargs="+", metavar="VALUE", default=[], help="the values for --vary")
    compare.add_argument("--try", dest="typed", metavar="INPUT", help="show each model's answer to this")
    _files(compare, "train on these pairs", validation=True)
    _settings(compare, without="model")

    export = command("export", "export:export", "write a run as code that works without the lab")
    export.add_argument("run", metavar="RUN", help=_RUN)
    export.add_argument(
        "--out", metavar="FILE", required=True, help="a script (.py), a notebook (.ipynb) or a model (.keras)"
    )
    _code(export)

    pairs = command("pairs", "listing:pairs", "print a file's pairs as they are read")
    pairs.add_argument("data", metavar="FILE", nargs="+", help=f"a file of pairs{_PARALLEL}")
    _reading(pairs)
    _flag(pairs, "source_split")
    _flag(pairs, "target_split")

    command("list", "listing:everything", "list the tasks, models, recipes and pretrained runs")
    return top


def given(arguments: argparse.Namespace) -> dict[str, Any]:
    """The settings that were typed, with any code among them registered."""
    from s2s.runs.own_code import with_names

    return with_names({n: v for n, v in vars(arguments).items() if n in (*SPECS, "recipe") and v is not None})


def reading(arguments: argparse.Namespace) -> dict[str, Any]:
    columns = arguments.columns and tuple(arguments.columns)
    as_typed = ("header", "separator", "encoding", "answer_separator")
    return {"columns": columns} | {name: getattr(arguments, name) for name in as_typed}


def _sampling(command: argparse.ArgumentParser, about: str) -> None:
    group = command.add_argument_group("sampling", about)
    for name, spec in SAMPLING.items():
        group.add_argument(
            f"--{name.replace('_', '-')}", metavar="N", help=f"{spec.help} Default: {spec.default}."
        )


def _code(command: argparse.ArgumentParser) -> None:
    for kind in ("model", "task"):
        command.add_argument(f"--{kind}", metavar="FILE.py", help=f"the run's {kind}, if it is your own")


def _files(command: argparse.ArgumentParser, help: str, validation: bool = False) -> None:
    group = command.add_argument_group("your own pairs")
    group.add_argument("--data", nargs="+", metavar="FILE", help=help + _PARALLEL)
    if validation:
        group.add_argument(
            "--validation", nargs="+", metavar="FILE", help="hold out these, and not a fifth of --data"
        )
    _reading(group)


def _reading(group: argparse._ActionsContainer) -> None:
    group.add_argument(
        "--columns",
        nargs=2,
        metavar=("SOURCE", "TARGET"),
        help="by heading, or by number from 1; 1+2 joins two",
    )
    group.add_argument(
        "--header", action=argparse.BooleanOptionalAction, help="whether there is a header row"
    )
    group.add_argument("--separator", metavar="MARK", help="tab, comma, semicolon, or any text")
    group.add_argument("--answer-separator", metavar="MARK", help="what stands between several right answers")
    group.add_argument("--encoding", metavar="NAME", help="such as cp1250, for a file that is not Unicode")


def _settings(command: argparse.ArgumentParser, without: str = "") -> None:
    group = command.add_argument_group(
        "settings", "Those left out take defaults tuned for the task and the model."
    )
    for name in SPECS:
        if name != without:
            _flag(group, name)


def _flag(group: argparse._ActionsContainer, name: str) -> None:
    spec, flag = SPECS[name], f"--{name.replace('_', '-')}"
    help = f"{spec.label}. {spec.help}".replace("%", "%%")
    if isinstance(spec.default, bool):
        group.add_argument(flag, action=argparse.BooleanOptionalAction, help=help)
    elif spec.choices:
        own = ", or a .py file of your own" * (name in ("model", "task"))
        group.add_argument(flag, metavar="NAME", help=f"{help} One of: {', '.join(spec.choices)}{own}.")
    else:
        extra = " A range, as in 1-10, trains on all of them." if name == "length" else ""
        group.add_argument(flag, metavar="N", help=f"{help} From {spec.low:,} to {spec.high:,}.{extra}")
