"""Every setting of a run, once. The sliders, the flags, the link and the saved file derive from this."""

import math
import re
import unicodedata
from collections.abc import Mapping
from dataclasses import dataclass, field, fields
from functools import lru_cache
from typing import Any, get_args

from s2s.config.catalogue import DEFAULT_MODEL, MODELS, Architecture
from s2s.errors import Refusal
from s2s.tasks import TASKS, Task
from s2s.tasks.base import quoted
from s2s.text import Split

_MODEL_OPTIONS = frozenset().union(*(model.options for model in MODELS.values()))
_TASK_OPTIONS = frozenset().union(*(task.options for task in TASKS.values()))
_SPLITS = get_args(Split)
_YES, _NO = ("true", "yes", "on", "1"), ("false", "no", "off", "0")


def plain(name: str) -> str:
    """Equal for the ways in which one choice may be typed."""
    return re.sub("[_ ]", "-", unicodedata.normalize("NFKC", name).strip().lower())


@dataclass(frozen=True)
class Spec:
    label: str
    help: str
    default: Any
    low: float = 0
    high: float = 0
    choices: tuple[str, ...] = ()
    page_high: float | None = None  # a lower ceiling for a shared server
    structural: bool = False  # it changes the layers, and not only a number that training uses

    def read(self, value: object) -> Any:
        """The value in its proper type, from a flag, a link, a widget or Python."""
        text = unicodedata.normalize("NFKC", str(value)).strip().lower()
        if self.choices:
            if text in (choices := self.choices):
                return text
            for choice in choices:
                if plain(choice) == plain(text):
                    return choice
            raise Refusal(f"{self.label} must be one of {', '.join(choices)}, not {quoted(text)}.")
        if isinstance(self.default, bool):
            if text not in _YES + _NO:
                raise Refusal(f"{self.label} must be yes or no, not {quoted(text)}.")
            return text in _YES
        whole = isinstance(self.default, int)
        if whole and re.fullmatch(r"[1-9][0-9]{0,2}(,[0-9]{3})+", text):
            text = text.replace(",", "")
        try:
            number = float(text)
        except ValueError:
            number = math.nan
        if not self.low <= number <= self.high or (whole and not number.is_integer()):
            kind = "a whole number" if whole else "a number"
            raise Refusal(
                f"{self.label} must be {kind} from {self.low:,} to {self.high:,}, not {quoted(text)}."
            )
        return int(number) if whole else number


class Registered(Spec):
    """Its choices are those of the moment, since users add models and tasks of their own."""

    def __init__(
        self, label: str, help: str, default: str, registry: Mapping[str, object], **more: Any
    ) -> None:
        super().__init__(label, help, default, **more)
        vars(self)["registry"] = registry

    choices = property(lambda self: tuple(self.registry), lambda self, _: None)  # type: ignore[assignment]


def _registered(default: str, label: str, help: str, registry: Mapping[str, object], **more: Any) -> Any:
    return field(default=default, metadata={"spec": Registered(label, help, default, registry, **more)})


def _setting(default: Any, label: str, help: str, low: float = 0, high: float = 0, **more: Any) -> Any:
    return field(default=default, metadata={"spec": Spec(label, help, default, low, high, **more)})


@dataclass(frozen=True)
class Settings:
    """Checked when made. A setting that does not apply keeps the value written here."""

    task: str = _registered("reverse", "Task", "What the model learns.", TASKS)
    model: str = _registered(DEFAULT_MODEL, "Model", "The architecture.", MODELS, structural=True)
    length: int = _setting(5, "Sequence length", "The longest training length.", 2, 50)
    min_length: int = _setting(5, "Shortest length", "Train on lengths from this one up.", 1, 50)
    hidden: int = _setting(32, "Hidden size", "Units in each layer.", 4, 512, page_high=256, structural=True)
    epochs: int = _setting(20, "Epochs", "Passes over the training examples.", 1, 1000, page_high=100)
    examples: int = _setting(4000, "Examples", "Includes the held-out 20%.", 100, 500_000, page_high=200_000)
    batch_size: int = _setting(32, "Batch size", "Examples in each step.", 1, 512)
    learning_rate: float = _setting(0.02, "Learning rate", "Its default follows the size.", 0.000001, 1)
    patience: int = _setting(
        0, "Early stopping", "Stop after this many epochs with no lower held-out loss; 0 is off.", 0, 100
    )
    seed: int = _setting(0, "Seed", "Fixes the data, the first weights and the batches.", 0, 2**31 - 1)
    cell: str = _setting(
        "lstm",
        "Cell",
        "The recurrent unit; rnn has no gates.",
        choices=("lstm", "gru", "rnn"),
        structural=True,
    )
    layers: int = _setting(1, "Layers", "Stacked, on each side.", 1, 4, structural=True)
    bidirectional: bool = _setting(
        False, "Bidirectional encoder", "Read the source both ways.", structural=True
    )
    attention: str = _setting(
        "multiplicative",
        "Attention score",
        "How a position is scored.",
        choices=("dot", "multiplicative", "additive"),
        structural=True,
    )
    heads: int = _setting(4, "Heads", "Attention heads in each layer.", 1, 8, structural=True)
    positions: str = _setting(
        "sines",
        "Positions",
        "How a token's place is marked.",
        choices=("sines", "learned", "rotary", "none"),
        structural=True,
    )
    tied: bool = _setting(
        False,
        "Tied embeddings",
        "One vector for a target token, to read it and to score it.",
        structural=True,
    )
    input: str = _setting(
        "one-hot",
        "Input as",
        "How a token enters the model.",
        choices=("one-hot", "embedding", "number"),
        structural=True,
    )
    embedding_size: int = _setting(32, "Embedding size", "Numbers for each token.", 2, 512, structural=True)
    reverse_source: bool = _setting(False, "Reversed source", "Feed the source last token first.")
    start_token: str = _setting(
        "own", "Start token", "A token of its own, or the digit 0.", choices=("own", "zero")
    )
    teacher_forcing: float = _setting(
        1.0, "Teacher forcing", "Share of training tokens fed true; the rest are the model's own.", 0, 1
    )
    dropout: float = _setting(
        0.0, "Dropout", "Share of units silenced while training.", 0, 0.9, structural=True
    )
    label_smoothing: float = _setting(0.0, "Label smoothing", "Share of each target spread evenly.", 0, 0.5)
    clip: float = _setting(1.0, "Gradient clipping", "The largest gradient norm; 0 is off.", 0, 100)
    weight_decay: float = _setting(0.1, "Weight decay", "Pulls the weights towards zero.", 0, 1)
    schedule: str = _setting(
        "decay",
        "Rate schedule",
        "Warm up and decay to zero, or stay constant.",
        choices=("decay", "constant"),
    )
    beta2: float = _setting(0.99, "Adam's beta 2", "Memory of gradient sizes; Keras uses 0.999.", 0.5, 0.9999)
    keep_best: bool = _setting(False, "Keep the best epoch", "By held-out exact match, or BLEU.")
    beam: int = _setting(1, "Beam width", "For answers and scores; 1 is greedy.", 1, 32)
    length_penalty: float = _setting(
        0.0, "Length normalisation", "A beam divides each log-probability by the length to this power.", 0, 2
    )
    digits: str = _setting("0-9", "Digits", "Which digits are drawn.", choices=("0-9", "1-9"))
    source_split: str = _setting("characters", "Split sources into", "Source tokens.", choices=_SPLITS)
    target_split: str = _setting("characters", "Split targets into", "Target tokens.", choices=_SPLITS)
    vocabulary_size: int = _setting(
        0, "Subwords a side", "If text is split into subwords; 0 follows the data.", 0, 30_000, page_high=8000
    )

    def __post_init__(self) -> None:
        for name, spec in SPECS.items():
            object.__setattr__(self, name, spec.read(getattr(self, name)))
        for name, spec in SPECS.items():
            if not applies(name, vars(self)):
                object.__setattr__(self, name, spec.default)
        task = TASKS[self.task]
        if conflict := pairing_conflict(self.task, self.model):
            raise Refusal(conflict)
        if task.longest_trained and self.length > task.longest_trained:
            raise Refusal(
                f"Sequence length must be at most {task.longest_trained} for {self.task}, not {self.length}."
            )
        if self.min_length > self.length:
            raise Refusal(f"The shortest length, {self.min_length}, is more than the longest, {self.length}.")

    @property
    def architecture(self) -> Architecture:
        return MODELS[self.model]

    @property
    def task_spec(self) -> Task:
        """The task, set up with its options. To cut text into tokens, use a run's: see `Facts.task`."""
        task = TASKS[self.task]
        return task(**{name: getattr(self, name) for name in task.options})

    @property
    def own_share(self) -> float:
        """Of the tokens that the decoder is fed in training, the share that it chose itself."""
        return 1.0 if self.architecture.feed == "own" else 1 - self.teacher_forcing

    @property
    def lengths(self) -> range:
        return range(self.min_length, self.length + 1)

    @property
    def length_text(self) -> str:
        return str(self.length) if self.min_length == self.length else f"{self.min_length}-{self.length}"

    @property
    def topic(self) -> str:
        return f"{self.task} {self.length_text}" if self.task_spec.longest_trained else self.task

    @property
    def compiled_shape(self) -> tuple[object, ...]:
        """Equal for runs that one compiled training step serves, as far as the settings can tell."""
        data = (self.task_spec.same_length or self.task, self.length, len(self.lengths) > 1)
        extras = (self.label_smoothing > 0, self.clip > 0, self.own_share > 0)
        return structure(self), *data, self.batch_size, self.start_token, *extras

    def applied(self) -> dict[str, Any]:
        """The settings that mean something for this task and model."""
        return {name: value for name, value in vars(self).items() if applies(name, vars(self))}


SPECS: dict[str, Spec] = {each.name: each.metadata["spec"] for each in fields(Settings)}

# These choose how answers are drawn, and belong to no run.
SAMPLING = {
    "temperature": Spec("Temperature", "Below 1 sharpens, above 1 flattens, and 0 is greedy.", 1.0, 0, 100),
    "top_k": Spec("Top-k", "Keep only this many of the likeliest tokens; 0 keeps all.", 0, 0, 1_000_000),
    "top_p": Spec("Top-p", "Keep the fewest likeliest tokens that reach this share; 1 keeps all.", 1.0, 0, 1),
    "seed": Spec("Seed", "Fixes the draws.", 0, 0, SPECS["seed"].high),
}


@lru_cache(maxsize=256)
def structure(settings: Settings) -> Settings:
    """Equal for runs whose models differ in nothing but their weights and vocabularies."""
    return Settings(**{name: getattr(settings, name) for name, spec in SPECS.items() if spec.structural})


def applies(name: str, values: Mapping[str, Any]) -> bool:
    task, model = TASKS[values["task"]], MODELS[values["model"]]
    if name in _MODEL_OPTIONS:
        # Where the length is given, the start token is fed but never written, so the two tables differ.
        return name in model.options and not (name == "tied" and task.same_length)
    if name in _TASK_OPTIONS:
        return name in task.options
    return {
        "length": task.longest_trained > 0,
        "min_length": task.longest_trained > 0,
        "examples": task.generated,
        "vocabulary_size": not task.generated,
        "length_penalty": not task.same_length,
        "embedding_size": "input" in model.options and values.get("input") == "embedding",
        "teacher_forcing": model.feed == "truth",
        "start_token": model.reads_tokens and task.same_length,
    }.get(name, True)


def pairing_conflict(task: str, model: str) -> str:
    """Why this model cannot be trained on this task; empty if it can."""
    if TASKS[task].language_model and MODELS[model].feed != "truth":
        return (
            f"A language model predicts each token from the true ones before it, and the {model} model is "
            "not fed those, so choose recurrent-lm or gpt."
        )
    if MODELS[model].link == "position" and not TASKS[task].same_length:
        return (
            f"The {model} model gives exactly one output for each input token, and the answers of "
            f"the {task} task have a length of their own, so choose a model with a decoder."
        )
    return ""
