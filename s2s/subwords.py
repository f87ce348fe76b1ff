"""Byte-pair pieces (Sennrich, Haddow and Birch, 2016), learned by SentencePiece and kept as a list of text.

A piece that starts a word starts with a space, so joining pieces gives the text back. Only the list is
stored, so no file of a visitor's ever reaches SentencePiece's own loader.
"""

import io
import math
from collections.abc import Callable, Sequence
from functools import lru_cache
from itertools import pairwise

LONGEST_PIECE = 24  # in characters, with accents and Hangul decomposed
LONGEST_WORD = 100  # a longer one is cut a stretch at a time, since the work grows with its square
_SPACE = "▁"  # SentencePiece's sign for one
_MOST_CHARACTERS = 3_000_000  # more text would take longer and barely change the common pieces


def suggest_size(texts: Sequence[str]) -> int:
    """More text supports more pieces, but each must be met often enough in the little time there is."""
    characters = min(sum(map(len, texts)), _MOST_CHARACTERS)
    return len({*"".join(texts)}) + int(float(f"{2.5 * math.sqrt(characters):.2g}"))


def learn(texts: Sequence[str], size: int) -> list[str]:
    """The pieces of two characters or more, commonest first. With the single characters, at most `size`."""
    import sentencepiece

    characters = {" ", *"".join(texts)}
    sample = texts[:: sum(map(len, texts)) // _MOST_CHARACTERS + 1]
    if size <= len(characters) or not any(character.isalnum() for text in sample for character in text):
        return []
    model = io.BytesIO()
    sentencepiece.SentencePieceTrainer.train(
        sentence_iterator=(text.replace("▅", " ") for text in sample),  # it skips a line with that sign
        model_writer=model,
        model_type="bpe",
        vocab_size=size + 3,  # its own three marks
        hard_vocab_limit=False,
        character_coverage=1.0,
        normalization_rule_name="identity",
        max_sentencepiece_length=LONGEST_PIECE,
        max_sentence_length=2**20,
        num_threads=1,
        minloglevel=2,
    )
    learned = sentencepiece.SentencePieceProcessor(model_proto=model.getvalue())
    pieces = (learned.id_to_piece(n).replace(_SPACE, " ") for n in range(3, learned.get_piece_size()))
    return [piece for piece in pieces if len(piece) > 1][: size - len(characters)]


@lru_cache(maxsize=16)
def cutter(pieces: str) -> Callable[[str], list[str]]:
    """A function from a word to its pieces. `pieces` has one a line, commonest first."""
    ranks = {piece: rank for rank, piece in enumerate(pieces.split("\n"))}

    def joined(parts: list[str]) -> list[str]:
        """Keep joining the two neighbours that make the commonest piece."""
        while joins := [(ranks[a + b], at) for at, (a, b) in enumerate(pairwise(parts)) if a + b in ranks]:
            _, at = min(joins)
            parts[at : at + 2] = [parts[at] + parts[at + 1]]
        return parts

    @lru_cache(maxsize=50_000)
    def cut(word: str) -> list[str]:
        characters = list(" " + word)
        starts = range(0, len(characters), LONGEST_WORD)
        return [piece for start in starts for piece in joined(characters[start : start + LONGEST_WORD])]

    return cut
