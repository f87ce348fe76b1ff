"""One experiment, shared out: each run gets a value of one setting and a seed of its own."""

from collections import Counter
from collections.abc import Callable, Mapping
from dataclasses import asdict, dataclass
from statistics import fmean
from typing import Any

from s2s.config.settings import SPECS, Settings
from s2s.data.metrics import over_seeds
from s2s.errors import Refusal
from s2s.experiments import comparison, varying
from s2s.experiments.charts import Chart, Series
from s2s.runs.defaults import resolve
from s2s.server.classroom.results import Share
from s2s.server.classroom.room import Activity, Response, Room, Student
from s2s.server.entry import Entry
from s2s.server.limits import Limits
from s2s.text import counted

MOST_RUNS_EACH = 10
BUDGET = ("hidden", "examples", "batch_size", "epochs")  # the same along the axis, unless it is what varies


@dataclass(frozen=True)
class Experiment:
    given: dict[str, Any]
    vary: str
    values: list[Any]

    @property
    def label(self) -> str:
        return SPECS[self.vary].label.lower()

    def settings(self, place: int, seed: int) -> Settings:
        return resolve(self.given | {self.vary: self.values[place], "seed": seed}, strict=False)

    def named(self, place: int) -> str:
        return varying.worded(self.values[place])


def can_vary(settings: Settings) -> list[str]:
    return [name for name in settings.applied() if name not in ("task", "seed")]


def usual_values(vary: str, settings: Settings) -> str:
    values = comparison.default_models(settings.task) if vary == "model" else varying.usual_values(vary)
    return " ".join(map(varying.worded, values))


def plan(limits: Limits, given: Mapping[str, Any], vary: str, typed: str) -> Experiment:
    base = resolve(given, strict=False)
    if not base.task_spec.generated:
        raise Refusal("A shared experiment needs a task that makes its own examples.")
    if vary not in can_vary(base):
        raise Refusal("That setting does not apply to this task and model.")
    values = varying.read_values(vary, typed)
    fixed = {name: getattr(base, name) for name in ("task", "model", *BUDGET)} | dict(given)
    if vary == "length":
        fixed.pop("min_length", None)
    made = Experiment(fixed, vary, values)
    for place in range(len(values)):
        limits.check_run(made.settings(place, 0))
    return made


def begin(room: Room, experiment: Experiment) -> None:
    room.open("experiment", f"Exact match against {experiment.label}", asdict(experiment))
    activity = room.activities()[-1]
    for student in filter(room.is_here, room.students()):
        _deal(room, activity, student)


def of(activity: Activity) -> Experiment:
    return Experiment(**activity.spec)


def waiting(room: Room, activity: Activity, student: Student) -> Response | None:
    """The student's share that has no score yet."""
    return next((each for each in room.responses(activity, student) if "score" not in each.body), None)


def take(room: Room, activity: Activity, student: Student) -> Settings:
    """The student's share. One who came late, or has done theirs, is dealt another."""
    if not waiting(room, activity, student):
        if len(room.responses(activity, student)) >= MOST_RUNS_EACH:
            raise Refusal(f"You have added {MOST_RUNS_EACH} runs, which is the most for one student.")
        _deal(room, activity, student)
    share = waiting(room, activity, student)
    assert share
    return settings_of(activity, share)


def settings_of(activity: Activity, response: Response) -> Settings:
    return of(activity).settings(response.body["place"], response.body["seed"])


def _deal(room: Room, activity: Activity, student: Student) -> None:
    dealt = room.responses(activity)
    counts = Counter(each.body["place"] for each in dealt)
    place = min(range(len(of(activity).values)), key=lambda place: counts[place])
    seed = 1 + max((each.body["seed"] for each in dealt), default=0)
    room.respond(activity, student, {"place": place, "seed": seed})


class Collector:
    """Records the score of each run that was trained here with its share's settings, once it has ended."""

    def __init__(self, room: Room, runs_of: Callable[[str], list[Entry]]) -> None:
        self.room, self._runs_of, self._version = room, runs_of, -1
        self._awaited: list[tuple[Response, Settings]] = []

    def collect(self) -> None:
        if self._version != (version := self.room.version):
            self._version, self._awaited = version, []
            if (activity := self.room.current("experiment")) and activity.takes_responses:
                shares = (each for each in self.room.responses(activity) if "score" not in each.body)
                self._awaited = [(each, settings_of(activity, each)) for each in shares]
        for response, settings in self._awaited:
            for entry in self._runs_of(response.student.visitor):
                if entry.ended and entry.settings == settings and (outcome := _outcome(entry)):
                    self.room.amend(response, outcome)
                    break


def _outcome(entry: Entry) -> dict[str, Any]:
    """A run that diverged counts as none right: leaving it out would flatter its value."""
    run = entry.run
    if not run or not entry.trained_here or len(run.segments) > 1 or run.ending == "stopped":
        return {}
    return {"score": Share.of(run.score) if run.score else Share(0, 0, 0, 0), "ending": run.ending}


def chart(activity: Activity, responses: list[Response]) -> Chart:
    experiment = of(activity)
    done = [(each.body["place"], Share(*each.body["score"])) for each in responses if "score" in each.body]
    places = sorted({place for place, _ in done})
    groups = [[share for at, share in done if at == place] for place in places]
    ends = [
        over_seeds([each.value for each in group], max(each.inputs for each in group)) for group in groups
    ]
    means, singles = [fmean(each.value for each in group) for group in groups], [s.value for _, s in done]
    series = [
        Series("mean", places, means, 0, low=[low for low, _ in ends], high=[high for _, high in ends]),
        Series("one run", [place for place, _ in done], singles, 1, low=singles, high=singles),
    ]
    numbers = range(len(experiment.values))
    sizes = sorted({share.inputs for _, share in done} - {0})
    others = comparison.differences(experiment.settings(place, 0) for place in numbers)
    following = [SPECS[name].label.lower() for name in others if name != experiment.vary]
    diverged = sum(each.body.get("ending") == "diverged" for each in responses)
    notes = (
        "Bars are 95% intervals over seeds, and need two runs.",
        f"Each run is scored on {sizes[0]:,}{' or more' * (len(sizes) > 1)} held-out inputs."
        if sizes
        else "",
        f"Also changing, by default: {', '.join(following)}." * bool(following),
        f"{counted(diverged, 'run')} diverged, and scored 0%." * bool(diverged),
    )
    counts = Counter(place for place, _ in done)
    categories = [f"{experiment.named(place)} (n={counts[place]})" for place in numbers]
    return Chart(
        activity.title, experiment.label, series, categories=categories, note=" ".join(filter(None, notes))
    )
