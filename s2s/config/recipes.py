"""Seven set-ups from classic Keras and PyTorch tutorials, as named settings over the shared models."""

from collections.abc import Mapping
from dataclasses import dataclass


@dataclass(frozen=True)
class Figure:
    """A published figure, kept only where the lab measures the same thing."""

    label: str
    measure: str  # a column of the history, at the epoch whose weights are kept
    published: float


@dataclass(frozen=True)
class Recipe:
    name: str
    summary: str
    settings: Mapping[str, object]
    parameters: int | None  # as Keras counts them in the tutorial's model
    figures: tuple[Figure, ...] = ()
    departures: tuple[str, ...] = ()
    in_page: bool = True


_SPLIT = "Held-out inputs are chosen by a hash and never trained on; the tutorial drew them independently."
_UNSAID = "The tutorial does not say which set its figures come from; ours are {}."
_TRAINING = _UNSAID.format("the last epoch's training figures")
_RESTORED = _UNSAID.format("held-out figures for the restored best weights, with no dropout")
_PLAIN_ADAM = {
    "task": "reverse",
    "length": 5,
    "layers": 1,
    "learning_rate": 0.001,
    "schedule": "constant",
    "beta2": 0.999,
    "clip": 0,
    "weight_decay": 0,
    "batch_size": 32,
}
_RAW_NUMBERS = _PLAIN_ADAM | {
    "input": "number",
    "hidden": 128,
    "examples": 20_000,
    "epochs": 10,
    "patience": 5,
}
_LOGIC = _PLAIN_ADAM | {
    "task": "logic",
    "model": "free-running",
    "input": "embedding",
    "examples": 12_500,
    "learning_rate": 0.003,
    "clip": 1,
}
_LOGIC_DEPARTURES = (
    "The tutorial held nothing out; here the 10,000 training examples come from 80% of the operand pairs.",
    "The tutorial's loss, 0.568, counts padding and the start position, which alone adds 0.513. "
    "Ours counts real targets only, so the two are not compared.",
    "It gave no batch size, so this uses 32. Dropout also follows the top layer.",
)


def _figures(loss: float, accuracy: float, prefix: str = "val_") -> tuple[Figure, ...]:
    return Figure("Loss", f"{prefix}loss", loss), Figure(
        "Token accuracy", f"{prefix}token_accuracy", accuracy
    )


RECIPES = {
    recipe.name: recipe
    for recipe in (
        Recipe(
            "classic-teacher-forced",
            "A 16-unit encoder-decoder on one-hot digits, started by the digit 0.",
            _PLAIN_ADAM
            | {
                "model": "teacher-forced",
                "hidden": 16,
                "examples": 5000,
                "epochs": 50,
                "start_token": "zero",
            },
            3626,
            (
                Figure(
                    "Held-out token accuracy, true previous token supplied",
                    "val_forced_token_accuracy",
                    0.996,
                ),
            ),
            (_SPLIT,),
        ),
        Recipe(
            "classic-bidirectional",
            "A bidirectional labeller, given only 1,000 examples and 10 epochs.",
            _PLAIN_ADAM
            | {"model": "bidirectional", "input": "embedding", "embedding_size": 100, "hidden": 64}
            | {"examples": 1000, "epochs": 10},
            86_770,
            _figures(1.040, 0.553, prefix=""),
            (_SPLIT, _TRAINING),
        ),
        Recipe(
            "classic-repeat-vector",
            "The Sequential RepeatVector stack on raw numbers, with dropout and early stopping.",
            _RAW_NUMBERS | {"model": "repeat-vector", "dropout": 0.2},
            199_434,
            _figures(0.079, 0.993),
            (_SPLIT, _RESTORED),
        ),
        Recipe(
            "classic-zero-input",
            "A 128-unit encoder-decoder on raw numbers, whose decoder is fed zeros.",
            _RAW_NUMBERS | {"model": "zero-input"},
            134_410,
            _figures(0.003, 1.0),
            (_SPLIT, _RESTORED),
        ),
        Recipe(
            "classic-length-50",
            "The zero-input recipe at length 50, where one state is not enough.",
            _RAW_NUMBERS | {"model": "zero-input", "length": 50},
            134_410,
            _figures(1.329, 0.505),
            (_SPLIT, _RESTORED),
        ),
        Recipe(
            "classic-copy",
            "Two stacked one-way layers copy ten digits, one example a step.",
            _PLAIN_ADAM
            | {"task": "copy", "model": "one-way", "length": 10, "digits": "1-9", "layers": 2, "hidden": 128}
            | {"input": "embedding", "embedding_size": 128, "examples": 1250, "epochs": 1, "batch_size": 1},
            265_738,
            departures=(
                "The tutorial held nothing out and gave no figure; here 250 more inputs are held out.",
            ),
        ),
        Recipe(
            "classic-logic",
            "Four 512-unit layers a side, fed their own predictions. It takes hours on a CPU.",
            _LOGIC | {"hidden": 512, "embedding_size": 512, "layers": 4, "dropout": 0.5, "epochs": 100},
            16_815_117,
            departures=_LOGIC_DEPARTURES,
            in_page=False,
        ),
        Recipe(
            "classic-logic-small",
            "The logic recipe, cut to two 64-unit layers a side and less dropout so that it fits a lecture.",
            _LOGIC | {"hidden": 64, "embedding_size": 64, "layers": 2, "dropout": 0.1, "epochs": 50},
            None,
            departures=_LOGIC_DEPARTURES,
        ),
    )
}
