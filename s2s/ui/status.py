"""The status line: what some runs are doing, or how they ended."""

from collections.abc import Sequence

from markupsafe import Markup

from s2s.runs import summary
from s2s.runs.estimate import duration
from s2s.server.entry import Entry
from s2s.server.lab import Lab
from s2s.ui.visit import Visit
from s2s.views.markup import error, join, note, status, tag

STARTING = "Waiting for the workers to load TensorFlow, which takes a few seconds."
LONG_RUN_SECONDS = 6


def describe(visit: Visit, entries: Sequence[Entry], *next_steps: Markup, planned: int = 0) -> Markup:
    visit.follow(entries)
    visit.follow_clock(entries)
    busy = any(entry.busy for entry in entries)
    text, kind = (
        (_training(visit.lab, entries), "busy") if busy else _at_rest(entries, planned or len(entries))
    )
    first, topics = entries[0], dict.fromkeys(entry.settings.topic for entry in entries)
    topic = first.pairs.name if first.pairs else ", ".join(topics)
    about = tag("span.about", tag("span.note", topic if len(entries) > 1 else first.label), *next_steps)
    unsaved = next((entry.unsaved for entry in entries if entry.unsaved), "")
    warning = f"Not saved, and kept only until the server stops: download it. {unsaved}"
    return join(status(text, kind, about), error(warning) if unsaved else "")


def expected(lab: Lab, estimated_seconds: float) -> Markup:
    seconds = estimated_seconds * lab.training.pace
    return note(f"Expect about {duration(seconds)} of training.") if seconds > LONG_RUN_SECONDS else Markup()


def _training(lab: Lab, entries: Sequence[Entry]) -> str:
    busy = [entry for entry in entries if entry.busy] or entries
    if not lab.pool.ready:
        return lab.pool.trouble or STARTING
    visitors, place, seconds = lab.crowd.wait(entries)
    runs, jobs = [entry.run for entry in busy if entry.run], [entry.job for entry in busy]
    parts = [f"{len(entries) - len(busy)} of {len(entries)} runs done."] if len(entries) > 1 else []
    if all(entry.stopping for entry in busy):
        parts.append("Stopping, and scoring what it has learned.")
    elif place:
        parts.append(f"You are number {place} in the queue.")
    elif any(job and lab.pool.compiling(job.shape) for job in jobs):
        parts.append("Compiling: a new shape of model takes a few seconds, once.")
    elif not runs:
        parts.append("Waiting for a turn." if visitors > 1 else "Starting.")
    if runs:
        slowest = min(runs, key=lambda run: run.step / run.last_step)
        parts.append(f"Epoch {slowest.epoch:.1f} of {slowest.epochs}.")
    parts.append("In slow motion." if busy[0].slow else f"About {duration(seconds)} left.")
    if visitors > 1:
        parts.append(f"{visitors} visitors are sharing the machine.")
    return " ".join(parts)


def _at_rest(entries: Sequence[Entry], planned: int) -> tuple[str, str]:
    runs, notes = (
        [entry.run for entry in entries if entry.run],
        [entry.note for entry in entries if entry.note],
    )
    if all(entry.pretrained for entry in entries):
        if len(entries) > 1 or not runs[0].score:
            return "Pretrained runs, trained in advance.", "plain"
        return f"Pretrained run: {summary.headline(runs[0])}.", "plain"
    if waiting := [entry for entry in entries if not entry.ended]:
        where = (
            f"at epoch {run.epoch:.3g} of {run.epochs}"
            if (run := waiting[0].run)
            else "before the first step"
        )
        return " ".join([f"Paused {where}.", *notes[:1]]), "failed" if notes else "plain"
    if failed := [run for run in runs if not run.score]:
        return f"{failed[0].settings.model}: " * (len(runs) > 1) + failed[0].why_diverged, "failed"
    if planned == 1 and (score := runs[0].score):
        return summary.outcome(runs[0]), runs[0].facts.headline.grade(score)
    if stopped := planned - sum(run.ending != "stopped" for run in runs):
        return f"Stopped, with {planned - stopped} of {planned} runs finished.", "plain"
    return f"Finished: {len(runs)} runs.", "plain"
