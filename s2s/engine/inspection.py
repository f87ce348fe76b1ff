"""Looking inside a model as it answers one source. Everything comes from the decoder that predicts."""

import numpy as np

from s2s.data.dataset import Dataset
from s2s.data.insights import Beam, Candidate, Decoding, Hypothesis, Inside, WhatIf
from s2s.engine.answers import true_answers
from s2s.engine.decoding import Decoder, Glimpse
from s2s.engine.scorer import Scorer
from s2s.engine.search import Choice, largest
from s2s.errors import Refusal
from s2s.runs.run import Run
from s2s.tasks.base import quoted

LIKELIEST, DROPPED, HYPOTHESIS_TOKENS = 5, 3, 12
ONLY_ROW = np.array([0])


class Probe:
    """One run, with one source encoded."""

    def __init__(self, run: Run, data: Dataset | None, source: str) -> None:
        self.decoder, self.vocabulary = Decoder(run), run.facts.target_vocabulary
        self.sources = run.facts.encode_sources(run.settings, [source])
        self.source = tuple(run.facts.source_vocabulary.raw(self.sources.values.tolist()))
        self.ids = run.facts.source_rows(run.settings, self.sources, ONLY_ROW)
        self.encoded = self.decoder.encode(self.sources, ONLY_ROW)
        self.limits = self.decoder.limits(self.sources.lengths)
        begun = run.facts.beginnings(run.settings, [source])
        self.beginning = np.zeros(0, np.int32) if begun is None else begun.values[:-1]
        self.limits = self.limits + len(self.beginning)
        truth = true_answers(run.task, data, source)
        if len(truth) > 1:  # any is right, so set the answer against the nearest
            truth = (Scorer(run.settings, run.facts, {source: truth}).score(self.decoder)[0].expected,)
        self.truth = run.facts.encode_targets(run.settings, truth).values if truth else None
        self.expected = None if self.truth is None else tuple(self.vocabulary.raw(self.truth.tolist()))

    def decode(
        self,
        forced: np.ndarray | None = None,
        as_trained: bool = False,
        glimpses: list[Glimpse] | None = None,
    ) -> tuple[Decoding, list[int]]:
        """Greedy, but for `forced` tokens that are not negative. Also gives the numbers of the tokens fed."""
        likeliest: list[tuple[Candidate, ...]] = []
        if not as_trained and len(self.beginning):
            chosen, forced = forced, np.full(self.limits[0], -1)
            forced[: len(self.beginning)] = self.beginning
            if chosen is not None:
                forced[np.flatnonzero(chosen >= 0)] = chosen[chosen >= 0]
        limits = np.array([len(forced)]) if as_trained and forced is not None else self.limits
        found = self.decoder.search(
            self.encoded,
            limits,
            1,
            None if forced is None else forced[None],
            lambda choice: likeliest.append(self._likeliest(choice)),
            glimpses,
            not as_trained,
        )
        (ids,) = found.best()
        fed = [self.decoder.start, *ids[:-1]]
        written = [step[0].token for step in likeliest] if as_trained else self.vocabulary.raw(ids)
        return Decoding(self.source, tuple(self.vocabulary.raw(fed)), tuple(written), tuple(likeliest)), fed

    def _likeliest(self, choice: Choice) -> tuple[Candidate, ...]:
        log_p = choice.log_probabilities[0, 0]
        ids = np.argsort(-log_p, kind="stable")[:LIKELIEST]
        return tuple(
            map(Candidate, self.vocabulary.raw(ids.tolist()), np.exp(log_p[ids]).tolist(), strict=True)
        )


def inside(run: Run, data: Dataset | None, source: str) -> Inside:
    probe = Probe(run, data, source)
    glimpses: list[Glimpse] = []
    (decoding, fed), length = probe.decode(glimpses=glimpses), len(probe.source)
    *sides, context, attention = probe.decoder.network.look(
        probe.decoder.weights, probe.ids, np.array([fed], np.int32)
    )
    encoder, decoder = (
        {name: {q: v.numpy()[0, :steps] for q, v in quantities.items()} for name, quantities in side.items()}
        for side, steps in zip(sides, (length, len(fed)), strict=True)
    )
    context = None if context is None else context.numpy()[0]
    attention = None if attention is None else attention.numpy()[0, ..., :length]
    read = None if probe.encoded.top is None else probe.encoded.top.numpy()[0, :length]
    written = np.array([each.top[0] for each in glimpses if each.top is not None])
    tops = (read, written if len(written) else None)
    return Inside(decoding, probe.expected, context, attention, encoder, decoder, *tops)


def what_if(run: Run, data: Dataset | None, source: str, step: int, token: str) -> WhatIf:
    """Force `token` at `step` (from 0); an empty token means the model's second choice."""
    probe = Probe(run, data, source)
    free, _ = probe.decode()
    step, tokens = min(step, len(free.written) - 1), probe.vocabulary.tokens
    token = token or free.likeliest[step][:2][-1].token
    if token not in tokens:
        raise Refusal(
            f"{quoted(token)} is not a token that this model can write: try {' '.join(tokens[-10:])}."
        )
    forced = np.full(step + 1, -1)
    forced[step] = probe.vocabulary.ids.get(token, tokens.index(token))
    teacher_forced = None if probe.truth is None else probe.decode(probe.truth, as_trained=True)[0]
    return WhatIf(free, step, probe.decode(forced)[0], teacher_forced, probe.expected)


def beam(run: Run, source: str, width: int) -> Beam:
    probe, task = Probe(run, None, source), run.task
    paths: list[list[int]] = [[]] * width
    steps = []

    def extended(parent: int, token: int) -> list[int]:
        path = paths[parent]
        return path if path[-1:] == [probe.decoder.end] else [*path[-HYPOTHESIS_TOKENS:], token]

    def note(choice: Choice) -> None:
        """At once, since a step's scores are as many as the beam is wide times the vocabulary."""
        totals = choice.totals[0]
        picks = list(zip(choice.parents[0].tolist(), choice.tokens[0].tolist(), strict=True))
        best = largest(totals.reshape(1, -1), min(totals.size, width + DROPPED))[0]
        ranked = (divmod(n, totals.shape[1]) for n in best.tolist())
        dropped = [pick for pick in ranked if pick not in picks][:DROPPED]
        steps.append(
            tuple(
                Hypothesis(
                    tuple(probe.vocabulary.raw(extended(*pick))), float(np.exp(totals[pick])), pick in picks
                )
                for pick in picks + dropped
                if totals[pick] > -np.inf
            )
        )
        paths[:] = [extended(*pick) for pick in picks]

    (best,) = probe.decoder.search(probe.encoded, probe.limits, width, probe.beginning[None], note).best()
    (greedy,) = (
        probe.decoder.search(probe.encoded, probe.limits, 1, probe.beginning[None]).best()
        if width > 1
        else (best,)
    )
    return Beam(tuple(steps), *(task.join(probe.vocabulary.decode(ids)) for ids in (best, greedy)))
