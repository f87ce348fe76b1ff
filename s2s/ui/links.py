"""Copying a link to the page as it stands, and opening one. Opening a link never starts training."""

from collections.abc import Callable
from typing import Any, NamedTuple

import gradio as gr

from s2s.config.catalogue import DEFAULT_COMPARISON
from s2s.config.settings import SPECS, Spec
from s2s.errors import Refusal
from s2s.experiments import comparison, pretrained
from s2s.experiments.lesson import SEEDS, STEPS
from s2s.runs.defaults import shortest_form
from s2s.tasks import OwnPairs
from s2s.tasks.base import quoted
from s2s.ui import link
from s2s.ui.form import despite
from s2s.ui.looks import LOOKS
from s2s.ui.tabs.compare import CompareTab
from s2s.ui.tabs.generalise import GeneraliseTab
from s2s.ui.tabs.inspect import InspectTab
from s2s.ui.tabs.lesson import LessonTab
from s2s.ui.tabs.runs import RunsTab
from s2s.ui.tabs.train import TrainTab
from s2s.ui.wiring import Changes, Page, Visit, Widget, hidden
from s2s.views.markup import error, join, tag


class Tabs(NamedTuple):
    train: TrainTab
    generalise: GeneraliseTab
    compare: CompareTab
    inspect: InspectTab
    lesson: LessonTab
    runs: RunsTab


def _pretrained_runs(text: str) -> list[str]:
    names = text.lower().split(",")[: comparison.MOST]
    if unknown := next((name for name in names if name not in pretrained.NAMES), None):
        raise Refusal(f"There is no pretrained run named {quoted(unknown)}.")
    return names


_VIEWS: dict[str, Callable[[str], Any]] = {
    "tab": Spec("The tab", "", "", choices=Tabs._fields).read,
    "look": Spec("The view", "", "", choices=tuple(LOOKS)).read,
    "vary": Spec("What to vary", "", "", choices=tuple(comparison.VARIED)).read,
    "repeat": Spec("Repeat", "", False).read,
    "step": Spec("The lesson's step", "", 1, 1, len(STEPS)).read,
    "lesson_seed": Spec("The lesson's seed", "", 0, SEEDS[0], SEEDS[-1]).read,
    "models": lambda text: [*dict.fromkeys(map(SPECS["model"].read, text.split(",")))][: comparison.MOST],
    "runs": _pretrained_runs,
    **dict.fromkeys(("lengths", "values", "source"), str),  # checked when they are used, as typed text is
}


class Links:
    def __init__(self, page: Page, tabs: Tabs, switch: Widget, notice: Widget, box: Widget) -> None:
        self.page, self.tabs, self.switch, self.notice, self.box = page, tabs, switch, notice, box
        self.address, self.tab = hidden(), hidden()
        # The fields that are simply one widget's value.
        self.plain = {
            "generalise": {"lengths": tabs.generalise.lengths},
            "compare": {name: getattr(tabs.compare, name) for name in ("models", "vary", "values", "repeat")},
            "inspect": {"look": tabs.inspect.look, "source": tabs.inspect.typed},
            "lesson": {"step": tabs.lesson.step, "lesson_seed": tabs.lesson.seed},
        }
        self.pickers = {"generalise": tabs.generalise.runs, "inspect": tabs.inspect.run}

    def wire(self, loaded: Any, copy_clicked: Any) -> None:
        train, compare, lesson = self.tabs.train, self.tabs.compare, self.tabs.lesson
        widgets = [widget for fields in self.plain.values() for widget in fields.values()]
        widgets += [widget for picker in self.pickers.values() for widget in picker.widgets]
        inputs = [*widgets, *train.form.inputs, *compare.form.inputs]
        browser = {self.address: "location.origin + location.pathname", self.tab: "lab.tab()"}
        copied = self.page.on(
            "link", [copy_clicked], self._write, inputs, [self.box], self.notice, browser=browser
        )
        copied.then(None, js="() => lab.copy()")
        outputs = [self.switch, *widgets, *train.restored, compare.form.proposal]
        outputs += [lesson.question, lesson.guess, lesson.result]
        opened = self.page.on(
            "open", [loaded], self._open, [], outputs, self.notice, browser={self.address: "location.search"}
        )
        compare.form.fill_after(opened)
        train.form.fill_after(opened)

    async def _write(self, visit: Visit) -> Changes:
        tab = visit.text(self.tab).removeprefix("tab-")
        fields: dict[str, Any] = {} if tab == "train" else {"tab": tab}
        for name, widget in self.plain.get(tab, {}).items():
            value = ",".join(visit.texts(widget)) if isinstance(visit[widget], list) else visit[widget]
            fields[name] = None if value in ("nothing", False) and name != "lesson_seed" else value
        if tab in self.pickers:  # a visitor's own runs are theirs alone
            fields["runs"] = ",".join(id for id in self.pickers[tab].ids(visit) if id in pretrained.NAMES)
        if tab == "inspect" and not self.tabs.inspect.run.entries(visit)[0].settings.task_spec.generated:
            del fields["source"]  # it may be one of the visitor's pairs
        given = self.tabs.train.form.given(visit)
        if tab == "compare":
            fields |= self.tabs.compare.form.given(visit)
        elif tab == "train" or (tab != "lesson" and given.get("task") != OwnPairs.name):
            settings = despite(given)
            # The main ones are spelled out, so that a lecturer can edit the link by hand.
            usual = {
                name: v for name, v in settings.applied().items() if name in ("length", "hidden", "epochs")
            }
            short = (
                shortest_form(settings) if settings.task_spec.generated else {"task": settings.task} | given
            )
            fields |= short | ({} if "recipe" in short or not settings.task_spec.generated else usual | short)
            fields["seed"] = settings.seed
        return {self.box: gr.update(value=f"{visit.text(self.address)}?{link.write(fields)}", visible=True)}

    async def _open(self, visit: Visit) -> Changes:
        lab, tabs = self.page.lab, self.tabs
        settings, view, errors = link.parse(visit.text(self.address), _VIEWS, lab.limits.check_run)
        tab = view.get("tab", "train")
        changes = {widget: view[name] for name, widget in self.plain.get(tab, {}).items() if name in view}
        if tab == "compare":
            changes |= tabs.compare.show_settings(view.get("models", DEFAULT_COMPARISON), settings)
            changes[tabs.compare.values] = gr.update(value=view.get("values", ""), visible="vary" in view)
        elif settings or errors:
            changes |= tabs.train.show_settings(settings)
        elif latest := next((entry for entry in lab.mine(visit.visitor) if not entry.group), None):
            changes |= tabs.train.show_settings_of(latest)
        if tab == "lesson":
            changes |= tabs.lesson.show_step(view.get("step", 1), view.get("lesson_seed", SEEDS[0]))
        if tab in self.pickers and "runs" in view:
            changes |= self.pickers[tab].choose(visit.visitor, view["runs"])
        if errors:
            message = f"In this link: {' '.join(errors[:5])} The default is used."
            changes[self.notice] = error(join(message, tag("button.dismiss", "Dismiss", type="button")))
        return changes | ({} if tab == "train" else {self.switch: gr.update(selected=tab)})
