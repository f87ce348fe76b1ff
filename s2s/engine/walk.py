"""A model's graph, run a call at a time with every value kept. For one input that is quicker than tracing."""

from collections.abc import Callable, Sequence
from typing import Any

import keras
import numpy as np
import tensorflow as tf

from s2s.engine.graph import FED, SOURCE, Call
from s2s.engine.network import Network, blamed
from s2s.engine.passes import Values

StandIn = Callable[[Call], Callable[..., Any] | None]


def walk(
    network: Network,
    weights: Sequence[tf.Tensor],
    source: np.ndarray,
    fed: Sequence[int],
    stand_in: StandIn = lambda call: None,
) -> Values:
    """`source` is (1, S). `stand_in` may give a function to call in place of a call's own operation."""
    graph = network.passes.graph
    values = {SOURCE: tf.cast(source, graph.dtypes[0]), FED: tf.cast([list(fed)], graph.dtypes[-1])}
    with network.using(weights), blamed(network.architecture):
        for call in graph.calls:
            args, kwargs = call.filled(values)
            if len(graph.dtypes) == 1 and isinstance(call.operation, keras.layers.RepeatVector):
                outputs = tf.repeat(args[0][:, None], len(fed), axis=1)  # as often as the output needs
            else:
                outputs = (stand_in(call) or call.operation)(*args, **kwargs)
            values.update(zip(call.outputs, tf.nest.flatten(outputs), strict=False))
    return values
