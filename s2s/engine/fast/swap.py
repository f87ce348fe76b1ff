"""Puts the quick versions in place, wherever a layer is set up in a way that they reproduce exactly."""

from collections.abc import Callable, Iterable
from functools import partial
from typing import Any

import keras

from s2s.engine.fast import layers, recurrent


def swap(operations: Iterable[keras.Operation]) -> None:
    """Only `call` is replaced, so Keras still sees to masks, and any other layer is left as it is."""
    for operation in operations:
        if quick := _quick_version(operation):
            operation.call = partial(quick, operation)


def _quick_version(operation: Any) -> Callable[..., Any] | None:
    if not isinstance(operation, keras.Layer):
        is_einsum = type(operation).__name__ == "Einsum" and operation.subscripts in layers.PRODUCTS
        return layers.einsum if is_einsum else None
    kind = type(operation)  # exactly, since a subclass may compute anything
    if operation.dtype_policy.name != "float32" or getattr(operation, "lora_enabled", False):
        return None
    if recurrent.reproduces(operation):
        return recurrent.two_way if kind is keras.layers.Bidirectional else recurrent.one_way
    if kind is keras.layers.Dropout and operation.noise_shape is None and operation.rate < 1:
        return layers.dropout
    if kind is keras.layers.Embedding and operation.input_dim <= layers.SMALL_VOCABULARY:
        return layers.embedding
    if kind is keras.layers.ReversibleEmbedding and operation.tie_weights:
        return None if operation.reverse_dtype or operation.logit_soft_cap else layers.reversible_embedding
    if kind is keras.layers.LayerNormalization and not operation.rms_scaling:
        return layers.layer_norm
    return {keras.layers.Dense: layers.dense, keras.layers.TimeDistributed: layers.time_distributed}.get(kind)
