"""Pictures of a run on any input: now, before training, and all the way through. This loads TensorFlow."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from s2s.config.settings import Settings
from s2s.data.dataset import Dataset
from s2s.data.picture import Picture
from s2s.engine import picture, progress, trainer
from s2s.engine.answers import true_answers
from s2s.engine.decoding import Decoder
from s2s.errors import Refusal
from s2s.runs.run import Arrays, Run


def now(run: Run, data: Dataset | None, source: str) -> Picture:
    truth = true_answers(run.task, data, source)
    return picture.take(Decoder(run), source, next(iter(truth), None))


def untrained(settings: Settings, data: Dataset, source: str) -> Run:
    """With the one frame that a run of these settings would open with, and no weights."""
    run = replace(trainer.begin(settings, data), watched=source)
    return replace(progress.with_first_frame(run, data), arrays=Arrays({}))


def through_training(run: Run, data: Dataset, source: str, steps: Sequence[int]) -> list[Picture]:
    """Earlier weights are not kept, but training is a pure function: it is done again, to each of `steps`."""
    again, pictures, wanted = trainer.begin(run.settings, data), [], sorted(steps)
    for number, segment in enumerate(run.segments):
        again = replace(again, segments=(*run.segments[:number], replace(segment, done=0)))
        end = again.step + segment.done
        while wanted and wanted[0] <= end:
            again = trainer.take_steps(again, data, wanted.pop(0))
            pictures.append(now(again, data, source))
        again = trainer.take_steps(again, data, end)
    if not all(np.array_equal(array, again.arrays.weights[name]) for name, array in run.weights.items()):
        raise Refusal("This run does not train to quite the same weights here, so it cannot be replayed.")
    return pictures
