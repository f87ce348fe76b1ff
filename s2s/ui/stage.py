"""What goes on the stage: each run's recorded pictures if they are of the input wanted, and else new ones."""

import asyncio
from collections.abc import Sequence

from markupsafe import Markup

from s2s.config.settings import Settings
from s2s.experiments import plots, pretrained
from s2s.experiments.charts import Chart
from s2s.runs.run import Run
from s2s.server.ahead import SETTLED_SECONDS
from s2s.server.entry import Entry, PairsFile
from s2s.server.pictures import can_replay
from s2s.server.questions import trained
from s2s.tasks import Task
from s2s.ui.page import Page, plain
from s2s.ui.visit import Visit
from s2s.views import film, training
from s2s.views.controls import button
from s2s.views.film import Film, Moment
from s2s.views.markup import note

REPLAYED = "stage.replayed"


def wire(page: Page) -> None:
    page.on(REPLAYED, _replay)


def _replay(visit: Visit, key: object) -> None:
    visit.set(REPLAYED, plain(key))
    visit.effect("play")


def hint(task: Task) -> str:
    usual = "its first letters" if task.language_model else "a source like those in your pairs"
    return f"such as {task.example}" if task.example else usual


async def of_runs(
    visit: Visit, named: Sequence[tuple[str, Entry]], typed: str, charts: Sequence[Chart], race: bool = False
) -> Markup:
    """All on one input: what was typed, or else the first run's first held-out example."""
    entries = [entry for _, entry in named]
    visit.follow(entries)
    source = _source(entries, typed)
    key = f"{' '.join(entry.id for entry in entries)}: {source}"
    if not source:
        return film.stage(
            [], charts, key, note("Type an input to see it go through the network." * bool(entries)), race
        )
    replaying, busy = visit.text(REPLAYED) == key, any(entry.busy for entry in entries)
    found = await asyncio.gather(*(_moments(visit, entry, source, replaying) for entry in entries))
    films = [
        Film(trained(entry), moments, name)
        for (name, entry), moments in zip(named, found, strict=True)
        if moments
    ]
    instead = Markup()
    if not busy and all(can_replay(entry) for entry in entries):
        instead = button("Replay training on this input", REPLAYED, key, "small", data_play="ask")
    elif not busy and typed:
        instead = note("To replay training, clear the input or train again.")
    return film.stage(films, charts, key, instead, race)


async def untrained(visit: Visit, settings: Settings, pairs: PairsFile | None, source: str) -> Markup:
    run = _opening_of_a_pretrained_run(settings)
    if not run or source:
        await asyncio.sleep(SETTLED_SECONDS)
        run = await visit.lab.pictures.untrained(visit.visitor, settings, pairs, source)
    moments = [
        Moment(0, each.picture, training.examples(run, each)) for each in run.frames[:1] if each.picture
    ]
    return film.stage([Film(run, moments)], plots.blank_curves(settings.epochs), "untrained")


def _opening_of_a_pretrained_run(settings: Settings) -> Run | None:
    """So that the first screen does not wait for a worker."""
    run = pretrained.load(pretrained.DEFAULT)
    return run if run.settings == settings and run.frames[0].epoch == 0 else None


def _source(entries: Sequence[Entry], typed: str) -> str:
    if not entries:
        return ""
    if typed:
        return entries[0].settings.task_spec.parse_all(typed)[0]
    return next((source for source, _ in trained(entries[0]).examples), "")


async def _moments(visit: Visit, entry: Entry, source: str, replaying: bool) -> list[Moment]:
    run, pictures = trained(entry), visit.lab.pictures
    frames = run.frames[-1:] if entry.busy else run.frames
    shown = [(frame, frame.picture) for frame in frames if frame.picture and frame.picture.source == source]
    if entry.busy and not shown:  # its next point will be of the new input, unless it is one of several
        shown = [(frames[-1], await pictures.now(visit.visitor, entry, source))] if frames else []
    elif len(shown) < len(frames) and replaying and can_replay(entry):
        shown = list(zip(frames, await pictures.through_training(visit.visitor, entry, source), strict=True))
    elif not entry.busy and not (shown and shown[-1][0] is frames[-1]):
        now = await pictures.now(visit.visitor, entry, source)
        examples = training.examples(run, training.answering_frame(run), entry.id) if frames else Markup()
        return [Moment(run.answering_epoch, now, examples)]
    # Inspect shows the weights that answer, so only their mistakes can be opened there.
    opens = {training.answering_frame(run).epoch: entry.id} if frames and not entry.busy else {}
    return [
        Moment(frame.epoch, picture, training.examples(run, frame, opens.get(frame.epoch, "")))
        for frame, picture in shown
    ]
