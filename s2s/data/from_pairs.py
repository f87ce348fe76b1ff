"""The user's pairs as examples: which are held out, how their text is cut, and which are too long."""

import unicodedata
from collections.abc import Sequence
from dataclasses import replace
from typing import cast

from s2s import subwords
from s2s.config.settings import Settings
from s2s.data.dataset import Dataset, assemble, falls_out, gather, split_hash
from s2s.errors import Refusal
from s2s.pairs import Pairs
from s2s.tasks import OwnPairs
from s2s.tasks.own_pairs import Spelling
from s2s.text import MAX_TOKENS, MAX_VOCABULARY, case_of


def from_pairs(
    settings: Settings, pairs: Pairs, validation: Pairs | None = None, earlier: Spelling | None = None
) -> Dataset:
    """With a validation file, any training pair whose source is like one of its sources is set aside.

    `earlier` is of a run that needs its examples again.
    """
    if settings.vocabulary_size and "subwords" not in (settings.source_split, settings.target_split):
        raise Refusal("Neither side is split into subwords, so leave out the number of subwords.")
    task = cast(OwnPairs, settings.task_spec).spelled(earlier or Spelling())
    everything = gather(pairs.sources, pairs.targets)
    keys = {source: task.key(source) for source in everything}
    if validation:
        answers = gather(validation.sources, validation.targets)
    else:
        answers = {s: targets for s, targets in everything.items() if falls_out(keys[s])}
    held_keys, all_keys = [*map(task.key, answers)], {*keys.values()}
    free = all_keys.difference(held_keys)
    kept = [pair for pair in zip(pairs.sources, pairs.targets, strict=True) if keys[pair[0]] in free]
    if validation and not kept:
        raise Refusal("Every training source is in the validation file too, so nothing is left to train on.")
    if not kept or not answers:
        raise Refusal(
            f"There are too few different sources ({len(all_keys)}) to train on some and "
            "hold others out: bring at least 20."
        )
    spelling = earlier or _learn_spelling(settings, kept)
    task = task.spelled(spelling)

    def fits(source: str, *targets: str) -> bool:
        """The reader has counted characters and words already, but not the pieces of words."""
        if max(map(len, (source, *targets))) < MAX_TOKENS and source.isascii() and "".join(targets).isascii():
            return True
        return (
            max(len(task.source_tokens(source)), *(len(task.target_tokens(t)) for t in targets)) <= MAX_TOKENS
        )

    short = [pair for pair in kept if fits(*pair)]
    # In hash order, so that the first few hundred are a fair sample even of a sorted file.
    held_out = {
        source: answers[source]
        for source in sorted(answers, key=split_hash)
        if fits(source, *answers[source])
    }
    if 2 * len(short) < len(kept) or not held_out:
        raise Refusal(f"Most pairs have over {MAX_TOKENS} tokens a side: use shorter texts or more subwords.")
    sources, targets = map(list, zip(*short, strict=True))
    data = assemble(task, sources, targets, held_out, pairs, validation is not None)
    if (
        max(len(data.facts.source_vocabulary.symbols), len(data.facts.target_vocabulary.symbols))
        > MAX_VOCABULARY
    ):
        raise Refusal(
            f"A side has more than {MAX_VOCABULARY:,} different tokens: split it into fewer subwords."
        )
    facts = replace(
        data.facts,
        spelling=spelling,
        shared_count=sum(key in all_keys for key in held_keys) if validation else 0,
        too_long_count=len(kept) - len(short) + sum(len(answers[s]) for s in answers if s not in held_out),
    )
    return replace(data, facts=facts)


def _learn_spelling(settings: Settings, training: Sequence[tuple[str, str]]) -> Spelling:
    """From the training side alone, so that held-out text is as new to the pieces as it is to the model."""

    def pieces(texts: Sequence[str], split: str) -> str:
        if split != "subwords":
            return ""
        texts = [unicodedata.normalize("NFD", text) for text in texts]
        return "\n".join(subwords.learn(texts, settings.vocabulary_size or subwords.suggest_size(texts)))

    sources, targets = zip(*training, strict=True)
    return Spelling(
        pieces(sources, settings.source_split), pieces(targets, settings.target_split), case_of(sources)
    )
