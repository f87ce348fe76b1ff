"""The lab from Python: `train` and `load`, and the object that they return."""

import os
import time
import warnings
from collections.abc import Callable, Iterable, Mapping
from dataclasses import replace
from numbers import Integral
from pathlib import Path
from typing import TYPE_CHECKING, Any

from s2s.config.settings import SPECS, Settings
from s2s.data import dataset
from s2s.data.dataset import Dataset
from s2s.data.insights import Answer
from s2s.data.metrics import Score
from s2s.data.sampling import COUNT, Sampling
from s2s.errors import Refusal, Remark
from s2s.experiments import evaluation, plots, pretrained
from s2s.export import display
from s2s.export import runs as exports
from s2s.export.display import Evaluated
from s2s.runs import own_code, runfile, summary
from s2s.runs.own_data import PairsGiven, for_run, held_out_part, settle
from s2s.runs.run import Run

if TYPE_CHECKING:
    import keras
    from matplotlib.figure import Figure

# TensorFlow takes seconds to load, so the engine is imported only after the input has been checked.

SLICE_SECONDS = 0.2
Watcher = Callable[["Trained"], object]


class Trained:
    """A run, ready to predict, to be scored, saved or trained further."""

    def __init__(self, run: Run, data: Dataset | None = None) -> None:
        self.run, self._data = run, data

    def __repr__(self) -> str:
        lead = self.run.facts.headline
        score = f", {lead.named(lead.of(self.score))} of {self.score.count:,}" if self.score else ""
        return f"<{self.settings.task}/{self.settings.model}, epoch {self.run.epoch:.3g}{score}>"

    def _repr_html_(self) -> str:
        return display.run_html(self.run)

    def plot(self) -> Figure:
        """The curves of accuracy and loss."""
        return display.figure_of(plots.curves(self.run))

    @property
    def settings(self) -> Settings:
        return self.run.settings

    @property
    def parameters(self) -> int:
        return self.run.parameters

    @property
    def score(self) -> Score | None:
        """On held-out inputs, once the run has ended."""
        return self.run.score

    @property
    def history(self) -> list[dict[str, float]]:
        """One row an epoch."""
        return self.run.history

    @property
    def data(self) -> Dataset | None:
        return dataset.generate(self.settings) if self.settings.task_spec.generated else self._data

    def predict(
        self,
        inputs: Any,
        beam: int | None = None,
        *,
        temperature: float | None = None,
        top_k: int | None = None,
        top_p: float | None = None,
        seed: int | None = None,
    ) -> Any:
        """The answer as text. Text, or a row of numbers, is one input; a list of those gives a list.

        With any of the last four it samples, afresh for each input. A language model completes its input.
        Unknown symbols, a change of letter case and an answer that was cut off are warned of.
        """
        items = list(inputs) if isinstance(inputs, Iterable) and not isinstance(inputs, str) else None
        one = items is None or (len(items) > 0 and all(isinstance(item, Integral) for item in items))
        task, sampling = self.settings.task_spec, Sampling.asked_for(beam, temperature, top_k, top_p, seed)
        sources = [
            task.parse(as_text(each))
            for each in ([inputs if items is None else items] if one else items or [])
        ]
        written = [answer.predicted for answer in self.answers(sources, beam, sampling)]
        return written[0] if one else written

    def sample(
        self,
        count: int = COUNT.default,
        *,
        temperature: float | None = None,
        top_k: int | None = None,
        top_p: float | None = None,
        seed: int | None = None,
    ) -> list[str]:
        """New lines from a language model."""
        sampling = Sampling.read(temperature=temperature, top_k=top_k, top_p=top_p, seed=seed)
        if not self.run.task.language_model:
            raise Refusal(
                f"Only a language model writes without an input, and this run learned {self.settings.task}: "
                "predict with a temperature to sample its answers."
            )
        return [answer.predicted for answer in self.answers([""] * COUNT.read(count), None, sampling)]

    def answers(self, sources: list[str], beam: int | None, sampling: Sampling | None) -> list[Answer]:
        """To sources that the task has parsed."""
        width = _width(beam)
        from s2s.engine import answers

        found = answers.answer(self.run, None, sources, width, False, sampling)
        for remark in summary.remarks(*found):
            warnings.warn(remark, Remark, stacklevel=3)
        return found

    def explain(self, typed: str, beam: int | None = None, sampling: Sampling | None = None) -> list[Answer]:
        """The answer with the true one, and whether the input was trained on."""
        sources, width = self.settings.task_spec.parse_all(typed), _width(beam)
        from s2s.engine import answers

        return answers.answer(self.run, self.data, sources, width, sampling=sampling)

    def evaluate(
        self, lengths: object = None, data: PairsGiven | None = None, beam: int | None = None, **reading: Any
    ) -> Evaluated:
        """On unseen inputs at these lengths, on a file of pairs, or else on what suits the task."""
        task, width = self.settings.task_spec, _width(beam)
        notes: tuple[str, ...] = ()
        if data is not None and lengths is not None:
            raise Refusal("Give lengths or a file of pairs to test on, not both.")
        if data is not None:
            pairs, notes = held_out_part(self.run, self.data, data, reading)
        elif lengths is not None or task.longest_trained:
            chosen = evaluation.read_lengths(
                evaluation.nearby_lengths([self.settings]) if lengths is None else lengths, self.settings
            )
            from s2s.experiments import scoring

            groups = scoring.at_lengths(self.run, chosen, beam=width)
            return Evaluated(task.grouped_by, groups, evaluation.trained_range(self.run), run=self.run)
        elif self.data:
            pairs = self.data.sample()
        else:
            raise Refusal("A saved run holds none of your pairs, so give a file of pairs to test it on.")
        from s2s.experiments import scoring

        result = scoring.on_pairs(self.run, pairs, width)
        return Evaluated(**vars(replace(result, notes=(*notes, *result.notes))), run=self.run)

    def train(
        self,
        epochs: int | None = None,
        data: PairsGiven | None = None,
        validation: PairsGiven | None = None,
        watch: Watcher | None = None,
        **reading: Any,
    ) -> Trained:
        """Go on to the end of an unfinished run, or for this many more epochs. `watch` sees each slice."""
        run = self.run.continued(epochs)
        if data is not None:
            self._data = for_run(run, data, validation, reading)
        examples = self._data or dataset.generate(run.settings)
        self.run = run
        while not self.run.ending:
            self.run = next_slice(self.run, examples)
            if watch:
                watch(self)
        if self.run.ending == "diverged":
            raise Refusal(self.run.why_diverged)
        return self

    def save(self, path: str | os.PathLike[str]) -> Path:
        """One safetensors file, which holds nothing of your own pairs but their vocabularies."""
        runfile.save(self.run.without_pairs(), file := Path(path).expanduser())
        return file

    def export(self, path: str | os.PathLike[str]) -> Path:
        """As a .py script with its weights beside it, an .ipynb notebook or a .keras model."""
        exports.check_destination(file := Path(path).expanduser())
        from s2s.engine.network import network_of

        network_of(self.run)  # refused if the code that would be written is not what trained this run
        exports.write(self.run, file)
        return file

    def keras_model(self) -> keras.Model:
        """A Keras model with a copy of the weights. See docs/python.md for what it is called with."""
        from s2s.engine import decoding

        return decoding.keras_model(self.run)


def next_slice(run: Run, data: Dataset) -> Run:
    """Each slice copies the weights, so a large model gets longer ones."""
    from s2s.engine import trainer

    return trainer.advance_for(run, data, SLICE_SECONDS * max(1, run.parameters / 250_000))


def begin(settings: Settings, data: Dataset, seconds_spent: float = 0.0) -> Trained:
    """A run with its first weights, and no step taken."""
    from s2s.engine import trainer

    started = time.perf_counter()
    run = trainer.begin(settings, data)
    return Trained(replace(run, seconds=seconds_spent + time.perf_counter() - started), data)


def train(
    data: PairsGiven | None = None,
    validation: PairsGiven | None = None,
    watch: Watcher | None = None,
    **settings: Any,
) -> Trained:
    """Train a model. Settings that are left out take defaults tuned for the task and the model.

    `model` may also be a .py file or a `build` function, and `task` a .py file or `(sample, solve)`.
    """
    started = time.perf_counter()
    settled, examples = settle(own_code.with_names(settings), data, validation)
    return begin(settled, examples, time.perf_counter() - started).train(watch=watch)


def load(name_or_path: str | os.PathLike[str], model: Any = None, task: Any = None) -> Trained:
    """A saved file, or a pretrained run such as `reverse/attention`. A run of your code needs it again."""
    given = own_code.with_names({"model": model, "task": task})
    loaded = load_with(name_or_path, {kind: [name] if name else [] for kind, name in given.items()})
    for kind, name in given.items():
        if name and SPECS[kind].read(name) != (saved := getattr(loaded.settings, kind)):
            raise Refusal(f"This run's {kind} is {saved}, so leave out {name}.")
    return loaded


def load_with(name_or_path: str | os.PathLike[str], code: runfile.Given) -> Trained:
    """As `load`, with whichever of these registered models and tasks the run needs."""
    path, name = Path(name_or_path).expanduser(), pretrained.named(str(name_or_path))
    if os.path.isfile(path):
        return Trained(runfile.load(path, code=code))
    if name in pretrained.NAMES:
        return Trained(pretrained.load(name))
    raise Refusal(
        f"There is no file or pretrained run named {name_or_path}: `s2s list` shows the pretrained ones."
    )


def _width(beam: object) -> int | None:
    return None if beam is None else SPECS["beam"].read(beam)


def as_text(item: object) -> str:
    several = isinstance(item, Iterable) and not isinstance(item, str | Mapping)
    return " ".join(map(str, item)) if several else str(item)  # type: ignore[call-overload]
