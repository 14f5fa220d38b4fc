"""`lab`: a synthetic corpus of English and German, with each pair's word alignment.

A small grammar gives case, gender, negation, separable verbs and verb-final clauses. A model
learns it in seconds, and it needs no download. Scores on it say nothing about real text.
"""

import random
from functools import cache
from typing import NamedTuple

from annotated_transformer.errors import InputError

__all__ = ["LabSentence", "lab_sentences"]

_SPLITS = {"valid": slice(0, 500), "test": slice(500, 1000), "train": slice(1000, 13_000)}
_MALE, _FEMALE, _NEUTER = range(3)
_NOUNS = [
    ("dog", "Hund", _MALE), ("man", "Mann", _MALE), ("teacher", "Lehrer", _MALE),
    ("bird", "Vogel", _MALE), ("king", "König", _MALE), ("fox", "Fuchs", _MALE),
    ("cat", "Katze", _FEMALE), ("woman", "Frau", _FEMALE), ("mouse", "Maus", _FEMALE),
    ("queen", "Königin", _FEMALE), ("cow", "Kuh", _FEMALE), ("goat", "Ziege", _FEMALE),
    ("child", "Kind", _NEUTER), ("horse", "Pferd", _NEUTER), ("girl", "Mädchen", _NEUTER),
    ("sheep", "Schaf", _NEUTER), ("pig", "Schwein", _NEUTER), ("chicken", "Huhn", _NEUTER),
]  # fmt: skip
_ADJECTIVES = [
    ("small", "klein"), ("big", "groß"), ("young", "jung"), ("clever", "klug"),
    ("fast", "schnell"), ("sad", "traurig"), ("hungry", "hungrig"), ("friendly", "freundlich"),
]  # fmt: skip
_NOMINATIVE, _ACCUSATIVE, _DATIVE = range(3)
_VERBS = [  # English, German, separable prefix, the object's case
    ("see", "sieht", "", _ACCUSATIVE), ("hear", "hört", "", _ACCUSATIVE),
    ("find", "findet", "", _ACCUSATIVE), ("love", "liebt", "", _ACCUSATIVE),
    ("know", "kennt", "", _ACCUSATIVE), ("help", "hilft", "", _DATIVE),
    ("follow", "folgt", "", _DATIVE), ("thank", "dankt", "", _DATIVE),
    ("call", "ruft", "an", _ACCUSATIVE), ("invite", "lädt", "ein", _ACCUSATIVE),
    ("wake", "weckt", "auf", _ACCUSATIVE), ("attack", "greift", "an", _ACCUSATIVE),
    ("sleep", "schläft", "", None), ("sing", "singt", "", None), ("laugh", "lacht", "", None),
    ("return", "kommt", "zurück", None), ("arrive", "kommt", "an", None),
]  # fmt: skip
_JOINERS = [("because", "weil"), ("although", "obwohl"), ("when", "wenn"), ("before", "bevor")]
_FORMS = {  # by case, then gender: the article, and the adjective's ending after it
    "the": [
        ["der e", "die e", "das e"],
        ["den en", "die e", "das e"],
        ["dem en", "der en", "dem en"],
    ],
    "a": [
        ["ein er", "eine e", "ein es"],
        ["einen en", "eine e", "ein es"],
        ["einem en", "einer en", "einem en"],
    ],
}

_German = list[tuple[str, int]]  # each word, and the number of the English word that it renders


class LabSentence(NamedTuple):
    """One pair. `alignment` holds (English word, German word), counting words between spaces."""

    english: str
    german: str
    alignment: tuple[tuple[int, int], ...]


class _Writer:
    """Writes English from left to right; each method returns the German for what it wrote."""

    def __init__(self, chance: random.Random) -> None:
        self.chance = chance
        self.english: list[str] = []

    def pick(self, count: int) -> int:
        return int(self.chance.random() * count)  # only random() is the same in every Python

    def say(self, english: str, german: str) -> _German:
        self.english.append(english)
        return [(german, len(self.english) - 1)] if german else []

    def noun_phrase(self, case: int, definite: bool = False) -> _German:
        english, german, gender = _NOUNS[self.pick(len(_NOUNS))]
        kind = "the" if definite or self.pick(2) else "a"
        article, ending = _FORMS[kind][case][gender].split()
        words = self.say(kind, article)
        if self.pick(3) == 0:
            adjective, stem = _ADJECTIVES[self.pick(len(_ADJECTIVES))]
            words += self.say(adjective, stem + ending)
        return words + self.say(english, german)

    def clause(self, verb_last: bool) -> _German:
        english, german, prefix, case = _VERBS[self.pick(len(_VERBS))]
        subject, negated = self.noun_phrase(_NOMINATIVE), self.pick(4) == 0
        negation = self.say("does", "") + self.say("not", "nicht") if negated else []
        verb = self.say(
            english if negated else english + "s", prefix + german if verb_last else german
        )
        # A negated indefinite object would need "kein".
        thing = [] if case is None else self.noun_phrase(case, definite=negated)
        if verb_last:
            return subject + thing + negation + verb
        return subject + verb + thing + negation + ([(prefix, verb[0][1])] if prefix else [])

    def sentence(self) -> LabSentence:
        words = self.clause(verb_last=False)
        if self.pick(2):
            words[-1] = words[-1][0] + ",", words[-1][1]
            words += self.say(*_JOINERS[self.pick(len(_JOINERS))]) + self.clause(verb_last=True)
        english, german = " ".join(self.english), " ".join(word for word, _ in words)
        return LabSentence(
            english[0].upper() + english[1:] + ".",
            german[0].upper() + german[1:] + ".",
            tuple((origin, place) for place, (_, origin) in enumerate(words)),
        )


@cache
def _all() -> list[LabSentence]:
    chance, found = random.Random(2017), dict[str, LabSentence]()
    while len(found) < _SPLITS["train"].stop:
        sentence = _Writer(chance).sentence()
        found.setdefault(sentence.english, sentence)
    return list(found.values())


def lab_sentences(split: str = "train") -> list[LabSentence]:
    """The sentences of `train` (12,000), `valid` or `test` (500 each). No two are the same."""
    if split not in _SPLITS:
        raise InputError(f"lab has no split {split!r}: it has train, valid and test")
    return _all()[_SPLITS[split]]
