"""One Keras graph, run three ways: whole for training, a token at a time for decoding, and to look inside.

The calls that depend on `fed` are the decoder, and the rest are the encoder. Any model can be decoded by
running it again on the whole output so far. An incremental one runs its decoder on the newest token alone,
and three kinds of call then remember the earlier ones: a layer that takes `initial_state`, a cumulative sum
over time, and an Identity named `cached_...`, whose second to last axis is time.

A decoder-only model joins the source and `fed` into one sequence. It is run on the source with nothing fed,
which fills its caches, and then on each token with no source.
"""

import inspect
from typing import Any, NamedTuple

import keras
import numpy as np
import tensorflow as tf

from s2s.engine.fast.recurrent import Trace, recording
from s2s.engine.fast.scan import size_of
from s2s.engine.graph import FED, SOURCE, Call, Graph

Values = dict[int, Any]  # tensors, by slot
OWN = -2  # in `fed`, in place of a true token: the model is fed the one that it chose
ATTENTION = (keras.layers.Attention, keras.layers.MultiHeadAttention)


class Encoded(NamedTuple):
    memory: Values  # what the decoder may look at, and never changes; batch first
    state: dict[int, list[tf.Tensor]]  # what it starts from, by the slot of the call that carries it
    top: tf.Tensor | None = None  # (B, S, H or 2H): the top layer's state at each position


class Decoded(NamedTuple):
    logits: tf.Tensor  # (B, T, V)
    state: dict[int, list[tf.Tensor]]
    attention: tf.Tensor | None  # (B, layers, heads, T, S)
    top: tf.Tensor | None  # (B, T, H): the top layer's state at each step


class Seen(NamedTuple):
    """What one side computed on the way."""

    traces: list[list[Trace]]  # for each recurrent layer, one or both directions
    attention: tf.Tensor | None
    top: tf.Tensor | None
    last: dict[int, list[tf.Tensor]]  # the state to go on from


class Passes:
    def __init__(self, model: keras.Model, incremental: bool, padding: int, decoder_only: bool) -> None:
        self.model, self.graph, self.incremental, self.padding = model, Graph(model), incremental, padding
        self.decoder_only = decoder_only
        self.encoder: list[Call] = []
        self.decoder: list[Call] = []
        self._of_decoder = {FED}
        for call in self.graph.calls:
            if self._repeats(call) or self._of_decoder.intersection(call.inputs):
                self._of_decoder.update(call.outputs)
            (self.decoder if call.outputs[0] in self._of_decoder else self.encoder).append(call)
        read = {slot for call in self.decoder for slot in call.inputs} | {self.graph.output}
        self._memory = sorted(read - self._of_decoder) if incremental else [SOURCE]

    def encode(self, source: tf.Tensor, training: bool = False, padded: bool = True) -> Encoded:
        values = {SOURCE: tf.cast(source, self.graph.dtypes[SOURCE])}
        top = self._run(self.encoder, values, training=training, padded=padded).top
        batch = size_of(source, 0)
        if self.incremental and self.decoder:
            state = {call.outputs[0]: self._first_state(call, values, batch) for call in self.decoder}
        else:
            state = {FED: [tf.zeros((batch, 0), tf.int32)]}
        state = {slot: parts for slot, parts in state.items() if parts}
        if self.decoder_only:
            seen = self._run(self.decoder, values | {FED: tf.zeros((batch, 0), tf.int32)}, state)
            return Encoded({SOURCE: values[SOURCE]}, seen.last, seen.top)
        return Encoded({slot: values[slot] for slot in self._memory}, state, top)

    def step(self, token: tf.Tensor, state: Any, memory: Values) -> Decoded:
        """One more token (B,). Every result has a time axis of length one."""
        if self.decoder_only:
            self._run(self.encoder, values := {SOURCE: memory[SOURCE][:, :0]})
            decoded = self._decode(token[:, None], state, values)
            return decoded._replace(attention=_on_source(decoded.attention, memory[SOURCE], token[:, None]))
        if self.incremental and self.decoder:
            return self._decode(token[:, None], state, memory)
        fed, values = tf.concat([state[FED][0], token[:, None]], axis=1), dict(memory)
        if not self.incremental:  # masks travel with Keras's tensors, so none is kept from an earlier run
            self._run(self.encoder, values)
        logits, _, attention, top = self._decode(fed, {}, values)
        now = tf.shape(fed)[1:] - 1  # a labeller has every output already, and only hands them out
        return Decoded(
            tf.gather(logits, now, axis=1),
            {FED: [fed]},
            None if attention is None else tf.gather(attention, now, axis=3),
            None if top is None else tf.gather(top, now, axis=1),
        )

    def unroll(self, source: tf.Tensor, fed: tf.Tensor, padded: bool, own_feed: bool) -> tf.Tensor:
        """The logits (B, T, V) that are trained; `fed` is the true target, shifted right by one.

        With `own_feed` it may hold OWN. No gradient passes through a choice, so the model chooses first,
        and then trains on its choices in one pass.
        """
        steps_alike = self.incremental and not any(_is_cache(call.operation) for call in self.decoder)
        if own_feed and not steps_alike:  # XLA cannot loop over a state that grows
            fed = self._chosen_in_passes(source, fed)
        if not self.incremental and len(self.graph.dtypes) > 1:
            return self.model((source, fed), training=True)
        if self.decoder_only or not self.incremental:
            return self._whole(source, fed, training=True)
        memory, state, _ = self.encode(source, True, padded)
        if own_feed and steps_alike:
            fed = self._chosen_in_steps(fed, state, memory)
        return self._decode(fed, {}, memory, training=True).logits

    def look(self, source: tf.Tensor, fed: tf.Tensor) -> tuple[Seen, Seen, list[tf.Tensor]]:
        """What the encoder and the decoder computed, and the vectors that the one hands the other."""
        values = {SOURCE: tf.cast(source, self.graph.dtypes[0]), FED: tf.cast(fed, self.graph.dtypes[-1])}
        encoder, decoder = self._run(self.encoder, values), self._run(self.decoder, values)
        if self.decoder_only:
            decoder = decoder._replace(attention=_on_source(decoder.attention, source, fed))
        handed = [
            values[slot]
            for call in self.decoder
            if isinstance(call.operation, keras.layers.RNN | keras.layers.RepeatVector)
            for slot in call.inputs
            if slot not in self._of_decoder
            and values[slot].dtype.is_floating
            and values[slot].shape.rank == 2
        ]
        return encoder, decoder, handed

    def hands_over_only_vectors(self) -> bool:
        shapes = {
            slot: shape
            for call in self.encoder
            for slot, shape in zip(call.outputs, call.shapes, strict=True)
        }
        read = {slot for call in self.decoder for slot in call.inputs} - self._of_decoder
        return all(slot in shapes and None not in shapes[slot][1:] for slot in read)

    def _chosen_in_steps(self, fed: tf.Tensor, state: Any, memory: Values) -> tf.Tensor:
        state, memory = tf.nest.map_structure(tf.stop_gradient, (state, memory))

        def choose(before: tuple[tf.Tensor, Any], given: tf.Tensor) -> tuple[tf.Tensor, Any]:
            decoded = self.step(*before, memory)
            return _filled_in(given, decoded.logits[:, 0]), decoded.state

        later, _ = tf.scan(choose, tf.transpose(tf.roll(fed, -1, axis=1)), (fed[:, 0], state))  # (T, B)
        return tf.concat([fed[:, :1], tf.transpose(later)[:, :-1]], axis=1)

    def _chosen_in_passes(self, source: tf.Tensor, fed: tf.Tensor) -> tf.Tensor:
        """Each pass over the whole output settles at least one more choice, until none changes."""

        def choose(_: tf.Tensor, now: tf.Tensor) -> tuple[tf.Tensor, tf.Tensor]:
            later = _filled_in(fed[:, 1:], self._whole(source, now, training=False)[:, :-1])
            return now, tf.ensure_shape(tf.concat([fed[:, :1], later], axis=1), fed.shape)

        return tf.while_loop(
            lambda before, now: tf.reduce_any(before != now),
            choose,
            (fed, tf.where(fed == OWN, 0, fed)),
            maximum_iterations=fed.shape[1],
        )[1]

    def _whole(self, source: tf.Tensor, fed: tf.Tensor, training: bool) -> tf.Tensor:
        self._run(
            self.encoder, values := {SOURCE: tf.cast(source, self.graph.dtypes[SOURCE])}, training=training
        )
        return self._decode(fed, {}, values, training).logits

    def _decode(self, fed: tf.Tensor, state: Any, memory: Values, training: bool = False) -> Decoded:
        values = memory | {FED: tf.cast(fed, self.graph.dtypes[-1])}
        seen = self._run(self.decoder, values, state, training)
        return Decoded(values[self.graph.output], seen.last, seen.attention, seen.top)

    def _run(
        self, calls: list[Call], values: Values, state: Any = (), training: bool = False, padded: bool = True
    ) -> Seen:
        """Adds each call's outputs to `values`."""
        traces, maps, top, last = [], [], None, {}
        for call in calls:
            operation, slot, (args, kwargs) = call.operation, call.outputs[0], call.filled(values)
            if getattr(operation, "_call_has_training_arg", False):
                kwargs["training"] = training
            if looks := isinstance(operation, ATTENTION) and self._reads_source(call):
                kwargs["return_attention_scores"] = True
            if slot in state and _takes_state(operation):
                kwargs["initial_state"] = state[slot]
            with recording() as recorded:
                if self._repeats(call):
                    outputs = [args[0][:, None] + tf.zeros_like(values[FED], tf.float32)[..., None]]
                elif not padded and self._finds_padding(call):
                    outputs = [tf.constant(np.ones(values[SOURCE].shape, bool))]
                else:
                    outputs = tf.nest.flatten(operation(*args, **kwargs))
            if slot in state:
                outputs[0], last[slot] = _carried(operation, outputs, state[slot], recorded)
            values.update(zip(call.outputs, outputs, strict=False))
            if looks or operation.name == ("self_weights" if self.decoder_only else "source_weights"):
                maps.append(outputs[-1] if outputs[-1].shape.rank == 4 else outputs[-1][:, None])
            sequence = outputs[0] if outputs[0].shape.rank == 3 else None
            if isinstance(operation, keras.layers.RNN | keras.layers.Bidirectional):
                traces.append(recorded)
                top = tf.concat([way.outputs for way in recorded], axis=-1) if recorded else sequence
            elif isinstance(operation, keras.layers.LayerNormalization) and not traces:
                top = sequence
        maps = [each for each in maps if each.shape[1] == maps[-1].shape[1]]  # with as many heads
        return Seen(traces, tf.stack(maps, axis=1) if maps else None, top, last)

    def _first_state(self, call: Call, values: Values, batch: Any) -> list[tf.Tensor]:
        operation, shape = call.operation, call.shapes[0]
        if _takes_state(operation):
            if given := call.arguments[1].get("initial_state"):
                return [values[slot.number] for slot in tf.nest.flatten(given)]
            recurrent = isinstance(operation, keras.layers.RNN)
            sizes = operation.state_size if recurrent else [each[-1] for each in call.shapes[1:]]
            return [tf.zeros((batch, size)) for size in sizes]
        if _is_cache(operation):
            return [tf.zeros((batch, *shape[1:-2], 0, shape[-1]))]
        sums_over_time = type(operation).__name__ == "Cumsum" and operation.axis == 1
        return [tf.zeros((batch, 1, *shape[2:]))] if sums_over_time else []

    def _repeats(self, call: Call) -> bool:
        """A model that takes no `fed` has its vector repeated as often as the output needs."""
        return len(self.graph.dtypes) == 1 and isinstance(call.operation, keras.layers.RepeatVector)

    def _finds_padding(self, call: Call) -> bool:
        compares = type(call.operation).__name__ == "NotEqual" and call.inputs == (SOURCE,)
        return compares and np.array_equal(call.arguments[0][-1], self.padding)

    def _reads_source(self, call: Call) -> bool:
        return call.inputs[0] in self._of_decoder and call.inputs[1] not in self._of_decoder


def _filled_in(given: tf.Tensor, logits: tf.Tensor) -> tf.Tensor:
    return tf.where(given == OWN, tf.argmax(logits, axis=-1, output_type=tf.int32), given)


def _on_source(attention: tf.Tensor, source: tf.Tensor, fed: tf.Tensor) -> tf.Tensor:
    """Of a joined sequence's weights, those from `fed` to the source. The rest of a row is on the output."""
    return attention[..., -size_of(fed, 1) :, : size_of(source, 1)]


def _takes_state(operation: Any) -> bool:
    return (
        isinstance(operation, keras.Layer) and "initial_state" in inspect.signature(operation.call).parameters
    )


def _is_cache(operation: Any) -> bool:
    return isinstance(operation, keras.layers.Identity) and operation.name.startswith("cached_")


def _carried(
    operation: Any, outputs: list[tf.Tensor], before: list[tf.Tensor], traces: list[Trace]
) -> tuple[tf.Tensor, list[tf.Tensor]]:
    """The output of a call that remembers, and what it hands to the next step."""
    if _takes_state(operation):
        return outputs[0], outputs[1:] or list(traces[0].last)
    if _is_cache(operation):
        whole = tf.concat([before[0], outputs[0]], axis=-2)
        return whole, [whole]
    sums = before[0] + outputs[0]
    return sums, [sums if sums.shape[1] == 1 else sums[:, -1, None]]
