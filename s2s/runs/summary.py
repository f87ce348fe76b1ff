"""What to say about a run, in the same words on the page and on the command line."""

import shlex
from collections.abc import Sequence

from s2s.data.dataset import FEW_HELD_OUT, Facts
from s2s.data.insights import Answer
from s2s.data.measures import TOKEN_ACCURACY, tabled
from s2s.data.metrics import perplexity
from s2s.runs.defaults import recipe_of, shortest_form
from s2s.runs.own_code import is_own
from s2s.runs.run import Run
from s2s.text import MAX_TOKENS, counted

LENGTH_IS_GIVEN = "The length is given: the model writes as many digits as it reads."


def outcome(run: Run) -> str:
    """How a run ended, with its score."""
    if not run.score:
        return run.why_diverged
    how = {"finished": "Finished", "early": "Finished early"}.get(run.ending, "Stopped")
    when = "" if run.ending == "finished" else f" at epoch {run.epoch:.3g}"
    _, *others = tabled(run.facts.measures, run.settings.task_spec.generated)
    figures = (each.named(each.of(run.score)) for each in others)
    return f"{how}{when}: {', '.join([headline(run), *figures])}." + counted_models(run)


def counted_models(run: Run) -> str:
    if not run.facts.counted_losses:
        return ""
    bigram, trigram = (f"{loss:.3f} ({perplexity(loss):.2f})" for loss in run.facts.counted_losses)
    return f" A counted bigram gets {bigram}, and a trigram {trigram}."


def headline(run: Run) -> str:
    """Of a run that has a score."""
    assert run.score
    lead = run.facts.headline
    value = lead.of(run.score)
    figure = f"{lead.text(value)} {lead.label}" if lead.share else lead.named(value)
    return f"{figure} on {counted(run.score.count, f'held-out {run.facts.unit}')}"


def too_few_held_out(count: int) -> str:
    return f"With only {counted(count, 'held-out input')}, the score is rough."


def cautions(run: Run) -> list[str]:
    """What a reader must know so as not to misread the score."""
    notes = about_data(run.facts)
    if run.best_step and run.ending in ("finished", "early"):
        notes.append(
            f"It keeps the weights of epoch {run.best_step // run.steps_per_epoch}. That epoch was chosen on "
            "the held-out inputs, so fresh ones may score a little lower."
        )
    if run.settings.beam > 1:
        notes.append(f"Its answers and final scores use a beam of {run.settings.beam}.")
    if run.facts.held_out_count < FEW_HELD_OUT:
        notes.append(too_few_held_out(run.facts.held_out_count))
        if not run.facts.validated:
            notes.append(
                "So few pairs can show that a model memorises, but hardly whether it learns the rule."
            )
    if run.settings.task_spec.same_length:
        notes.append(LENGTH_IS_GIVEN)
    elif TOKEN_ACCURACY in run.facts.measures:
        notes.append("Token accuracy counts the end token too.")
    if run.task.language_model:
        notes.append(
            "Loss is in nats for each token, the end token included and any that training never showed left "
            "out. A repeated line stays on one side of the split, and is scored once."
        )
    if run.score and run.score.signature:
        notes.append(f"Scored by sacreBLEU: {run.score.signature}")
    return notes


def beside_published(run: Run) -> list[tuple[str, str, str]]:
    """For a recipe: each measure, its published figure, and this run's."""
    if not (recipe := recipe_of(run.settings)) or len(run.segments) > 1:
        return []
    rows = [("Parameters", f"{recipe.parameters:,}", f"{run.parameters:,}")] if recipe.parameters else []
    last = run.history[round(run.answering_epoch) - 1] if run.ending in ("finished", "early") else None
    for figure in recipe.figures:
        rows.append((figure.label, f"{figure.published:.3f}", f"{last[figure.measure]:.3f}" if last else "–"))
    return rows


def about_data(facts: Facts) -> list[str]:
    """What became of the user's pairs, beyond what reading them reported."""
    notes = []
    if facts.shared_count:
        notes.append(
            f"{counted(facts.shared_count, 'validation source')} came in the training file too (case, "
            "spacing and punctuation aside), and those training pairs are set aside."
        )
    if facts.too_long_count:
        notes.append(
            f"Left out for having over {MAX_TOKENS} tokens: {counted(facts.too_long_count, 'pair')}."
        )
    return notes


def never_seen(tokens: Sequence[str]) -> str:
    return "Never seen in training, so read as blanks: " + " ".join(t.strip() or "␣" for t in tokens)


def cut_off(who: str, cap: int) -> str:
    return f"{who} wrote no end token, and was cut off at the cap of {cap} tokens."


def remarks(*answers: Answer) -> list[str]:
    """What to know about these answers, each thing said once."""
    notes, several = [], len(answers) > 1
    if folded := [answer.folded for answer in answers if answer.folded]:
        case = "lower" if folded[0] == folded[0].lower() else "upper"
        which = f"{len(folded):,} of the inputs" if several else "the input"
        notes.append(f"It was trained on {case} case only, so it read {which} in {case} case.")
    if unknown := dict.fromkeys(token for answer in answers for token in answer.unknown):
        notes.append(never_seen([*unknown]))
    if skipped := dict.fromkeys(token for answer in answers for token in answer.skipped):
        notes.append(f"Never seen in training, so left out: {' '.join(skipped)}")
    if cut := [answer for answer in answers if answer.cut_short]:
        notes.append(cut_off(f"For {len(cut):,} of the inputs it" if several else "It", len(cut[0].tokens)))
    return notes


def reproduction(
    run: Run, file: str = "pairs.tsv", reading: tuple[tuple[str, object], ...] = ()
) -> tuple[str, str]:
    """The Python and the command that train this run again."""
    given = shortest_form(run.settings)
    if not run.settings.task_spec.generated:
        given = {"data": file} | ({"validation": "validation.tsv"} if run.facts.validated else {}) | given
        given = {name: value for name, value in (given | dict(reading)).items() if name != "task"}
        if run.task.language_model:  # the task says how its file is read
            given = {"task": run.task.name} | {
                n: v for n, v in given.items() if n not in ("separator", "columns")
            }
    python = [
        "import s2s",
        "",
        f"model = s2s.train({', '.join(f'{name}={value!r}' for name, value in given.items())})",
    ]
    words = ["s2s", "train"]
    for name, value in given.items():
        flag = name.replace("_", "-")
        if isinstance(value, bool):
            words.append(f"--{flag}" if value else f"--no-{flag}")
        else:
            words += [f"--{flag}", *map(str, value if isinstance(value, tuple) else [value])]
    commands = [shlex.join([*words, "--out", "run.safetensors"])]
    again = [name for name in given if name in ("data", "validation") or is_own(given[name])]
    files = [word for name in again for word in (f"--{name}", given[name])]
    done = run.segments[0].done
    for segment in run.segments[1:]:
        more = (done + segment.planned) // run.steps_per_epoch + done // -run.steps_per_epoch
        python.append(f"model.train(epochs={more})")
        commands.append(
            shlex.join(["s2s", "train", "--resume", "run.safetensors", "--epochs", str(more), *files])
        )
        done += segment.done
    python.append(f"print(model.predict({run.settings.task_spec.example or 'a source'!r}))")
    return "\n".join(python), "\n".join(commands)
