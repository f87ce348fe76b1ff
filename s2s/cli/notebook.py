"""`s2s.launch()`: the page, from Jupyter or Colab.

The lab runs in a process of its own. So it changes nothing in the kernel, and neither a busy cell nor an
interrupted one reaches it. The kernel sends the options down a pipe; the lab ends when that pipe does.
"""

import contextlib
import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

from markupsafe import Markup

import s2s
from s2s.cli.serve import Served, serving
from s2s.errors import Refusal

HEIGHT = 800
_FRAME = Markup(
    '<a href="{0}" target="_blank">Open the lab in a tab of its own</a>'
    '<iframe src="{0}" title="Seq2Seq Lab" width="100%" height="{1}" allow="clipboard-write" '
    'style="border: 0"></iframe>'
)
_launched: list[Launched] = []


class Launched:
    """A lab that is serving. `url` is its address, and `public_url` its shared one, if it has one."""

    def __init__(self, **options: Any) -> None:
        root = str(Path(s2s.__file__).parents[1])  # the kernel may have found the package in a checkout
        path = os.pathsep.join(filter(None, (root, os.environ.get("PYTHONPATH"))))
        with tempfile.NamedTemporaryFile(prefix="seq2seq-lab-", suffix=".log", delete=False) as log:
            self.log = Path(log.name)
            self._process = subprocess.Popen(
                [sys.executable, "-P", "-m", __name__],
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=log,
                env=os.environ | {"PYTHONPATH": path},
                text=True,
                start_new_session=True,  # Jupyter interrupts the kernel's whole process group
            )
        try:
            self._served = self._start(options)
        except BaseException:
            self.close()
            raise
        self.url, self.public_url = self._served.url, self._served.public_url
        self.teacher_url = self._served.teacher_url
        self.password = options["password"] or self._served.made_up_password or os.environ.get("S2S_PASSWORD")

    def _start(self, options: dict[str, Any]) -> Served:
        assert self._process.stdout
        print(json.dumps(options), file=self._process.stdin, flush=True)
        if not (line := self._process.stdout.readline()):
            raise Refusal(f"The lab could not start; {self.log} says why.")
        if isinstance(reply := json.loads(line), str):
            raise Refusal(reply)
        return Served(*reply)

    def __repr__(self) -> str:
        return f"<Seq2Seq Lab at {self.url}{'' if self._process.poll() is None else ', closed'}>"

    def __enter__(self) -> Launched:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def show(self) -> None:
        """Print the address and, in a notebook, show the page under it."""
        print(self._served)
        if "ipykernel" not in sys.modules:
            return
        if "google.colab" in sys.modules and not self.public_url:  # the kernel is on another machine
            from google.colab.output import serve_kernel_port_as_iframe

            serve_kernel_port_as_iframe(urlsplit(self.url).port, height=HEIGHT)
        else:
            from IPython.display import display_html

            display_html(str(_FRAME.format(self.public_url or self.url, HEIGHT)), raw=True)

    def close(self) -> None:
        """Save every run, and stop serving."""
        if self._process.poll() is None:
            self._process.communicate("\n")  # a fork of the kernel may be holding the pipe open


def launch(
    *,
    host: str | None = None,
    port: int | None = None,
    password: str | None = None,
    share: bool = False,
    course: str | os.PathLike[str] | None = None,
) -> Launched:
    """Serve the page in the background, and show it. The options are those of `s2s serve`.

    A lab that this program launched earlier is closed first, and its runs are kept.
    """
    if not isinstance(host, str | None) or not isinstance(password, str | None):
        raise Refusal("The host and the password are text: put them in quotes.")
    if not isinstance(port, int | None) or not isinstance(share, bool):
        raise Refusal("The port is a whole number, and share is True or False.")
    folder = None if course is None else str(course)
    while _launched:
        _launched.pop().close()
    _launched.append(lab := Launched(host=host, port=port, password=password, share=share, course=folder))
    lab.show()
    return lab


def _serve_the_kernel() -> None:
    requests, replies = os.fdopen(os.dup(0)), os.fdopen(os.dup(1), "w")
    # On Windows, loading a library can wait for ever on a standard input that another thread is reading.
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.dup2(2, 1)  # whatever a library prints goes to the log
    try:
        with contextlib.suppress(KeyboardInterrupt), serving(**json.loads(requests.readline())) as served:
            print(json.dumps(served), file=replies, flush=True)
            requests.readline()
    except Refusal as refusal:
        print(json.dumps(str(refusal)), file=replies, flush=True)


if __name__ == "__main__":
    _serve_the_kernel()
