"""Following runs as they train: when to draw again, and pause and stop."""

import asyncio
import time
from collections.abc import AsyncIterator, Awaitable, Callable, Sequence

import gradio as gr
from markupsafe import Markup

from s2s.errors import Refusal
from s2s.server.entry import Entry
from s2s.server.lab import Lab
from s2s.ui.status import describe
from s2s.ui.wiring import Changes, Visit, Widget, hidden

LOOK_EVERY, QUIET_AT_MOST, LONGEST_PAUSE = 0.03, 1.5, 5.0  # seconds
FRAME_SECONDS = 0.1
FRAME_SECONDS_FOR_A_RUN = 0.025  # a crowd gets fewer frames, so that drawing never starves it
MOST_SHOWN = 100
Watch = Callable[[Visit], AsyncIterator[Changes]]


async def frames(lab: Lab, entries: Sequence[Entry]) -> AsyncIterator[Markup]:
    """The status line, whenever there is something new to draw, until none of the runs is training."""
    while True:
        busy, line, shown = (
            any(entry.busy for entry in entries),
            describe(lab, entries),
            _progress(lab, entries),
        )
        drawn, urgent = time.monotonic(), not any(entry.run for entry in entries)
        yield line
        if not busy:
            return
        pause = min(max(FRAME_SECONDS, FRAME_SECONDS_FOR_A_RUN * len(lab.training.busy())), LONGEST_PAUSE)
        while any(entry.busy for entry in entries) and (waited := time.monotonic() - drawn) < max(
            pause, QUIET_AT_MOST
        ):
            if (urgent or waited > pause) and _progress(lab, entries) != shown:
                break
            await asyncio.sleep(LOOK_EVERY)
        for entry in entries:
            entry.watched = time.monotonic()


def _progress(lab: Lab, entries: Sequence[Entry]) -> list[object]:
    return [
        (e.run and len(e.run.points), e.busy, bool((job := e.job) and lab.pool.compiling(job.shape)))
        for e in entries
    ]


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
            self.lab.stop(entry)

    async def follow(self, entries: Sequence[Entry]) -> AsyncIterator[tuple[Markup, Changes]]:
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


def and_then(action: Callable[[Visit], None], watch: Watch) -> Watch:
    async def handler(visit: Visit) -> AsyncIterator[Changes]:
        action(visit)
        async for changes in watch(visit):
            yield changes

    return handler


async def answer_again(
    visit: Visit, box: Widget, entries: Sequence[Entry], ask: Callable[[Visit], Awaitable[Changes]]
) -> Changes:
    """Keep the answer in step with the runs on screen, and the input in `box` in step with their task."""
    at_rest = any(entry.run for entry in entries) and not any(entry.busy for entry in entries)
    if not at_rest or not (typed := entries[0].input_for(visit.text(box))):
        return {}
    changes = {box: typed} if typed != visit[box] else {}
    return changes | await ask(visit.then(changes))
