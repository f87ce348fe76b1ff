"""A Keras model as a function of its weights, so that every run of one shape shares what was traced."""

import math
import random
from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager, nullcontext
from functools import cached_property, lru_cache
from typing import Any, NamedTuple

import keras
import numpy as np
import tensorflow as tf

from s2s.config.catalogue import Architecture
from s2s.config.settings import Settings
from s2s.data import dataset
from s2s.data.dataset import Facts
from s2s.engine import self_check
from s2s.engine.fast.swap import swap
from s2s.engine.graph import Graph, named_layers, steady_names
from s2s.engine.passes import Passes
from s2s.engine.traced import Traced
from s2s.engine.vetting import vet
from s2s.errors import Refusal
from s2s.runs import own_code
from s2s.runs.blueprint import build_arguments
from s2s.runs.run import Layer, Run, Weights

own_code.inherit()  # every worker imports this module before its first job

# Weights are listed, and first drawn, in this order of names, and then in the order that they are used.
PARTS = ("source_tokens", "encoder", "reader", "fed_tokens", "decoder", "scores", "")


class Stepped(NamedTuple):
    log_probabilities: tf.Tensor  # (B, V)
    state: Any
    attention: tf.Tensor | None  # (B, layers, heads, 1, S)
    top: tf.Tensor | None  # (B, 1, H): the decoder's top state


def build(architecture: Architecture, arguments: dict[str, Any], seed: int = 0) -> keras.Model:
    """The model as its file has it, with nothing swapped."""
    builder = architecture.builder()
    with _seeded(seed), blamed(architecture):
        model = builder(**arguments)
        if not isinstance(model, keras.Model):
            raise Refusal(
                f"{architecture.name}: build must return a keras.Model, not {type(model).__name__}."
            )
        if not (model.built and model.weights):  # a subclass makes its weights at its first call
            model((np.ones((1, 2), np.int32),) * 2)
    return model


def blamed(architecture: Architecture) -> AbstractContextManager[None]:
    return architecture.code.blamed() if architecture.code else nullcontext()


@contextmanager
def _seeded(seed: int) -> Iterator[None]:
    """Keras's initialisers take their seeds from Python's generator. The caller's own is put back."""
    before = random.getstate(), np.random.get_state()
    random.seed(seed)
    np.random.seed(seed)
    try:
        yield
    finally:
        random.setstate(before[0])
        np.random.set_state(before[1])


def layers_in_order(model: keras.Model) -> list[tuple[str, keras.Layer]]:
    used = [
        layer
        for call in Graph(model).calls
        if isinstance(call.operation, keras.Layer)
        for layer in call.operation._flatten_layers()
    ]
    turn = {id(layer): n for n, layer in reversed(list(enumerate(used)))}
    once = {id(layer): (path, layer) for path, layer in reversed(list(named_layers(model)))}

    def place(named: tuple[str, keras.Layer]) -> tuple[int, int]:
        return [*map(named[0].startswith, PARTS)].index(True), turn.get(id(named[1]), 0)

    return sorted(reversed(once.values()), key=place)


def owners_of(model: keras.Model) -> dict[str, tuple[keras.Layer, keras.Variable]]:
    """Each weight that trains, with its layer, by a name that depends only on the model's structure."""
    return {
        f"{path}/{name}".strip("/"): (layer, variable)
        for path, layer in layers_in_order(model)
        for name, variable in steady_names(v for v in layer._trainable_variables if v.trainable).items()
    }


class Network:
    def __init__(self, architecture: Architecture, arguments: dict[str, Any], same_length: bool) -> None:
        self.architecture, self.arguments = architecture, arguments
        self.model = build(architecture, arguments)
        self.owners = owners_of(self.model)
        self.variables = {name: self.owners[name][1] for name in sorted(self.owners)}  # as in `moments`
        self.shapes = {name: tuple(variable.shape) for name, variable in self.variables.items()}
        self.counts = [math.prod(shape) for shape in self.shapes.values()]
        self.weight_specs = [tf.TensorSpec(shape) for shape in self.shapes.values()]
        self.seeds = [v for v in self.model.non_trainable_variables if v.name == "seed_generator_state"]
        if architecture.own:
            with blamed(architecture):
                vet(self, same_length)
        self.passes = Passes(
            self.model, architecture.incremental, arguments.get("padding", 0), architecture.decoder_only
        )
        swap({*self.model._flatten_layers(), *(call.operation for call in self.passes.graph.calls)})

    def built_again(self, seed: int) -> dict[str, keras.Variable]:
        return {name: v for name, (_, v) in owners_of(build(self.architecture, self.arguments, seed)).items()}

    def using(self, weights: Sequence[tf.Tensor], seed: tf.Tensor | None = None) -> keras.StatelessScope:
        """Inside this scope the model computes with `weights`, and its dropout follows `seed` (2,)."""
        values = list(zip(self.variables.values(), weights, strict=True))
        if seed is not None:
            values += [
                (state, seed + tf.constant([0, n << 8], tf.int64)) for n, state in enumerate(self.seeds)
            ]
        return keras.StatelessScope(values)

    def ordered(self, weights: Weights) -> list[np.ndarray]:
        if {name: array.shape for name, array in weights.items()} != self.shapes:
            raise Refusal(
                f"This run's weights do not fit {self.architecture.file.name}: "
                "it needs the code that it was trained with."
            )
        return [weights[name] for name in self.shapes]

    def flatten(self, weights: Weights) -> np.ndarray:
        return np.concatenate([array.ravel() for array in self.ordered(weights)])

    def unflatten(self, flat: np.ndarray) -> Weights:
        parts = np.split(flat, np.cumsum(self.counts)[:-1])
        return {name: part.reshape(self.shapes[name]) for name, part in zip(self.shapes, parts, strict=True)}

    @cached_property
    def layers(self) -> tuple[Layer, ...]:
        rows: dict[str, Layer] = {}
        for path, layer in layers_in_order(self.model):
            count = sum(math.prod(v.shape) for owner, v in self.owners.values() if owner is layer)
            if count or isinstance(layer, keras.layers.RNN | keras.layers.RepeatVector):
                rows[path] = Layer(path, rows[path].kind if path in rows else _kind(layer), count)
        return tuple(sorted(rows.values(), key=lambda row: row.name == "scores"))

    def _trace(self, function: Callable[..., Any], *specs: Any) -> Any:
        def with_weights(weights: list[tf.Tensor], *inputs: Any) -> Any:
            with self.using(weights):
                return function(*inputs)

        # A user's model may have a loop inside a loop.
        return self.traced(with_weights, self.weight_specs, *specs, inline=not self.architecture.own)

    def traced(
        self, function: Callable[..., Any], *specs: Any, compiled: bool = False, inline: bool = False
    ) -> Traced:
        return Traced(
            function, *specs, compiled=compiled, inline=inline, guard=lambda: blamed(self.architecture)
        )

    @cached_property
    def encode(self) -> Any:
        """(weights, source) to `Encoded`, for any batch and length."""
        return self._trace(self.passes.encode, _IDS)

    @cached_property
    def step(self) -> Any:
        """(weights, token, state, memory) to `Stepped`."""

        def step(token: tf.Tensor, state: Any, memory: Any) -> Stepped:
            logits, *rest = self.passes.step(token, state, memory)
            return Stepped(tf.nn.log_softmax(logits[:, 0]), *rest)

        def spec(tensor: tf.Tensor) -> tf.TensorSpec:
            # A size of 0 is a cache that starts empty and grows.
            return tf.TensorSpec([n or None for n in tensor.shape], tensor.dtype)

        memory, state = tf.nest.map_structure(spec, self.encode.outputs[:2])
        return self._trace(step, tf.TensorSpec([None], tf.int32), state, memory)

    @cached_property
    def check(self) -> tuple[float, ...]:
        return self_check.computed(self)

    def warm_up(self) -> None:
        """The check traces `encode` and `step`, and calls them: TensorFlow optimises at the first call."""
        _ = self.check

    @cached_property
    def look(self) -> Any:
        """(weights, source, fed) to each side's states and gates by layer, the context and the attention."""
        paths = {id(layer): path for path, layer in named_layers(self.model)}

        def look(source: tf.Tensor, fed: tf.Tensor) -> Any:
            *sides, handed = self.passes.look(source, fed)
            states = (
                {paths[id(way.layer)]: way.quantities for ways in s.traces for way in ways} for s in sides
            )
            return *states, tf.concat(handed, axis=1) if handed else None, sides[1].attention

        return self._trace(look, _IDS, _IDS)


_IDS = tf.TensorSpec([None, None], tf.int32)


def _kind(layer: keras.Layer) -> str:
    sizes = [getattr(layer, name) for name in ("units", "input_dim", "output_dim") if hasattr(layer, name)]
    return type(layer).__name__ + (f"({', '.join(map(str, sizes))})" if sizes else "")


def network_for(settings: Settings, facts: Facts) -> Network:
    arguments = build_arguments(settings, facts)
    if "steps" in arguments and not settings.architecture.own:  # the decoder repeats as often as it needs
        arguments["steps"] = 1
    return _network(settings.architecture, tuple(arguments.items()), settings.task_spec.same_length)


def network_of(run: Run) -> Network:
    """Refused unless today's code computes what the code that trained this run did."""
    network, task = network_for(run.settings, run.facts), run.settings.task_spec
    network.ordered(run.weights)
    if run.check and not self_check.agree(np.array(run.check), np.array(network.check)):
        raise Refusal(
            f"{network.architecture.file.name} does not compute what it did when this run was trained, "
            "so the answers would be wrong: put the code back as it was, or train again."
        )
    if own_code.is_own(task.name) and dataset.generate(run.settings).facts.digest != run.facts.digest:
        raise Refusal(
            f"{task.name} does not make the examples that this run was trained on: "
            "put the code back as it was, or train again."
        )
    return network


@lru_cache(maxsize=64)
def _network(
    architecture: Architecture, arguments: tuple[tuple[str, Any], ...], same_length: bool
) -> Network:
    return Network(architecture, dict(arguments), same_length)
