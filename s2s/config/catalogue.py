"""What is known about each architecture without loading TensorFlow. A new one is one entry here."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Literal

RECURRENT = frozenset({"cell", "input"})
ENCODER_DECODER = RECURRENT | {"bidirectional", "reverse_source"}


@dataclass(frozen=True)
class Architecture:
    name: str
    path: str  # module:class
    summary: str
    # How the source reaches the output: position by position, through one vector, or by attention.
    link: Literal["position", "vector", "attention"]
    # What the decoder is fed while it trains: the true previous token, its own, or no token at all.
    feed: Literal["truth", "own", "context", "zero", "nothing"]
    options: frozenset[str]  # which of the settings that only some models have
    defaults: Mapping[str, object] = field(default_factory=dict)
    two_way: bool = False  # always reads the source in both directions
    work: float = 1.0  # time a step, relative to a plain encoder-decoder of the same size
    decoder_forget_bias: float = 1.0  # at the start of training; 1 is Keras's, and leaves the gates open
    notes: Mapping[str, str] = field(default_factory=dict)  # by task; "" for every task

    @property
    def reads_tokens(self) -> bool:
        return self.feed in ("truth", "own")

    @property
    def recurrent(self) -> bool:
        return "cell" in self.options

    def note(self, task: str) -> str:
        return self.notes.get(task) or self.notes.get("", "")


_CANNOT_LOOK_AHEAD = (
    "It cannot learn this task: each output is due before the later digits have been read. "
    "Train it to see what that failure looks like."
)

MODELS = {
    model.name: model
    for model in (
        Architecture(
            "bidirectional",
            "s2s.models.labeller:BidirectionalLabeller",
            "Reads the source in both directions and labels each position; it has no decoder.",
            link="position",
            feed="nothing",
            options=RECURRENT,
            two_way=True,
            defaults={"hidden": 64, "epochs": 25},
        ),
        Architecture(
            "repeat-vector",
            "s2s.models.repeat_vector:RepeatVector",
            "Squeezes the source into one vector, and gives the decoder that vector at every step.",
            link="vector",
            feed="context",
            options=RECURRENT | {"reverse_source"},
            work=1.4,
            defaults={"hidden": 64, "epochs": 25, "weight_decay": 0.2},
        ),
        Architecture(
            "teacher-forced",
            "s2s.models.teacher_forced:TeacherForced",
            "An encoder hands its state to a decoder, which trains on the true previous token "
            "and then runs on its own.",
            link="vector",
            feed="truth",
            options=ENCODER_DECODER,
        ),
        Architecture(
            "one-way",
            "s2s.models.labeller:Labeller",
            "Labels each position as it reads from left to right: it can copy, and cannot reverse.",
            link="position",
            feed="nothing",
            options=RECURRENT,
            notes={"reverse": _CANNOT_LOOK_AHEAD, "sort": _CANNOT_LOOK_AHEAD},
        ),
        Architecture(
            "zero-input",
            "s2s.models.zero_input:ZeroInput",
            "The decoder starts from the encoder's state and is fed only zeros, so the state carries it all.",
            link="vector",
            feed="zero",
            options=ENCODER_DECODER,
            defaults={"hidden": 64},
        ),
        Architecture(
            "free-running",
            "s2s.models.free_running:FreeRunning",
            "An encoder-decoder that is fed its own predictions while it trains, mistakes included.",
            link="vector",
            feed="own",
            options=ENCODER_DECODER,
            work=1.3,
        ),
        Architecture(
            "attention",
            "s2s.models.attention:Attention",
            "At each step the decoder looks back at the source, and picks positions by their content.",
            link="attention",
            feed="truth",
            options=ENCODER_DECODER | {"attention"},
            work=1.2,
            defaults={"hidden": 48, "learning_rate": 0.01, "bidirectional": True},
        ),
        Architecture(
            "location-attention",
            "s2s.models.location_attention:LocationAttention",
            "The decoder moves a pointer along the source, and attends by position, not by content.",
            link="attention",
            feed="truth",
            options=RECURRENT,
            two_way=True,
            work=1.2,
            # A decoder with a long memory learns to count, and its walk can stall past the trained lengths.
            decoder_forget_bias=0.0,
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
            "s2s.models.transformer:Transformer",
            "No recurrence: layers of attention, with each position marked by a pattern of sines.",
            link="attention",
            feed="truth",
            options=frozenset({"heads", "reverse_source"}),
            work=2.5,
            defaults={"learning_rate": 0.005, "epochs": 10},
        ),
    )
}

DEFAULT_MODEL = "teacher-forced"
DEFAULT_COMPARISON = ("bidirectional", "repeat-vector", "teacher-forced")
