"""This end of one worker process. docs/development.md says why it is not a library's pool."""

import contextlib
import os
import pickle
import subprocess
import sys
from collections.abc import Mapping
from pathlib import Path
from typing import Any, NamedTuple

import psutil

import s2s
from s2s.errors import Refusal


class Died(Exception):
    """The process ended before it answered."""

    def __init__(self, why: Refusal | None = None) -> None:
        super().__init__(why)
        self.why = why


class Usage(NamedTuple):
    seconds: float  # of processor time
    megabytes: float


class Process:
    def __init__(self, niceness: int, environment: Mapping[str, str] = {}) -> None:
        inherited = {**os.environ, **environment}
        root = str(Path(s2s.__file__).parents[1])  # `python app.py` runs from a checkout, uninstalled
        path = os.pathsep.join(filter(None, (root, inherited.get("PYTHONPATH"))))
        self._child = subprocess.Popen(
            [sys.executable, "-P", "-m", "s2s.workers.worker", str(niceness)],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            env=inherited | {"PYTHONPATH": path, "OPENBLAS_NUM_THREADS": "1", "MALLOC_ARENA_MAX": "2"},
        )
        self.pid = self._child.pid

    def call(self, function: str, arguments: tuple[Any, ...]) -> Any:
        """The job's result, which is a `Refusal` if it failed."""
        assert self._child.stdin and self._child.stdout
        request = pickle.dumps((function, arguments), pickle.HIGHEST_PROTOCOL)
        try:
            pickle.dump(request, self._child.stdin, pickle.HIGHEST_PROTOCOL)
            self._child.stdin.flush()
            return pickle.load(self._child.stdout)
        except (EOFError, OSError, ValueError, pickle.UnpicklingError) as error:
            raise Died from error

    @property
    def alive(self) -> bool:
        return self._child.poll() is None

    def usage(self) -> Usage:
        try:
            process = psutil.Process(self.pid)
            family = [process, *(process.children() if psutil.WINDOWS else [])]  # behind a launcher there
            return Usage(
                sum(sum(each.cpu_times()[:2]) for each in family),
                sum(each.memory_info().rss for each in family) / 1e6,
            )
        except psutil.Error:
            return Usage(0, 0)

    def kill(self) -> None:
        self._child.kill()

    def end(self) -> None:
        self.kill()
        self._child.wait()
        for pipe in (self._child.stdin, self._child.stdout):
            with contextlib.suppress(OSError):
                assert pipe
                pipe.close()
