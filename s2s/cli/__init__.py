"""The `s2s` command. Results go to standard output, progress and refusals to standard error."""

import io
import os
import pkgutil
import sys
from collections.abc import Sequence

from s2s.cli import machine
from s2s.cli.arguments import parser
from s2s.errors import Refusal


def main(argv: Sequence[str] | None = None) -> int:
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):  # a Windows pipe would otherwise fail on Hangul
            stream.reconfigure(encoding="utf-8", errors="replace")
    machine.ignore_foreign_settings()
    try:
        arguments = parser().parse_args(argv)
        status = pkgutil.resolve_name(f"s2s.cli.{arguments.command}")(arguments)
        sys.stdout.flush()
        return status or 0
    except Refusal as refusal:
        print(refusal, file=sys.stderr)
        return 2
    except KeyboardInterrupt:
        return 130
    except BrokenPipeError:  # as in `s2s pairs FILE | head`
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 0
