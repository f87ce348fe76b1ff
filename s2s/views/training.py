"""One run as it learns: its curves, its fixed examples, its layers and its answers."""

from collections.abc import Sequence

from s2s import summary
from s2s.defaults import recipe_of
from s2s.insights import Answer
from s2s.metrics import percent, token_hits
from s2s.run import Frame, Run
from s2s.settings import Settings
from s2s.shapes import start_token
from s2s.text import counted
from s2s.views import svg
from s2s.views.chart import Chart, Series
from s2s.views.markup import Html, chips, columns, join, judgement, note, prediction, section, table, tag
from s2s.vocab import MARKS, PAD

SUPPLIED = "true previous token supplied"
MOST_PADDING_SHOWN = 4
_DECODER_IS_FED = {
    "truth": "The decoder's input is the target, shifted right by one.",
    "own": "While training, the decoder is fed its own predictions in place of these true tokens.",
    "zero": "Its decoder is fed no tokens, only zeros.",
    "context": "Its decoder is fed no tokens, only the context vector.",
    "nothing": "It has no decoder, so nothing is fed back.",
}


def series(run: Run, measure: str, label: str, colour: int, dashed: bool = False) -> Series:
    return Series(
        label, [p.epoch for p in run.points], [getattr(p, measure) for p in run.points], colour, dashed
    )


def curves(run: Run) -> tuple[Chart, Chart]:
    forced, span = run.settings.architecture.feed == "truth", (0, run.epochs)
    last = run.points[-1] if run.points else None

    def latest(measure: str) -> str:
        return f" {percent(getattr(last, measure))}" if last else ""

    accuracy = [
        series(run, "val_exact_match", f"exact match{latest('val_exact_match')}", 0),
        series(run, "val_token_accuracy", f"token accuracy{latest('val_token_accuracy')}", 1),
        series(run, "exact_match", "", 0, dashed=True),
        series(run, "token_accuracy", "", 1, dashed=True),
    ]
    if not run.settings.problem.generated:
        accuracy.append(
            series(
                run, "val_character_error_rate", f"character errors{latest('val_character_error_rate')}", 3
            )
        )
    loss = [
        series(run, "val_loss", f"held-out {last.val_loss:.3f}" if last else "held-out", 2),
        series(run, "loss", f"training {last.loss:.3f}" if last else "training", 2, dashed=True),
    ]
    held_out = run.facts.held_out_count
    sample = f"{last.val_count:,} of the " if last and last.val_count < held_out else ""
    solid = (
        f"Solid: {sample}{counted(held_out, 'held-out input')}, running on its own output." if last else ""
    )
    dashed = f"Dashed: training, {SUPPLIED}." if forced else "Dashed: training."
    loss_note = f"Cross-entropy for each token{f', {SUPPLIED}' * forced}."
    return (
        Chart("Accuracy", "epoch", accuracy, x_range=span, note=f"{solid} {dashed}"),
        Chart("Loss", "epoch", loss, share=False, x_range=span, note=loss_note),
    )


def blank(settings: Settings) -> Html:
    """The axes, before there is anything to draw on them."""
    span = (0, settings.epochs)
    return svg.charts(Chart("Accuracy", "epoch", [], x_range=span), Chart("Loss", "epoch", [], False, span))


def live(run: Run) -> Html:
    if not run.frames:
        return svg.charts(*curves(run))
    # A run that keeps its best epoch answers with that one, so its examples should be of that epoch too.
    frame = min(run.frames, key=lambda each: abs(each.epoch - run.answering_epoch))
    return join(
        svg.charts(*curves(run)),
        section(f"Held-out examples at epoch {frame.epoch:.3g}", examples(run, frame)),
    )


def examples(run: Run, frame: Frame) -> Html:
    task, cards = run.settings.problem, []
    for (source, target), tokens in zip(run.examples, frame.answers, strict=True):
        expected = [*task.target_tokens(target), *MARKS[-1:] * run.facts.target_vocabulary.marks]
        hits = token_hits(tokens, expected)
        truth = "" if all(hits) or task.same_length else tag("span.note", f"not {target}")
        cards.append(
            tag(
                "div.example",
                tag("span.text", f"{source} →"),
                prediction(run, tokens, hits),
                judgement(all(hits)),
                truth,
            )
        )
    return tag("div.examples", *cards)


def details(run: Run) -> Html:
    layers = [(layer.name.replace("_", " "), layer.kind, f"{layer.parameters:,}") for layer in run.layers]
    total = (tag("b", "Total"), "", tag("b", f"{run.parameters:,}"))
    parts = [section("Layers", table([("Layer", "Kind", "Parameters"), *layers, total], "counts"))]
    if run.examples:
        parts.append(section("One example, as the model gets it", as_fed(run, *run.examples[0])))
    if recipe := recipe_of(run.settings):
        figures = summary.beside_published(run)
        compared = table([("", "Published", "Measured"), *figures]) if figures else ""
        parts.insert(0, section(f"Recipe: {recipe.name}", compared, note(*recipe.departures)))
    return join(note(*summary.cautions(run)), columns(*parts))


def as_fed(run: Run, source: str, target: str) -> Html:
    """The raw rows of a training batch: marks, reversal, shift and padding included."""
    settings, facts = run.settings, run.facts
    sources = facts.encode_sources(settings, [source]).values.tolist()
    targets = facts.encode_targets(settings, [target]).values.tolist()
    marks = facts.target_vocabulary.marks
    pads = marks or len(settings.lengths) > 1

    def padded(tokens: list[str], width: int) -> Html:
        missing = (width + marks - len(tokens)) * pads
        more = (
            tag("span.note", f"and {missing - MOST_PADDING_SHOWN} more")
            if missing > MOST_PADDING_SHOWN
            else ""
        )
        return join(chips([*tokens, *[MARKS[PAD]] * min(missing, MOST_PADDING_SHOWN)]), more)

    rows = [("Source", padded(facts.source_vocabulary.raw(sources), facts.source_lengths[1]))]
    if settings.architecture.reads_tokens:
        fed = facts.target_vocabulary.raw([start_token(settings, facts), *targets[:-1]])
        rows.append(("Decoder input", padded(fed, facts.longest_target)))
    rows.append(("Target", padded(facts.target_vocabulary.raw(targets), facts.longest_target)))
    about = (
        "The source is fed last token first." * settings.reverse_source,
        _DECODER_IS_FED[settings.architecture.feed],
        "Padding is masked, and never scored." * pads,
        "The length is given, so there is no end token." * (not marks),
    )
    return join(token_rows(rows), note(*about))


def token_rows(rows: Sequence[tuple[str, Html]]) -> Html:
    return tag("dl.rows", *(join(tag("dt", name), tag("dd", tokens)) for name, tokens in rows))


def answer_cell(run: Run, answer: Answer) -> Html:
    if not answer.marked:
        return tag("span.text", answer.predicted or "(nothing)")
    return join(prediction(run, answer.tokens, answer.marked.hits), " ", judgement(answer.marked.right))


def tried(run: Run, answers: Sequence[Answer]) -> Html:
    rows = [
        (
            tag("span.text", answer.source),
            answer_cell(run, answer),
            tag("span.text", answer.marked.expected) if answer.marked else "not known",
            {True: "yes", False: "no", None: "not known"}[answer.trained_on],
        )
        for answer in answers
    ]
    heading = ("Input", f"Predicted at epoch {run.answering_epoch:.3g}", "True answer", "In the training set")
    return join(
        table([heading, *rows], "answers"), note(*(line for a in answers for line in summary.remarks(a)))
    )
