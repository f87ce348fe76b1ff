"""Text to tokens and back."""

import contextlib
import re
import unicodedata
from collections import Counter
from collections.abc import Iterable, Sequence
from statistics import fmean, median
from typing import Literal

from s2s.subwords import cutter

Split = Literal["characters", "words", "subwords"]
Case = Literal["lower", "upper", "mixed"]

MAX_TOKENS = 250
MAX_VOCABULARY = 30_000
# On the side where a mark touched its word. It is white space, so no token has one of its own.
JOINER = "\u202f"

_SAMPLE_SIZE = 2_000
_MOST_PHONES = 500
_SMALL_VOCABULARY = 5_000  # beyond this the output layer takes most of a CPU's training time
_LONG_SENTENCE = 100  # in characters
_SENTENCE_WORDS = 4  # BLEU looks for runs of this many
_COMMAND_WORDS = 50  # with no more different words than this, it is a formal language
# Thai, Lao, Burmese, Khmer, Japanese and Chinese.
_UNSPACED = re.compile("[\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3040-\u30ff\u3400-\u9fff]")


def normalise(text: str) -> str:
    """The canonical form: accents and Hangul composed, white space trimmed and single, case kept."""
    return " ".join(unicodedata.normalize("NFC", text).split())


def case_of(texts: Iterable[str]) -> Case:
    """Text in a script with no case is mixed, since there is nothing to fold."""
    whole = "".join(texts)
    return "lower" if whole.islower() else "upper" if whole.isupper() else "mixed"


def folded(text: str, case: Case) -> str:
    return text.lower() if case == "lower" else text.upper() if case == "upper" else text


def is_punctuation(character: str) -> bool:
    return unicodedata.category(character)[0] == "P"


def likeness(text: str) -> str:
    """Equal for texts that differ only in case, spacing and punctuation.

    Marks within a number stay, as 1.5 is not 15. So do all marks where they are much of the text.
    """
    text = normalise(text.casefold())
    marks = [mark for mark in set(text) if is_punctuation(mark)]
    dropped = dict.fromkeys(map(ord, [" ", *marks]))
    parts = re.split(r"((?<=\d)\W(?=\d)|-(?=\d))", text)
    kept = "".join(part if place % 2 else part.translate(dropped) for place, part in enumerate(parts))
    count = sum(map(text.count, marks))
    return text if not kept or (count > 3 and 2 * count >= len(kept)) else kept


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'s' * (count != 1)}"


def visible(token: str) -> str:
    """A token as it can be seen by itself: a space, a lone accent or a jamo would otherwise show badly."""
    if token != token.strip():
        return unicodedata.normalize("NFC", token).replace(" ", "␣").replace(JOINER, "‿")
    if len(token) == 1 and (jamo := re.match(r"HANGUL \w+SEONG (.*)", unicodedata.name(token, ""))):
        with contextlib.suppress(KeyError):  # an archaic one has no form of its own
            return unicodedata.lookup(f"HANGUL LETTER {jamo[1]}")
    return f"◌{token}" if token and unicodedata.combining(token[0]) else unicodedata.normalize("NFC", token)


def letters(tokens: Sequence[str]) -> list[tuple[str, range]]:
    """The tokens as a reader sees them, each letter or syllable with the places of those that make it."""
    found: list[tuple[str, range]] = []
    for place, token in enumerate(tokens):
        if found and len(whole := unicodedata.normalize("NFC", found[-1][0] + token)) == 1:
            found[-1] = whole, range(found[-1][1].start, place + 1)
        else:
            found.append((token, range(place, place + 1)))
    return found


def spelled(tokens: Sequence[str]) -> list[str]:
    """A label for each token: its letter or syllable so far, as a keyboard shows it. 한 is ㅎ, 하, 한."""
    return [
        visible(unicodedata.normalize("NFC", "".join(tokens[span.start : place + 1])))
        for _, span in letters(tokens)
        for place in span
    ]


def tokenise(text: str, split: Split, pieces: str | None = None, verbatim: bool = False) -> list[str]:
    """Characters are decomposed, so a model learns a few dozen jamo and not thousands of syllables."""
    if split == "words":
        words = normalise(text).split()
        return words if verbatim else [token for word in words for token in _marks_apart(word)]
    text = unicodedata.normalize("NFD", normalise(text))
    if split == "characters":
        return list(text)
    assert pieces is not None, "only a run's own task has its pieces"
    return [piece for word in map(cutter(pieces), text.split()) for piece in word]


def _marks_apart(word: str) -> list[str]:
    """The punctuation at either end comes off. That inside stays, as in it's, 3.5 and V;PST."""
    if word.isalnum():
        return [word]
    inside = [place for place, character in enumerate(word) if not is_punctuation(character)]
    start, end = (inside[0], inside[-1] + 1) if inside else (0, len(word))
    return [*(m + JOINER for m in word[:start]), word[start:end], *(JOINER + m for m in word[end:])]


def detokenise(tokens: Iterable[str], split: Split) -> str:
    """The inverse of `tokenise`, with punctuation put back and jamo joined into syllables again."""
    return normalise(re.sub(f" ?{JOINER} ?", "", (" " if split == "words" else "").join(tokens)))


def is_unspaced(texts: Sequence[str]) -> bool:
    """Whether it is mostly in a script that puts no spaces between words."""
    whole = "".join(texts[:: len(texts) // _SAMPLE_SIZE + 1])
    return 2 * len(_UNSPACED.findall(whole)) > len(whole)


def are_sentences(texts: Sequence[str]) -> bool:
    """As opposed to single words, phones, numbers or commands, where only one answer is right."""
    sample = texts[:: len(texts) // _SAMPLE_SIZE + 1]
    if is_unspaced(sample):
        return median(map(len, sample)) >= 2 * _SENTENCE_WORDS
    rows = [text.split() for text in sample]
    words = Counter(word for row in rows for word in row)
    return (
        median(map(len, rows)) >= _SENTENCE_WORDS
        and len(words) > _COMMAND_WORDS
        and not (_are_mostly_numbers(words) or _are_phones(words))
    )


def suggest_split(texts: Iterable[str]) -> Split:
    """The split that suits a small model, for one side of the pairs."""
    filled = [text for text in texts if text.strip()]
    if not filled:
        return "characters"
    sample = filled[:: len(filled) // _SAMPLE_SIZE + 1]
    if is_unspaced(sample):
        return "subwords" if are_sentences(sample) else "characters"
    if median(len(text.split()) for text in sample) == 1:
        return "characters"

    words = Counter(word for text in filled for word in text.split())
    lengths = [len(tokenise(text, "characters")) for text in sample]
    long = median(lengths) > _LONG_SENTENCE or fmean(length > MAX_TOKENS for length in lengths) > 0.01
    if _are_mostly_numbers(words) and not long:
        return "characters"
    if _are_phones(words):
        return "words"
    if are_sentences(sample):
        return "subwords"
    return "words" if _are_few_and_repeated(words) else "subwords" if long else "characters"


def _are_mostly_numbers(words: Counter[str]) -> bool:
    """Sums and dates: only a model that sees digits can handle a number that it has not met."""
    return sum(count for word, count in words.items() if re.search(r"\d{3}", word)) > 0.2 * words.total()


def _are_phones(words: Counter[str]) -> bool:
    """A short list of symbols of a letter or two, apart from diacritics and length or stress marks."""
    if len(words) > _MOST_PHONES:
        return False
    letters = sum(
        count
        for word, count in words.items()
        for character in unicodedata.normalize("NFD", word)
        if unicodedata.category(character) in ("Ll", "Lu", "Lo")
    )
    return letters <= 2 * words.total()


def _are_few_and_repeated(words: Counter[str]) -> bool:
    """The share of words seen once estimates how often new text will hold an unknown word."""
    seen_once = sum(count == 1 for count in words.values())
    return len(words) <= _SMALL_VOCABULARY and seen_once <= 0.02 * words.total()
