"""A real lab in a process of its own, on loopback, for the benchmarks and the tests."""

import os
import re
import socket
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import psutil

ROOT = Path(__file__).parents[1]


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


class Server:
    def __init__(self, home=None, command=(sys.executable, "app.py"), cwd=ROOT, port=None, **environment):
        self._folder = tempfile.TemporaryDirectory()
        self.home, self.port = Path(home or self._folder.name), port or free_port()
        self.log = Path(self._folder.name, "server.log")
        settings = {"S2S_HOME": self.home, "GRADIO_SERVER_PORT": self.port, "GRADIO_SERVER_NAME": "127.0.0.1"}
        self.started = time.monotonic()
        with self.log.open("w") as log:
            env = os.environ | {name: str(value) for name, value in (settings | environment).items()}
            self.process = subprocess.Popen(command, cwd=cwd, env=env, stdout=log, stderr=log)
        self.url = f"http://127.0.0.1:{self.port}"
        while not re.search("is at http", self.log.read_text()):
            if self.process.poll() is not None or time.monotonic() - self.started > 120:
                self.process.kill()
                raise RuntimeError(f"The lab did not start:\n{self.log.read_text()}")
            time.sleep(0.02)

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.process.terminate()
        try:
            self.process.wait(20)
        finally:
            self.process.kill()

    def workers(self):
        return psutil.Process(self.process.pid).children()

    def gigabytes(self):
        """Resident memory of the server and its workers. Libraries that they share count once in each."""
        total = 0
        for process in (psutil.Process(self.process.pid), *self.workers()):
            try:
                total += process.memory_info().rss
            except psutil.Error:  # a worker that was being replaced
                continue
        return total / 1e9

    def processor_seconds(self):
        """Of the server and its workers. Unlike a wait, it does not grow when the machine is busy."""
        return sum(sum(each.cpu_times()[:4]) for each in (psutil.Process(self.process.pid), *self.workers()))

    def web_seconds(self):
        return sum(psutil.Process(self.process.pid).cpu_times()[:2])

    def settle(self):
        """Wait until the workers have nothing left to do."""
        quiet = 0
        while quiet < 3:
            processes = [psutil.Process(self.process.pid), *self.workers()]
            before = [sum(process.cpu_times()[:2]) for process in processes]
            time.sleep(0.3)
            used = sum(
                sum(p.cpu_times()[:2]) - b for p, b in zip(processes, before, strict=True) if p.is_running()
            )
            quiet = quiet + 1 if used < 0.05 else 0
