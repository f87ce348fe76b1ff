"""Asking the workers for pictures that a run did not record."""

from s2s.config.settings import Settings
from s2s.data.picture import Picture
from s2s.runs.run import Run
from s2s.server.entry import Entry, PairsFile
from s2s.server.questions import Questions, trained
from s2s.server.scheduler import Job
from s2s.server.training import shape_of

REPLAY_SECONDS = 2.0  # of training steps, which a replay takes again in a single turn


def can_replay(entry: Entry) -> bool:
    run, has_examples = trained(entry), entry.settings.task_spec.generated or entry.pairs
    return bool(run.frames and has_examples and run.training_seconds < REPLAY_SECONDS and not run.uses_best)


class Pictures:
    def __init__(self, questions: Questions) -> None:
        self._questions = questions

    async def now(self, visitor: str, entry: Entry, source: str) -> Picture:
        return await self._questions.look(visitor, entry, "picture", source)

    async def through_training(self, visitor: str, entry: Entry, source: str) -> list[Picture]:
        run = trained(entry)
        steps = tuple(round(frame.epoch * run.steps_per_epoch) for frame in run.frames)
        job = Job(visitor, "s2s.server.jobs:look", (entry.pairs, "replay", source, steps))
        job.shape, job.turn_seconds = shape_of(entry.settings, entry.pairs), run.training_seconds
        return await self._questions.about(entry, job)

    async def untrained(self, visitor: str, settings: Settings, pairs: PairsFile | None, source: str) -> Run:
        """On a training worker, which then has the model ready for the run that is likely to follow."""
        job = Job(visitor, "s2s.server.jobs:untrained", (settings, pairs, source))
        return await self._questions.ask(job, key=(job.function, job.arguments))
