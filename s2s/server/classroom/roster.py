"""What each student is doing just now."""

from typing import Literal, NamedTuple

from s2s.server.classroom.room import Room, Student
from s2s.server.entry import Entry
from s2s.server.lab import Lab

POOR_IN_A_ROW = 3
Doing = Literal["stuck", "training", "finished", "here", "away"]
DOINGS: tuple[Doing, ...] = ("stuck", "training", "finished", "here", "away")


class Line(NamedTuple):
    student: Student
    doing: Doing
    detail: str
    has_run: bool


def runs_of(lab: Lab, student: Student) -> list[Entry]:
    """Newest first. What they made before they joined stays their own business."""
    return [entry for entry in lab.mine(student.visitor) if entry.created >= student.joined]


def lines(lab: Lab, room: Room) -> list[Line]:
    found = []
    for student in room.students():
        entries = runs_of(lab, student)
        doing, detail = _doing(student, entries) if room.is_here(student) else ("away", "")
        found.append(Line(student, doing, detail, any(entry.run for entry in entries)))
    return found


def _doing(student: Student, entries: list[Entry]) -> tuple[Doing, str]:
    if student.hand_up:
        return "stuck", "asks for help"
    if busy := [entry for entry in entries if entry.busy]:
        return "training", f"epoch {int(run.epoch)} of {run.epochs}" if (run := busy[0].run) else "starting"
    if not entries:
        return "here", "no run yet"
    run, scored = entries[0].run, [each.run for each in entries if each.run and each.run.score]
    if entries[0].note:
        return "stuck", "the run was halted"
    if run and run.ending == "diverged":
        return "stuck", "the loss diverged"
    if not run or not run.score:
        return "here", "paused"
    grades = [each.facts.headline.grade(each.score) for each in scored[:POOR_IN_A_ROW] if each.score]
    if grades.count("poor") == POOR_IN_A_ROW:
        return "stuck", f"{POOR_IN_A_ROW} poor runs in a row"
    return "finished", run.facts.headline.named(run.facts.headline.of(run.score))
