import unicodedata
from itertools import product

import pytest
from hypothesis import given
from hypothesis import strategies as st

from s2s.text import detokenise, normalise, suggest_split, tokenise

splits = st.sampled_from(["characters", "words"])


def test_normalise_composes_and_trims_but_keeps_case():
    assert normalise("  E\u0301te\u0301\u00a0\t chaud\n") == "Été chaud"


def test_hangul_is_learned_as_jamo_and_shown_as_syllables():
    jamo = ["\u1112", "\u1161", "\u11ab", "\u1100", "\u1173", "\u11af"]
    assert tokenise("한글", "characters") == jamo
    assert detokenise(jamo, "characters") == "한글"


def test_phones_stay_whole():
    assert tokenise("t͡ɕ͈  a̠ k̚", "words") == ["t͡ɕ͈", "a̠", "k̚"]


@given(st.text(), splits)
def test_detokenise_undoes_tokenise(text, split):
    assert detokenise(tokenise(text, split), split) == normalise(text)


@given(st.text(), splits)
def test_composed_and_decomposed_text_give_the_same_tokens(text, split):
    assert tokenise(unicodedata.normalize("NFD", text), split) == tokenise(text, split)


COMMANDS = [" ".join(words) for words in product(["jump", "walk"], ["left", "right"], ["twice", "thrice"])]
MANY_WORDS = ["".join(letters) for letters in product("abcdefghijklmn", repeat=4)]


@pytest.mark.parametrize(
    ("texts", "expected"),
    [
        ([], "characters"),
        (["cat", "ice cream", "dog"], "characters"),
        (["t͡ɕ͈ a̠ k̚", "pʰ aː", "a"], "words"),
        (["K AE1 T", "D AO1 G"], "words"),
        (["I like tea.", "Where is the station?"], "characters"),
        (["밥 먹었어?", "잘 자"], "characters"),
        (["3 March 2021", "4 May 1999"] * 50, "characters"),
        (COMMANDS, "words"),
        ([" ".join(MANY_WORDS[:60]), " ".join(MANY_WORDS[60:120])], "subwords"),
        ([" ".join(MANY_WORDS[start : start + 30]) for start in range(0, 33_000, 30)], "subwords"),
    ],
)
def test_suggested_split(texts, expected):
    assert suggest_split(texts) == expected
