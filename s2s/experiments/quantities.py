"""What a step of a unit can measure of a run, and how each figure is written."""

import inspect
import math
from collections.abc import Awaitable, Callable, Mapping, Sequence
from statistics import fmean
from typing import Any, NamedTuple, Protocol

import numpy as np

from s2s.config.settings import SAMPLING, Settings, Spec
from s2s.data import overlap
from s2s.data.insights import Answer
from s2s.data.internals import Attention, Head
from s2s.data.metrics import Score, percent, perplexity
from s2s.data.sampling import Sampling
from s2s.errors import Refusal
from s2s.experiments.charts import power_of_ten
from s2s.experiments.evaluation import Evaluation
from s2s.runs.run import Run

SAMPLES = 200
ATTENTION = Spec("The kind of attention", "", "", choices=("encoder", "decoder", "cross"))
OPTIONS = {
    "length": Spec("The length", "", 1, 1, 1000),
    "off": ATTENTION,
    "kind": ATTENTION,
    "untrained": Spec("Untrained", "", False),
    "row": Spec("The row", "", 1, 1, 1000),
    "column": Spec("The column", "", 1, 1, 1000),
    **{name: spec for name, spec in SAMPLING.items() if name != "seed"},
}


class Subject(Protocol):
    """A run that has ended, and a way to ask its model about the step's input and lengths."""

    @property
    def run(self) -> Run: ...

    @property
    def source(self) -> str: ...

    async def test(self) -> Evaluation: ...

    async def look(self, name: str, source: Any, *more: Any) -> Any: ...

    async def without_heads(self, off: tuple[Head, ...]) -> Score: ...


class Needs(NamedTuple):
    what: str
    met: Callable[[Settings], object]

    def check(self, name: str, settings: Settings) -> None:
        if not self.met(settings):
            raise Refusal(f"{name} needs {self.what}, and this run is {settings.model} on {settings.task}.")


ANY = Needs("", lambda _: True)
ANSWERS = Needs("a task with answers", lambda s: not s.task_spec.language_model)
LINES = Needs("a language model", lambda s: s.task_spec.language_model)
SENTENCES = Needs("a task of sentences", lambda s: s.task_spec.sentences)
RECURRENT = Needs("a recurrent model", lambda s: s.architecture.recurrent)
HEADS = Needs("a model with heads", lambda s: s.architecture.multi_head)
ALIGNS = Needs("attention on a source", lambda s: s.architecture.link == "attention" and ANSWERS.met(s))


class Quantity(NamedTuple):
    read: Callable[..., float | Awaitable[float]]  # of a subject; its other parameters are the options
    text: Callable[[float], str] = percent
    needs: Needs = ANY

    @property
    def options(self) -> dict[str, bool]:
        """Whether each is required."""
        _, *parameters = inspect.signature(self.read).parameters.values()
        return {each.name: each.default is each.empty for each in parameters}

    async def of(self, subject: Subject, options: Mapping[str, object]) -> float:
        value = self.read(subject, **options)
        return await value if inspect.isawaitable(value) else value


def _final(subject: Subject) -> Score:
    assert subject.run.score
    return subject.run.score


def _scored(field: str) -> Callable[..., Awaitable[float]]:
    async def read(subject: Subject, length: int = 0, off: str = "") -> float:
        if length:
            return getattr((await subject.test())[length], field)
        if off:
            every = await _attentions(subject, off)
            heads = tuple(Head(n, k) for n, each in every.items() for k in range(len(each.weights)))
            return getattr(await subject.without_heads(heads), field)
        return getattr(_final(subject), field)

    return read


def _point(place: int, field: str) -> Callable[[Subject], float]:
    return lambda subject: getattr(subject.run.points[place], field)


def _bleu_of_group(place: int) -> Callable[[Subject], Awaitable[float]]:
    async def read(subject: Subject) -> float:
        return (await subject.test()).groups[place].score.bleu or 0

    return read


async def _bleu_of_input(subject: Subject) -> float:
    (answer,) = await subject.look("answer", (subject.source,))
    if not (answer.marked and answer.marked.overlap):
        raise Refusal("The step's input has no true translation to score against.")
    return overlap.scores([answer.marked.overlap])["bleu"]


async def _answer_length(subject: Subject) -> float:
    (answer,) = await subject.look("answer", (subject.source,))
    return len(subject.run.task.target_tokens(answer.predicted))


async def _attentions(subject: Subject, kind: str) -> dict[int, Attention]:
    opened = await subject.look("heads", subject.source, ())
    if not (found := {n: each for n, each in enumerate(opened.attentions) if each.kind == kind}):
        raise Refusal(f"The {subject.run.settings.model} model has no {kind} attention.")
    return found


async def _ahead(subject: Subject, kind: str) -> float:
    every = (await _attentions(subject, kind)).values()
    return fmean(np.triu(each.weights, 1).sum(axis=-1).mean() for each in every)


async def _alignment(subject: Subject) -> np.ndarray:
    """(T, S): the last layer's, its heads averaged."""
    return (await subject.look("inside", subject.source)).attention[-1].mean(axis=0)


async def _mirrored(subject: Subject) -> float:
    peaks = (await _alignment(subject)).argmax(axis=1)
    return float(np.mean(np.abs(peaks - np.arange(len(peaks))[::-1]) <= 1))


async def _weight(subject: Subject, row: int, column: int) -> float:
    weights = await _alignment(subject)
    if row > weights.shape[0] or column > weights.shape[1]:
        raise Refusal(f"The attention map has no row {row}, column {column}.")
    return float(weights[row - 1, column - 1])


async def _reach(subject: Subject, untrained: bool = False) -> float:
    cell = subject.run.settings.cell if untrained else None
    return (await subject.look("reach", subject.source, -1, cell)).shares[-1]


def _sampled(count: Callable[[Run, Sequence[Answer]], float]) -> Callable[..., Awaitable[float]]:
    async def read(subject: Subject, temperature: float = 1, top_k: int = 0, top_p: float = 1) -> float:
        sampling = Sampling(temperature, top_k, top_p, subject.run.settings.seed)
        return count(subject.run, await subject.look("answer", ("",) * SAMPLES, 1, False, sampling))

    return read


def multiple(share: float) -> str:
    """Two figures of a number that may be vast or tiny."""
    if 1e-3 <= share < 1e4 or not 0 < share < math.inf:
        return f"{float(f'{share:.2g}'):g}"
    digits, power = f"{share:.1e}".split("e")
    return f"{digits} × {power_of_ten(int(power))}"


_WHOLE, _TENTHS, _HUNDREDTHS = "{:,.0f}".format, "{:.1f}".format, "{:.2f}".format

QUANTITIES = {
    "exact_match": Quantity(_scored("exact_match"), needs=ANSWERS),
    "token_accuracy": Quantity(_scored("token_accuracy"), needs=ANSWERS),
    "bleu": Quantity(_scored("bleu"), _TENTHS, SENTENCES),
    "bleu_of_shortest": Quantity(_bleu_of_group(0), _TENTHS, SENTENCES),
    "bleu_of_longest": Quantity(_bleu_of_group(-1), _TENTHS, SENTENCES),
    "bleu_of_input": Quantity(_bleu_of_input, _TENTHS, SENTENCES),
    "answer_length": Quantity(_answer_length, _WHOLE),
    "held_out": Quantity(lambda s: _final(s).count, _WHOLE),
    "parameters": Quantity(lambda s: s.run.parameters, _WHOLE),
    "steps": Quantity(lambda s: s.run.step, _WHOLE),
    "first_exact_match": Quantity(_point(0, "val_exact_match"), needs=ANSWERS),
    "training_exact_match": Quantity(_point(-1, "exact_match"), needs=ANSWERS),
    "watched": Quantity(_point(-1, "val_count"), _WHOLE),
    "forced_token_accuracy": Quantity(_point(-1, "val_forced_token_accuracy")),
    "free_token_accuracy": Quantity(_point(-1, "val_token_accuracy"), needs=ANSWERS),
    "training_loss": Quantity(_point(-1, "loss"), _HUNDREDTHS),
    "held_out_loss": Quantity(_point(-1, "val_loss"), _HUNDREDTHS),
    "lowest_held_out_loss": Quantity(lambda s: min(each.val_loss for each in s.run.points), _HUNDREDTHS),
    "largest_gradient_norm": Quantity(
        lambda s: max(each.largest_gradient_norm for each in s.run.points), multiple
    ),
    "gradient_reach": Quantity(_reach, multiple, RECURRENT),
    "attention": Quantity(_weight, needs=ALIGNS),
    "attention_mirrored": Quantity(_mirrored, needs=ALIGNS),
    "attention_ahead": Quantity(_ahead, needs=HEADS),
    "perplexity": Quantity(lambda s: _final(s).perplexity or math.nan, _HUNDREDTHS, LINES),
    "bigram_perplexity": Quantity(lambda s: perplexity(s.run.facts.counted_losses[0]), _HUNDREDTHS, LINES),
    "trigram_perplexity": Quantity(lambda s: perplexity(s.run.facts.counted_losses[1]), _HUNDREDTHS, LINES),
    "samples_obeying": Quantity(
        _sampled(lambda run, lines: fmean(bool(run.task.obeys(each.predicted)) for each in lines)),
        needs=LINES,
    ),
    "samples_copied": Quantity(
        _sampled(lambda _, lines: fmean(bool(each.trained_on) for each in lines)), needs=LINES
    ),
    "samples_different": Quantity(
        _sampled(lambda _, lines: len({each.predicted for each in lines})), _WHOLE, LINES
    ),
}
