"""A model's tables of token vectors, projected to two dimensions by principal components."""

from collections import Counter
from collections.abc import Callable, Sequence

import keras
import numpy as np

from s2s.data.dataset import Dataset
from s2s.data.internals import Projection
from s2s.data.vocabulary import Vocabulary
from s2s.engine.decoding import Decoder
from s2s.engine.graph import FED, SOURCE
from s2s.engine.walk import walk
from s2s.runs.run import Run

MOST_TOKENS, EXAMPLES_COUNTED = 60, 2000


def tables(run: Run, decoder: Decoder) -> dict[int, str]:
    """The weight in which each input, SOURCE or FED, looks up its tokens: found by following some tokens."""
    network = decoder.network
    last_source, last_target = len(run.facts.source_vocabulary) - 1, len(run.facts.target_vocabulary) - 1
    given = {SOURCE: [last_source] * 3, FED: [last_target] * 2}
    values = walk(network, decoder.weights, np.array([given[SOURCE]]), given[FED])
    return {
        side: name
        for call in network.passes.graph.calls
        for name, (layer, _) in network.owners.items()
        if layer is call.operation and isinstance(layer, keras.layers.Embedding)
        for side, ids in given.items()
        if np.array_equal(values[call.inputs[0]], [ids])
    }


def projected(run: Run, data: Dataset | None) -> tuple[Projection, ...]:
    task, facts = run.task, run.facts
    sides = {
        SOURCE: ("Source tokens", facts.source_vocabulary, task.source_tokens, data.sources if data else []),
        FED: ("Output tokens", facts.target_vocabulary, task.target_tokens, data.targets if data else []),
    }
    weights = sorted(tables(run, Decoder(run)).items())
    return tuple(
        _project(run.weights[name], *sides[side]) for side, name in weights if sides[side][1].symbols
    )


def _project(
    table: np.ndarray,
    name: str,
    vocabulary: Vocabulary,
    split: Callable[[str], list[str]],
    examples: Sequence[str],
) -> Projection:
    """Marks are left out: some are never looked up, and the others would use up a direction."""
    counts = Counter(token for text in examples[:EXAMPLES_COUNTED] for token in split(text))
    tokens = sorted(vocabulary.symbols, key=lambda token: -counts[token])[:MOST_TOKENS]
    vectors = table[[vocabulary.ids[token] for token in tokens]].astype(float)
    left, spread, _ = np.linalg.svd(vectors - vectors.mean(axis=0), full_matrices=False)
    points = np.pad(left * spread, [(0, 0), (0, 2)])[:, :2]
    points *= np.where(points[0] > 0, -1, 1)  # each direction's sign is arbitrary, so it is fixed here
    kept = float(np.sum(spread[:2] ** 2) / total) if (total := np.sum(spread**2)) else 1.0
    return Projection(
        name, tuple(tokens), points, kept, table.shape[1], len(vocabulary.symbols), bool(counts)
    )
