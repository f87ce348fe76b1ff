"""`s2s train`."""

import signal
import time
from argparse import Namespace
from pathlib import Path

from s2s import api
from s2s.cli.arguments import given, reading
from s2s.cli.output import note, print_json, print_table, progress_bar, report_reading
from s2s.config.settings import Settings
from s2s.data import dataset
from s2s.errors import Refusal
from s2s.pairs import Pairs
from s2s.runs import estimate, files, own_code, own_data, runfile, summary
from s2s.runs.defaults import recipe_of

CHECKPOINT_SECONDS = 5
LONG_RUN_SECONDS = 15


def train(arguments: Namespace) -> int:
    model = _resumed(arguments) if arguments.resume else _begun(arguments)
    out = _destination(arguments, model.settings)
    saved = time.monotonic()
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        model.save(out)  # at once, so that a place that cannot be written to costs no training
        with progress_bar(model.run) as show:

            def watch(now: api.Trained) -> None:
                nonlocal saved
                show(now.run)
                if time.monotonic() - saved > CHECKPOINT_SECONDS:
                    now.save(out)
                    saved = time.monotonic()

            model.train(watch=watch)
    except KeyboardInterrupt:
        model.save(out)
        own = model.settings.architecture.own or own_code.is_own(model.settings.task)
        again = ", with the same files" if own or not model.settings.task_spec.generated else ""
        note(f'Interrupted at epoch {model.run.epoch:.3g}. Go on with: s2s train --resume "{out}"{again}')
        return 130
    model.save(out)
    _report(model, out, arguments.json)
    return 0


def read_files(arguments: Namespace) -> tuple[Pairs | None, Pairs | None]:
    """The training and validation pairs, with whatever was left out of them reported."""
    options, found = reading(arguments) | given(arguments), []
    for path, read in ((arguments.data, own_data.pairs_of), (arguments.validation, own_data.validation_of)):
        found.append(pairs := None if path is None else read(path, options))
        if pairs:
            report_reading(pairs)
            options |= own_data.splits_of(pairs)
    return found[0], found[1]


def _begun(arguments: Namespace) -> api.Trained:
    _check_out(arguments.out)
    started = time.perf_counter()
    settings, data = own_data.settle(given(arguments), *read_files(arguments))
    for line in summary.about_data(data.facts):
        note(line)
    if (seconds := estimate.run_seconds(settings, data.facts)) > LONG_RUN_SECONDS:
        note(
            f"{settings.epochs} epochs, in roughly {estimate.duration(seconds)} on a quick core. "
            "Ctrl-C keeps the run."
        )
    return api.begin(settings, data, time.perf_counter() - started)


def _resumed(arguments: Namespace) -> api.Trained:
    _check_out(arguments.out)
    if fixed := sorted(given(arguments).keys() - {"epochs", "model", "task"}):
        raise Refusal(f"A resumed run keeps its settings, so leave out --{fixed[0].replace('_', '-')}.")
    run = api.load(arguments.resume, arguments.model, arguments.task).run.continued(arguments.epochs)
    if arguments.data is None:
        return api.Trained(run, dataset.generate(run.settings))
    return api.Trained(run, own_data.for_run(run, arguments.data, arguments.validation, reading(arguments)))


def _check_out(out: str | None) -> None:
    if out and (path := Path(out).expanduser()).exists() and (path.is_dir() or path.stat().st_size):
        try:
            runfile.load(path, arrays=False)
        except own_code.NeedsCode:
            pass
        except Refusal:
            raise Refusal(f"{out} exists and is not a saved run, so choose another name for --out.") from None


def _destination(arguments: Namespace, settings: Settings) -> Path:
    if arguments.out:
        return Path(arguments.out).expanduser()
    if arguments.resume and (resumed := Path(arguments.resume).expanduser()).is_file():
        return resumed
    stem = "-".join(name.removesuffix(".py") for name in (settings.task, settings.model))
    return files.new_file(files.home() / "runs", stem, runfile.SUFFIX)


def _report(model: api.Trained, out: Path, as_json: bool) -> None:
    run, recipe = model.run, recipe_of(model.settings)
    figures = summary.beside_published(run)
    if as_json:
        assert run.score
        print_json(
            {
                "parameters": run.parameters,
                "seconds": run.seconds,
                "training_seconds": run.training_seconds,
                "saved": str(out),
                "settings": run.settings.applied(),
                "score": run.score.figures(),
                "history": run.history,
                **dict(zip(("bigram_loss", "trigram_loss"), run.facts.counted_losses, strict=False)),
            }
        )
        return
    print(summary.outcome(run))
    print(f"{run.parameters:,} parameters, {run.seconds:.1f} s with compiling. Saved as {out}")
    if figures:
        print_table([("", "Published", "Measured"), *figures])
    for line in (*summary.cautions(run), *(recipe.departures if recipe else ())):
        print(line)
