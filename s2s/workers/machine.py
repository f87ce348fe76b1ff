"""What this container may use, which can be far less than the machine has."""

import contextlib
import math
import os
from pathlib import Path
from typing import Any

import psutil

from s2s.errors import Refusal

MOST_WORKERS = 8
CGROUPS, MEMBERSHIP = Path("/sys/fs/cgroup"), Path("/proc/self/cgroup")
_MEMORY_LIMITS = {"": "memory.max", "memory": "memory.limit_in_bytes"}  # by controller: cgroup v2, and v1


def on_a_space() -> bool:
    return bool(os.environ.get("SPACE_ID"))


def cores() -> int:
    process, quota = psutil.Process(), CGROUPS / "cpu.max"
    counts = [len(process.cpu_affinity()) if hasattr(process, "cpu_affinity") else os.cpu_count() or 1]
    if (given := os.environ.get("CPU_CORES", "")).replace(".", "", 1).isdigit():  # set on Spaces
        counts.append(math.ceil(float(given)))
    if quota.exists() and (parts := quota.read_text().split())[0].isdigit():
        counts.append(math.ceil(int(parts[0]) / int(parts[1])))
    return min(counts)


def setting(name: str, kind: Any) -> Any:
    """The number in the variable S2S_NAME, if there is one."""
    if not (text := os.environ.get(name := f"S2S_{name.upper()}")):
        return None
    with contextlib.suppress(ValueError):
        if (value := kind(text)) > 0:
            return value
    raise Refusal(f"{name} must be a {'whole ' * (kind is int)}number above 0, not '{text}'.")


def workers() -> int:
    """How many may train. A machine's memory is shared with other programs; a container's is all ours."""
    affordable = min(megabytes() / 1500 - 2, (container_megabytes() - 1200) / 1400)
    return setting("workers", int) or max(1, min(cores(), int(affordable), MOST_WORKERS))


def megabytes() -> float:
    return psutil.virtual_memory().total / 1e6


def container_megabytes() -> float:
    """The lowest limit on this process's control group or on any above it; infinite where there is none."""
    lowest = math.inf
    for line in MEMBERSHIP.read_text().splitlines() if MEMBERSHIP.exists() else ():
        _, controller, path = line.split(":", 2)
        if controller in _MEMORY_LIMITS:
            group = Path(path.lstrip("/"))
            for folder in (group, *group.parents):
                with contextlib.suppress(OSError, ValueError):  # not visible from here, or "max"
                    limit = (CGROUPS / controller / folder / _MEMORY_LIMITS[controller]).read_text()
                    lowest = min(lowest, int(limit) / 1e6)
    return lowest
