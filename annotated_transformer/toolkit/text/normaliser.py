"""Normalising and truecasing text, to match what a model's vocabulary shows it learnt from."""

import unicodedata
from collections import Counter
from dataclasses import dataclass
from functools import lru_cache

import regex

from annotated_transformer.data.subwords import Subwords
from ..search.search import byte_ids
from .patterns import LOWER_CASE_WORD, STAND_INS, STYLED, TAG, UNSPACED

Rules = list[tuple[str, str]]  # a pattern, and the plain text that replaces it

_SPACES = (r"[\p{Z}\p{Cc}]+", " ")
_ALWAYS: Rules = [
    (r"\x1b\[[0-9;?]*[A-Za-z]", ""),  # a terminal's colours
    (r"\xad(?:\r?\n)?|[\u200b\u200e\u200f\u202a-\u202e\u2060\u2066-\u2069\ufeff]", ""),  # unseen
    (r"(?<=\p{Ll})-\r?\n *(?=\p{Ll})", ""),  # a word that was broken at the end of a line
    ("[\u2010\u2011]", "-"),
    _SPACES,
]
_FULL_WIDTH = {",": "，", "?": "？", "!": "！", ";": "；", ":": "：", ".": "。"}


compiled = lru_cache(256)(regex.compile)  # regex's own cache is slower than most of these searches


@lru_cache(20_000)
def script_of(letter: str) -> str:
    """Such as `LATIN` or `CJK`."""
    return unicodedata.name(unicodedata.normalize("NFKC", letter)[0], "UNNAMED").split()[0]


@dataclass(frozen=True)
class Normaliser:
    """The rules for one model. `normaliser_for` derives them from its vocabulary."""

    always: Rules
    unspaced: Rules  # then these, for a line of Chinese or Japanese
    spaced: Rules  # or else these
    tag: str  # the markup to carry over: none, if the model learnt from text that has it
    reads_numbers: bool  # as a model that spells numbers out, or sorts digits, does
    scripts: list[str]
    spellings: dict[str, str]  # a word in lower case, and how it is usually written
    title_case: bool  # English has it. In German, a capital marks a noun.

    def normalise(self, text: str) -> str:
        text = regex.sub(STYLED, lambda found: unicodedata.normalize("NFKC", found[0]), text)
        text = _applied(self.always, text)
        text = _applied(self.unspaced if regex.search(UNSPACED, text) else self.spaced, text)
        return unicodedata.normalize("NFC", text).strip()

    def truecase(self, sentence: str) -> str:
        """A sentence IN CAPITALS, or In Title Case, as it would stand in running text."""
        if not self.spellings or compiled(LOWER_CASE_WORD).search(sentence):
            return sentence
        words = [word for word in regex.findall(r"\p{L}+", sentence) if word not in STAND_INS]
        capitals = "".join(words).isupper()
        if (
            not (capitals or self.title_case)
            or (len(words) == 1 and words[0].lower() not in self.spellings)  # such as NASA
        ):
            return sentence

        def usual(found: regex.Match[str]) -> str:
            word = found[0]
            if word in STAND_INS or not (capitals or word.istitle()):
                return word
            return self.spellings.get(word.lower(), word.lower() if capitals else word)

        sentence = regex.sub(r"\p{L}+", usual, sentence)
        return regex.sub(r"(?<=^\P{L}*)\p{Ll}", lambda first: first[0].upper(), sentence)


def _applied(rules: Rules, text: str) -> str:
    for pattern, plain in rules:
        text = compiled(pattern).sub(plain, text)
    return text


def _spaced_rules(rank: dict[str, int]) -> Rules:
    def prefers(plain: str, fancy: str) -> bool:
        return plain in rank and rank[plain] < rank.get(fancy, len(rank))

    opening = r'(?<![^ (\[>"“])'
    rules = [(wide, f"{plain} ") for plain, wide in _FULL_WIDTH.items() if prefers(plain, wide)]
    rules += [("…", "...")] * prefers(".", "…")
    rules += [(f"[’ʼ]|{opening}‘", "'")] * prefers("'", "’")
    rules += [(f"”|{opening}“", '"')] * prefers('"', "”")
    return [*rules, _SPACES]


def _unspaced_rules(rank: dict[str, int]) -> Rules:
    words = [piece for piece in rank if regex.search(f"{UNSPACED}{{2}}", piece)]
    rules: Rules = []
    if (
        2 * sum(word.startswith("▁") for word in words) >= len(words) > 0
    ):  # it learnt from cut-up text
        return rules
    for plain, wide in _FULL_WIDTH.items():
        if wide in rank:
            alone = r"(?![.\p{Script=Latin}0-9])" if plain == "." else ""
            rules.append((rf"(?<=\p{{Script=Han}}) ?[{plain}]{alone} ?", wide))
    written = f"(?:{UNSPACED}|[，。？！；：、])"
    return [*rules, (f"(?<={written}) (?={written})", "")]


def _spellings(pieces: list[str], lang: str) -> dict[str, str]:
    """The usual case of each word. It is empty for a model that has read many capitals."""
    words = [piece[1:] for piece in pieces if regex.fullmatch(r"▁\p{LC}{2,}", piece)]
    if not words or 5 * sum(map(str.isupper, words)) > len(words):
        return {}
    usual = {word.lower(): word for word in reversed(words) if not word.isupper()}
    return usual | ({"a": "a", "i": "I"} if lang == "en" else {})


def normaliser_for(subwords: Subwords, lang: str = "") -> Normaliser:
    pieces = subwords.pieces(
        range(byte_ids(subwords).stop, len(subwords))
    )  # those that were learnt
    rank = {piece: i for i, piece in enumerate(pieces)}  # single characters: the commonest first
    # One stray letter makes no script known. It takes a merged piece, or many letters.
    evidence = Counter[str]()
    for piece in pieces:
        if letters := [c for c in piece if c.isalpha()]:
            evidence[script_of(letters[0])] += 50 if len(piece) > 1 else 1
    with_digits = sum(len(piece) > 1 and any(map(str.isdigit, piece)) for piece in pieces)
    merged = sum(len(piece) > 1 for piece in pieces)
    return Normaliser(
        _ALWAYS,
        _unspaced_rules(rank),
        _spaced_rules(rank),
        tag="(?!)" if "<" in rank and ">" in rank else TAG,
        reads_numbers=not evidence or with_digits > 0.3 * merged,
        scripts=sorted(script for script, weight in evidence.items() if weight >= 50),
        spellings=_spellings(pieces, lang),
        title_case=lang == "en",
    )
