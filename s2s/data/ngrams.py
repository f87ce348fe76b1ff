"""Counted language models, which a trained one has to beat.

Each order is mixed with the one below by the Witten-Bell rule, which has nothing to tune: the more different
tokens have followed a context, the more room it leaves for new ones. Below them all, every token is alike.
"""

import numpy as np

from s2s.data.vocabulary import START, UNKNOWN, Sequences


def losses(trained: Sequences, tested: Sequences, orders: int = 3) -> list[float]:
    """The mean loss on `tested` for each token, in nats, of the unigram, the bigram, and so on.

    Tokens never seen in training are not scored, as they are not for a trained model.
    """
    tokens = np.concatenate([trained.values, tested.values]).astype(np.int64) - UNKNOWN
    both = Sequences(tokens, np.concatenate([trained.lengths, tested.lengths]))
    place = np.arange(len(tokens)) - np.repeat(both.starts, both.lengths)
    split, base = len(trained.values), int(tokens.max()) + 1
    context = np.zeros_like(tokens)
    chance, found = np.full(len(tested.values), 1 / len(np.unique(trained.values))), []
    for back in range(1, orders + 1):
        grams, gram = np.unique(context * base + tokens, return_inverse=True)
        counts = np.bincount(gram[:split], minlength=len(grams))
        total, kinds = (np.bincount(grams // base, each)[context[split:]] for each in (counts, counts > 0))
        mixed = (counts[gram[split:]] + kinds * chance) / np.maximum(total + kinds, 1)
        chance = np.where(total > 0, mixed, chance)
        found.append(float(-np.log(chance[tested.values != UNKNOWN]).mean()))
        earlier = np.where(place >= back, np.roll(tokens, back), START - UNKNOWN)
        context = np.unique(context * base + earlier, return_inverse=True)[1]
    return found
