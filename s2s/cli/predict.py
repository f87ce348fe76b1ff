"""`s2s predict` and `s2s sample`."""

import sys
import warnings
from argparse import Namespace
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace

from s2s import api
from s2s.cli.output import note
from s2s.config.settings import SAMPLING, SPECS
from s2s.data.sampling import Sampling
from s2s.errors import Refusal, Remark
from s2s.runs import summary

BYTES_AT_ONCE = 1 << 18


def predict(arguments: Namespace) -> int:
    beam = None if arguments.beam is None else SPECS["beam"].read(arguments.beam)
    sampling = Sampling.asked_for(beam, *(getattr(arguments, name) for name in SAMPLING))
    model, inputs = api.load(arguments.run, arguments.model, arguments.task), arguments.inputs
    task = model.settings.task_spec
    if inputs:
        if task.same_length and len(inputs) > 1 and all(len(each) == 1 for each in inputs):
            inputs = [" ".join(inputs)]  # 8 4 2 3 7, typed without quotation marks
        _print(model, [task.parse_all(typed) for typed in inputs], beam, sampling)
        return 0
    if sys.stdin.isatty():
        return _converse(model, beam, sampling)
    status = number = 0
    for lines in _lines_as_they_come():
        parsed: list[list[str]] = []
        for line in lines:
            number += 1
            try:
                parsed.append(task.parse_all(line) if line.strip() else [])
            except Refusal as refusal:
                note(f"Line {number}: {refusal}")
                parsed.append([])  # an empty line keeps the answers beside their inputs
                status = 2
        sampling = _print(model, parsed, beam, sampling)
    return status


def _lines_as_they_come() -> Iterator[list[str]]:
    """Whatever has arrived is answered together: quick for a file, and at once for a program that waits."""
    rest = b""
    while chunk := sys.stdin.buffer.read1(BYTES_AT_ONCE):  # type: ignore[union-attr]
        *lines, rest = (rest + chunk).split(b"\n")
        yield [line.decode("utf-8-sig", "replace") for line in lines]
    if rest:
        yield [rest.decode("utf-8-sig", "replace")]


def sample(arguments: Namespace) -> None:
    model = api.load(arguments.run, arguments.model, arguments.task)
    with _remarks_noted():
        print(
            *model.sample(arguments.count, **{name: getattr(arguments, name) for name in SAMPLING}), sep="\n"
        )


def _print(
    model: api.Trained, parsed: Sequence[Sequence[str]], beam: int | None, sampling: Sampling | None
) -> Sampling | None:
    """Gives the sampling for the lines that follow."""
    sources = [source for line in parsed for source in line]
    with _remarks_noted():
        answers = (answer.predicted for answer in model.answers(sources, beam, sampling))
        for line in parsed:
            print(*(f"{source}={next(answers)}" if len(line) > 1 else next(answers) for source in line))
    return _after(sampling, len(sources))


def _after(sampling: Sampling | None, lines: int) -> Sampling | None:
    return sampling and replace(sampling, first_line=sampling.first_line + lines)


@contextmanager
def _remarks_noted() -> Iterator[None]:
    with warnings.catch_warnings(record=True) as remarks:
        warnings.simplefilter("always", Remark)
        yield
    sys.stdout.flush()
    for remark in remarks:
        note(str(remark.message))


def _converse(model: api.Trained, beam: int | None, sampling: Sampling | None) -> int:
    note(f'Type an input, or "quit". {model.settings.task_spec.summary}')
    while True:
        print("> ", end="", file=sys.stderr, flush=True)
        if (typed := sys.stdin.readline()).strip().lower() == "quit" or not typed:
            return 0
        try:
            answers = model.explain(typed, beam, sampling)
            sampling = _after(sampling, len(answers))
        except Refusal as refusal:
            note(str(refusal))
            continue
        for answer in answers:
            marked, about = answer.marked, summary.remarks(answer)
            if marked and marked.overlap and not marked.right:
                about.insert(0, f"one true answer is {marked.expected}")
            elif marked:
                about.insert(0, "right" if marked.right else f"wrong: the answer is {marked.expected}")
            if answer.trained_on is not None:
                about.append("in the training set" if answer.trained_on else "not in the training set")
            print(
                f"{answer.source} → {answer.predicted}" + (f"  ({'; '.join(about)})" if about else ""),
                flush=True,
            )
