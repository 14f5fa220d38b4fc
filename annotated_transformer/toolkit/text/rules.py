"""`Rules`: all that the steps around one model need to know of it, and of its two languages."""

from collections import Counter
from dataclasses import dataclass
from functools import lru_cache

import regex
from fontTools.unicodedata import script

from ..corpus.languages import lacks_its_script, primary
from ..model_folder import StoredModel
from ..search.search import byte_ids
from . import patterns
from .conventions import Conventions, conventions_of
from .patterns import UNSPACED

Replacements = list[tuple[str, str]]  # a pattern, and the plain text that replaces it

compiled = lru_cache(256)(regex.compile)  # regex's own cache is slower than most of these searches

_NOTHING = "(?!)"
_FULL_WIDTH = {",": "，", "?": "？", "!": "！", ";": "；", ":": "：", ".": "。"}


@dataclass(frozen=True)
class Rules:
    """It is plain data, so that the playground can be given it."""

    spaced: Replacements
    unspaced: Replacements  # instead, for a line of Chinese or Japanese
    kept: str  # the pattern of what must stay letter for letter
    carried: str  # of what goes around the translation, unseen by the model
    spans: str
    foreign: str  # of a letter in a script that the model never saw
    rank: dict[str, int]  # the words that it knows, from the commonest
    usual: dict[str, str]  # a word in lower case, and how it is written in mid-sentence
    lower_case: list[str]  # words of either language that have no capital there
    finds_names: bool
    placeholders: bool
    reads_numbers: bool  # as a model that spells numbers out, or sorts digits, does
    longest: int
    lang: str
    between: str  # two sentences of a translation
    source: Conventions | None  # None: a language is unnamed, so numbers stay as they are
    target: Conventions | None


def _spaced(rank: dict[str, int]) -> Replacements:
    def prefers(plain: str, fancy: str) -> bool:
        return plain in rank and rank[plain] < rank.get(fancy, len(rank))

    opening = r'(?<![^ (\[>"“])'
    rules = [
        (f"{wide} ?", f"{plain} ") for plain, wide in _FULL_WIDTH.items() if prefers(plain, wide)
    ]
    rules += [("…", "...")] * prefers(".", "…")
    rules += [(f"[’ʼ]|{opening}‘", "'")] * prefers("'", "’")
    return rules + [(f"”|{opening}“", '"')] * prefers('"', "”")


def _unspaced(rank: dict[str, int]) -> Replacements:
    words = [piece for piece in rank if regex.search(f"{UNSPACED}{{2}}", piece)]
    if 2 * sum(word.startswith("▁") for word in words) >= len(words) > 0:
        return []  # it learnt from text that was cut into words
    written = f"(?:{UNSPACED}|[，。？！；：、])"
    return [
        (rf"(?<=\p{{Script=Han}}) ?[{plain}]{'(?![.A-Za-z0-9])' * (plain == '.')} ?", wide)
        for plain, wide in _FULL_WIDTH.items()
        if wide in rank
    ] + [(f"(?<={written}) (?={written})", "")]


def _scripts(pieces: list[str]) -> list[str]:
    """One stray letter makes no script known. It takes a merged piece, or many letters."""
    evidence = Counter[str]()
    for piece in pieces:
        if letter := next(filter(str.isalpha, piece), ""):
            evidence[script(letter)] += 50 if len(piece) > 1 else 1
    return [rf"\p{{Script={name}}}" for name, weight in evidence.items() if weight >= 50]


def _usual(words: list[str]) -> dict[str, str]:
    return {word.lower(): word.split()[-1] for word in reversed(words)}


def rules_for(stored: StoredModel) -> Rules:
    subwords, lang = stored.subwords, primary(stored.source_lang or "en")
    pieces = subwords.pieces(range(byte_ids(subwords).stop, len(subwords)))  # those it learnt
    rank = {piece: i for i, piece in enumerate(pieces)}  # single characters: the commonest first
    whole = [piece[1:] for piece in pieces if regex.fullmatch(r"▁\p{LC}{2,}", piece)]
    shouts = 5 * sum(map(str.isupper, whole)) > len(whole)  # it has read much in capitals
    acronyms = [f"the {word}" for word in whole if regex.fullmatch("[A-Z]{2}", word)]
    whole = [word for word in whole if not word.isupper()]
    words = list(stored.profile.words) or (["a", "I", *whole, *acronyms] if lang == "en" else whole)
    merged, scripts = [piece for piece in pieces if len(piece) > 1], "".join(_scripts(pieces))
    with_digits = sum(any(map(str.isdigit, piece)) for piece in merged)
    reads_numbers = not scripts or with_digits > 0.3 * len(merged)
    source, target = map(conventions_of, (stored.source_lang, stored.target_lang))
    latin = not lacks_its_script("a", stored.source_lang)
    # In German every noun has a capital. And into Chinese, a name is not copied but respelt.
    finds_names = bool(stored.profile.words) and (
        (not latin or 3 * sum(map(str.istitle, words)) < len(words))
        and (stored.profile.placeholders or not lacks_its_script("a", stored.target_lang))
    )
    reads_tags = "<" in rank and ">" in rank
    alphabet = regex.sub(rf"{UNSPACED}|▁", "", "".join(sorted(set("".join(pieces)))))
    known = regex.sub(r"[\\\]\[^\-]", r"\\\g<0>", alphabet) + UNSPACED[1:-1] * ("Hani" in scripts)
    months = sorted(source.months if source and target else [], key=len, reverse=True)
    fields = {
        "TAG": _NOTHING if reads_tags else patterns.TAG,
        "NAME": (patterns.NAME if latin else patterns.LATIN_WORDS) if finds_names else _NOTHING,
        "MONTH": "|".join(rf"{month.rstrip('.')}(?:\.(?=[ ,]))?" for month in months) or _NOTHING,
        "UNKNOWN": f"[^ {known}]",
    }
    kinds = [kind for kind in patterns.SPANS if kind != "time" or lang == "en"]
    spans = "|".join(f"(?<{kind}>{patterns.SPANS[kind]})" for kind in kinds)
    spans = regex.sub("|".join(fields), lambda field: fields[field[0]], spans)
    return Rules(
        _spaced(rank),
        _unspaced(rank),
        kept=f"{patterns.LONE_TAG}|{fields['TAG']}|{patterns.CODE}",
        carried=patterns.EMOJI + f"|{patterns.LONE_TAG}" * (not reads_tags),
        spans=_NOTHING if reads_numbers else spans,
        foreign=rf"(?![{scripts}\p{{Script=Common}}])\p{{L}}",
        rank={word: i for i, word in enumerate(words)},
        usual={} if shouts else _usual(words),
        lower_case=[word for word in _usual(whole).values() if word.islower()],
        finds_names=finds_names,
        placeholders=stored.profile.placeholders,
        reads_numbers=reads_numbers,
        longest=stored.profile.longest,
        lang=lang,
        between="" if primary(stored.target_lang or "") in ("zh", "yue", "ja") else " ",
        source=target and source,
        target=source and target,
    )
