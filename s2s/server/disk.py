"""The visitors' folders: every write and removal goes through here, so that the quota is exact."""

import re
import threading
from collections import Counter
from pathlib import Path

from s2s.errors import Refusal
from s2s.runs import files
from s2s.server.limits import Limits

_OURS = re.compile(r"[1-9][0-9]{0,8}\.(json|safetensors)|[0-9a-f]{32}\.(upload|pairs)")


class Disk:
    def __init__(self, folder: Path, limits: Limits) -> None:
        self.folder, self.limits = folder, limits
        self._lock = threading.Lock()
        self._bytes: Counter[str] = Counter()
        files.remove_partial_files(folder)
        for path in self.listing("*"):
            self._bytes[path.parent.name] += size_of(path)

    def listing(self, visitor: str, *suffixes: str) -> list[Path]:
        """The lab's own files. Any others are left alone, and count for nothing."""
        found = (path for path in self.folder.glob(f"{visitor}/*") if _OURS.fullmatch(path.name))
        return [path for path in found if not suffixes or path.suffix in suffixes]

    def megabytes(self, visitor: str) -> float:
        return self._bytes[visitor] / 1e6

    def check_room(self, visitor: str, size: float) -> None:
        with self._lock:
            own, everyone = self._bytes[visitor], self._bytes.total()
        if (own + size) / 1e6 > self.limits.visitor_megabytes:
            raise Refusal(
                f"Your runs and files would pass {self.limits.visitor_megabytes:g} MB, "
                "the most for one visitor: delete some in the Runs tab."
            )
        if (everyone + size) / 1e6 > self.limits.server_megabytes:
            raise Refusal(
                "The server's space for runs is full: delete some of yours, or tell whoever runs it."
            )

    def write(self, path: Path, content: bytes) -> None:
        if (growth := len(content) - size_of(path)) > 0:
            self.check_room(path.parent.name, growth)
        files.write_atomically(path, content)
        with self._lock:
            self._bytes[path.parent.name] += growth

    def remove(self, path: Path) -> None:
        size = size_of(path)
        files.remove(path)
        with self._lock:
            self._bytes[path.parent.name] -= size


def size_of(path: Path) -> int:
    try:
        return path.stat().st_size
    except OSError:
        return 0
