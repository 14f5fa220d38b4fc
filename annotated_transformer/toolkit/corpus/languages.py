"""Recognising a language in a flag, a column's heading or a file's name."""

import re
from functools import cache
from typing import Protocol

import babel
import langcodes
import regex
from langcodes import registry_parser

from annotated_transformer.errors import InputError

_NAMED_IN = ["en", "de", "fr", "es", "it", "pt", "nl", "pl", "ru", "tr", "ar", "zh", "ja", "ko"]
_NAMED_IN += ["zh_Hant"]  # it has 英文 and 德文, which are common in simplified text too
_FILLER = {"text", "sentence", "sentences", "segment", "words", "lang", "language", "translation"}
_ROLES = {"source", "src", "target", "tgt", "trg"}
_NOT_CODES = _ROLES | {"ref", "hyp", "out", "txt", "tok", "raw", "bpe", "key", "num", "tag", "url"}
_TAG = re.compile(r"[a-z]{2,3}([-_][a-z]{4})?([-_]([a-z]{2}|\d{3}))?")
_STOP = regex.compile(r"[\p{Sentence_Terminal}…][\s\p{Pe}\p{Pf}\p{Pi}\"']{0,9}$")
_SCRIPTS = {
    "zh": "\u4e00-\u9fff",
    "ja": "\u3040-\u30ff\u4e00-\u9fff",
    "ko": "\uac00-\ud7af",
    "th": "\u0e00-\u0e7f",
    "el": "\u0370-\u03ff",
    "he": "\u0590-\u05ff",
    "hi": "\u0900-\u097f",
    **dict.fromkeys(("ru", "uk", "bg", "be"), "\u0400-\u04ff"),
    **dict.fromkeys(("ar", "fa", "ur"), "\u0600-\u06ff"),
}


@cache
def _names() -> dict[str, str]:
    """Language names in several languages, and the code of each."""
    return {
        name.casefold(): code
        for locale in reversed(_NAMED_IN)
        for code, name in babel.Locale(locale).languages.items()
        if len(name) > 3 or not name.isascii()
    } | {"mandarin": "zh"}


@cache
def _codes() -> frozenset[str]:
    """The codes that are safe to recognise unasked: other three-letter ones are common words."""
    short = {code for code in map(str, babel.Locale("en").languages) if len(code) == 2} - {
        "id",
        "no",
        "nr",
    }
    long = {langcodes.Language.get(code).to_alpha3(kind) for code in short for kind in "TB"}
    return frozenset(short | long | {"cmn"})


def normalise(lang: str | None) -> str | None:
    """One spelling for what the user typed: `DE`, `deu` and `German` are all `de`."""
    if lang is None:
        return None
    text = lang.strip().casefold()
    if not re.fullmatch(r"\w[\w -]{0,39}", text):
        raise InputError(f"{lang!r} is not a language: give a code such as en, de or pt-BR")
    text = _names().get(text, text) if not _TAG.fullmatch(text) else text
    if _TAG.fullmatch(text.lower()):
        return langcodes.standardize_tag(text, macro=True)
    return text  # a name of the user's own, such as `formal`


def is_code(lang: str) -> bool:
    """Whether `lang` is a real language's code, and not a name of the user's own."""
    return bool(_TAG.fullmatch(lang.lower())) and langcodes.tag_is_valid(lang)


@cache
def _names_of(wanted: tuple[str | None, ...]) -> dict[str, str]:
    """What the languages that were asked for are called: officially, and in one another."""
    codes = {primary(lang): lang for lang in wanted if lang and is_code(lang)}
    found = {
        name: codes[code]
        for locale in filter(babel.localedata.exists, codes)
        for code, name in babel.Locale(locale).languages.items()
        if code in codes
    }
    for entry in registry_parser.parse_registry() if codes.keys() - _codes() else ():
        if entry.get("Type") == "language" and entry["Subtag"] in codes:
            found |= dict.fromkeys(entry["Description"], codes[entry["Subtag"]])
    return {name.casefold(): lang for name, lang in found.items()}


def primary(lang: str) -> str:
    """`pt` for `pt-BR`."""
    return lang.split("-")[0]


def named_by(heading: str, wanted: tuple[str | None, ...] = ()) -> str | None:
    """The language that a heading such as `en-US`, `German` or `text_de` names, if any."""
    text = heading.strip().casefold()
    if len(text) > 40 or text.endswith((".", "!", "?")):
        return None
    words = [w for w in re.split(r"[\s_.:()\[\]-]+", text) if w and w not in _FILLER | _ROLES]
    asked = {primary(lang) for lang in wanted if lang}
    for candidate in (text, "-".join(words)):
        if candidate in wanted:
            return candidate
        if _TAG.fullmatch(candidate) and " " not in text.strip("()").replace(" (", ""):
            tag = langcodes.standardize_tag(candidate, macro=True)
            if re.split("[-_]", candidate)[0] in _codes() or primary(tag) in asked:
                return tag
    if len(words) == 1 and words[0] in _codes():
        return normalise(words[0])
    for candidate in (text, " ".join(words), text.split("(")[0].strip()):
        if candidate in _names():
            return normalise(_names()[candidate])
    return None


def mentioned_in(heading: str, wanted: tuple[str | None, ...]) -> str | None:
    """As `named_by`, or the one language among its words, as in `rendering_in_french`."""
    text, own = heading.strip().casefold(), _names_of(wanted)
    if (lang := named_by(text, wanted) or own.get(text)) or not is_label(text):
        return lang
    # Many rare languages have names that are also common words.
    common = {name: code for name in re.findall(r"[^\W\d_]+", text) if (code := _names().get(name))}
    found = {code for code in common.values() if code in _codes()}
    found |= {primary(own[word]) for word in re.findall(r"[^\W\d_]+", text) if word in own}
    return normalise(found.pop()) if len(found) == 1 else None


def is_label(cell: str) -> bool:
    """Whether it could be a heading: it is short, and does not end as a sentence does."""
    return len(cell.strip()) <= 40 and not _STOP.search(cell)


def rarer_code(text: str, beside: list[str | None], wanted: tuple[str | None, ...]) -> str | None:
    """A three-letter code such as `pcm`, which counts only beside the code of another language.

    Thousands of short words are such a code. So it must be one that has a name in Unicode's
    locale data, or stand beside English or a language that was asked for.
    """
    code = text.strip().casefold()
    if not re.fullmatch("[a-z]{3}", code) or not any(beside):
        return None
    expected = any(lang and matches(lang, beside) for lang in ("en", *wanted))
    if code in babel.Locale("en").languages or (
        expected and code not in _NOT_CODES and langcodes.tag_is_valid(code)
    ):
        return normalise(code)
    return None


def matches(wanted: str, present: list[str | None]) -> list[int]:
    """Where `wanted` stands in `present`: exactly if it can, else with any region or script."""
    exact = [i for i, lang in enumerate(present) if lang == wanted]
    return exact or [
        i for i, lang in enumerate(present) if lang and primary(lang) == primary(wanted)
    ]


def choose(
    present: list[str], source: str | None, target: str | None, where: str
) -> tuple[int, int]:
    """Choose the source and the target among a file's languages, by default in its order."""
    listed = ", ".join(present)
    chosen: list[int | None] = []
    for lang in (source, target):
        found = matches(lang, list(present)) if lang else []
        if lang and not found:
            raise InputError(f"{where} holds {listed}, but no {lang}")
        if len(found) > 1:
            raise InputError(
                f"{where} holds {lang} more than once ({listed}): name its region too, "
                "or choose a table's columns with --columns"
            )
        chosen.append(found[0] if found else None)
    free = [i for i in range(len(present)) if i not in chosen]
    if chosen[0] == chosen[1] is not None:
        raise InputError(f"{where} holds {listed}: the source and the target are both {source}")
    if chosen.count(None) not in (0, len(free)):
        flags = [
            f for f, lang in [("--source-lang", source), ("--target-lang", target)] if not lang
        ]
        raise InputError(f"{where} holds {listed}: choose with {' and '.join(flags)}")
    first, second = (free.pop(0) if i is None else i for i in chosen)
    return first, second


def looks_swapped(pairs: list[tuple[str, str]], source: str | None, target: str | None) -> bool:
    """Whether a language's own script shows only on the other language's side."""
    for side, lang in enumerate((source, target)):
        if script := _SCRIPTS.get(primary(lang or "")):
            here, there = (
                sum(bool(re.search(f"[{script}]", pair[i])) for pair in pairs)
                for i in (side, 1 - side)
            )
            if there > 0.8 * len(pairs) and here < 0.2 * len(pairs):
                return True
    return False


def lacks_its_script(text: str, lang: str | None) -> bool:
    script = _SCRIPTS.get(primary(lang or ""))
    return bool(script) and "Latn" not in str(lang) and not re.search(f"[{script}]", text)


class _Directed(Protocol):
    @property
    def source_lang(self) -> str | None: ...
    @property
    def target_lang(self) -> str | None: ...


def check_same(first_name: str, first: _Directed, second_name: str, second: _Directed) -> None:
    """Refuse two things that name different languages for the same side."""
    sides = (first.source_lang, second.source_lang), (first.target_lang, second.target_lang)
    if any(one and other and primary(one) != primary(other) for one, other in sides):
        raise InputError(
            f"{first_name} is {first.source_lang} to {first.target_lang}, "
            f"but {second_name} is {second.source_lang} to {second.target_lang}"
        )
