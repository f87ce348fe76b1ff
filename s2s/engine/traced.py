"""A function traced once, and then called as cheaply as TensorFlow allows."""

from collections.abc import Callable
from contextlib import AbstractContextManager
from functools import partial
from typing import Any

import tensorflow as tf


class Traced:
    def __init__(
        self,
        function: Callable[..., Any],
        *specs: Any,
        compiled: bool,
        inline: bool,
        guard: Callable[[], AbstractContextManager[None]],
    ) -> None:
        """`guard` surrounds the tracing and every call, to say whose fault an exception is.

        `inline` runs the graph in the caller's thread, which is quicker for a chain of small operations.
        A loop inside a loop would then wait for ever.
        """
        self._guard = guard
        self._executor = partial(tf.experimental.function_executor_type, "SINGLE_THREADED_EXECUTOR" * inline)
        traceable = tf.function(function, autograph=False, jit_compile=compiled)
        with guard(), self._executor():
            self._graph = traceable.get_concrete_function(*specs)
        self.specs, self.outputs = specs, self._graph.structured_outputs

    def __call__(self, *arguments: Any) -> Any:
        # The public call checks every argument against its spec, which takes longer than a step of decoding.
        parts = (part for part in tf.nest.flatten(arguments) if part is not None)
        tensors = [part if isinstance(part, tf.Tensor) else tf.constant(part) for part in parts]
        with self._guard(), self._executor():
            return self._graph._call_flat(tensors, self._graph.captured_inputs)
