"""Sentence segmentation, and taking addresses, emoji and tags out of each sentence."""

from collections.abc import Iterator
from dataclasses import dataclass, field

import regex
import sentencex

from . import patterns
from .normaliser import Normaliser
from .patterns import ADDRESS, EMOJI

_AFTER_STOP = regex.compile(patterns.AFTER_STOP)
# sentencex takes the `I.` of `So do I.` for an initial, and words such as `art.` for abbreviations.
_ENGLISH_STOP = regex.compile(
    r"(?<= (?!(?:mrs|prof|approx)\.)\p{Ll}{3,}\.|\b\p{Ll}+ I\.) (?=\p{Lu}\p{Ll}|I )"
)
# Most lines are one sentence of plain words, with nothing to tidy, cut or carry over.
_PLAIN = regex.compile(r"(?!WEBVTT)[A-Za-zÀ-ÖØ-öø-ÿ](?: ?[A-Za-zÀ-ÖØ-öø-ÿ0-9,'\-])*+[.?!]?")


@dataclass
class Sentence:
    """The model translates `text`. The rest is carried over."""

    before: str
    text: str = ""
    after: str = ""
    addresses: dict[str, str] = field(default_factory=dict)  # by the name that stands in for each

    def without_addresses(self) -> "Sentence":
        """For when the model has lost a stand-in: the addresses go to the end."""
        text = regex.sub(f" ?{_word('|'.join(self.addresses))}", "", self.text).strip()
        return Sentence(self.before, text, " ".join(["", *self.addresses.values()]) + self.after)

    def keeps_stand_ins(self, translation: str) -> bool:
        return all(len(regex.findall(_word(name), translation)) == 1 for name in self.addresses)

    def around(self, translation: str) -> str:
        if self.addresses:
            names = _word("|".join(self.addresses))
            translation = regex.sub(names, lambda name: self.addresses[name[0]], translation)
        return (self.before + translation + self.after).strip()


def _word(names: str) -> str:
    return rf"(?<!\p{{Script=Latin}})(?:{names})(?!\p{{Script=Latin}})"


def _has_words(text: str, normaliser: Normaliser) -> bool:
    rest = regex.sub(f"{normaliser.tag}|{ADDRESS}|{EMOJI}", "", text)
    return bool(regex.search(r"\S" if normaliser.reads_numbers else r"\p{L}", rest))


def _split(line: str, normaliser: Normaliser, lang: str) -> Iterator[str]:
    plain = regex.sub(normaliser.tag, lambda found: " " * len(found[0]), line)
    plain = regex.sub(ADDRESS, lambda found: "x" * len(found[0]), plain)
    plain = regex.sub(f"{EMOJI}|{patterns.QUOTE}", lambda found: " " * len(found[0]), plain)
    start = stop = 0
    parts = _ENGLISH_STOP.split(plain) if lang == "en" else [plain]
    found = [sentence.strip() for part in parts for sentence in sentencex.segment(lang, part)]
    for sentence in list(filter(None, found))[:-1]:
        stop = plain.index(sentence, stop) + len(sentence)
        end = stop + len(closers[0] if (closers := _AFTER_STOP.match(line, stop)) else "")
        if end == stop or not line[end : end + 2].lstrip()[:1].islower():  # "Why?" she asked.
            yield line[start:end].strip()
            start = end
    yield line[start:].strip()


def _taken_apart(text: str, normaliser: Normaliser) -> Sentence:
    if not _has_words(text, normaliser):
        return Sentence(text)
    carried = f"{normaliser.tag}|{EMOJI}"
    marks = carried if normaliser.reads_numbers else f"{carried}|{patterns.BULLET}"
    lead = regex.match(f"(?:(?:{marks}) ?)+", text)
    before = lead[0] if lead else ""
    opened: list[str] = []
    after: list[str] = []

    def take(found: regex.Match[str]) -> str:
        mark = found[0].lstrip()
        if regex.fullmatch(normaliser.tag, mark) and not regex.search(patterns.CLOSING_TAG, mark):
            opened.append(mark)
            return found[0].removesuffix(mark)
        after.append(found[0])
        return " " if text[found.end() : found.end() + 1].isalnum() else ""

    text = text.removeprefix(before)
    text = regex.sub(f" ?(?:{carried})", take, text)
    before += "".join(opened)
    names = [name for name in patterns.STAND_INS if name not in text]
    addresses: dict[str, str] = {}

    def stand_in(found: regex.Match[str]) -> str:
        if len(addresses) == len(names):
            after.append(f" {found[0]}")
            return ""
        name = names[len(addresses)]
        addresses[name] = found[0]
        return name

    text = normaliser.truecase(normaliser.normalise(regex.sub(ADDRESS, stand_in, text)))
    for left, right in patterns.QUOTE_PAIRS:  # its partner is in another sentence
        if text.startswith(left) and right not in text[1:]:
            before, text = before + left, text[1:]
        elif text.endswith(right) and left not in text[:-1]:
            text, after = text[:-1], [right, *after]
    return Sentence(before, text.strip(), "".join(after), addresses)


def segment(line: str, normaliser: Normaliser, lang: str, split: bool) -> list[Sentence]:
    """The sentences of a line. One that has no words at all is carried over as it was written."""
    if _PLAIN.fullmatch(line):  # the rest would take as long as the fast engine's translation
        return [Sentence("", normaliser.truecase(line))]
    text = normaliser.normalise(line)
    if regex.search(patterns.CUE, text) or not _has_words(text, normaliser):
        return [Sentence(regex.sub(r"[\p{Cc}\u2028\u2029\ufeff]+", " ", line))]
    return [
        _taken_apart(part, normaliser)
        for part in (_split(text, normaliser, lang) if split else [text])
    ]
