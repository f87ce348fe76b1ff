"""`s2s serve`."""

import os
import secrets
import signal
import threading
from argparse import Namespace
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager, nullcontext, suppress
from typing import NamedTuple

from s2s.cli import machine
from s2s.cli.output import note
from s2s.errors import Refusal
from s2s.runs import files
from s2s.server.classroom.address import Listening
from s2s.server.classroom.key import teacher_key
from s2s.server.cluster import Cluster
from s2s.server.course import load as load_course
from s2s.server.lab import Lab
from s2s.server.limits import Limits

_UNMISTAKABLE = "abcdefghjkmnpqrstuvwxyz23456789"  # on a projector


class Served(NamedTuple):
    url: str
    public_url: str
    made_up_password: str
    teacher_url: str  # never in `str`, which a notebook shows and saves

    def __str__(self) -> str:
        lines = [f"Seq2Seq Lab is at {self.url}"]
        if self.public_url:
            lines.append(f"Its public address is {self.public_url}")
        if self.made_up_password:
            lines.append(f"Its password is {self.made_up_password}")
        return "\n".join(lines)


def _make_up_password() -> str:
    return "-".join("".join(secrets.choice(_UNMISTAKABLE) for _ in range(4)) for _ in range(3))


@contextmanager
def serving(
    host: str | None,
    port: int | None,
    password: str | None,
    share: bool,
    course: str | None = None,
    models: Sequence[str] = (),
    tasks: Sequence[str] = (),
    cluster: str | None = None,
) -> Iterator[Served]:
    """The lab serves inside this block, and saves every run on the way out."""
    if password is None:
        password = os.environ.get("S2S_PASSWORD") or None
    if password is not None and not password.strip():
        raise Refusal("The password is empty: give one, or leave the option out.")
    made_up = _make_up_password() if share and not password else ""
    offered = load_course(course, models, tasks)
    for warning in offered.warnings:
        note(warning)
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    machine.ignore_foreign_settings()
    machine.allow_open_files()
    limits = Limits.from_environment()
    # The first worker loads TensorFlow while Gradio loads.
    with (
        nullcontext() if cluster is None else closing(Cluster(cluster, limits)) as workers,
        closing(Lab(files.home(), limits, offered, workers)) as lab,
    ):
        key, listening = teacher_key(files.home()), Listening(password=bool(password or made_up))
        with machine.no_proxy():
            from s2s.ui.launch import launch, tunnel

            page = launch(lab, host, port, password or made_up, key, listening)
        lab.pool.open()
        listening.public_url = tunnel(page) if share else ""
        yield Served(page.local_url, listening.public_url, made_up, key.link(page.local_url))


def serve(arguments: Namespace) -> int:
    where = (arguments.host, arguments.port, arguments.password, arguments.share)
    with (
        suppress(KeyboardInterrupt),
        serving(*where, arguments.course, arguments.model, arguments.task, arguments.cluster) as served,
    ):
        teacher = f"To teach a class, open this private link: {served.teacher_url}\n"
        print(f"{served}\n{teacher * bool(served.teacher_url)}Ctrl-C ends it.", flush=True)
        while not threading.Event().wait(1):  # on Windows, only a wait with a timeout sees Ctrl-C
            pass
    return 0
