"""A function traced once, and then called as cheaply as TensorFlow allows."""

from collections.abc import Callable
from contextlib import AbstractContextManager
from functools import partial
from typing import Any

import tensorflow as tf

# These graphs are chains of small operations, so scheduling them over threads costs more than they do.
_in_this_thread = partial(tf.experimental.function_executor_type, "SINGLE_THREADED_EXECUTOR")


class Traced:
    def __init__(
        self,
        function: Callable[..., Any],
        *specs: Any,
        compiled: bool,
        guard: Callable[[], AbstractContextManager[None]],
    ) -> None:
        """`guard` surrounds the tracing and every call, to say whose fault an exception is."""
        self._guard = guard
        traceable = tf.function(function, autograph=False, jit_compile=compiled)
        with guard(), _in_this_thread():
            self._graph = traceable.get_concrete_function(*specs)
        self.specs, self.outputs = specs, self._graph.structured_outputs

    def __call__(self, *arguments: Any) -> Any:
        # The public call checks every argument against its spec, which takes longer than a step of decoding.
        parts = (part for part in tf.nest.flatten(arguments) if part is not None)
        tensors = [part if isinstance(part, tf.Tensor) else tf.constant(part) for part in parts]
        with self._guard(), _in_this_thread():
            return self._graph._call_flat(tensors, self._graph.captured_inputs)
