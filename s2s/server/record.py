"""What the server stores about a run beside the run's own file, and its form as JSON."""

import json
import time
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import lru_cache
from pathlib import Path
from typing import Any, NamedTuple

from pydantic_core import from_json

from s2s.config.settings import Settings
from s2s.runs import migrations


class PairsFile(NamedTuple):
    """A visitor's stored file, and how to read it."""

    path: Path
    name: str
    options: tuple[tuple[str, Any], ...]
    validation: PairsFile | None = None  # held out in place of a part of these pairs

    @property
    def id(self) -> str:
        return self.path.stem

    @property
    def paths(self) -> tuple[Path, ...]:
        return (self.path, *(self.validation.paths if self.validation else ()))

    @property
    def identity(self) -> str:
        """The same for everyone's copy of the same content, read in the same way."""
        return repr(self.to_json())

    def moved_to(self, folder: Path) -> PairsFile:
        return self.from_json(self.to_json(), folder)

    def read_with(self, options: Mapping[str, Any]) -> PairsFile:
        chosen = {name: value for name, value in options.items() if value is not None}
        return self._replace(options=tuple(sorted(chosen.items())))

    def to_json(self) -> dict[str, Any]:
        validation = {"validation": self.validation.to_json()} if self.validation else {}
        return {"file": self.path.name, "name": self.name, "options": self.options} | validation

    @classmethod
    def from_json(cls, stored: Any, folder: Path) -> PairsFile:
        options = tuple((name, tuple(v) if isinstance(v, list) else v) for name, v in stored["options"])
        validation = cls.from_json(stored["validation"], folder) if "validation" in stored else None
        return cls(folder / Path(stored["file"]).name, str(stored["name"]), options, validation)


@dataclass(eq=False)
class Record:
    id: str
    owner: str  # empty for a run that everyone may see: pretrained, or part of the lesson
    name: str
    settings: Settings
    created: float = field(default_factory=time.time)
    group: str = ""  # shared by the runs of one comparison
    planned: tuple[Settings, ...] = ()  # that comparison's runs, with any that were dropped or deleted
    pairs: PairsFile | None = None
    trained_here: bool = False  # from its first step, so what it says of its training is true

    def to_bytes(self) -> bytes:
        own = vars(self.settings)
        stored = {
            "name": self.name,
            "created": self.created,
            "group": self.group,
            "pairs": self.pairs and self.pairs.to_json(),
            "version": migrations.VERSION,
            "settings": own,
            "planned": [{n: v for n, v in vars(each).items() if v != own[n]} for each in self.planned],
            "trained_here": self.trained_here,
        }
        return json.dumps(stored).encode()


def read_fields(path: Path) -> dict[str, Any]:
    """A stored record's fields. Of one that is cut off or damaged, those before the damage."""
    fields: dict[str, Any] = {}
    try:
        content = path.read_bytes()
        stored = from_json(content, allow_partial=True, allow_inf_nan=False)
        if not _is_json(content) and not isinstance([*stored.values()][-1], str):
            stored.popitem()  # it may be only a part; text that is cut off has been left out already
        fields["name"] = str(stored["name"])
        fields["created"] = float(stored["created"])
        fields["group"] = str(stored["group"])
        fields["pairs"] = PairsFile.from_json(stored["pairs"], path.parent) if stored["pairs"] else None

        def settings(changes: dict[str, Any]) -> Settings:
            return _settings(**migrations.settings(stored["settings"] | changes, stored.get("version", 1)))

        fields["settings"] = settings({})
        fields["planned"] = tuple(map(settings, stored["planned"]))
        fields["trained_here"] = stored["trained_here"] is True
    except OSError, ValueError, LookupError, TypeError, AttributeError, OverflowError:
        pass
    return fields


def _is_json(content: bytes) -> bool:
    try:
        json.loads(content)
    except ValueError:
        return False
    return True


_settings = lru_cache(maxsize=256)(Settings)  # every run of a comparison holds the same plan
