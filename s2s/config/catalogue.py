"""What is known about each architecture without loading TensorFlow. A new one is one entry here."""

import importlib.util
import pkgutil
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any, Literal

from s2s.user_code import Code

RECURRENT = frozenset({"cell", "input", "layers", "dropout"})
ENCODER_DECODER = RECURRENT | {"bidirectional", "reverse_source"}
TRANSFORMER = frozenset({"heads", "positions", "layers", "dropout", "reverse_source"})
# In the order that a course meets them.
FAMILIES = {
    "position": "One label a position",
    "vector": "Through one vector",
    "attention": "With attention",
    "decoder": "Decoder only",
}


@dataclass(frozen=True, eq=False)
class Architecture:
    name: str
    path: str  # module:function, of the model file's `build`
    summary: str
    # How the source reaches the output: position by position, through one vector, or by attention.
    link: Literal["position", "vector", "attention", "unknown"]
    # What the decoder is fed while it trains: the true previous token, its own, or no token at all.
    feed: Literal["truth", "own", "context", "zero", "nothing"]
    options: frozenset[str]  # which of the settings that only some models have
    defaults: Mapping[str, object] = field(default_factory=dict)
    by_task: Mapping[str, Mapping[str, object]] = field(default_factory=dict)  # these outrank a task's own
    writes_from_state: bool = True  # else its state only steers, and may get no gradient once it is sure
    shares_layers: bool = False  # the layers that write are those that read the source
    decoder_only: bool = False  # the source and the output so far go through it as one sequence
    two_way: bool = False  # always reads the source in both directions
    work: float = 1.0  # time a step, relative to a plain encoder-decoder of the same size
    arguments: Mapping[str, object] = field(default_factory=dict)  # for `build`, where models share a file
    incremental: bool = False  # its decoder can run on the newest token alone: see engine/passes.py
    code: Code | None = None  # a user's model has this in place of a path
    shows_states: bool = False  # a user's model was found to have recurrent layers whose gates can be shown
    shows_heads: bool = False  # likewise, multi-head attention
    title: str = ""  # its name and idea, as the page offers it
    notes: Mapping[str, str] = field(default_factory=dict)  # by task; "" for every task

    @property
    def own(self) -> bool:
        return self.code is not None

    def builder(self) -> Callable[..., Any]:
        """This loads Keras."""
        return self.code.function("build") if self.code else pkgutil.resolve_name(self.path)

    @cached_property
    def file(self) -> Code:
        if self.code:
            return self.code
        spec = importlib.util.find_spec(self.path.partition(":")[0])
        assert spec and spec.origin
        return Code.of_file(Path(spec.origin))

    @cached_property
    def parameters(self) -> tuple[str, ...]:
        """Those of its `build`, which is given the settings of the same names."""
        return tuple(self.file.parameters("build"))

    @property
    def skips_padding(self) -> bool:
        return "padding" in self.parameters and not self.own

    @property
    def reads_tokens(self) -> bool:
        return self.feed in ("truth", "own")

    @property
    def recurrent(self) -> bool:
        return self.shows_states if self.own else "cell" in self.options

    @property
    def multi_head(self) -> bool:
        return self.shows_heads if self.own else "heads" in self.options

    @property
    def one_stack(self) -> bool:
        return self.decoder_only or self.shares_layers

    @property
    def family(self) -> str:
        return "Your own" if self.own else FAMILIES["decoder" if self.one_stack else self.link]

    def note(self, task: str) -> str:
        return self.notes.get(task) or self.notes.get("", "")


_CANNOT_LOOK_AHEAD = (
    "It cannot learn this task: each output is due before the later digits have been read. "
    "Train it to see what that failure looks like."
)
_SMALL_GPT: dict[str, object] = {"hidden": 48, "learning_rate": 0.004}

MODELS = {
    model.name: model
    for model in (
        Architecture(
            "bidirectional",
            "s2s.models.labeller:build",
            "Reads the source in both directions and labels each position; it has no decoder.",
            title="Bidirectional labeller",
            link="position",
            feed="nothing",
            incremental=True,
            options=RECURRENT,
            two_way=True,
            defaults={"hidden": 64, "epochs": 25},
        ),
        Architecture(
            "repeat-vector",
            "s2s.models.repeat_vector:build",
            "Squeezes the source into one vector, and gives the decoder that vector at every step.",
            title="Repeat-vector encoder-decoder",
            link="vector",
            feed="context",
            incremental=True,
            options=RECURRENT | {"reverse_source"},
            work=1.4,
            defaults={"hidden": 64, "epochs": 25, "weight_decay": 0.2},
        ),
        Architecture(
            "teacher-forced",
            "s2s.models.encoder_decoder:build",
            "An encoder hands its state to a decoder, which trains on the true previous token "
            "and then runs on its own.",
            title="Teacher-forced encoder-decoder",
            link="vector",
            feed="truth",
            incremental=True,
            options=ENCODER_DECODER,
        ),
        Architecture(
            "one-way",
            "s2s.models.labeller:build",
            "Labels each position as it reads from left to right: it can copy, and cannot reverse.",
            title="One-way labeller",
            link="position",
            feed="nothing",
            incremental=True,
            options=RECURRENT,
            arguments={"two_way": False},
            notes={"reverse": _CANNOT_LOOK_AHEAD, "sort": _CANNOT_LOOK_AHEAD},
        ),
        Architecture(
            "zero-input",
            "s2s.models.encoder_decoder:build",
            "The decoder starts from the encoder's state and is fed only zeros, so the state carries it all.",
            title="Zero-input encoder-decoder",
            link="vector",
            feed="zero",
            arguments={"zero_input": True},
            incremental=True,
            options=ENCODER_DECODER,
            defaults={"hidden": 64},
        ),
        Architecture(
            "free-running",
            "s2s.models.encoder_decoder:build",
            "An encoder-decoder that is fed its own predictions while it trains, mistakes included.",
            title="Free-running encoder-decoder",
            link="vector",
            feed="own",
            incremental=True,
            options=ENCODER_DECODER,
            work=1.3,
        ),
        Architecture(
            "attention",
            "s2s.models.attention:build",
            "At each step the decoder looks back at the source, and picks positions by their content.",
            title="Encoder-decoder with attention",
            link="attention",
            feed="truth",
            incremental=True,
            options=ENCODER_DECODER | {"attention"},
            work=1.2,
            defaults={"hidden": 48, "learning_rate": 0.01, "bidirectional": True},
        ),
        Architecture(
            "location-attention",
            "s2s.models.location_attention:build",
            "The decoder moves a pointer along the source, and attends by position, not by content.",
            title="Location attention",
            writes_from_state=False,
            link="attention",
            feed="truth",
            incremental=True,
            options=RECURRENT,
            two_way=True,
            work=1.2,
            # Weight decay softens the gate and the moves, and then the walk drifts on long inputs.
            # Dropout does the opposite: only firm moves survive its noise.
            defaults={"learning_rate": 0.01, "epochs": 10, "weight_decay": 0, "dropout": 0.2},
            notes={
                "": "It is built to walk the source forwards or backwards, which is why it generalises "
                "on reverse and copy. That is a built-in assumption, and no help where the order differs."
            },
        ),
        Architecture(
            "transformer",
            "s2s.models.transformer:build",
            "No recurrence: layers of attention, with each token marked by its position.",
            title="Transformer",
            link="attention",
            feed="truth",
            incremental=True,
            options=TRANSFORMER | {"tied"},
            work=2.5,
            defaults={"learning_rate": 0.005, "epochs": 10},
        ),
        Architecture(
            "recurrent-lm",
            "s2s.models.recurrent_lm:build",
            "No encoder: one recurrent network reads any source, goes on, and predicts each next token.",
            title="Recurrent language model",
            link="vector",
            feed="truth",
            incremental=True,
            shares_layers=True,
            options=frozenset({"cell", "layers", "dropout"}),
            defaults={"hidden": 48, "learning_rate": 0.01},
        ),
        Architecture(
            "gpt",
            "s2s.models.gpt:build",
            "No encoder: it reads the source and its output as one sequence, and predicts the next token.",
            title="GPT",
            link="attention",
            feed="truth",
            incremental=True,
            decoder_only=True,
            options=TRANSFORMER,
            defaults={"layers": 2, "positions": "learned", "learning_rate": 0.005, "epochs": 10},
            by_task={  # the tasks' own sizes and rates suit recurrent models
                "addition": _SMALL_GPT | {"examples": 32_000, "epochs": 8},
                "dates": _SMALL_GPT | {"epochs": 5},
                "logic": _SMALL_GPT,
            },
        ),
    )
}

DEFAULT_MODEL = "teacher-forced"
DEFAULT_COMPARISON = ("bidirectional", "repeat-vector", "teacher-forced")
