"""Sampling beside greedy and beam search, on one input."""

import numpy as np

from s2s.data.dataset import Dataset
from s2s.data.insights import Candidate, Samples
from s2s.data.sampling import Sampling
from s2s.engine.answers import answer
from s2s.engine.inspection import Probe
from s2s.engine.search import Choice
from s2s.runs.run import Run

LIKELIEST = 10


def look(run: Run, data: Dataset | None, source: str, sampling: Sampling, step: int) -> Samples:
    """`step` counts from 0 at the first token that the model chooses."""
    probe, seen = Probe(run, None, source), list[Choice]()
    found = probe.decoder.search(probe.encoded, probe.limits, 1, probe.beginning[None], seen.append)
    step = min(len(probe.beginning) + step, len(seen) - 1)
    log_p = seen[step].log_probabilities[0]
    reshaped = sampling.reshaped(writable := probe.decoder.writable(log_p))[0]
    best = np.argsort(-writable[0], kind="stable")[: min(LIKELIEST, np.isfinite(writable).sum())]
    return Samples(
        greedy=answer(run, data, [source], 1)[0],
        beam=answer(run, data, [source], Samples.WIDTH)[0],
        drawn=tuple(answer(run, data, [source] * Samples.COUNT, sampling=sampling)),
        before=tuple(probe.vocabulary.raw(found.best()[0][:step])),
        steps=len(seen) - len(probe.beginning),
        likeliest=tuple(
            map(Candidate, probe.vocabulary.raw(best.tolist()), np.exp(log_p[0, best]).tolist(), strict=True)
        ),
        reshaped=tuple(reshaped[best].tolist()),
        kept=int(np.count_nonzero(reshaped)),
    )
