"""Rough seconds of decoding, fitted on one core of a 2.4 GHz server. No clock enters, so they never vary."""

from s2s.config.settings import Settings
from s2s.data.dataset import Facts
from s2s.runs import estimate


def decoding_seconds(settings: Settings, facts: Facts | None, rows: int, tokens: float, beam: int) -> float:
    """For a batch of `rows` sources of this many tokens, if no answer ends early."""
    model, steps = settings.architecture, max(tokens, facts.longest_target if facts else 0)
    weights = 2.5e-11 * estimate.parameters(settings, facts)  # to pass one token through one side
    candidate = 2e-6 + weights + 2e-8 * (len(facts.target_vocabulary) if facts else 10)
    if model.link == "attention":
        candidate += 2e-9 * tokens * settings.hidden * (1 if model.recurrent else settings.layers)
    return 3e-4 * steps * settings.layers + rows * (tokens * weights + steps * beam * candidate)
