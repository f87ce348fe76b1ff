"""Real language, at the defaults: `python -m benchmarks.language FOLDER [translation names pronunciation]`.

FOLDER holds multi30k/{train,val}.{de,en}.gz, names/names.txt and g2p/{fre,kor}_{train,dev}.tsv.
"""

import gzip
import json
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from benchmarks.report import Target, chosen, finish, seconds, table, within
from s2s.data.metrics import percent

MOST_SECONDS = 300
LEAST_BLEU, MOST_LOSS = 36.5, 1.97
# The least that is accepted, and the shared task's published ensemble of ten.
PRONUNCIATION = {"fre": (0.913, 0.926), "kor": (0.800, 0.816)}


def run(module, *arguments, typed=None):
    command = [sys.executable, "-X", "utf8", "-m", module, *map(str, arguments)]
    return subprocess.run(command, input=typed, stdout=subprocess.PIPE, check=True).stdout


def train(out, *files):
    """The command's report, and its time from start to exit."""
    started = time.perf_counter()
    report = json.loads(run("s2s", "train", *files, "--out", out, "--json"))
    return report, time.perf_counter() - started


def translation(folder, out):
    de, en, val_de, val_en = (folder / f"multi30k/{s}.{x}.gz" for s in ("train", "val") for x in ("de", "en"))
    report, took = train(out, "--data", de, en, "--validation", val_de, val_en)
    answers = run("s2s", "predict", out, typed=gzip.decompress(val_de.read_bytes()))
    theirs, score = float(run("sacrebleu", val_en, "-b", "-w", "2", typed=answers)), report["score"]
    low, high = score["bleu_interval"]
    rows = [
        (
            "BLEU (95% interval)",
            f"{score['bleu']:.2f} ({low:.1f}–{high:.1f})",
            Target(f"{LEAST_BLEU}", score["bleu"] >= LEAST_BLEU),
        ),
        ("By the `sacrebleu` command", f"{theirs:.2f}", Target("equal", abs(theirs - score["bleu"]) < 0.006)),
        ("chrF", f"{score['chrf']:.1f}", ""),
        ("The whole command", *within(took, MOST_SECONDS)),
        (f"The steps of its {report['settings']['epochs']} epochs", seconds(report["training_seconds"]), ""),
    ]
    table((f"Multi30k, German to English, {score['count']:,} sentences", "Measured", "Target"), rows)
    print(f"`{score['signature']}`\n")


def names(folder, out):
    report, took = train(out, "--task", "lines", "--data", folder / "names/names.txt")
    score = report["score"]
    losses = [f"{each:.3f}" for each in (report["bigram_loss"], report["trigram_loss"], score["loss"])]
    target = Target(str(MOST_LOSS), score["loss"] <= MOST_LOSS)
    row = ("names.txt", f"{score['count']:,}", *losses, target, *within(took, 30))
    table(("File", "Held out", "Bigram", "Trigram", "Model", "Target", "Whole command", "Target"), [row])


def pronunciation(folder, out):
    def row(language):
        data, validation = (folder / f"g2p/{language}_{part}.tsv" for part in ("train", "dev"))
        report, took = train(out, "--data", data, "--validation", validation)
        exact, (least, published) = report["score"]["exact_match"], PRONUNCIATION[language]
        target = Target(percent(least), exact >= least)
        return data.name, percent(exact), target, percent(published), *within(took, MOST_SECONDS)

    heading = ("File", "Exact match", "Target", "Published ensemble", "The whole command", "Target")
    table(heading, map(row, PRONUNCIATION))


if __name__ == "__main__":
    if len(sys.argv) < 2 or not (folder := Path(sys.argv.pop(1))).is_dir():
        sys.exit(__doc__)
    with tempfile.TemporaryDirectory() as scratch:
        for part in chosen({each.__name__: each for each in (translation, names, pronunciation)}):
            part(folder, Path(scratch, "run.safetensors"))
    finish()
