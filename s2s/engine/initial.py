"""A run's first weights: what its layers' own initialisers give, from the run's seed."""

from typing import Any

import keras
import numpy as np

from s2s.engine.network import Network
from s2s.runs.run import Weights

CONSTANT = (keras.initializers.Zeros, keras.initializers.Ones)


def initial_weights(network: Network, seed: int) -> Weights:
    """NumPy draws Keras's usual distributions many times quicker than the model can be built again."""
    rng = np.random.default_rng(seed)
    drawn = {name: _draw(*each, rng) for name, each in network.owners.items()}
    weights = {name: values for name, values in drawn.items() if values is not None}
    if network.architecture.own or len(weights) < len(drawn):  # a user's `build` may set weights itself
        weights = {name: variable.numpy() for name, variable in network.built_again(seed).items()}
    return {name: np.ascontiguousarray(weights[name], np.float32) for name in network.shapes}


def _draw(layer: keras.Layer, variable: keras.Variable, rng: np.random.Generator) -> np.ndarray | None:
    name, shape = variable.name.replace("recurrent_kernel", "recurrent"), variable.shape
    initializer: Any = getattr(layer, f"{name}_initializer", None)
    kind = type(initializer)
    if kind is keras.initializers.GlorotUniform and len(shape) == 2:
        return rng.uniform(-1, 1, shape) * np.sqrt(6 / sum(shape))
    if kind is keras.initializers.Orthogonal and len(shape) == 2 and shape[0] <= shape[1]:
        q, r = np.linalg.qr(rng.standard_normal(shape[::-1]))
        return initializer.gain * (q * np.sign(np.diag(r))).T
    if kind is keras.initializers.RandomUniform:
        return np.asarray(rng.uniform(initializer.minval, initializer.maxval, shape))
    return variable.numpy() if kind in CONSTANT else None
