"""English to Spanish, on sentences that a small grammar generates.

An adjective moves behind its noun and agrees with it, so the model must read ahead to choose an article:

>>> Translate().solve(Translate().parse("The tall girl buys some red chairs."))
'la niña alta compra unas sillas rojas'

A pronoun moves before its verb, and the helping verb goes:

>>> Translate().solve("the dogs do not see me because the house is dirty")
'los perros no me ven porque la casa está sucia'
>>> Translate().solve("we want a white car but the cars are not new")
'queremos un coche blanco pero los coches no son nuevos'
"""

import re
from collections.abc import Sequence
from random import Random
from types import MappingProxyType

from s2s.errors import Refusal
from s2s.tasks.base import Task, quoted, tidy

# A noun's article gives its gender. Only things are objects, since a person would need the word "a".
BEINGS = {
    **{"boy": "el niño", "girl": "la niña", "dog": "el perro", "cat": "el gato", "cow": "la vaca"},
    **{"neighbour": "el vecino", "queen": "la reina", "grandmother": "la abuela", "king": "el rey"},
}
THINGS = {
    **{"house": "la casa", "car": "el coche", "book": "el libro", "chair": "la silla", "table": "la mesa"},
    **{
        "hat": "el sombrero",
        "shirt": "la camisa",
        "flower": "la flor",
        "boat": "el barco",
        "key": "la llave",
    },
}
OF_BEINGS = {"tall": "alto", "small": "pequeño", "strong": "fuerte", "tired": "cansado", "sad": "triste"}
OF_THINGS = {
    **{"red": "rojo", "white": "blanco", "green": "verde", "blue": "azul", "small": "pequeño"},
    **{"new": "nuevo", "big": "grande", "clean": "limpio", "dirty": "sucio"},
}
STATES = ("tired", "sad", "clean", "dirty")  # these take estar, and the others ser
# For I, he or she, we, and they.
VERBS = {
    "see": "veo ve vemos ven",
    "find": "encuentro encuentra encontramos encuentran",
    "need": "necesito necesita necesitamos necesitan",
    "want": "quiero quiere queremos quieren",
    "buy": "compro compra compramos compran",
    "sell": "vendo vende vendemos venden",
    "paint": "pinto pinta pintamos pintan",
}
TAKE_PRONOUNS = ("see", "find", "need")
PRONOUNS = {"me": "me", "us": "nos"}
LINKS = {"and": "y", "but": "pero", "because": "porque"}
# Masculine and feminine, then the same in the plural.
DETERMINERS = {
    "the": "el la los las",
    "a": "un una - -",
    "some": "- - unos unas",
    "this": "este esta - -",
    "these": "- - estos estas",
    "our": "nuestro nuestra nuestros nuestras",
}


def _plural(word: str) -> str:
    return word + ("s" if word[-1] in "aeo" else "es")


def _agreeing(adjective: str, form: int) -> str:
    """`form` is 0 to 3, in the order of the determiners."""
    word = re.sub("o$", "a", adjective) if form % 2 else adjective
    return _plural(word) if form > 1 else word


def _english_words() -> tuple[str, ...]:
    inflected = (word + ending for word in (*BEINGS, *THINGS, *VERBS) for ending in ("", "s"))
    fixed = (
        *OF_BEINGS,
        *OF_THINGS,
        *PRONOUNS,
        *LINKS,
        *DETERMINERS,
        "I",
        "we",
        "is",
        "are",
        "do",
        "does",
        "not",
    )
    return tuple(sorted({*inflected, *fixed}))


def _spanish_words() -> tuple[str, ...]:
    nouns = [noun.split()[1] for noun in (BEINGS | THINGS).values()]
    adjectives = (_agreeing(each, form) for each in (OF_BEINGS | OF_THINGS).values() for form in range(4))
    fixed = " ".join([*(VERBS | PRONOUNS | LINKS | DETERMINERS).values(), "no es son está están"]).split()
    return tuple(sorted({*nouns, *map(_plural, nouns), *adjectives, *fixed} - {"-"}))


class Translate(Task):
    name = "translate"
    summary = "Generated English to Spanish: a red house → una casa roja."
    example = "the tall girl buys a red chair"
    source_symbols, target_symbols = _english_words(), _spanish_words()
    grouped_by = "source length"
    sentences = True
    defaults = MappingProxyType(
        {"model": "attention", "hidden": 64, "examples": 5000, "epochs": 4, "learning_rate": 0.01}
    )

    def sample(self, rng: Random, length: int) -> str:
        if rng.random() < 0.7:
            return _draw_clause(rng)
        return f"{_draw_clause(rng)} {rng.choice([*LINKS])} {_draw_clause(rng)}"

    def solve(self, source: str) -> str | None:
        """None for known words in an order that the grammar does not make."""
        parts = re.split(f" ({'|'.join(LINKS)}) ", source)
        said = [LINKS.get(part) if place % 2 else _clause(part) for place, part in enumerate(parts)]
        return " ".join(filter(None, said)) if all(said) else None

    def parse(self, typed: str) -> str:
        words = re.sub("[.,!?]", " ", tidy(typed, self.example).lower()).split()
        words = ["I" if word == "i" else word for word in words]
        if stray := next((word for word in words or [typed] if word not in self.source_symbols), None):
            known = " ".join(self.source_symbols)
            raise Refusal(f"{quoted(stray)} is not a word of this grammar, which has: {known}.")
        if len(words) > 60:
            raise Refusal(f"The input is too long: {len(words):,} words, and the most is 60.")
        return " ".join(words)

    def source_tokens(self, source: str) -> list[str]:
        return source.split()

    def target_tokens(self, target: str) -> list[str]:
        return target.split()

    def join(self, tokens: Sequence[str]) -> str:
        return " ".join(tokens)


def _draw_phrase(rng: Random, nouns: dict[str, str], adjectives: dict[str, str], *determiners: str) -> str:
    determiner = rng.choice(determiners or ("the", *DETERMINERS))
    forms = DETERMINERS[determiner].split()
    plural = forms[0] == "-" or (forms[2] != "-" and rng.random() < 0.5)
    adjective = [rng.choice([*adjectives])] if adjectives and rng.random() < 0.6 else []
    return " ".join([determiner, *adjective, rng.choice([*nouns]) + "s" * plural])


def _draw_clause(rng: Random) -> str:
    negative = rng.random() < 0.25
    if rng.random() < 0.2:
        nouns, adjectives = rng.choice([(BEINGS, OF_BEINGS), (THINGS, OF_THINGS)])
        subject = _draw_phrase(rng, nouns, {}, "the", "this", "these", "our")
        verb = "are" if subject.endswith("s") else "is"
        return f"{subject} {verb}{' not' * negative} {rng.choice([*adjectives])}"
    subject = rng.choice(["I", "we"]) if rng.random() < 0.2 else _draw_phrase(rng, BEINGS, OF_BEINGS)
    verb, third = rng.choice([*VERBS]), subject not in ("I", "we")
    if third and verb in TAKE_PRONOUNS and rng.random() < 0.4:
        thing = rng.choice([*PRONOUNS])
    else:
        thing = _draw_phrase(rng, THINGS, OF_THINGS)
    single = third and not subject.endswith("s")
    return f"{subject} {'do' + 'es' * single + ' not ' + verb if negative else verb + 's' * single} {thing}"


def _phrase(english: str, nouns: dict[str, str]) -> tuple[str, int] | None:
    """The Spanish, and its gender and number."""
    found = re.fullmatch(rf"({'|'.join(DETERMINERS)}) (?:(\w+) )?({'|'.join(nouns)})(s?)", english)
    if not found or found[2] not in (None, *OF_BEINGS, *OF_THINGS):
        return None
    article, noun = nouns[found[3]].split()
    form = (article == "la") + 2 * bool(found[4])
    words = [DETERMINERS[found[1]].split()[form], _plural(noun) if found[4] else noun]
    words += [_agreeing((OF_BEINGS | OF_THINGS)[found[2]], form)] if found[2] else []
    return None if "-" in words else (" ".join(words), form)


def _clause(english: str) -> str | None:
    if found := re.fullmatch(rf"(.+) (is|are)( not)? ({'|'.join(OF_BEINGS | OF_THINGS)})", english):
        subject = _phrase(found[1], BEINGS | THINGS)
        if not subject or (subject[1] > 1) != (found[2] == "are"):
            return None
        verb = (("es", "son"), ("está", "están"))[found[4] in STATES][subject[1] > 1]
        adjective = _agreeing((OF_BEINGS | OF_THINGS)[found[4]], subject[1])
        return f"{subject[0]}{' no' * bool(found[3])} {verb} {adjective}"
    found = re.fullmatch(rf"(.+?) (do not |does not )?({'|'.join(VERBS)})(s?) (.+)", english)
    if not found:
        return None
    # Spanish leaves out I and we, since the verb's ending says who acts.
    if found[1] in ("I", "we"):
        words, person = [], 0 if found[1] == "I" else 2
    elif subject := _phrase(found[1], BEINGS):
        words, person = [subject[0]], 3 if subject[1] > 1 else 1
    else:
        return None
    if (found[2], found[4]) not in (
        [("does not ", ""), (None, "s")] if person == 1 else [("do not ", ""), (None, "")]
    ):
        return None
    words += ["no"] * bool(found[2])
    verb = VERBS[found[3]].split()[person]
    if found[5] in PRONOUNS:
        return " ".join([*words, PRONOUNS[found[5]], verb])
    thing = _phrase(found[5], THINGS)
    return " ".join([*words, verb, thing[0]]) if thing else None
