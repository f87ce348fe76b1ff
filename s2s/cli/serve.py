"""`s2s serve`."""

import os
import signal
import threading
from argparse import Namespace

from s2s.runs import files
from s2s.server.lab import Lab
from s2s.server.limits import Limits


def serve(arguments: Namespace) -> int:
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    lab = Lab(files.home(), Limits.from_environment())  # its first worker loads TensorFlow while Gradio loads
    try:
        os.environ["GRADIO_ANALYTICS_ENABLED"] = "False"
        from s2s.ui.launch import launch

        print(f"Seq2Seq Lab is at {launch(lab, arguments.host, arguments.port)} (Ctrl-C ends it)", flush=True)
        lab.pool.open()
        while not threading.Event().wait(1):  # on Windows, only a wait with a timeout sees Ctrl-C
            pass
    except KeyboardInterrupt:
        pass
    finally:
        lab.close()
    return 0
