"""The XLA flags that this build of TensorFlow accepts. Any other would abort the process that compiles, so
they are tried in a process apart, once, and the answer is kept in the user's cache folder.
"""

import contextlib
import hashlib
import importlib.util
import os
import re
import subprocess
import sys
import warnings
from pathlib import Path

from filelock import FileLock
from platformdirs import user_cache_path

from s2s.errors import Refusal
from s2s.runs.files import write_atomically

WANTED = (
    "--xla_backend_optimization_level=1",  # compiles in two thirds of the time, and these loops run no slower
    "--xla_cpu_copy_insertion_use_region_analysis=true",  # fewer copies of a loop's state
    "--xla_cpu_prefer_vector_width=512",  # where the processor has it
    "--xla_cpu_scheduler_type=CPU_SCHEDULER_TYPE_MEMORY_OPTIMIZED",  # fewer hand-overs between threads
    # XLA's unrolled loops move one number at a time, and its tiled ones half a vector. Both compile slowly.
    "--xla_backend_extra_options=xla_cpu_disable_tiled_emitter=true,xla_cpu_disable_loop_unrolling=true",
)
_PROBE = """
import contextlib, os, tensorflow as tf
with contextlib.suppress(tf.errors.OpError):  # a build without XLA
    tf.function(tf.square, jit_compile=True, autograph=False)(tf.zeros(1))
os._exit(0)
"""
_FLAG = re.compile(r"""(?:[^\s"']|"[^"]*"|'[^']*')+""")


def usable(given: str) -> str:
    """The lab's flags and then those given, which win, without any that XLA would reject."""
    flags = list(dict.fromkeys([*WANTED, *_FLAG.findall(given)]))
    record = user_cache_path("seq2seq-lab", appauthor=False) / f"xla-flags-{_fingerprint(flags)}"
    with contextlib.ExitStack() as stack:
        with contextlib.suppress(OSError, NotImplementedError):  # with no cache, every start probes
            stack.enter_context(FileLock(record.with_suffix(".lock")))  # workers start together
        try:
            accepted = _FLAG.findall(record.read_text("utf-8"))
        except OSError:
            accepted = []
            # A probe that fails for another cause is not recorded, so the next start tries again.
            with contextlib.suppress(subprocess.CalledProcessError, Refusal):
                write_atomically(record, " ".join(accepted := _accepted(flags)).encode())
    if dropped := [flag for flag in flags if flag not in accepted]:
        warnings.warn(f"Going on without XLA flags that failed here: {' '.join(dropped)}", stacklevel=1)
    return " ".join(accepted)


def _fingerprint(flags: list[str]) -> str:
    """Installing another TensorFlow writes its files anew."""
    spec = importlib.util.find_spec("tensorflow")
    build = (spec.origin, Path(spec.origin).stat().st_mtime_ns) if spec and spec.origin else None
    return hashlib.sha256(repr((build, flags)).encode()).hexdigest()[:16]


def _accepted(flags: list[str]) -> list[str]:
    """Drop what XLA rejects until it compiles."""
    try:
        subprocess.run(
            [sys.executable, "-P", "-c", _PROBE],
            env=os.environ | {"XLA_FLAGS": " ".join(flags)},
            stdin=subprocess.DEVNULL,
            capture_output=True,
            errors="replace",
            check=True,
        )
    except subprocess.CalledProcessError as failure:
        unknown = " ".join(re.findall("Unknown flags? in XLA_FLAGS: (.*)", failure.stderr)).split()
        if (rest := [flag for flag in flags if flag not in unknown]) != flags:
            return _accepted(rest)
        if "Flag parsing failed" not in failure.stderr:
            raise
        half = len(flags) // 2  # XLA does not always say whose value it could not read
        return _accepted(flags[:half]) + _accepted(flags[half:]) if half else []
    return flags
