"""A worker process: `python -m s2s.workers.worker NICENESS`. Jobs arrive on standard input and results leave
on standard output, pickled. Both ends are this program; nothing that a visitor sends is ever unpickled.
"""

import os
import pickle
import pkgutil
import queue
import signal
import sys
import threading
import traceback
from typing import Any, BinaryIO

import psutil

from s2s.errors import Refusal


def _listen(requests: BinaryIO, jobs: queue.SimpleQueue[Any]) -> None:
    """The pipe closes however the server ends, so no worker outlives it, even in the middle of a job."""
    try:
        while True:
            jobs.put(pickle.load(requests))
    finally:
        os._exit(0)


def _outcome(request: bytes) -> Any:
    try:
        function, arguments = pickle.loads(request)
        return pkgutil.resolve_name(function)(*arguments)
    except Refusal as refusal:
        return refusal
    except Exception as error:
        traceback.print_exc()
        return Refusal(
            f"The lab could not do that ({type(error).__name__}); the server's log has the details."
        )


def main() -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is for the server, which saves the runs first
    if niceness := int(sys.argv[1]):  # training gives way to the page and to predictions
        psutil.Process().nice(
            getattr(psutil, "BELOW_NORMAL_PRIORITY_CLASS", min(19, psutil.Process().nice() + niceness))
        )
    requests, results = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
    # On Windows, loading a library can wait for ever on a standard input that another thread is reading.
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.dup2(2, 1)  # whatever a library prints must not land among the results
    jobs: queue.SimpleQueue[bytes] = queue.SimpleQueue()
    threading.Thread(target=_listen, args=(requests, jobs), daemon=True).start()
    while True:
        pickle.dump(_outcome(jobs.get()), results, pickle.HIGHEST_PROTOCOL)
        results.flush()


if __name__ == "__main__":
    main()
