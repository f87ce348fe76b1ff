"""`s2s export`."""

from argparse import Namespace

from s2s import api
from s2s.cli.output import note
from s2s.export.runs import code_needed_by


def export(arguments: Namespace) -> None:
    path = api.load(arguments.run, arguments.model, arguments.task).export(arguments.out)
    kind = path.suffix.lower()
    print(f"Wrote {path}" + f", with its weights in {path.with_suffix('.npz').name}" * (kind == ".py"))
    if kind == ".keras" and (needed := code_needed_by(path)):
        note(f"Keras can open it only with the code of {', '.join(needed)}: see docs/export.md.")
