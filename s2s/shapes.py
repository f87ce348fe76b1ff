"""Which settings change a model's structure or its compiled training step, and which are only numbers."""

from functools import lru_cache

from s2s.dataset import Facts
from s2s.settings import Settings
from s2s.vocab import START

_STRUCTURE = (
    *("model", "hidden", "cell", "layers", "bidirectional", "attention", "heads"),
    *("input", "embedding_size", "dropout"),
)


@lru_cache(maxsize=256)
def structure(settings: Settings) -> Settings:
    """Equal for runs whose models differ in nothing but their weights and vocabularies."""
    return Settings(**{name: getattr(settings, name) for name in _STRUCTURE})


def compiled_shape(settings: Settings) -> tuple[object, ...]:
    """Equal for runs that one compiled training step serves, as far as the settings can tell."""
    data = (settings.problem.same_length or settings.task, settings.length, len(settings.lengths) > 1)
    extras = (settings.label_smoothing > 0, settings.clip > 0)
    return structure(settings), *data, settings.batch_size, settings.start_token, *extras


def start_token(settings: Settings, facts: Facts) -> int:
    if facts.target_vocabulary.marks:
        return START
    return 0 if settings.start_token == "zero" else len(facts.target_vocabulary)
