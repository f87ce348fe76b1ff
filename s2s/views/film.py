"""The stage: networks, curves and the play bar. The browser draws the networks, from the data given here."""

import json
from collections.abc import Sequence
from dataclasses import asdict
from typing import Any, NamedTuple

from markupsafe import Markup

from s2s.data import picture
from s2s.data.picture import Picture
from s2s.experiments.charts import Chart
from s2s.runs.run import Run
from s2s.text import spelled, visible
from s2s.views import svg
from s2s.views.controls import row
from s2s.views.glossary import TERMS
from s2s.views.markup import explained, join, tag


class Moment(NamedTuple):
    epoch: float
    picture: Picture
    examples: Markup = Markup()


class Film(NamedTuple):
    """One run on one input."""

    run: Run
    moments: Sequence[Moment]
    name: str = ""


def stage(
    films: Sequence[Film], charts: Sequence[Chart], key: str, instead: object = "", race: bool = False
) -> Markup:
    """`key` tells the browser when this is another show. `instead` stands in for a replay."""
    rests_at = max((film.run.answering_epoch for film in films), default=0)
    show = {"key": key, "restsAt": rests_at, "films": [*map(_data, films)]}
    return tag(
        "div.stage" + ".race" * race,
        tag("div.networks"),
        tag("div.curves", *(svg.draw(chart, svg.WIDE if race else svg.SMALL) for chart in charts)),
        _player(films, instead) if films else tag("div.player", instead),
        tag("section.held-out"),
        data_show=json.dumps(show, separators=(",", ":"), ensure_ascii=False),
    )


def _player(films: Sequence[Film], instead: object) -> Markup:
    def play(label: str, what: str, **attributes: object) -> Markup:
        return tag("button.small", label, type="button", data_play=what, **attributes)

    timeline = instead
    if any(len(film.moments) > 1 for film in films):
        scrubber = tag("input", type="range", data_play="scrub", min=0, aria_label="Moment in training")
        timeline = join(play("Replay training", "training"), scrubber)
    feeds = ""
    if (
        any(
            film.run.settings.architecture.reads_tokens and film.moments[0].picture.expected for film in films
        )
        and not films[0].run.task.language_model
    ):
        feeds = tag("div.feeds", _feed("Free running", "free"), _feed("Teacher forcing", "forced"))
    answer = row(
        play("Read the line" if films[0].run.task.language_model else "Write the answer", "answer"),
        play("Step", "step", data_tip="Write the next token"),
        feeds,
    )
    return tag("div.player", answer, tag("div.timeline", timeline, tag("output")))


def _feed(label: str, value: str) -> Markup:
    return tag("button", label, type="button", data_feed=value, data_tip=TERMS[label.lower()])


def _data(film: Film) -> dict[str, Any]:
    run, first = film.run, film.moments[0].picture
    settings, facts, model = run.settings, run.facts, run.settings.architecture
    source = facts.encode_sources(settings, [first.source]).values.tolist()
    truth = [] if first.expected is None else facts.encode_targets(settings, [first.expected]).values.tolist()
    if not truth and (begun := facts.beginnings(settings, [first.source])) is not None:
        truth = begun.values[:-1].tolist()
    start = facts.start_token(settings)
    written = (each.likeliest.ravel().tolist() for moment in film.moments for each in moment.picture.passes)
    ids = sorted({start, *truth}.union(*written))
    examples = [*dict.fromkeys(moment.examples for moment in film.moments)]  # most moments have the same
    heading = tag("h3", explained("Samples" if run.task.language_model else "Held-out examples"))
    return {
        "name": film.name,
        "model": {
            "link": model.link,
            "feed": model.feed,
            "recurrent": model.recurrent,
            "twoWay": model.recurrent and (model.two_way or settings.bidirectional),
            "decoderOnly": model.one_stack,
            "readsAlong": run.task.language_model,
            "units": settings.hidden,
        },
        "steps": {"state": picture.STATE_STEP, "share": picture.SHARE_STEP, "most": picture.MOST_STEPS},
        "source": spelled(facts.source_vocabulary.raw(source)),
        "truth": truth,
        "start": start,
        "symbols": len(facts.target_vocabulary),
        "tokens": {
            id: (raw, visible(raw)) for id, raw in zip(ids, facts.target_vocabulary.raw(ids), strict=True)
        },
        "examples": [each and heading + each for each in examples],
        "moments": [
            {"epoch": moment.epoch, "examples": examples.index(moment.examples), **asdict(moment.picture)}
            for moment in film.moments
        ],
    }
