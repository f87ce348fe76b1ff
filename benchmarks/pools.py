"""The lab's own worker process beside loky's pool: `python -m benchmarks.pools`.

It needs the `benchmark` extra, and has no targets.
"""

import os
import subprocess
import sys
import threading
import time

import psutil

from benchmarks.report import table

TRIALS, PATIENCE = 10, 2


class Ours:
    def __init__(self):
        from s2s.workers.process import Process

        self.process = Process(0)

    def call(self, function, *arguments):
        return self.process.call(f"{function.__module__}:{function.__name__}", arguments)


class Loky:
    """A pool of one, since a larger one ends every worker when one is killed."""

    def __init__(self):
        import loky

        self.pool = loky.ProcessPoolExecutor(1)

    def call(self, function, *arguments):
        return self.pool.submit(function, *arguments).result()


def milliseconds(action, times=1):
    started = time.perf_counter()
    for _ in range(times):
        action()
    return f"{1000 * (time.perf_counter() - started) / times:.2f} ms"


def hangs(kind, delay):
    """The worker is killed while it hands over results as large as a big run's."""
    worker = kind()
    process = psutil.Process(worker.call(os.getpid))

    def ask():
        try:
            while True:
                worker.call(bytes, 16_000_000)
        except Exception:
            return

    (asking := threading.Thread(target=ask, daemon=True)).start()
    time.sleep(delay)
    process.kill()
    asking.join(PATIENCE)
    return asking.is_alive()


def outlives(kind):
    code = f"from benchmarks.pools import *; print((w := {kind.__name__}()).call(os.getpid)); input()"
    pipes = dict(stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL)
    with subprocess.Popen([sys.executable, "-uc", code], **pipes) as server:
        worker = psutil.Process(int(server.stdout.readline()))
        server.kill()
    time.sleep(PATIENCE)
    if alive := worker.is_running() and worker.status() != psutil.STATUS_ZOMBIE:
        worker.kill()
    return "yes" if alive else "no"


def measure(kind):
    worker, run = kind(), bytes(100_000)
    worker.call(os.getpid)
    return (
        milliseconds(lambda: kind().call(os.getpid), 3),
        milliseconds(lambda: worker.call(bytes, run), 300),
        f"{sum(hangs(kind, 0.2 + n / 70) for n in range(TRIALS))} of {TRIALS}",
        outlives(kind),
    )


if __name__ == "__main__":
    rows = (
        "Start, to the first answer",
        "A call with 100 kB each way",
        "The caller hangs when a worker that returns 16 MB results is killed",
        "A worker outlives a killed server",
    )
    table(("", "Ours", "loky"), zip(rows, measure(Ours), measure(Loky), strict=True))
    for child in psutil.Process().children():
        child.kill()
    os._exit(0)  # a pool that hangs would also keep Python from ending
