"""Following runs as they train: when to draw again, what the status line says, and pause and stop."""

import asyncio
import time
from collections.abc import AsyncIterator, Sequence

import gradio as gr

from s2s import summary
from s2s.errors import Refusal
from s2s.estimate import duration
from s2s.lab.entry import Entry
from s2s.lab.lab import Lab
from s2s.metrics import percent
from s2s.ui.wiring import Changes, Visit, hidden
from s2s.views.markup import Html, join, problem, status

LOOK_EVERY, QUIET_AT_MOST = 0.03, 1.5  # seconds
FRAME_SECONDS, FRAME_SECONDS_FOR_A_RUN = (
    0.1,
    0.025,
)  # a crowd gets fewer frames, so that drawing never starves it
STARTING = "Waiting for the workers to load TensorFlow, which takes a few seconds after the lab starts."
MOST_SHOWN = 100


async def frames(lab: Lab, entries: Sequence[Entry]) -> AsyncIterator[Html]:
    """The status line, whenever there is something new to draw, until none of the runs is training."""
    while True:
        busy, line, shown = any(entry.busy for entry in entries), describe(lab, entries), _progress(entries)
        drawn, urgent = time.monotonic(), not any(entry.run for entry in entries)
        yield line
        if not busy:
            return
        pause = max(FRAME_SECONDS, FRAME_SECONDS_FOR_A_RUN * len(lab.training.busy()))
        while any(entry.busy for entry in entries) and (waited := time.monotonic() - drawn) < max(
            pause, QUIET_AT_MOST
        ):
            if (urgent or waited > pause) and _progress(entries) != shown:
                break
            await asyncio.sleep(LOOK_EVERY)
        for entry in entries:
            entry.watched = time.monotonic()


def _progress(entries: Sequence[Entry]) -> list[object]:
    return [(e.run and len(e.run.points), e.busy, bool(e.job and e.job.compiling)) for e in entries]


def describe(lab: Lab, entries: Sequence[Entry]) -> Html:
    unsaved = next((entry.unsaved for entry in entries if entry.unsaved), "")
    warning = (
        problem(f"Not saved, and kept only until the server stops: download it. {unsaved}") if unsaved else ""
    )
    return join(
        _training(lab, entries) if any(entry.busy for entry in entries) else _at_rest(entries), warning
    )


def _training(lab: Lab, entries: Sequence[Entry]) -> Html:
    busy = [entry for entry in entries if entry.busy]
    if not lab.pool.ready:
        return status(lab.pool.trouble or STARTING, "busy")
    visitors, seconds = lab.crowd(entries)
    runs = [entry.run for entry in busy if entry.run]
    parts = [f"{len(entries) - len(busy)} of {len(entries)} runs done."] if len(entries) > 1 else []
    if all(entry.stopping for entry in busy):
        parts.append("Stopping, and scoring what it has learned.")
    elif any(entry.job and entry.job.compiling for entry in busy):
        parts.append("Compiling: a new shape of model takes a few seconds, once.")
    elif not runs:
        parts.append("Waiting for a turn." if visitors > 1 else "Starting.")
    if runs:
        slowest = min(runs, key=lambda run: run.step / run.last_step)
        parts.append(f"Epoch {slowest.epoch:.1f} of {slowest.epochs}.")
    parts.append("In slow motion." if busy[0].slow else f"About {duration(seconds)} left.")
    if visitors > 1:
        parts.append(f"{visitors} visitors are sharing the machine.")
    return status(" ".join(parts), "busy")


def _at_rest(entries: Sequence[Entry]) -> Html:
    first, notes = entries[0], [entry.note for entry in entries if entry.note]
    if all(entry.shipped for entry in entries):
        score = first.run and first.run.score
        if len(entries) > 1 or not score:
            return status("Shipped runs, trained in advance.")
        scored = f"{percent(score.exact_match)} exact match on {score.count:,} held-out inputs"
        return status(f"Shipped run: {scored}. Press Train to make your own.")
    if waiting := [entry for entry in entries if not entry.ended]:
        where = (
            f"at epoch {run.epoch:.3g} of {run.epochs}"
            if (run := waiting[0].run)
            else "before the first step"
        )
        return status(" ".join([f"Paused {where}.", *notes[:1]]), "failed" if notes else "plain")
    runs = [entry.run for entry in entries if entry.run]
    if failed := [run for run in runs if not run.score]:
        return status(f"{failed[0].settings.model}: " * (len(runs) > 1) + failed[0].why_diverged, "failed")
    if len(runs) == 1:
        return status(summary.outcome(runs[0]), "done")
    stopped = sum(run.ending == "stopped" for run in runs)
    return status(
        f"Stopped {stopped} of {len(runs)} runs on the way." if stopped else f"Finished: {len(runs)} runs.",
        "done",
    )


class Controls:
    """The buttons for the runs that a tab is showing."""

    def __init__(self, lab: Lab) -> None:
        self.lab, self.shown = lab, hidden()  # their ids
        self.pause = gr.Button("Pause", size="md", min_width=70, interactive=False)
        self.stop = gr.Button("Stop", size="md", min_width=70, interactive=False)
        self.outputs = [self.shown, self.pause, self.stop]

    def entries(self, visit: Visit) -> list[Entry]:
        """Those that have not been deleted meanwhile."""
        found = []
        for id in visit.text(self.shown).split()[:MOST_SHOWN]:
            try:
                found.append(self.lab.find(visit.visitor, id))
            except Refusal:
                continue
        return found

    def unfinished(self, visit: Visit) -> list[Entry]:
        return [entry for entry in self.entries(visit) if entry.owner and not entry.ended]

    def pause_or_resume(self, visit: Visit) -> None:
        entries = self.unfinished(visit)
        if any(entry.active for entry in entries):
            for entry in entries:
                self.lab.training.pause(entry)
        else:
            self.lab.training.resume(entries, visit.visitor)

    def stop_all(self, visit: Visit) -> None:
        for entry in self.unfinished(visit):
            self.lab.training.stop(entry)

    async def follow(self, entries: Sequence[Entry]) -> AsyncIterator[tuple[Html, Changes]]:
        """Each status line, with the changes to the buttons."""
        before = None
        async for line in frames(self.lab, entries):
            live = any(entry.owner and not entry.ended for entry in entries)
            label = "Resume" if live and not any(entry.active for entry in entries) else "Pause"
            changes = {self.shown: " ".join(entry.id for entry in entries)}
            if before != (before := (live, label)):
                changes |= {
                    self.pause: gr.update(value=label, interactive=live),
                    self.stop: gr.update(interactive=live),
                }
            yield line, changes


def while_waiting(lab: Lab, doing: str) -> Html:
    return status(doing if lab.pool.ready else STARTING, "busy")
