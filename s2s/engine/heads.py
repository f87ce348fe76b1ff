"""Multi-head attention, opened: each head's queries, keys, values and weights, and turning a head off.

Two forms are found in a model's graph: Keras's own layer, and the one written out in models/transformer.py,
which is a softmax named `..._weights` between two einsums, and then a Dense layer that merges the heads.
"""

import math
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from typing import Any, NamedTuple

import keras
import numpy as np

from s2s.data.dataset import Dataset
from s2s.data.internals import Attention, Head, Opened
from s2s.data.vocabulary import MARKS, PAD
from s2s.engine.graph import Call, Graph
from s2s.engine.inspection import Probe
from s2s.engine.network import Network, network_of
from s2s.engine.passes import Values
from s2s.engine.walk import walk
from s2s.errors import Refusal
from s2s.runs.run import Arrays, Run

MOST_WEIGHTS = 4_000_000  # of attention, in all heads together
MASKED = -1e8  # a score below this was put there by a mask


class Parts(NamedTuple):
    queries: np.ndarray  # (N, T, D)
    keys: np.ndarray  # (N, S, D)
    values: np.ndarray  # (N, S, D)
    allowed: np.ndarray  # (T, S)
    weights: np.ndarray  # (N, T, S)


class Site(NamedTuple):
    """Where in a graph one layer's attention is."""

    kind: str
    heads: int
    asks: Call  # its first input holds the queries, or what they are made from
    merge: keras.Layer  # its kernel has a block of rows for each head
    parts: Callable[[Values], Parts]  # to call while the model has the run's weights


def sites(network: Network) -> list[Site]:
    passes, found = network.passes, []
    of_decoder = {slot for call in passes.decoder for slot in call.outputs}

    def kind(call: Call) -> str:
        asks, answers = (slot in of_decoder for slot in call.inputs[:2])
        return "decoder" if answers else "cross" if asks else "encoder"

    for call in passes.graph.calls:
        layer = call.operation
        if type(layer) is keras.layers.MultiHeadAttention and len(call.shapes[0]) == 3:
            found.append(Site(kind(call), layer.num_heads, call, layer.output_dense, partial(_stock, call)))
        elif type(layer) is keras.layers.Softmax and layer.name.endswith("_weights"):
            match, read = before(passes.graph, call, "Einsum"), after(passes.graph, call, "Einsum")
            merge = read and after(passes.graph, read, "Dense")
            if match and read and merge and len(call.shapes[0]) == 4 and (heads := call.shapes[0][1]):
                parts = partial(_written_out, match, call, read)
                found.append(Site(kind(match), heads, match, merge.operation, parts))
    return found


def before(graph: Graph, call: Call, kind: str) -> Call | None:
    """The latest call of this kind that this one depends on."""
    needed = set(call.inputs)
    for each in reversed(graph.calls):
        if needed.intersection(each.outputs):
            if type(each.operation).__name__ == kind:
                return each
            needed.update(each.inputs)
    return None


def after(graph: Graph, call: Call, kind: str) -> Call | None:
    """The first call of this kind that depends on this one."""
    made = set(call.outputs)
    for each in graph.calls:
        if made.intersection(each.inputs):
            if type(each.operation).__name__ == kind:
                return each
            made.update(each.outputs)
    return None


def _written_out(match: Call, softmax: Call, read: Call, values: Values) -> Parts:
    slots = (*match.inputs, read.inputs[1], softmax.inputs[0], softmax.outputs[0])
    scaled, keys, carried, scores, weights = (values[slot].numpy()[0] for slot in slots)
    return Parts(scaled * math.sqrt(keys.shape[-1]), keys, carried, scores[0] > MASKED, weights)


def _stock(call: Call, values: Values) -> Parts:
    layer, (args, kwargs) = call.operation, call.filled(values)
    given: dict[str, Any] = dict(zip(("query", "value", "key"), args, strict=False)) | kwargs
    _, weights = layer(**given | {"return_attention_scores": True})
    key = given["value"] if given.get("key") is None else given["key"]
    projected = layer.query_dense(given["query"]), layer.key_dense(key), layer.value_dense(given["value"])
    queries, keys, carried = (each.numpy()[0].swapaxes(0, 1) for each in projected)
    masks = {name: mask for name, mask in given.items() if name.endswith("mask")}
    mask = layer._compute_attention_mask(given["query"], given["value"], **masks)
    allowed = np.broadcast_to(True if mask is None else np.asarray(mask, bool)[0], weights.shape[1:])[0]
    return Parts(queries, keys, carried, allowed, weights.numpy()[0])


def without(run: Run, heads: Sequence[Head]) -> Run:
    """The run with these heads turned off: the layer that merges the heads takes nothing from them."""
    network, weights = network_of(run), dict(run.weights)
    found = sites(network)
    names = {id(variable): name for name, variable in network.variables.items()}
    for head in heads:
        site = found[head.attention]
        kernel = weights[name := names[id(site.merge.kernel)]].copy()
        kernel.reshape(site.heads, -1)[head.number] = 0
        weights[name] = kernel
    return replace(run, best_step=0, arrays=Arrays(weights))


def opened(run: Run, data: Dataset | None, source: str, off: Sequence[Head] = ()) -> Opened:
    """Every head, as the run answers greedily."""
    probe = Probe(without(run, off), data, source)
    network, weights = probe.decoder.network, probe.decoder.weights
    decoding, fed = probe.decode()
    found = sites(network)
    if sum(site.heads for site in found) * (len(fed) + len(probe.source)) ** 2 / 4 > MOST_WEIGHTS:
        raise Refusal("There are too many attention weights to show: use a shorter input.")
    values, attentions, layers = walk(network, weights, probe.ids, fed), [], Counter[str]()
    # A source that was filled up is shown with its filling, which a model that does not mask may read.
    source_side = decoding.source + (MARKS[PAD],) * (probe.ids.shape[1] - len(decoding.source))
    for site in found:
        with network.using(weights):
            queries, keys, carried, allowed, shares = site.parts(values)
        rows = source_side if site.kind == "encoder" else decoding.fed
        columns = decoding.fed if site.kind == "decoder" else source_side
        if shares.shape[1] > len(rows):  # a decoder-only model has both sides in one sequence
            rows = columns = source_side + decoding.fed
        layers[site.kind] += 1
        attentions.append(
            Attention(site.kind, layers[site.kind], rows, columns, queries, keys, carried, allowed, shares)
        )
    return Opened(decoding, probe.expected, tuple(attentions))
