"""A challenge in a class: submitting runs to it, and its board."""

import asyncio
from dataclasses import asdict
from typing import NamedTuple

from s2s.errors import Refusal
from s2s.server.classroom import results
from s2s.server.classroom.challenge import COSTS, Challenge
from s2s.server.classroom.results import Share
from s2s.server.classroom.room import Activity, Response, Room, Student
from s2s.server.lab import Lab


class Standing(NamedTuple):
    response: Response
    share: Share
    passed: bool
    cost: int | None  # where the challenge is ranked by one
    rank: int = 0
    tied: bool = False


async def begin(room: Room, challenge: Challenge) -> None:
    room.open("challenge", challenge.title, asdict(challenge), await asyncio.to_thread(challenge.draw_inputs))


def rules(activity: Activity) -> Challenge:
    return Challenge(**activity.spec)


async def submit(lab: Lab, room: Room, visitor: str, id: object, run_id: object) -> Share:
    """Both sets are scored now, so the final board needs no run to be kept. A refusal costs no attempt."""
    entry = lab.own(visitor, run_id)
    run = results.at_rest(entry)
    version = [entry.created, run.step]

    def admitted() -> tuple[Activity, Student]:
        student, activity = room.member(visitor), room.taking_responses("challenge", id)
        earlier = room.responses(activity, student)
        if any(each.body["version"] == version for each in earlier):
            raise Refusal("You have submitted that run already.")
        if len(earlier) >= rules(activity).attempts:
            raise Refusal("You have used all your attempts.")
        return activity, student

    activity, _ = admitted()
    await asyncio.to_thread(rules(activity).check, run, entry.trained_here)
    sets = [{source: tuple(truth) for source, truth in each.items()} for each in room.secret(activity)]
    live, final = map(Share.of, await lab.questions.scores(visitor, entry, sets))
    results.check_unchanged(entry, run)
    # Again, since another of the student's tabs, or the teacher, may have been quicker.
    room.respond(*admitted(), results.described(entry) | {"version": version, "live": live, "final": final})
    return live


def board(room: Room, activity: Activity, final: bool) -> list[Standing]:
    """Each student's best attempt. The live set alone picks it, so the final scores are not flattered.

    A rank is one more than the number who are clearly ahead.
    """
    challenge, best = rules(activity), dict[int, Standing]()
    for each in sorted((_standing(challenge, each, False) for each in room.responses(activity)), key=_order):
        best.setdefault(each.response.student.id, each)
    rows = sorted((_standing(challenge, each.response, final) for each in best.values()), key=_order)
    return [
        row._replace(
            rank=1 + sum(_ahead(other, row) for other in rows),
            tied=sum(not _ahead(other, row) and not _ahead(row, other) for other in rows) > 1,
        )
        for row in rows
    ]


def _standing(challenge: Challenge, response: Response, final: bool) -> Standing:
    share = Share(*response.body["final" if final else "live"])
    cost = response.body[challenge.rank_by] if challenge.rank_by in COSTS else None
    return Standing(response, share, share.value >= challenge.pass_mark, cost)


def _price(row: Standing) -> float:
    """A cost counts only for a run that has reached the pass mark."""
    return row.cost if row.passed and row.cost is not None else float("inf")


def _order(row: Standing) -> tuple[float, float]:
    return _price(row), -row.share.value


def _ahead(one: Standing, other: Standing) -> bool:
    if min(_price(one), _price(other)) < float("inf"):
        return _price(one) < _price(other)
    return one.share.low > other.share.high
