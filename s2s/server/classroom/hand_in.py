"""Handing in a run and a few sentences."""

import asyncio
from typing import Any

from s2s.errors import Refusal
from s2s.server.classroom import results
from s2s.server.classroom.results import Share
from s2s.server.classroom.room import Room, printable
from s2s.server.entry import Entry
from s2s.server.lab import Lab
from s2s.server.questions import trained

LONGEST_ANSWER, LONGEST_QUESTION, MOST_MEGABYTES = 2000, 300, 40


def begin(room: Room, question: str) -> None:
    question = " ".join(printable(" ".join(question.split())).split())
    if not 0 < len(question) <= LONGEST_QUESTION:
        raise Refusal(f"Say what to hand in, in 1 to {LONGEST_QUESTION} characters, not {len(question)}.")
    room.open("hand-in", question, {})


async def submit(lab: Lab, room: Room, visitor: str, id: object, run_id: object, answer: str) -> None:
    """The class keeps a copy of the run. Handing in again replaces what was there."""
    room.member(visitor)
    room.taking_responses("hand-in", id)
    if not 0 < len(answer := printable(answer.expandtabs()).strip()) <= LONGEST_ANSWER:
        raise Refusal(f"Write a few sentences: 1 to {LONGEST_ANSWER:,} characters, not {len(answer):,}.")
    entry = lab.own(visitor, run_id)
    run = results.at_rest(entry)
    if len(file := await asyncio.to_thread(lab.download(entry))) > MOST_MEGABYTES * 10**6:
        raise Refusal(f"That run is over {MOST_MEGABYTES} MB, the most that can be handed in.")
    body = results.described(entry) | {"answer": answer} | await _measured(lab, visitor, entry)
    results.check_unchanged(entry, run)
    room.respond(room.taking_responses("hand-in", id), room.member(visitor), body, file, replacing=True)


async def _measured(lab: Lab, visitor: str, entry: Entry) -> dict[str, Any]:
    """The held-out score as this server finds it, never as an uploaded file states it."""
    run = trained(entry)
    score, lead = run.score if entry.trained_here else None, run.facts.headline
    if not score and (entry.settings.task_spec.generated or entry.pairs):
        score = (await lab.questions.on_held_out(visitor, entry)).overall
    if not score:
        return {"score": None, "headline": ""}
    share = Share.of(score) if "exact_match" in score.figures() else None
    return {"score": share, "headline": f"{lead.label} {lead.with_range(score)}"}
