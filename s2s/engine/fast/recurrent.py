"""Keras's recurrent layers, computed by the scan, which also shows every state and gate on the way."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any, NamedTuple

import keras
import numpy as np
import tensorflow as tf

from s2s.engine.fast.cells import CELLS, State
from s2s.engine.fast.scan import scan, size_of


class Trace(NamedTuple):
    """Everything that one layer did, in the order of its input."""

    layer: keras.Layer
    last: State  # each (B, H)
    outputs: tf.Tensor  # (B, T, H)
    quantities: dict[str, tf.Tensor]  # the states and gates by name, each (B, T, H)


_traces: ContextVar[list[Trace] | None] = ContextVar("traces", default=None)


@contextmanager
def recording() -> Iterator[list[Trace]]:
    """Gathers the trace of each layer that is run inside it."""
    traces: list[Trace] = []
    token = _traces.set(traces)
    try:
        yield traces
    finally:
        _traces.reset(token)


def reproduces(layer: keras.Layer) -> bool:
    if type(layer) is keras.layers.Bidirectional:
        ways = (layer.forward_layer, layer.backward_layer)
        return layer.merge_mode == "concat" and not ways[0].go_backwards and all(map(reproduces, ways))
    if type(layer) not in CELLS:
        return False
    config = layer.get_config()
    usual = {"use_bias": True, "dropout": 0, "recurrent_dropout": 0, "stateful": False}
    return all(config[name] == value for name, value in (usual | CELLS[type(layer)].config).items())


def one_way(
    layer: keras.Layer,
    sequences: tf.Tensor,
    initial_state: Any = None,
    mask: Any = None,
    training: Any = None,
) -> Any:
    output, last = _results(layer, sequences, tf.nest.flatten(initial_state), mask)
    if layer.go_backwards and layer.return_sequences:  # Keras leaves these in the order that they were read
        output = tf.reverse(output, [1])
    return (output, *last) if layer.return_state else output


def two_way(
    layer: keras.Layer,
    sequences: tf.Tensor,
    initial_state: Any = None,
    mask: Any = None,
    training: Any = None,
) -> Any:
    states = initial_state or [None, None]
    half = len(states) // 2
    forward, forward_last = _results(layer.forward_layer, sequences, states[:half], mask)
    backward, backward_last = _results(layer.backward_layer, sequences, states[half:], mask)
    output = tf.concat([forward, backward], axis=-1)
    return (output, *forward_last, *backward_last) if layer.return_state else output


def _results(layer: keras.Layer, x: tf.Tensor, first: Sequence[Any], mask: Any) -> tuple[tf.Tensor, State]:
    mask = tf.nest.flatten(mask)[0]
    if mask is not None and np.all(tf.get_static_value(mask)):
        mask = None
    given = first[0] is not None
    trace = _run(layer, x, tuple(first) if given else None, mask)
    if (traces := _traces.get()) is not None:
        traces.append(trace)
    outputs, final = trace.outputs, trace.last[0]
    if mask is not None and (layer.zero_output_for_mask or given):
        # At a skipped step Keras gives zeros if asked to, and else its last output, which starts as zeros.
        begun = tf.cumsum(tf.cast(mask, tf.int32), axis=1, reverse=layer.go_backwards) > 0
        outputs = tf.where((mask if layer.zero_output_for_mask else begun)[..., None], outputs, 0.0)
        final = outputs[:, 0 if layer.go_backwards else -1]
    return outputs if layer.return_sequences else final, trace.last


def _run(layer: keras.Layer, x: tf.Tensor, state: State | None, mask: tf.Tensor | None) -> Trace:
    """`x` is (B, T, features). Steps where `mask` (B, T) is false leave the state as it was."""
    cell, units = CELLS[type(layer)], layer.cell.units

    def to_scan(x: tf.Tensor) -> tf.Tensor:
        x = tf.transpose(x, [1, 2, 0])
        return tf.reverse(x, [0]) if layer.go_backwards else x

    def from_scan(x: tf.Tensor) -> tf.Tensor:
        return tf.transpose(tf.reverse(x, [0]) if layer.go_backwards else x, [2, 0, 1])

    x = tf.cast(x, tf.float32)
    state = state or (tf.zeros((size_of(x, 0), units)),) * len(cell.states)
    weights = (layer.cell.kernel, layer.cell.recurrent_kernel, layer.cell.bias)
    matrix = cell.matrix(*map(tf.convert_to_tensor, weights))
    if x.shape[1] == 1 and mask is None:  # one step of decoding needs no loop
        sums = tf.matmul(tf.concat([x[:, 0], state[0]], axis=1), matrix[:-1]) + matrix[-1]
        last, gates = cell.forward(tf.transpose(tf.reshape(sums, (-1, cell.sums, units)), [1, 0, 2]), state)
        every = [part[:, None] for part in (*last, *gates)]
    else:
        mask = None if mask is None else to_scan(tf.cast(mask, tf.bool)[..., None])
        last, states, gates = scan(cell, to_scan(x), matrix, _transposed(state), mask)
        last, every = _transposed(last), [*map(from_scan, (*states, *gates))]
    return Trace(layer, last, every[0], dict(zip(cell.states + cell.gates, every, strict=False)))


def _transposed(state: State) -> State:
    return tuple(map(tf.transpose, state))
