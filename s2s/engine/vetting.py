"""Trying a user's model before it is trained. Each usual mistake gets a sentence that says how to mend it."""

from typing import TYPE_CHECKING, Any

import numpy as np
import tensorflow as tf

from s2s.engine.self_check import ROWS, agree, made_up_tokens, made_up_weights
from s2s.errors import Refusal

if TYPE_CHECKING:
    from s2s.engine.network import Network

S, T = 7, 5


def vet(network: Network, same_length: bool) -> None:
    if mistake := _in_the_layers(network, same_length) or _in_the_results(network, same_length):
        raise Refusal(f"{network.architecture.name}: {mistake}.")


def _in_the_layers(network: Network, same_length: bool) -> str:
    model = network.model
    inputs = getattr(model, "inputs", None) or ()
    if inputs and [len(each.shape) for each in inputs] != [2, 2]:
        return "the model must take two inputs, (source, fed), each of token numbers with the shape (None,)"
    if any(each.shape != (None, None) for each in inputs):
        return "sources and outputs come in any length, so make each input with keras.Input((None,))"
    if len(getattr(model, "outputs", None) or [None]) > 1:
        return "the model must have one output, the logits"
    if not network.variables:
        return "the model has no weights to train"
    if same_length and any(getattr(layer, "mask_zero", False) for layer in model._flatten_layers()):
        return "on this task 0 is a digit and not padding, so mask_zero=True would hide it: leave that out"
    return ""


def _in_the_results(network: Network, same_length: bool) -> str:
    source_symbols, fed_symbols, symbols, *_ = network.arguments.values()
    source, fed = made_up_tokens(source_symbols, S), made_up_tokens(fed_symbols, T)
    weights, seed = made_up_weights(network), tf.constant([1, 0], tf.int64)

    def run(source: np.ndarray, fed: np.ndarray, training: bool = False) -> tuple[np.ndarray, Any]:
        with network.using(weights, seed) as scope:
            scope.collect_losses = True
            return np.array(network.model((tf.constant(source), tf.constant(fed)), training=training)), scope

    logits, (trained, scope) = run(source, fed)[0], run(source, fed, True)
    if logits.shape not in [(ROWS, T, symbols)] + [(ROWS, S, symbols)] * same_length:
        return (
            f"for {ROWS} sources of {S} tokens and {T} fed tokens the output has the shape {logits.shape}, "
            f"and must have {(ROWS, T, symbols)}: a score for each of target_symbols at each fed position "
            "(does the decoder have return_sequences=True?)"
        )
    if (logits >= 0).all() and np.allclose(logits.sum(axis=-1), 1, atol=1e-4):
        return (
            "the model ends in a softmax, but the lab applies that itself: take it off, and return the logits"
        )
    if len(scope.state_mapping) > len(weights) + len(network.seeds):
        return (
            "a layer keeps a state that gradients do not train, as BatchNormalization and stateful=True do, "
            "and a run has no place for it: use LayerNormalization, or a layer without one"
        )
    if scope.losses or any(each.regularizer or each.constraint for each in network.variables.values()):
        return (
            "the lab's trainer applies no regularizer, constraint or added loss: use --weight-decay instead"
        )
    if not (agree(logits, run(source, fed)[0]) and agree(trained, run(source, fed, True)[0])):
        return (
            "the same input gave two outputs: draw noise from a keras.random.SeedGenerator that a layer owns"
        )
    if not all(agree(logits[:, :t], run(source, fed[:, :t])[0][:, :t]) for t in (2, T - 1)):
        return (
            "an output depends on later fed tokens, so the decoder can see the token that it is asked for, "
            "and would only learn to copy it: read fed one way, or give attention use_causal_mask=True"
        )
    if not agree(logits[:1], run(source[:1], fed[:1])[0]):
        return "one sequence's output depends on the others in its batch: check each axis= and reshape"
    return ""
