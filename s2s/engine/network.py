"""A Keras model as a function of its weights, so that every run of one shape shares what was traced."""

import math
import pkgutil
from collections.abc import Callable, Iterator, Sequence
from functools import cached_property, lru_cache
from typing import Any

import keras
import numpy as np
import tensorflow as tf

from s2s.config.settings import Settings, structure
from s2s.data.dataset import Facts
from s2s.engine.traced import Traced
from s2s.errors import Refusal
from s2s.models.base import Seq2Seq, Sizes
from s2s.runs.run import Layer, Run, Weights


def sizes_of(settings: Settings, facts: Facts) -> Sizes:
    target = len(facts.target_vocabulary)
    steps = facts.longest_target + facts.target_vocabulary.marks
    return Sizes(len(facts.source_vocabulary), max(target, facts.start_token(settings) + 1), target, steps)


def build(settings: Settings, sizes: Sizes) -> Seq2Seq:
    model = pkgutil.resolve_name(settings.architecture.path)(settings, sizes)
    one_token = tf.zeros((1, 1), tf.int32)
    memory, state, _ = model.encode(one_token, None)  # Keras makes a layer's weights at its first call
    model.step(one_token[0], state, memory)
    return model


def _walk(layer: keras.Layer, path: str = "") -> Iterator[tuple[str, keras.Layer]]:
    for child in layer._flatten_layers(include_self=False, recursive=False):
        yield path + child.name, child
        yield from _walk(child, f"{path}{child.name}/")


def named_variables(model: Seq2Seq) -> dict[str, keras.Variable]:
    """Names come from the model's own structure; Keras's paths vary with what was built before."""
    return {f"{path}/{v.name}": v for path, layer in _walk(model) for v in layer._trainable_variables}


class Network:
    def __init__(self, settings: Settings, sizes: Sizes) -> None:
        self.model = build(settings, sizes)
        self.variables = named_variables(self.model)
        self.shapes = {name: tuple(variable.shape) for name, variable in self.variables.items()}
        self.counts = [math.prod(shape) for shape in self.shapes.values()]
        self.weight_specs = [tf.TensorSpec(shape) for shape in self.shapes.values()]

    def using(self, weights: Sequence[tf.Tensor], seed: tf.Tensor | None = None) -> keras.StatelessScope:
        """Inside this scope the model computes with `weights`, and its dropout follows `seed` (2,)."""
        values = list(zip(self.variables.values(), weights, strict=True))
        if seed is not None:
            generators = self.model.non_trainable_variables
            values += [
                (state, seed + tf.constant([0, n << 8], tf.int64)) for n, state in enumerate(generators)
            ]
        return keras.StatelessScope(values)

    def ordered(self, weights: Weights) -> list[np.ndarray]:
        if {name: array.shape for name, array in weights.items()} != self.shapes:
            raise Refusal("This run's weights do not fit the model that its settings describe.")
        return [weights[name] for name in self.shapes]

    def flatten(self, weights: Weights) -> np.ndarray:
        return np.concatenate([array.ravel() for array in self.ordered(weights)])

    def unflatten(self, flat: np.ndarray) -> Weights:
        parts = np.split(flat, np.cumsum(self.counts)[:-1])
        return {name: part.reshape(self.shapes[name]) for name, part in zip(self.shapes, parts, strict=True)}

    @cached_property
    def layers(self) -> tuple[Layer, ...]:
        rows: list[Layer] = []
        for path, layer in _walk(self.model):
            kind = (
                "RepeatVector" if isinstance(layer, keras.layers.RepeatVector) else getattr(layer, "kind", "")
            )
            if kind and not any(path.startswith(f"{row.name}/") for row in rows):
                rows.append(Layer(path, kind, sum(math.prod(v.shape) for v in layer.trainable_weights)))
        return tuple(sorted(rows, key=lambda row: row.name == "scores"))

    def _trace(self, function: Callable[..., Any], *specs: Any) -> Any:
        def with_weights(weights: list[tf.Tensor], *inputs: Any) -> Any:
            with self.using(weights):
                return function(*inputs)

        return Traced(with_weights, self.weight_specs, *specs)

    @cached_property
    def encode(self) -> Any:
        """(weights, source, mask) to (memory, state), for any batch and length."""
        return self._trace(lambda source, mask: self.model.encode(source, mask)[:2], _IDS, _MASK)

    @cached_property
    def step(self) -> Any:
        """(weights, token, state, memory) to (log-probabilities, state, attention or None)."""

        def step(token: tf.Tensor, state: Any, memory: Any) -> Any:
            decoded = self.model.step(token, state, memory)
            return tf.nn.log_softmax(decoded.logits[:, 0]), decoded.state, decoded.attention

        def spec(tensor: tf.Tensor | None) -> tf.TensorSpec | None:
            # A size of 0 is a cache that starts empty and grows.
            return None if tensor is None else tf.TensorSpec([n or None for n in tensor.shape], tensor.dtype)

        memory, state = tf.nest.map_structure(spec, self.encode.outputs)
        return self._trace(step, tf.TensorSpec([None], tf.int32), state, memory)

    def warm_up(self) -> None:
        """Trace `encode` and `step`, and call each once: TensorFlow optimises them at the first call."""
        weights = [np.zeros(shape, np.float32) for shape in self.shapes.values()]
        token = np.zeros(1, np.int32)
        memory, state = self.encode(weights, token[None], np.ones((1, 1), bool))
        self.step(weights, token, state, memory)

    @cached_property
    def look(self) -> Any:
        """(weights, source, fed) to everything that the encoder and the decoder computed on the way."""

        def look(source: tf.Tensor, fed: tf.Tensor) -> Any:
            encoded = self.model.encode(source, None)
            return encoded, self.model.decode(fed, encoded.state, encoded.memory)

        return self._trace(look, _IDS, _IDS)


_IDS, _MASK = tf.TensorSpec([None, None], tf.int32), tf.TensorSpec([None, None], tf.bool)


def with_weights(run: Run) -> Seq2Seq:
    """A model of its own, holding a copy of the run's weights."""
    network = Network(run.settings, sizes_of(run.settings, run.facts))
    for variable, array in zip(network.variables.values(), network.ordered(run.weights), strict=True):
        variable.assign(array)
    return network.model


def network_for(settings: Settings, facts: Facts) -> Network:
    return _network(structure(settings), sizes_of(settings, facts)._replace(steps=1))


_network = lru_cache(maxsize=64)(Network)
