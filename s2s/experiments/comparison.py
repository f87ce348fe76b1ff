"""Planning a fair comparison of models, and summing up its runs."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from statistics import fmean
from typing import Any

from s2s.config.catalogue import DEFAULT_COMPARISON, MODELS
from s2s.config.settings import SPECS, Settings, applies, pairing_conflict
from s2s.data import measures
from s2s.data.dataset import Facts
from s2s.data.measures import EXACT_MATCH, Measure, tabled
from s2s.data.metrics import Score
from s2s.errors import Refusal
from s2s.experiments.evaluation import Group
from s2s.experiments.varying import EVENLY_SPACED, read_values, varied_in, worded
from s2s.runs.defaults import read, resolve
from s2s.runs.run import Run
from s2s.tasks import TASKS

FEWEST, MOST = 2, 4
REPEATS = 3
LEARNED = 0.99


def plan(
    models: Sequence[str],
    given: Mapping[str, object],
    seeds: int = 1,
    vary: str | None = None,
    values: str = "",
    facts: Facts | None = None,
    strict: bool = True,
) -> list[Settings]:
    """The same data, size, batch, steps and seed for every model: the most that any one of them needs."""
    models = list(dict.fromkeys(SPECS["model"].read(model) for model in models))
    if not (fewest := 1 if vary else FEWEST) <= len(models) <= MOST:
        instead = " One is enough if a setting is varied." * (len(models) == 1)
        raise Refusal(f"Choose {fewest} to {MOST} different models to compare, not {len(models)}.{instead}")
    given = read(given)
    changes = [{vary: value} for value in read_values(vary, values)] if vary else [{}]
    if vary == "length":
        given.pop("min_length", None)
    alone = [resolve(given | {"model": model}, facts, strict=False) for model in models]
    if vary and (without := [each.model for each in alone if not applies(vary, vars(each))]):
        raise Refusal(f"{SPECS[vary].label} does not apply to {' or '.join(without)} on {alone[0].task}.")
    for name in given if strict else ():
        if not any(applies(name, vars(each)) for each in alone):
            raise Refusal(f"{SPECS[name].label} applies to none of these models on {alone[0].task}.")
    # Taken before a setting is varied, so that the budget stays the same along the axis.
    shared: dict[str, Any] = {
        name: max(getattr(each, name) for each in alone) for name in ("hidden", "examples")
    }
    shared["batch_size"] = min(each.batch_size for each in alone)
    shared["epochs"] = (min if facts else max)(each.epochs for each in alone)  # own pairs: what time allows
    return [
        resolve(
            given | shared | change | {"model": model, "seed": alone[0].seed + repeat}, facts, strict=False
        )
        for change in changes
        for repeat in range(seeds)
        for model in models
    ]


def default_models(task: object = None, vary: str | None = None) -> list[str]:
    """The original three, with attention in place of a model that cannot do the task.

    For a setting other than the size or the length, one model that has it: the setting is then the subject.
    """
    name = SPECS["task"].read(task or SPECS["task"].default)
    if vary and vary not in EVENLY_SPACED:
        usual = resolve({"task": name})
        having = (m for m in (usual.model, *MODELS) if applies(vary, vars(usual) | {"model": m}))
        return [next(having, usual.model)]
    if TASKS[name].language_model:
        return [model for model, each in MODELS.items() if each.one_stack]
    return ["attention" if pairing_conflict(name, model) else model for model in DEFAULT_COMPARISON]


def check_existing(settings: Sequence[Settings]) -> None:
    if not FEWEST <= len(settings) <= MOST:
        raise Refusal(f"Choose {FEWEST} to {MOST} runs to compare, not {len(settings)}.")
    check_one_task(settings)


def check_one_task(settings: Sequence[Settings]) -> None:
    if len(tasks := dict.fromkeys(each.task for each in settings)) > 1:
        raise Refusal(
            f"These runs learned different tasks ({', '.join(tasks)}), so their scores do not compare."
        )


def differences(settings: Iterable[Settings]) -> list[str]:
    """The settings, other than the model, that apply to two of these and are not the same."""
    applied = [each.applied() for each in settings]
    names = [name for name in SPECS if len({each[name] for each in applied if name in each}) > 1]
    if "length" in names and all(each.get("min_length") == each.get("length") for each in applied):
        names.remove("min_length")
    return [name for name in names if name != "model"]


@dataclass(frozen=True)
class Contender:
    """One model's runs, one for each seed, with each run's scores at nearby lengths if they were tested."""

    label: str
    runs: tuple[Run, ...]
    tests: tuple[tuple[Group, ...], ...] = ()
    seeds: int = 1  # as planned

    @property
    def scores(self) -> list[Score]:
        return [run.score for run in self.runs if run.score]

    @property
    def complete(self) -> bool:
        return len(self.scores) == self.seeds

    @property
    def finished(self) -> bool:
        return self.complete and all(run.ending != "stopped" for run in self.runs)

    @property
    def epochs(self) -> str:
        """Of each seed, unless they are all alike."""
        epochs = [f"{run.epoch:.3g}" for run in self.runs] + ["0"] * (self.seeds - len(self.runs))
        return epochs[0] if len(set(epochs)) == 1 else ", ".join(epochs)


def measures_of(contenders: Sequence[Contender]) -> tuple[Measure, ...]:
    return measures.shared(run.facts.kind for each in contenders for run in each.runs)


def table(contenders: Sequence[Contender]) -> list[list[str]]:
    """A heading row, then a row for each measure, with a column for each contender."""
    lead, *_ = charted = measures_of(contenders)

    def reached(runs: Sequence[Run]) -> str:
        epochs = [run.epochs_to(LEARNED) for run in runs]
        return (
            ", ".join(f"{each:.3g}" if each else "never" for each in epochs) if any(epochs) else "not reached"
        )

    columns = []
    for each in contenders:
        column = {
            "Parameters": f"{each.runs[0].parameters:,}",
            "Learning rate": f"{each.runs[0].settings.learning_rate:g}",
        }
        if len({other.runs[0].last_step for other in contenders}) > 1:
            column["Steps planned"] = f"{each.runs[0].last_step:,}"
        if all(run.ending for run in each.runs) and not _as_planned(contenders):
            column["Epochs trained"] = each.epochs
        if each.complete:
            for shown in tabled(charted, each.runs[0].settings.task_spec.generated):
                column[shown.title] = shown.with_range(*each.scores)
            for name, loss in zip(("bigram", "trigram"), each.runs[0].facts.counted_losses, strict=False):
                column[f"Loss of a counted {name}"] = f"{loss:.3f}"
            column["Held-out inputs"] = f"{min(score.count for score in each.scores):,}"
            column["Training time"] = f"{fmean(run.training_seconds for run in each.runs):.1f} s"
            if lead == EXACT_MATCH:
                column["Epochs to 99%"] = reached(each.runs)
            for groups in zip(*each.tests, strict=True):
                label = f"{lead.title} at length {groups[0].label} (n = {groups[0].score.count:,})"
                column[label] = lead.with_range(*(group.score for group in groups))
        columns.append(column)
    names = dict.fromkeys(measure for column in columns for measure in column)
    rows = [[measure, *(column.get(measure, "–") for column in columns)] for measure in names]
    return [["", *(each.label for each in contenders)], *rows]


def _as_planned(contenders: Sequence[Contender]) -> bool:
    """Whether every run that has ended took just the epochs of its settings, and no seed was left out."""
    runs = [run for each in contenders for run in each.runs]
    if all(run.ending for run in runs) and any(len(each.runs) < each.seeds for each in contenders):
        return False
    return all(run.epoch == run.settings.epochs for run in runs if run.ending)


def verdict(contenders: Sequence[Contender], varied: str | None = None, missing: Sequence[str] = ()) -> str:
    """A winner needs several seeds, each of them clearly above every seed of all the others planned."""
    if not all(run.ending for each in contenders for run in each.runs):
        return ""
    seeds = {each.seeds for each in contenders}
    brackets = "95% intervals" if seeds == {1} else "the lowest and highest seed"
    if missing or not all(each.finished for each in contenders):
        sentences = [
            f"Brackets hold {brackets}." * any(each.complete for each in contenders),
            "A score needs all of its seeds." * any(c.seeds > 1 and not c.complete for c in contenders),
            f"There is no run of {' or of '.join(missing)}." * bool(missing),
            "Not every run has reached its end, so no winner is named.",
        ]
        return " ".join(filter(None, sentences))
    if varied:
        return f"Brackets hold {brackets}."
    if seeds == {1}:
        return (
            "Brackets hold 95% intervals. One seed cannot name a winner: repeat over three to see the spread."
        )
    if len(seeds) > 1:
        return "Brackets hold the lowest and highest seed, or a 95% interval where there is only one."
    opening = f"Means of {max(seeds)} seeds, with the lowest and highest in brackets."
    if max(seeds) < REPEATS or len(contenders) < FEWEST:
        return opening
    lead = measures_of(contenders)[0]
    best, *others = sorted(contenders, key=lambda each: -lead.merit(lead.spread(each.scores)[0]))
    if lead.clearly_ahead(best.scores, (score for each in others for score in each.scores)):
        return f"{opening} On held-out {lead.label}, {best.label} is clearly ahead on every seed."
    return f"{opening} On held-out {lead.label}, no model is clearly ahead of all the others."


def differences_sentence(contenders: Sequence[Contender], varied: str | None = None) -> str:
    if len(firsts := [each.runs[0] for each in contenders]) < FEWEST:
        return ""
    parts = []
    for name in differences(run.settings for run in firsts):
        if name != varied and not (varied and name == "learning_rate"):
            values = (run.settings.applied().get(name, "–") for run in firsts)
            parts.append(f"{SPECS[name].label.lower()} ({', '.join(map(worded, values))})")
    if len({run.facts.file_digest for run in firsts}) > 1:
        parts.append("the pairs that they were given")
    if not _as_planned(contenders) and len({each.epochs for each in contenders}) > 1:
        parts.append("the epochs really trained")
    if varied:
        if varied != "epochs" and len({run.last_step for run in firsts}) > 1:
            parts.append("the number of steps")
        also = f" They also differ in {'; '.join(parts)}." if parts else ""
        rates = varied != "learning_rate" and len({run.settings.learning_rate for run in firsts}) > 1
        return f"Varied: {SPECS[varied].label.lower()}.{' The table gives each rate.' * rates}{also}"
    if len({run.settings.model for run in firsts}) == 1:
        return f"One model, with {'a difference in ' + '; '.join(parts) if parts else 'the same settings'}."
    if not parts:
        return "Same data, hidden size, batch, steps, rate and seed: only the model differs."
    return f"Besides the model, they differ in {'; '.join(parts)}."


def each_by_itself(
    runs: Sequence[Run], names: Sequence[str], tests: Sequence[tuple[Group, ...]] = ()
) -> list[Contender]:
    return [Contender(name, (runs[n],), tuple(tests[n : n + 1])) for n, name in enumerate(names)]


def over_seeds(
    planned: Sequence[Settings], runs: Sequence[Run | None], tests: Sequence[tuple[Group, ...]] = ()
) -> list[Contender]:
    """The runs of a plan, gathered over seeds. None stands for a run that has not begun."""
    return [
        Contender(label, begun, tuple(tests[n] for n in own if tests), len(own))
        for label, own in _places(planned).items()
        if (begun := tuple(run for n in own if (run := runs[n])))
    ]


def missing(planned: Sequence[Settings], contenders: Sequence[Contender]) -> list[str]:
    """The labels of those that were planned, and have no run at all."""
    return [label for label in _places(planned) if all(label != each.label for each in contenders)]


def _places(planned: Sequence[Settings]) -> dict[str, list[int]]:
    """Where each contender's runs are in a plan, by its label."""
    varied = varied_in(planned)
    places: dict[str, list[int]] = {}
    for place, settings in enumerate(planned):
        parts = [settings.model] if len({each.model for each in planned}) > 1 or not varied else []
        parts += [f"{varied.replace('_', ' ')} {worded(getattr(settings, varied))}"] if varied else []
        places.setdefault(", ".join(parts), []).append(place)
    return places
