"""What a model without recurrence can tell about order."""

from random import Random

import numpy as np
import tensorflow as tf

from s2s.data.dataset import Dataset
from s2s.data.internals import Order, Places
from s2s.engine import embeddings, heads
from s2s.engine.decoding import Decoder
from s2s.engine.walk import walk
from s2s.runs.run import Run

PLACES, ORDERS, SHUFFLES = 16, 4, 20


def places(run: Run, data: Dataset | None) -> Places:
    """Measured by giving the model one token at every place, so it holds however the places are marked."""
    decoder, vocabulary = Decoder(run), run.facts.source_vocabulary
    network, token = decoder.network, vocabulary.symbols[-1]
    source, site = np.full((1, PLACES), vocabulary.ids[token]), heads.sites(network)[0]
    keys = site.parts(walk(network, decoder.weights, source, [decoder.start] * 2)).keys
    tokens = embeddings.tables(run, decoder).values()
    weights = zip(network.shapes, decoder.weights, strict=True)
    no_tokens = [tf.zeros_like(weight) if name in tokens else weight for name, weight in weights]
    norm = heads.before(network.passes.graph, site.asks, "LayerNormalization")
    assert norm, "a block normalises what enters it"
    added = walk(network, no_tokens, source, [decoder.start] * 2)[norm.inputs[0]].numpy()[0]
    return Places(token, added[:PLACES], np.concatenate(keys, axis=1)[:PLACES])


def orders(run: Run, data: Dataset | None, source: str) -> tuple[Order, ...]:
    """Greedy answers to a source, and to its tokens in a few other orders."""
    task, facts, rng = run.task, run.facts, Random(0)
    tokens = task.source_tokens(source)
    shuffled = (tuple(rng.sample(tokens, len(tokens))) for _ in range(SHUFFLES))
    rows = [*dict.fromkeys([tuple(tokens), *shuffled])][:ORDERS]
    sources = facts.source_vocabulary.encode(row[:: -1 if run.settings.reverse_source else 1] for row in rows)
    found = []
    for row, ids in zip(rows, Decoder(run).answer(sources), strict=True):
        # In the other tasks, such as dates, a shuffled source has no true answer.
        truth = task.solve(task.join(row)) if task.same_length else None
        expected = None if truth is None else tuple(task.target_tokens(truth))
        found.append(Order(row, tuple(facts.target_vocabulary.raw(ids)), expected))
    return tuple(found)
