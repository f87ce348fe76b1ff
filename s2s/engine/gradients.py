"""How much of one output's gradient reaches each earlier state, by backpropagation through time."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

import keras
import numpy as np
import tensorflow as tf

from s2s.data.dataset import Dataset
from s2s.data.internals import Reach
from s2s.engine.fast.recurrent import reproduces
from s2s.engine.graph import Call
from s2s.engine.initial import initial_weights
from s2s.engine.inspection import Probe
from s2s.engine.network import Network, network_for
from s2s.engine.walk import walk
from s2s.errors import Refusal
from s2s.runs.run import Run

MOST_STEPS = 128  # on each side
Steps = dict[int, list[tf.Tensor]]  # by position: the states of every layer and direction there


def reach(run: Run, data: Dataset | None, source: str, step: int = -1, untrained: str | None = None) -> Reach:
    """Of the loss at one output (from 0), with the true answer fed, or the run's own where none is known.

    With `untrained`, the weights are those that training starts from, with that cell ("" for the run's own).
    """
    probe = Probe(run, data, source)
    targets = (
        probe.decoder.search(probe.encoded, probe.limits).best()[0] if probe.truth is None else probe.truth
    )
    if max(len(probe.source), len(targets)) > MOST_STEPS:
        raise Refusal(f"The gradient is followed through at most {MOST_STEPS} tokens: use a shorter input.")
    network, weights = probe.decoder.network, probe.decoder.weights
    if untrained is not None:
        network = network_for(replace(run.settings, cell=untrained or run.settings.cell), run.facts)
        weights = [*map(tf.constant, network.ordered(initial_weights(network, run.settings.seed)))]
    step = min(step, len(targets) - 1) % len(targets)
    fed = [probe.decoder.start, *targets[:step]]
    encoder, decoder = _sizes(network, weights, probe.ids, fed, targets[step])
    sizes = (encoder + decoder if network.passes.decoder else encoder[: step + 1])[::-1]
    if not sizes or not sizes[0] > 0:
        raise Refusal("This output's gradient reaches no recurrent state.")
    return Reach(tuple(size / sizes[0] for size in sizes), len(decoder), len(targets))


def _sizes(
    network: Network, weights: Sequence[tf.Tensor], source: np.ndarray, fed: Sequence[int], target: int
) -> tuple[list[float], list[float]]:
    """The norm of the last output's gradient at each step of the encoder, and of the decoder."""
    sides: tuple[Steps, Steps] = defaultdict(list), defaultdict(list)

    def stand_in(call: Call) -> Callable[..., Any] | None:
        if isinstance(call.operation, keras.Layer) and reproduces(call.operation):
            run = _two_way if isinstance(call.operation, keras.layers.Bidirectional) else _one_way
            return partial(run, call.operation, tape, sides[call in network.passes.decoder])
        return None

    with tf.GradientTape(watch_accessed_variables=False) as tape:
        logits = walk(network, weights, source, fed, stand_in)[network.passes.graph.output][0, len(fed) - 1]
    states = [[side[position] for position in sorted(side)] for side in sides]
    gradients = tape.gradient(logits, states, _direction(logits.numpy(), target), "zero")
    encoder, decoder = (
        [float(np.linalg.norm(np.concatenate(parts, axis=1).astype(float))) for parts in side]
        for side in gradients
    )
    return encoder, decoder


def _direction(logits: np.ndarray, target: int) -> tf.Tensor:
    """The loss's gradient at the logits, divided by 1 - p: for a sure model it would round to nothing."""
    others = np.where(np.arange(len(logits)) == target, -np.inf, logits.astype(float))
    direction = np.exp(others - np.logaddexp.reduce(others))
    if target >= 0:  # an unknown token has no logit
        direction[target] = -1
    return tf.constant(direction, tf.float32)


def _one_way(
    layer: keras.Layer,
    tape: tf.GradientTape,
    steps: Steps,
    sequences: tf.Tensor,
    initial_state: Any = None,
    mask: Any = None,
    training: Any = None,
) -> list[tf.Tensor]:
    """As the layer itself, for a batch of one, with each state in the open."""
    inputs, mask = tf.unstack(tf.cast(sequences, tf.float32), axis=1), tf.nest.flatten(mask)[0]
    read = np.ones(len(inputs), bool) if mask is None else mask.numpy()[0]
    output = blank = tf.zeros((1, layer.cell.units))
    state = tf.nest.flatten(initial_state) if initial_state is not None else [blank] * len(layer.state_size)
    outputs = []
    for position in range(len(inputs))[:: -1 if layer.go_backwards else 1]:
        if read[position]:
            # Copies, so that an LSTM's cell state is not counted again through its hidden state.
            state = [
                tf.identity(part) for part in tf.nest.flatten(layer.cell.call(inputs[position], state)[1])
            ]
            tape.watch(state)
            steps[position] += state
        output = state[0] if read[position] else blank if layer.zero_output_for_mask else output
        outputs.append(output)
    return [tf.stack(outputs, axis=1) if layer.return_sequences else output, *state]


def _two_way(
    layer: keras.Layer,
    tape: tf.GradientTape,
    steps: Steps,
    sequences: tf.Tensor,
    initial_state: Any = None,
    mask: Any = None,
    training: Any = None,
) -> list[tf.Tensor]:
    half = len(initial_state or ()) // 2
    first = (initial_state[:half], initial_state[half:]) if half else (None, None)
    forward, *forward_last = _one_way(layer.forward_layer, tape, steps, sequences, first[0], mask)
    backward, *backward_last = _one_way(layer.backward_layer, tape, steps, sequences, first[1], mask)
    backward = tf.reverse(backward, [1]) if layer.return_sequences else backward
    return [tf.concat([forward, backward], axis=-1), *forward_last, *backward_last]
