"""`s2s evaluate`."""

from argparse import Namespace

from s2s import api
from s2s.cli import marking
from s2s.cli.arguments import reading
from s2s.cli.output import note, print_json, print_table


def evaluate(arguments: Namespace) -> None:
    files = list(marking.files_of(arguments.runs))
    if arguments.csv or files != arguments.runs[:1]:
        return marking.mark(arguments, files)
    model = api.load(files[0], arguments.model, arguments.task)
    result = model.evaluate(arguments.lengths, arguments.data, arguments.beam, **reading(arguments))
    for line in result.notes:
        note(line)
    if arguments.json:
        key = result.grouped_by.replace(" ", "_")
        groups = [{key: g.label, **g.score.figures(), "by_position": g.by_position} for g in result.groups]
        overall = result.overall.figures() if result.overall else {}
        print_json({**overall, "sentence": result.sentence, "groups": groups, "notes": result.notes})
    else:
        print_table(result.table)
        print(result.sentence)
