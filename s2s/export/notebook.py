"""A run as a notebook: the script's code in cells, with explanations, plots and the weights."""

import base64
from typing import Any

from s2s.errors import Refusal
from s2s.export import script
from s2s.export.excerpts import chosen, literal
from s2s.runs.run import Run

MOST_PARAMETERS = 2_500_000  # about 13 MB of text

LOAD = """import base64
import io

model, vocabulary = load(io.BytesIO(base64.b64decode(WEIGHTS)))
model.summary()"""

TRY = """if GENERATED:
    typed = EXAMPLE
elif LANGUAGE_MODEL:
    typed = vocabulary.target[-1]  # put a beginning of your own here
else:
    typed = " ".join(vocabulary.source[-3:])  # put a source of your own here
print(typed, "→", reply(model, vocabulary, typed))"""

LOOK = """import warnings

import matplotlib.pyplot as plt

warnings.filterwarnings("ignore", "Glyph")  # a letter that the font lacks is drawn as a box
plt.rcParams["text.parse_math"] = False  # a token may hold a $
source = task.parse(typed)
ids, written = source_numbers(vocabulary, [source]), greedy(model, vocabulary, source)
if HAS_MARKS:
    symbols = MARKS + vocabulary.target
else:
    symbols = vocabulary.target
if REPEATS:
    logits = traced(model, len(written) + 1)(ids)
else:
    fed = np.int32([[START, *written]])
    logits = traced(model)(ids, fed)
labels = [symbols[n] for n in written]
chances = [float(keras.ops.softmax(logits[0, step])[n]) for step, n in enumerate(written)]
print(*(f"{label} {chance:.0%}" for label, chance in zip(labels, chances)), sep=" | ")
plt.bar(range(len(written)), chances)
plt.xticks(range(len(written)), labels)
plt.gca().set(title="How sure the model was of each token", ylabel="probability", ylim=(0, 1))
plt.show()
if ATTENDS:
    looking = keras.Model(model.input, model.get_layer("source_weights").output)
    plt.imshow(looking((ids, fed))[0, : max(1, len(written))], cmap="Blues", vmin=0, vmax=1, aspect="auto")
    if REVERSED:
        read = task.source_tokens(source)[::-1]
    else:
        read = task.source_tokens(source)
    plt.xticks(range(len(read)), read)
    plt.yticks(range(len(written)), labels)
    plt.gca().set(title="Where it looked", xlabel="source", ylabel="output")
    plt.show()"""

TRAIN = """def train_and_plot(pairs):
    training, held_out = split(pairs)
    new_model, new_vocabulary, losses = train(training, held_out)
    report(new_model, new_vocabulary, held_out)
    for name, label in (("loss", "training"), ("val_loss", "held-out")):
        plt.plot(range(1, len(losses[name]) + 1), losses[name], marker=".", label=label)
    plt.gca().set(title="Loss", xlabel="epoch")
    plt.legend()
    plt.show()
    return new_model, new_vocabulary


if GENERATED:
    new_model, new_vocabulary = train_and_plot(make_pairs())
else:
    FILE = ""  # the name of your file of pairs
    if FILE:
        new_model, new_vocabulary = train_and_plot(read_pairs(FILE))"""


def notebook(run: Run) -> dict[str, Any]:
    if run.parameters > MOST_PARAMETERS:
        raise Refusal(
            f"A notebook holds at most {MOST_PARAMETERS:,} weights, and this run has {run.parameters:,}: "
            "export it as a .py script."
        )
    model, task = run.settings.architecture, run.task
    attends = not (model.own or task.language_model) and 'name="source_weights"' in model.file.text
    variants = script.variants(run) | {"ATTENDS": attends}
    uses = [chosen(text, variants) for text in (LOAD, TRY, LOOK, TRAIN)]
    uses[1] = uses[1].replace("EXAMPLE", literal(task.example))
    uses.append('WEIGHTS = ""')
    groups = [
        ("make_model", "source_numbers"),
        ("reply", "load"),
        ("split", "make_pairs", "read_pairs", "train", "report"),
    ]
    (set_up, built, of_task, numbers, answering, training), uses = script.pieces(run, groups, uses)
    load, try_it, look, train, weights = uses
    weights = weights[:-2] + repr(base64.b64encode(script.weights_file(run)).decode())
    examples = (
        "The task makes new examples"
        if task.generated
        else f"The notebook holds none of your pairs, so give `FILE` the name of {script.pairs_file(run)}"
    )
    cells = [
        _text(
            f"# {script.title(run)}",
            f"{script.provenance(run)} This notebook holds its code and its weights, and needs TensorFlow, "
            "Keras 3 and matplotlib. Run the cells in order.",
        ),
        _code(set_up),
        _text(
            "## The model",
            "`build` makes a Keras model from token numbers to logits: a score for each symbol at each step.",
        ),
        _code(built),
        _text(
            "## The task", "It reads what is typed, cuts text into tokens, and joins tokens into text again."
        ),
        _code(of_task),
        _text("## From text to numbers", "A token's number is its place in the vocabulary."),
        _code(numbers),
        _text(
            "## Answering",
            "Greedy decoding takes the likeliest token at each step, and never goes back on a choice.",
        ),
        _code(answering),
        _text("## The trained weights", "The folded cell holds them as text, with the vocabulary."),
        _code(f"# @title Weights\n{weights}", cellView="form", jupyter={"source_hidden": True}),
        _code(load),
        _text("## Try it", "Change the input, and run these two cells again. What makes the model unsure?"),
        _code(try_it),
        _code(look),
        _text(
            "## Train it from nothing",
            f"{examples}. About a fifth are held out, and the score is on those alone. "
            "Change a setting, or the model, and train again.",
        ),
        _code(training),
        _code(train),
    ]
    return {
        "cells": [{"id": f"cell-{n}", **cell} for n, cell in enumerate(cells, 1)],
        "metadata": {
            "kernelspec": {"name": "python3", "display_name": "Python 3", "language": "python"},
            "language_info": {"name": "python"},
        },
        "nbformat": 4,
        "nbformat_minor": 5,
    }


def _text(*paragraphs: str) -> dict[str, Any]:
    return {"cell_type": "markdown", "metadata": {}, "source": "\n\n".join(paragraphs)}


def _code(source: str, **metadata: Any) -> dict[str, Any]:
    return {
        "cell_type": "code",
        "metadata": metadata,
        "source": source,
        "execution_count": None,
        "outputs": [],
    }
