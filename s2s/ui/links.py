"""Copying a link to the page as it stands, and opening one. Opening a link never starts training."""

from collections.abc import Callable, Mapping
from typing import Any

from s2s.config.settings import SPECS, Spec
from s2s.errors import Refusal
from s2s.experiments import comparison, pretrained, varying
from s2s.experiments.lesson import SEEDS
from s2s.experiments.units import MOST_STEPS
from s2s.runs.defaults import resolve, shortest_form
from s2s.server.entry import Entry
from s2s.tasks.base import quoted
from s2s.ui import link
from s2s.ui.asking import TYPED, Asking
from s2s.ui.classroom import joining
from s2s.ui.current import RUN, TESTED, current_run, make_current
from s2s.ui.form import SLIDERS
from s2s.ui.looks import LOOKS
from s2s.ui.page import Page, plain
from s2s.ui.pairs_panel import from_a_file
from s2s.ui.tabs import compare, generalise, inspect, lesson
from s2s.ui.tabs.compare import CompareTab
from s2s.ui.tabs.train import TrainTab
from s2s.ui.visit import Visit
from s2s.views.markup import error, join, note, tag

TABS = ("train", "generalise", "compare", "inspect", "lesson", "runs")
PRESENT = "present"
MOST_NAMED = 2


def _pretrained_runs(text: str) -> list[str]:
    names = [*map(pretrained.named, text.split(","))][: comparison.MOST]
    if unknown := next((name for name in names if name not in pretrained.NAMES), None):
        raise Refusal(f"There is no pretrained run named {quoted(unknown)}.")
    comparison.check_one_task([*map(pretrained.settings_of, names)])
    return names


def _whole(label: str, low: int, high: int) -> Callable[[str], str]:
    return lambda text: str(Spec(label, "", low, low, high).read(text))


# Each field of a link that is no setting: its tab, its key in the state, and its reader.
_FIELDS: dict[str, tuple[str, str, Callable[[str], Any]]] = {
    "tab": ("", "tab", Spec("The tab", "", "", choices=TABS).read),
    "present": ("", PRESENT, Spec("Present", "", False).read),
    "join": ("class", joining.CODE, str),
    "lengths": ("generalise", generalise.LENGTHS, str),  # checked when it is used, as typed text is
    "models": ("compare", compare.MODELS, lambda text: [*map(SPECS["model"].read, text.split(","))]),
    "vary": (
        "compare",
        compare.VARY,
        Spec("What to vary", "", "", choices=("nothing", *varying.VARIABLE)).read,
    ),
    "values": ("compare", compare.VALUES, str),
    "repeat": ("compare", compare.REPEAT, Spec("Repeat", "", False).read),
    "look": ("inspect", inspect.LOOK, Spec("The view", "", "", choices=tuple(LOOKS)).read),
    "unit": ("lesson", lesson.UNIT, str),  # which there are depends on the course
    "step": ("lesson", lesson.STEP, _whole("The lesson's step", 1, MOST_STEPS + 1)),
    "lesson_seed": ("lesson", lesson.SEED, _whole("The lesson's seed", SEEDS[0], SEEDS[-1])),
}
_READERS = {name: read for name, (_, _, read) in _FIELDS.items()}
_READERS |= {"runs": _pretrained_runs, "source": str}


class Links:
    def __init__(self, page: Page, train: TrainTab, compare: CompareTab) -> None:
        self.train, self.compare = train, compare
        page.on("link", self._copy)
        page.on("open", self._open)
        page.on("reopen", self._reopen)
        page.on("go", _go)

    def _copy(self, visit: Visit, _: object) -> None:
        tab, values = visit.choice("tab", TABS), visit.page.values
        fields = {name: values.get(key) for name, (of, key, _) in _FIELDS.items() if of in ("", tab)}
        fields = {
            name: value for name, value in fields.items() if value not in (False, "train", compare.NOTHING)
        }
        try:
            fields |= self._settings(visit, tab)
        except Refusal as refusal:
            raise Refusal(f"No link was made, since it would not open as you see it. {refusal}") from None
        runs = _runs_on_screen(visit, tab)
        if (public := [e.id for e in runs if e.pretrained]) != [*pretrained.COMPARED]:  # shown unasked
            fields["runs"] = public
        # For a visitor's pairs, the input may be one of them.
        if tab == "inspect" and runs[0].settings.task_spec.generated:
            fields["source"] = Asking(visit, runs[0]).typed()
        private = [f"the run “{entry.label}”" for entry in runs if not entry.pretrained]
        if len(private) > MOST_NAMED:
            private = [f"your {len(private)} runs on screen"]
        private += [f"your {fields.get('task')}"] * from_a_file(fields.get("task"))
        left_out = (
            note(f"Links hold no work of yours, so it leaves out {' and '.join(private)}.") if private else ""
        )
        box = tag("input", type="text", readonly=True, aria_label="Link to this page")
        visit.tell(join(tag("p" if private else "p.done", tag("b", "Copy this link.")), box, left_out))
        visit.effect("copy", f"?{link.write(fields)}")

    def _settings(self, visit: Visit, tab: str) -> dict[str, Any]:
        if tab == "lesson":
            return {}
        if tab == "compare":
            given, models = self.compare.given(visit), self.compare.models(visit)
            for settings in comparison.plan(
                models, given, 1, *compare.varied_and_values(visit), strict=False
            ):
                visit.lab.limits.check_run(settings)
            return {"models": models} | given
        settings = resolve(given := self.train.form.given(visit), strict=False)
        visit.lab.limits.check_run(settings)
        if not settings.task_spec.generated:  # its defaults follow the file
            return given if tab == "train" else {}
        short = shortest_form(settings)
        # The main ones are spelled out, so that a lecturer can edit the link by hand.
        usual = {} if "recipe" in short else {n: v for n, v in settings.applied().items() if n in SLIDERS}
        return short | usual | short | {"seed": settings.seed}

    def _open(self, visit: Visit, query: object) -> None:
        readers = _READERS | {"unit": Spec("The unit", "", "", choices=tuple(visit.lab.course.units)).read}
        settings, view, errors = link.parse(str(plain(query)), readers, visit.lab.limits.check_run)
        visit.page.values.clear()
        tab = view.get("tab", "train")
        if settings and tab != "compare":
            self.train.form.fill(visit, settings)
        elif not errors:
            self._show_latest(visit)
        if tab == "compare":
            self.compare.form.fill(visit, settings)
        if "runs" in view:
            make_current(visit, view["runs"][0])
            visit.set(compare.SHOWN if tab == "compare" else TESTED, view["runs"])
        if "source" in view:
            visit.set(TYPED, {inspect.inspected(visit).settings.task: view["source"]})
        _set_fields(visit, view)
        if errors:
            visit.tell(error(f"In this link: {' '.join(errors[:5])} The default is used."))

    def _reopen(self, visit: Visit, _: object) -> None:
        if RUN not in visit.page.values and not self.train.form.chosen(visit):
            self._show_latest(visit)
        visit.go_to(visit.choice("tab", TABS))

    def _show_latest(self, visit: Visit) -> None:
        if latest := next((entry for entry in visit.mine() if not entry.group), None):
            self.train.open(visit, latest)


def _runs_on_screen(visit: Visit, tab: str) -> list[Entry]:
    showing: dict[str, Callable[[Visit], list[Entry]]] = {
        "generalise": generalise.chosen_runs,
        "compare": compare.shown_runs,
        "inspect": lambda visit: [inspect.inspected(visit)],
        "lesson": lambda _: [],
    }
    return showing[tab](visit) if tab in showing else [*filter(None, [current_run(visit)])]


def _go(visit: Visit, place: Mapping[str, Any]) -> None:
    """A link within the page, about the current run."""
    make_current(visit, place.get("run", visit.text(RUN)))
    _set_fields(visit, {name: _READERS[name](str(value)) for name, value in place.items() if name in _FIELDS})


def _set_fields(visit: Visit, view: Mapping[str, Any]) -> None:
    for name in view.keys() & _FIELDS.keys():
        visit.set(_FIELDS[name][1], view[name])
    visit.go_to(visit.choice("tab", TABS))
