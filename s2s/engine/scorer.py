"""Sources with known answers, put to a model and marked."""

import math
from functools import cached_property

import numpy as np
from rapidfuzz.distance import Levenshtein

from s2s.config.settings import Settings
from s2s.data import metrics, overlap
from s2s.data.dataset import Answers, Facts
from s2s.data.metrics import Marked, token_hits
from s2s.data.vocabulary import UNKNOWN
from s2s.engine.decoding import Decoder, rows_of
from s2s.engine.search import Choice


class Scorer:
    def __init__(self, settings: Settings, facts: Facts, answers: Answers) -> None:
        self.task, self.vocabulary = facts.task(settings), facts.target_vocabulary
        self.facts, self.pairs = facts, list(answers.items())
        self.sources = facts.encode_sources(settings, answers)
        self.targets = facts.encode_targets(settings, (targets[0] for targets in answers.values()))

    @cached_property
    def _expected(self) -> list[list[int]]:
        values, starts, lengths = (
            self.targets.values.tolist(),
            self.targets.starts.tolist(),
            self.targets.lengths,
        )
        return [values[start : start + n] for start, n in zip(starts, lengths.tolist(), strict=True)]

    @cached_property
    def _flawless(self) -> list[Marked]:
        """Each row as it is marked when its answer is right, so that only mistakes need marking again."""
        return [self.mark(row, ids) for row, ids in enumerate(self._expected)]

    def score(self, decoder: Decoder, width: int = 1) -> list[Marked]:
        """The model runs on its own predictions, unless it is a language model: that is fed each line."""
        if self.task.language_model:
            return self._read_along(decoder)
        return [self.mark(row, ids) for row, ids in enumerate(decoder.answer(self.sources, width))]

    def validate(self, decoder: Decoder) -> tuple[list[Marked], float, float]:
        """As `score`, and also the loss and the token accuracy with the decoder fed as it is in training."""
        if self.task.language_model:
            score = metrics.score(marked := self._read_along(decoder))
            return marked, math.nan if score.loss is None else score.loss, score.token_accuracy
        marked = list(self._flawless)
        loss = right = tokens = 0.0
        teacher_forced = decoder.settings.architecture.feed == "truth"
        for rows in decoder.chunks(self.sources):
            encoded, targets = decoder.encode(self.sources, rows), self.targets.padded(rows)
            lengths = self.targets.lengths[rows]
            free = _Fit(targets)
            found = decoder.search(encoded, decoder.limits(self.sources.lengths[rows]), watch=free.note)
            wrong = np.flatnonzero(~found.equals(targets, lengths))
            for row, ids in zip(rows[wrong].tolist(), found.best(wrong), strict=True):
                marked[row] = self.mark(row, ids)
            if len(wrong):  # where the free run made no mistake, it was fed the truth already
                fed, forced = _Fit(targets[wrong]), targets[wrong] if teacher_forced else None
                decoder.search(
                    rows_of(encoded, wrong), lengths[wrong], 1, forced, fed.note, stop_at_end=False
                )
                free.log_p[wrong], free.right[wrong] = fed.log_p, fed.right
            real = (np.arange(targets.shape[1]) < lengths[:, None]) & (targets >= 0)
            loss -= float(free.log_p[real].sum())
            right += int(free.right[real].sum())
            tokens += int(real.sum())
        return marked, loss / tokens, right / int(self.targets.lengths.sum())

    def _read_along(self, decoder: Decoder) -> list[Marked]:
        marked: dict[int, Marked] = {}
        for rows in decoder.chunks(self.targets):
            fit, lengths = _Fit(self.targets.padded(rows)), self.targets.lengths[rows]
            decoder.search(decoder.encode(self.sources, rows), lengths, 1, fit.targets, fit.note, None, False)
            for place, row in enumerate(rows.tolist()):
                line, ids = self.pairs[row][0], self._expected[row]
                log_p, hits = fit.log_p[place].tolist(), fit.right[place].tolist()
                losses = tuple(-each for each, id in zip(log_p, ids, strict=False) if id != UNKNOWN)
                tokens, hits = tuple(self.vocabulary.raw(ids)), tuple(hits[: len(ids)])
                marked[row] = Marked(line, line, line, tokens, hits, 0, len(line), losses=losses)
        return [marked[row] for row in range(len(marked))]

    def mark(self, row: int, ids: list[int]) -> Marked:
        (source, targets), characters = self.pairs[row], self.task.characters
        predicted = self.task.join(self.vocabulary.decode(ids))
        written, expected, expected_ids = characters(predicted), targets[0], self._expected[row]
        if len(targets) > 1:
            _, expected = min((Levenshtein.distance(written, characters(t)), t) for t in targets)
            expected_ids = self.vocabulary.encode([self.task.target_tokens(expected)]).values.tolist()
        hits = token_hits(ids, expected_ids)
        tokens, true = tuple(self.vocabulary.raw(ids)), characters(expected)
        edits, sentence = Levenshtein.distance(written, true), self.facts.kind == "sentences"
        shared = overlap.count(predicted, targets, self.facts.bleu_tokeniser) if sentence else None
        return Marked(source, expected, predicted, tokens, hits, edits, len(true), shared)


class _Fit:
    """Each target's log-probability (N, T), and whether it was the likeliest, noted as decoding goes."""

    def __init__(self, targets: np.ndarray) -> None:
        self.targets, self.step = targets, 0
        self.log_p, self.right = np.zeros(targets.shape, np.float32), np.zeros(targets.shape, bool)

    def note(self, choice: Choice) -> None:
        if self.step < self.targets.shape[1]:
            log_p, wanted = choice.log_probabilities[:, 0], self.targets[:, self.step]
            self.log_p[:, self.step] = log_p[np.arange(len(wanted)), wanted]
            self.right[:, self.step] = log_p.argmax(axis=1) == wanted
        self.step += 1
