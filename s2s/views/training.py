"""One run as it learns: its curves, its fixed examples, its layers and its answers."""

from collections.abc import Sequence

from markupsafe import Markup

from s2s.data.insights import Answer
from s2s.data.metrics import token_hits
from s2s.data.vocabulary import MARKS, PAD
from s2s.experiments.plots import curves
from s2s.runs import summary
from s2s.runs.defaults import recipe_of
from s2s.runs.run import Frame, Run
from s2s.views import samples, sentences, svg
from s2s.views.answers import chips, judgement, prediction
from s2s.views.markup import columns, join, note, section, table, tag

MOST_PADDING_SHOWN = 4
_DECODER_IS_FED = {
    "truth": "The decoder's input is the target, shifted right by one.",
    "own": "While training, the decoder is fed its own predictions in place of these true tokens.",
    "zero": "Its decoder is fed no tokens, only zeros.",
    "context": "Its decoder is fed no tokens, only the context vector.",
    "nothing": "It has no decoder, so nothing is fed back.",
}


def answering_frame(run: Run) -> Frame:
    """A run that keeps its best epoch answers with that one, so its examples should be of that epoch too."""
    return min(run.frames, key=lambda each: abs(each.epoch - run.answering_epoch))


def live(run: Run, run_id: str = "") -> Markup:
    frame = answering_frame(run) if run.frames else None
    answers = (
        section(f"Held-out examples at epoch {frame.epoch:.3g}", examples(run, frame, run_id))
        if frame
        else ""
    )
    return join(svg.charts(*curves(run)), answers)


def examples(run: Run, frame: Frame, run_id: str = "") -> Markup:
    if run.task.language_model:
        return samples.of_frame(run, frame)
    task, cards = run.task, []
    for (source, target), tokens in zip(run.examples, frame.answers, strict=True):
        if run.facts.kind == "sentences":
            cards.append(sentences.card(source, run.written(tokens), tokens, target, run_id))
            continue
        expected = [*task.target_tokens(target), *MARKS[-1:] * run.facts.target_vocabulary.marks]
        hits = token_hits(tokens, expected)
        truth = "" if all(hits) or task.same_length else tag("span.note", f"not {target}")
        cards.append(
            tag(
                "div.example",
                tag("span.text", f"{source} →"),
                prediction(tokens, hits),
                judgement(hits, run_id, source),
                truth,
            )
        )
    return tag("div.examples", *cards)


def details(run: Run) -> Markup:
    layers = [(layer.name.replace("_", " "), layer.kind, f"{layer.parameters:,}") for layer in run.layers]
    total = (tag("b", "Total"), "", tag("b", f"{run.parameters:,}"))
    parts = [section("Layers", table([("Layer", "Kind", "Parameters"), *layers, total], "counts"))]
    if run.examples:
        parts.append(section("One example, as the model gets it", as_fed(run, *run.examples[0])))
    if recipe := recipe_of(run.settings):
        figures = summary.beside_published(run)
        compared = table([("", "Published", "Measured"), *figures]) if figures else ""
        parts.insert(0, section(f"Recipe: {recipe.name}", compared, note(*recipe.departures)))
    pieces = sentences.cut_up(run.facts, *run.examples[0]) if run.examples else ""
    return join(note(*summary.cautions(run)), columns(*parts), pieces)


def as_fed(run: Run, source: str, target: str) -> Markup:
    """The raw rows of a training batch: marks, reversal, shift and padding included."""
    settings, facts = run.settings, run.facts
    sources = facts.encode_sources(settings, [source]).values.tolist()
    targets = facts.encode_targets(settings, [target]).values.tolist()
    marks = facts.target_vocabulary.marks
    pads = marks or len(settings.lengths) > 1

    def padded(tokens: list[str], width: int) -> Markup:
        missing = (width + marks - len(tokens)) * pads
        more = (
            tag("span.note", f"and {missing - MOST_PADDING_SHOWN} more")
            if missing > MOST_PADDING_SHOWN
            else ""
        )
        return join(chips([*tokens, *[MARKS[PAD]] * min(missing, MOST_PADDING_SHOWN)]), more)

    rows = [("Source", padded(facts.source_vocabulary.raw(sources), facts.source_lengths[1]))]
    if run.task.language_model:
        rows.clear()
    if settings.architecture.reads_tokens:
        fed = facts.target_vocabulary.raw([facts.start_token(settings), *targets[:-1]])
        rows.append(("Decoder input", padded(fed, facts.longest_target)))
    rows.append(("Target", padded(facts.target_vocabulary.raw(targets), facts.longest_target)))
    about = (
        "The source is fed last token first." * settings.reverse_source,
        _DECODER_IS_FED[settings.architecture.feed],
        f"While training, {100 * settings.own_share:g}% of them give way to the model's own predictions."
        * (settings.teacher_forcing < 1),
        "Padding is masked, and never scored." * pads,
        "The length is given, so there is no end token." * (not marks),
    )
    return join(token_rows(rows), note(*about))


def token_rows(rows: Sequence[tuple[str, Markup]]) -> Markup:
    return tag("dl.rows", *(join(tag("dt", name), tag("dd", tokens)) for name, tokens in rows))


def answer_cell(answer: Answer, run_id: str) -> Markup:
    if not (marked := answer.marked):
        return tag("span.text", answer.predicted or "(nothing)")
    if marked.overlap:
        return tag("span", sentences.differences(answer.predicted, marked.expected)[0])
    verdict = judgement(marked.hits, run_id, answer.source)
    return tag("span", prediction(answer.tokens, marked.hits), " ", verdict, data_text=answer.predicted)


def tried(run: Run, answers: Sequence[Answer], run_id: str) -> Markup:
    rows = [
        (
            tag("span.text", answer.source),
            answer_cell(answer, run_id),
            tag("span.text", answer.marked.expected) if answer.marked else "not known",
            {True: "yes", False: "no", None: "not known"}[answer.trained_on],
        )
        for answer in answers
    ]
    heading = ("Input", f"Predicted at epoch {run.answering_epoch:.3g}", "True answer", "In the training set")
    return join(table([heading, *rows], "answers"), note(*summary.remarks(*answers)))
