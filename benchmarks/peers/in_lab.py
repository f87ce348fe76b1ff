"""The lab, with no setting of the process that its users would not have."""

import tempfile
import time
from pathlib import Path

import s2s
from s2s.engine import trainer
from s2s.runs import own_data

PLAIN_ADAM = {"schedule": "constant", "beta2": 0.999, "clip": 0, "weight_decay": 0, "dropout": 0}


def contender(work, steps):
    given = {"model": work.model, "hidden": work.hidden, "layers": work.layers, "batch_size": work.batch}
    settings, data = _sentences(work, given) if work.sentences else _digits(work, given, steps)
    run = trainer.begin(settings, data)

    def epoch():
        trainer.take_steps(run, data, steps)

    return epoch


def _digits(work, given, steps):
    data = {"length": work.length, "examples": steps * work.batch * 5 // 4}
    start = {"start_token": "zero"} if work.model == "teacher-forced" else {}
    return own_data.settle(given | data | start | PLAIN_ADAM | {"learning_rate": 0.001})


def _sentences(work, given):
    sources, _, targets = work.examples(40)
    # The end token makes up the length.
    sides = ([" ".join(f"w{n}" for n in row[1:]) for row in rows] for rows in (sources, targets))
    splits = {"source_split": "words", "target_split": "words"}
    tuned = {"dropout": work.noise, "label_smoothing": work.noise, "positions": "rotary"}
    tied = {"tied": True} if work.model == "transformer" else {}
    with tempfile.TemporaryDirectory() as folder:
        (file := Path(folder, "pairs.tsv")).write_text("\n".join(map("\t".join, zip(*sides, strict=True))))
        return own_data.settle(given | splits | tuned | tied, file)


def whole_run(**settings):
    """The seconds for the whole run, and until it first reached 99%."""
    started = time.perf_counter()
    points = s2s.train(**settings).run.points
    return time.perf_counter() - started, next((p.seconds for p in points if p.val_exact_match >= 0.99), None)


def steps_and_loss(**settings):
    run = s2s.train(**settings).run
    return run.training_seconds, run.points[-1].loss
