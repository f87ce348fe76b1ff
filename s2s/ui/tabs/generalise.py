"""The Generalise tab."""

import asyncio
from dataclasses import replace
from typing import Any

from markupsafe import Markup

from s2s.data.measures import EXACT_MATCH
from s2s.errors import Refusal
from s2s.experiments import comparison, evaluation, plots, pretrained
from s2s.experiments.plots import Tested
from s2s.export import figures, tables
from s2s.server.entry import Entry
from s2s.server.questions import trained
from s2s.ui.current import TESTED, current_run, runs_picker, toggled
from s2s.ui.page import File, Page
from s2s.ui.visit import Visit
from s2s.views import controls, generalising
from s2s.views.markup import join

LENGTHS, CLOSER = "generalise.lengths", "generalise.closer"
FAR_LENGTHS = "5 10 12 15 20 50 100 500"


def build(page: Page) -> None:
    page.view("controls", _controls, "toolbar")
    page.view("results", _results)
    page.remember(LENGTHS, CLOSER)
    page.on(TESTED, lambda visit, id: visit.set(TESTED, toggled([e.id for e in chosen_runs(visit)], id)))
    page.on("generalise.far", _far)
    page.on_download("generalise.download", _file)


def chosen_runs(visit: Visit) -> list[Entry]:
    current = current_run(visit)
    usual = visit.entries([current.id] if current else pretrained.COMPARED)
    ids = visit.texts(TESTED, (entry.id for entry in usual))
    return (visit.entries(ids) or usual) if ids else []


def _far(visit: Visit, _: object) -> None:
    visit.set(TESTED, list(pretrained.ON_A_RANGE))
    visit.set(LENGTHS, "")


def _lengths(visit: Visit, entries: list[Entry]) -> str:
    """Those that the visitor typed, or else some that suit the runs."""
    if typed := visit.text(LENGTHS).strip():
        return typed
    if {entry.id for entry in entries} == set(pretrained.ON_A_RANGE):
        return FAR_LENGTHS
    return " ".join(map(str, evaluation.wider_lengths([entry.settings for entry in entries])))


def _controls(visit: Visit) -> Markup:
    entries, lengths = chosen_runs(visit), Markup()
    if entries and all(entry.settings.task_spec.longest_trained for entry in entries):
        lengths = controls.ask("Lengths", LENGTHS, _lengths(visit, entries), "Test", "4 5 6, or 1-100, 500")
    far = controls.button("Try four models far out", "generalise.far")
    return controls.row(runs_picker(visit, "Runs to test", TESTED, entries), lengths, far)


async def _tested(visit: Visit, every_row: bool = False) -> list[Tested]:
    if not (entries := chosen_runs(visit)):
        raise Refusal("Choose at least one run to test.")
    comparison.check_one_task([entry.settings for entry in entries])
    settings = entries[0].settings
    lengths = (
        evaluation.read_lengths(_lengths(visit, entries), settings)
        if settings.task_spec.longest_trained
        else []
    )

    async def one(entry: Entry) -> Tested:
        run = trained(entry)
        result = await visit.lab.questions.test(visit.visitor, entry, lengths, every_row=every_row)
        so_far = "" if run.ending else f", at epoch {run.epoch:.3g} of {run.epochs}"
        return Tested(entry.label + so_far, run, result, entry.id)

    return await asyncio.gather(*(one(replace(entry)) for entry in entries))  # copies: they may be training


def _closer(visit: Visit, tested: list[Tested]) -> str:
    return visit.choice(CLOSER, [generalising.most_telling(tested), *plots.labels(tested)])


async def _results(visit: Visit) -> Markup:
    label = _closer(visit, tested := await _tested(visit))
    choices, brief = {each: each for each in plots.labels(tested)}, generalising.briefly(tested)
    return join(
        generalising.findings(tested),
        generalising.scores(brief),
        controls.radios(f"Look closer at {tested[0].result.grouped_by}", CLOSER, choices, label),
        generalising.closer_look(brief, label),
        controls.downloads("generalise.download", controls.FIGURES | {"csv": "Predictions as CSV"}),
    )


async def _file(visit: Visit, kind: Any) -> File:
    tested = await _tested(visit, every_row=kind == "csv")
    if kind == "csv":
        return "predictions.csv", lambda: tables.to_csv(
            tables.prediction_rows([(t.name, t.result) for t in tested])
        )
    charts = plots.score_charts(tested)
    if plots.measures_of(tested)[0] == EXACT_MATCH:
        charts.append(plots.position_chart(tested, _closer(visit, tested)))
    return figures.as_file("generalisation", charts, kind)
