"""Sentences, which are seldom simply right or wrong: their differences, their n-grams and their subwords."""

import math
from collections import Counter
from collections.abc import Sequence
from difflib import SequenceMatcher

from markupsafe import Markup

from s2s.data import overlap
from s2s.data.dataset import Facts
from s2s.data.metrics import Marked
from s2s.data.vocabulary import END, MARKS
from s2s.text import folded, is_unspaced, tokenise, visible
from s2s.views.controls import button
from s2s.views.markup import join, note, section, table, tag

UNDERLINED = "Underlined words are not in the other sentence at that place. They need not be mistakes."
SHARES_OF_PIECES = (0, 1 / 16, 1 / 4, 1)


def differences(answer: str, truth: str) -> tuple[Markup, Markup]:
    """Each of the two, with the words underlined that the other lacks."""
    space = "" if is_unspaced([truth]) else " "
    sides = [text.split() if space else list(text) for text in (answer, truth)]
    blocks = SequenceMatcher(None, sides[0], sides[1], autojunk=False).get_matching_blocks()

    def marked(side: int) -> Markup:
        shared = {block[side] + n for block in blocks for n in range(block.size)}
        words = (word if n in shared else tag("u", word) for n, word in enumerate(sides[side]))
        return tag("span.sentence", Markup(space).join(words) or "(nothing)")

    return marked(0), marked(1)


def cut_off(tokens: Sequence[str]) -> Markup:
    return Markup() if MARKS[END] in tokens[-1:] else tag("span.note", " … cut off at the cap")


def card(source: str, answer: str, tokens: Sequence[str], truth: str, run_id: str = "") -> Markup:
    written, true = differences(answer, truth)
    look = button("Inspect", "inspect.open", {"run": run_id, "source": source, "step": 1}, "link")
    rows = {
        "Source": join(tag("span.sentence", source), " ", look if run_id else ""),
        "Model": join(written, cut_off(tokens)),
        "True": true,
    }
    return tag("dl.translation", *(join(tag("dt", name), tag("dd", text)) for name, text in rows.items()))


def cards(rows: Sequence[Marked], run_id: str = "") -> Markup:
    shown = (card(row.source, row.predicted, row.tokens, row.expected, run_id) for row in rows)
    return join(tag("div.examples", *shown), note(UNDERLINED))


def worked_out(row: Marked) -> Markup:
    """One answer's BLEU, from its n-grams to its score."""
    assert row.overlap
    answer, truth = (overlap.words(text, row.overlap.tokeniser) for text in (row.predicted, row.expected))
    rows, precisions = [], []
    for order in range(1, overlap.ORDERS + 1):
        runs, found = _runs(answer, order), _found(_runs(answer, order), _runs(truth, order))
        shown = (
            tag("span.chip" + ".right" * hit + ".missed" * (not hit), run)
            for run, hit in zip(runs, found, strict=True)
        )
        rows.append((str(order), f"{sum(found)}/{len(runs)}", tag("span.chips.runs", *shown)))
        precisions.append(sum(found) / max(1, len(runs)))
    brevity = math.exp(min(0, 1 - len(truth) / max(1, len(answer))))
    bleu = 100 * brevity * math.prod(precisions) ** (1 / overlap.ORDERS)
    product = " × ".join(matches for _, matches, _ in rows)
    return section(
        "BLEU, worked out for one sentence",
        card(row.source, row.predicted, row.tokens, row.expected),
        table(
            [
                ("Words", "Found", "Runs of that many in the answer, struck out if the true one lacks it"),
                *rows,
            ]
        ),
        tag("p", f"100 × {brevity:.2f} × ({product})", tag("sup", "1/4"), " = ", tag("b", f"{bleu:.1f}")),
        note(
            f"{brevity:.2f} is the brevity penalty, below 1 for an answer that is too short: this has "
            f"{len(answer)} words and marks against {len(truth)}.",
            "A test set's BLEU adds up the counts of all its sentences first, so no single zero sinks it.",
        ),
    )


def _runs(words: Sequence[str], order: int) -> list[str]:
    return [" ".join(words[start : start + order]) for start in range(len(words) - order + 1)]


def _found(runs: Sequence[str], true_runs: Sequence[str]) -> list[bool]:
    """A run counts only as often as the true answer has it."""
    left, found = Counter(true_runs), []
    for run in runs:
        found.append(left[run] > 0)
        left[run] -= 1
    return found


def cut_up(facts: Facts, source: str, target: str) -> Markup:
    """Pieces are learned commonest first, so the first of them are what a smaller vocabulary would hold."""
    if not (spelling := facts.spelling) or not (pieces := spelling.source_pieces or spelling.target_pieces):
        return Markup()
    text, vocabulary = (
        (folded(source, spelling.case), facts.source_vocabulary)
        if spelling.source_pieces
        else (target, facts.target_vocabulary)
    )
    learned, rows = pieces.split("\n"), []
    for count in dict.fromkeys(round(share * len(learned)) for share in SHARES_OF_PIECES):
        tokens = tokenise(text, "subwords", "\n".join(learned[:count]))
        size = f"{len(vocabulary.symbols) - len(learned) + count:,}"
        name = tag("b", size) if count == len(learned) else size
        shown = tag("span.chips.runs", *(tag("span.chip", visible(token)) for token in tokens))
        rows.append((name, len(tokens), shown))
    return section(
        "How a sentence is cut into subwords",
        table([("Vocabulary", "Tokens", "␣ starts a word"), *rows]),
        note(
            "The first row is single characters, and the last is in use.",
            "A larger vocabulary gives shorter sequences, but each piece is met less often in training.",
        ),
    )
