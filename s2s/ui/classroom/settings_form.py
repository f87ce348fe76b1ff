"""The Train tab's settings, on the teacher's page."""

from collections.abc import Mapping
from typing import Any

from markupsafe import Markup

from s2s.config.settings import SPECS, Settings
from s2s.errors import Refusal
from s2s.experiments.varying import worded
from s2s.runs.defaults import shortest_form
from s2s.ui.form import SLIDERS, Form, nearest_valid
from s2s.ui.page import Page
from s2s.ui.visit import Visit
from s2s.views import controls
from s2s.views.markup import join, tag


class SettingsForm(Form):
    def __init__(self, page: Page, name: str, **more: Any) -> None:
        super().__init__(page, name, **more)
        page.remember(f"{name}.more")
        page.on(f"{name}.latest", self._copy_latest)

    def shown(self, visit: Visit) -> Settings:
        return nearest_valid(self.chosen(visit))

    def draw(self, visit: Visit) -> Markup:
        settings, fold = self.shown(visit), f"{self.name}.more"
        more = join(self.recipe(visit, settings), self.more(visit, [settings]))
        return join(
            *(self.main(visit, [settings], name) for name in ("task", "model", *SLIDERS)),
            self.others_chosen(visit, [settings]),
            controls.button("Copy my latest run's settings", f"{self.name}.latest", kind="small"),
            controls.fold("More settings", fold, visit.flag(fold), more),
        )

    def _copy_latest(self, visit: Visit, _: object) -> None:
        if not (mine := visit.mine()):
            raise Refusal("You have no run yet: open the lab in this browser, and train one.")
        self.fill(visit, shortest_form(mine[0].settings))


def listed(given: Mapping[str, Any]) -> Markup:
    def words(name: str, value: object) -> Markup:
        label = SPECS[name].label if name in SPECS else name.capitalize()
        return tag("span", f"{label} ", tag("b", worded(value)))

    return tag("p.listed", *(words(name, value) for name, value in given.items()))
