"""A run's first weights: Keras's usual distributions, drawn by NumPy so that the seed alone fixes them."""

import numpy as np

from s2s.config.settings import Settings
from s2s.runs.run import Weights


def initial_weights(shapes: dict[str, tuple[int, ...]], settings: Settings) -> Weights:
    rng = np.random.default_rng(settings.seed)
    weights = {}
    for name, shape in shapes.items():
        layer, kind = name.rsplit("/", 1)
        if kind == "kernel":  # Glorot uniform
            values = rng.uniform(-1, 1, shape) * np.sqrt(6 / sum(shape))
        elif kind == "recurrent_kernel":  # orthogonal
            q, r = np.linalg.qr(rng.standard_normal(shape[::-1]))
            values = (q * np.sign(np.diag(r))).T
        elif kind == "embeddings":
            values = rng.uniform(-0.05, 0.05, shape)
        else:
            values = np.full(shape, float(kind == "gamma"))
            if settings.cell == "lstm" and f"{layer}/recurrent_kernel" in shapes:
                forget_bias = settings.architecture.decoder_forget_bias if layer.startswith("decoder") else 1
                values[settings.hidden : 2 * settings.hidden] = forget_bias
        weights[name] = np.ascontiguousarray(values, np.float32)
    return weights
