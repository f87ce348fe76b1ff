"""The registry of tasks. A new task is one file and one line here."""

from s2s.tasks.addition import Addition
from s2s.tasks.base import Task
from s2s.tasks.copy import Copy
from s2s.tasks.dates import Dates
from s2s.tasks.harmony import Harmony
from s2s.tasks.lines import Lines
from s2s.tasks.logic import Logic
from s2s.tasks.own_pairs import OwnPairs
from s2s.tasks.reverse import Reverse
from s2s.tasks.sort import Sort
from s2s.tasks.translate import Translate

TASKS: dict[str, type[Task]] = {
    task.name: task
    for task in (Reverse, Copy, Sort, Logic, Addition, Dates, Translate, Harmony, OwnPairs, Lines)
}
EXAMPLES = tuple(task.example for task in TASKS.values() if task.generated)
