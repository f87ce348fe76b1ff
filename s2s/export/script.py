"""A run as Python: its model's file, its task's code, and the parts of template.py that it needs."""

import ast
import io
import json
import re
import textwrap
from collections.abc import Sequence
from typing import Any

import numpy as np

from s2s.data.vocabulary import END, MARKS, UNKNOWN
from s2s.export.excerpts import Excerpts, chosen, lines_of, literal, source_of
from s2s.export.users_code import clashes, renamed, text_of
from s2s.runs import summary
from s2s.runs.blueprint import build_arguments
from s2s.runs.run import Run
from s2s.tasks import Task

TEMPLATE = "s2s.export.template"
SEPARATORS = {"tab": "\t", "comma": ",", "semicolon": ";"}
SET_UP = """import os

os.environ["KERAS_BACKEND"] = "tensorflow"
os.environ.setdefault("TF_CPP_MIN_LOG_LEVEL", "3")"""
_FUTURE = re.compile(r"^from __future__ import [\w, ]+.*\n?", re.M)


def variants(run: Run) -> dict[str, bool]:
    settings, model, task = run.settings, run.settings.architecture, run.task
    return {
        "HAS_MARKS": run.facts.target_vocabulary.marks,
        "LANGUAGE_MODEL": task.language_model,
        "GENERATED": task.generated,
        "FIXED_SYMBOLS": task.generated and bool(task.source_symbols),
        "SEVERAL_SOURCES": type(task).parse_all is not Task.parse_all,
        "REVERSED": settings.reverse_source,
        "OWN_MODEL": model.own,
        "READS_PADDING": run.facts.least_width(settings) > 0,
        "READS_TOKENS": model.reads_tokens,
        "REPEATS": model.feed == "context",
        "OWN_FEED": settings.own_share > 0,
        "SAMPLES": settings.teacher_forcing < 1,
        "LEARNS_PLACES": settings.positions == "learned",
        "DECAYS": settings.schedule == "decay",
        "SENTENCES": run.facts.kind == "sentences",
        "SMOOTHED": settings.label_smoothing > 0,
        "STOPS_EARLY": settings.patience > 0,
    }


def constants(run: Run) -> dict[str, Any]:
    settings, facts, task = run.settings, run.facts, run.task
    architecture = dict(list(build_arguments(settings, facts).items())[3:])  # the vocabulary gives the rest
    for name in () if settings.architecture.own else ("steps", "longest_source", "longest_target"):
        architecture.pop(name, None)
    separator, columns, header = _layout(run) or ("\t", (0, 1), False)
    return {
        "ARCHITECTURE": architecture,
        "MARKS": list(MARKS),
        "PAD": facts.padding(settings),
        "START": facts.start_token(settings),
        "END": END,
        "UNKNOWN": UNKNOWN if settings.architecture.skips_padding else facts.padding(settings),
        "SEED": settings.seed,
        "EXAMPLES": settings.examples,
        "LENGTHS": {length: task.length_weight(length) for length in settings.lengths},
        "SEPARATOR": separator,
        "COLUMNS": columns,
        "HEADER_ROWS": int(header),
        "EPOCHS": run.epochs,
        "BATCH_SIZE": settings.batch_size,
        "LEARNING_RATE": settings.learning_rate,
        "ADAM": {
            "weight_decay": settings.weight_decay,
            "beta_2": settings.beta2,
            "global_clipnorm": settings.clip or None,
        },
        "LABEL_SMOOTHING": settings.label_smoothing,
        "TEACHER_FORCING": settings.teacher_forcing,
        "PATIENCE": settings.patience,
    }


def _layout(run: Run) -> tuple[str, tuple[int, ...], bool] | None:
    """The separator, the columns and the header of the user's file, if Python's `csv` can read that."""
    reading = run.facts.reading
    if not reading or reading.separator not in SEPARATORS or reading.encoding or reading.answer_separator:
        return None
    if reading.header is None or not all(
        re.fullmatch("[1-9][0-9]{0,3}", column) for column in reading.columns
    ):
        return None
    return SEPARATORS[reading.separator], tuple(int(n) - 1 for n in reading.columns), reading.header


def pairs_file(run: Run) -> str:
    if run.task.language_model:
        return "a UTF-8 file of lines"
    if _layout(run):
        return "a UTF-8 file laid out like the one that this run was trained on"
    return "a UTF-8 file with a source, a tab and a target on each line, as `s2s pairs` prints them"


def plain_name(name: str) -> str:
    """A model's or a task's name may be a user's, so it keeps only what is safe anywhere."""
    return re.sub(r"[^A-Za-z0-9]+", "_", name.removesuffix(".py")).strip("_") or "own"


def title(run: Run) -> str:
    model, task = (plain_name(name).replace("_", "-") for name in (run.settings.model, run.settings.task))
    return f"The {model} model on the {task} task"


def provenance(run: Run) -> str:
    beam = f", with a beam of {run.settings.beam}" * (run.settings.beam > 1)
    score = f", where it got {summary.headline(run)}{beam}" if run.score else ""
    return f"Trained for {run.epoch:.3g} epochs in Seq2Seq Lab{score}."


def pieces(run: Run, groups: Sequence[Sequence[str]], uses: Sequence[str]) -> tuple[list[str], list[str]]:
    """The set-up, the model, the task, and each group of the template's names with all that it needs.

    `uses` is more code that calls these. It comes back too, since a name gives way to a user's own.
    """
    settings, task = run.settings, run.task
    template = chosen(source_of(TEMPLATE), variants(run))
    template = template.replace(" + CLOSED", " + 1" * run.facts.target_vocabulary.marks)
    values = constants(run)
    template = re.sub(r"^(\w+) = \.\.\.", lambda m: f"{m[1]} = {literal(values[m[1]])}", template, flags=re.M)

    # What the task must offer is known only once the rest has been cut out, and yet it comes first.
    trial = Excerpts({TEMPLATE: template})
    trial.need(TEMPLATE, (name for group in groups for name in group))
    wanted = dict.fromkeys(re.findall(r"\btask\.(\w+)", "\n".join([trial.take(), *uses])))
    order = [name for name in ("sample", "solve") if name in wanted] + sorted(wanted)

    code, excerpts = getattr(task, "code", None), Excerpts({TEMPLATE: template})
    flat = excerpts.flat_class("Task", task, order, _own_task_methods(template) if code else {})
    ours = ["\n\n\n".join(filter(None, (excerpts.take(), flat, "task = Task()")))]
    for group in groups:
        excerpts.need(TEMPLATE, group)
        ours.append(excerpts.take())
    ours.append(excerpts.imports())

    model = text_of(settings.architecture.file)
    theirs = text_of(code) if code and code != settings.architecture.code else ""
    moved = clashes(theirs, model)
    theirs = renamed(theirs, moved)
    names = clashes("\n".join([*ours, *uses]), f"{model}\n{theirs}")
    names |= {name: moved[name] for name in ("sample", "solve") if name in moved}
    *ours, imports = [renamed(text, names) for text in ours]
    ours[0] = "\n\n\n".join(filter(None, (theirs, ours[0])))
    set_up = "".join(dict.fromkeys(_FUTURE.findall(f"{model}\n{theirs}\n"))) + f"{SET_UP}\n\n{imports}"
    return [set_up, *(_FUTURE.sub("", text) for text in (model, *ours))], [renamed(u, names) for u in uses]


def _own_task_methods(template: str) -> dict[str, str]:
    kind = next(node for node in ast.parse(template).body if getattr(node, "name", "") == "OwnTask")
    lines = template.split("\n")
    methods = (node for node in ast.walk(kind) if isinstance(node, ast.FunctionDef))
    return {node.name: textwrap.dedent("\n".join(lines[lines_of(node)])) for node in methods}


def script(run: Run) -> str:
    sections = {
        "The model": (),
        "The task": (),
        "Answering": ("make_model", "load", "reply"),
        "Training": ("split", "make_pairs", "read_pairs", "train", "report", "save"),
        "The command": ("main",),
    }
    start = 'if __name__ == "__main__":\n    sys.exit(main())'
    (set_up, *parts), (start,) = pieces(run, [*sections.values()][2:], [start])
    generated = run.settings.task_spec.generated
    opening = [
        f"{title(run)}.",
        "",
        *textwrap.wrap(provenance(run), 108),
        "It needs TensorFlow and Keras, and reads its weights from the .npz file of the same name.",
        "",
        "    python SCRIPT                 answers each line of standard input, greedily",
        *["    python SCRIPT --sample 10     writes new lines"] * run.task.language_model,
        f"    python SCRIPT --train{'' if generated else ' FILE':8} first trains a new model from nothing",
        *([] if generated else ["", f"FILE is {pairs_file(run)}."]),
    ]
    body = (f"# {f'{name} ':-<100}\n\n{text}" for name, text in zip(sections, parts, strict=True))
    return "\n\n\n".join(('"""' + "\n".join(opening) + f'\n"""\n\n{set_up}', *body, start)) + "\n"


def vocabulary(run: Run) -> dict[str, Any]:
    """As the template's `Vocabulary` takes it."""
    return {
        "source": run.facts.source_vocabulary.symbols,
        "target": run.facts.target_vocabulary.symbols,
        "longest_source": run.facts.source_lengths[1],
        "longest_target": run.facts.longest_target,
    }


def weights_file(run: Run) -> bytes:
    """An .npz file, with the names that the template's `named_weights` gives."""
    weights: dict[str, Any] = run.weights
    if run.settings.architecture.own:  # its layers may have no names, so Keras's own order is used
        from s2s.engine.decoding import keras_model

        weights = {str(n): array for n, array in enumerate(keras_model(run).get_weights())}
    np.savez(file := io.BytesIO(), vocabulary=json.dumps(vocabulary(run)), **weights)
    return file.getvalue()
