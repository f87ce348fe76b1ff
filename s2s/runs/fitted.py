"""The defaults that follow the size and shape of the user's own pairs."""

import math
from collections.abc import Collection
from dataclasses import replace
from typing import Any

from s2s.config.catalogue import MODELS, Architecture
from s2s.config.settings import Settings
from s2s.data.dataset import FEW_HELD_OUT, Facts
from s2s.runs.estimate import run_seconds

BUDGET_SECONDS = 200  # of training, by the estimate, that the default epochs aim for
LINES_SECONDS = 32  # likewise; a long list trains on two cores, in little over half of this
MOST_EPOCHS = 60
LEAST_STEPS = 600  # fewer do not fit even a few dozen pairs
ADDITIVE_CELLS = 2500  # source by target; additive attention keeps a vector for each, too much for sentences
LONG_LIST = 50_000  # tokens
FEW_EPOCHS = 12  # so few leave no time to memorise, and dropout would only slow the learning

# The rate falls to zero, so the last epoch is about the best, and no choice flatters its score.
_SENTENCES = {"length_penalty": 1.0, "keep_best": False, "batch_size": 64}
_TRANSFORMER = {"layers": 2, "tied": True, "positions": "rotary", "learning_rate": 0.003}
_GPT = {"learning_rate": 0.005, "dropout": 0.0}
_WIDER = {"hidden": 192, "dropout": 0.2, "learning_rate": 0.015}
# Every setting whose default may depend on the pairs.
NAMES = (*_SENTENCES, *_TRANSFORMER, "hidden", "epochs", "attention", "dropout")


def model_for(facts: Facts | None, usual: Architecture, chosen: Collection[str]) -> Architecture:
    """A Transformer for sentences, unless a setting was chosen that only the usual model has."""
    transformer = MODELS["transformer"]
    only_usual = {*usual.options, "embedding_size"} - transformer.options
    return transformer if facts and facts.kind == "sentences" and only_usual.isdisjoint(chosen) else usual


def to_data(facts: Facts, model: Architecture) -> dict[str, Any]:
    """Those that are known before the other settings are."""
    fitted: dict[str, Any] = {"batch_size": 32}
    if facts.kind == "sentences":
        fitted |= _SENTENCES | (_TRANSFORMER if "heads" in model.options else {})
    if facts.kind == "lines":
        fitted |= _lines(facts, model)
    if facts.source_lengths[1] * facts.longest_target > ADDITIVE_CELLS:
        fitted["attention"] = "multiplicative"
    if facts.held_out_count < FEW_HELD_OUT:  # chance would choose the epoch, and often a very early one
        fitted["keep_best"] = False
    enough = 2 ** int(math.log2(max(1, facts.training_count * MOST_EPOCHS / LEAST_STEPS)))
    return fitted | {"batch_size": min(fitted["batch_size"], enough)}


def _lines(facts: Facts, model: Architecture) -> dict[str, Any]:
    """A short list gets a small model, and stops where it begins to learn its lines by heart."""
    tokens = facts.training_count * (facts.mean_tokens[1] + 1)
    hidden = 128 if tokens > LONG_LIST else 64 if tokens > 5_000 else 32
    fitted = {"batch_size": 128, "hidden": hidden, "keep_best": tokens <= LONG_LIST}
    if "heads" in model.options:
        return fitted | _GPT | {"hidden": max(32, hidden // 2)}
    return fitted | (_WIDER if tokens > LONG_LIST else {})


def to_time(settings: Settings, facts: Facts, chosen: Collection[str]) -> Settings:
    """With as many epochs as the time allows, and the dropout that suits them."""
    if "epochs" not in chosen:
        budget = LINES_SECONDS if facts.kind == "lines" else BUDGET_SECONDS
        tried = (replace(settings, epochs=epochs) for epochs in range(MOST_EPOCHS, 0, -1))
        settings = next(s for s in tried if s.epochs == 1 or run_seconds(s, facts) <= budget)
    if "dropout" not in chosen and facts.kind == "sentences" and settings.epochs <= FEW_EPOCHS:
        settings = replace(settings, dropout=0.1)
    return settings
