"""Set up a process that is the lab's own. Its workers inherit the same."""

import contextlib
import os
import sys
from collections.abc import Iterator

OPEN_FILES = 8192  # every connection is one; macOS gives 256 until asked, and at most 10,240


def ignore_foreign_settings() -> None:
    """What was set for other programs must not stop the lab. Call this before the libraries load."""
    os.environ["MPLBACKEND"] = "agg"  # a notebook hands down a backend that only its own kernel has
    os.environ["KERAS_HOME"] = os.devnull  # so no keras.json is read, or written
    os.environ["GRADIO_ANALYTICS_ENABLED"] = "False"
    # `gradio app.py` sets this to have app.py run again in a thread, which would start a second lab.
    os.environ.pop("GRADIO_WATCH_DIRS", None)


def allow_open_files() -> None:
    if sys.platform != "win32":  # which does not count sockets as files
        import resource

        soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
        wanted = OPEN_FILES if hard == resource.RLIM_INFINITY else min(OPEN_FILES, hard)
        if soft != resource.RLIM_INFINITY and soft < wanted:
            with contextlib.suppress(ValueError, OSError):  # a sandbox may forbid it
                resource.setrlimit(resource.RLIMIT_NOFILE, (wanted, hard))


@contextlib.contextmanager
def no_proxy() -> Iterator[None]:
    """Gradio fails to load beside some proxies, and would send its first call to itself through any."""
    before = os.environ.get("no_proxy", os.environ.get("NO_PROXY"))
    os.environ["no_proxy"] = "*"
    try:
        yield
    finally:
        del os.environ["no_proxy"]
        if before is not None:
            os.environ["no_proxy"] = before
