"""Normalising and truecasing text, to match what a model learnt from."""

import html
import unicodedata

import regex

from .patterns import STYLED, TITLE, UNSPACED, WORD
from .rules import Replacements, Rules, compiled

ALWAYS: Replacements = [
    (r"\x1b\[[0-9;?]*[A-Za-z]", ""),  # a terminal's colours
    (r"\xad(?:\r?\n)?|[\u200b\u200e\u200f\u202a-\u202e\u2060\u2066-\u2069\ufeff]", ""),  # unseen
    (r"(?<=\p{Ll})-\r?\n *(?=\p{Ll})", ""),  # a word that was broken at the end of a line
    ("[\u2010\u2011]", "-"),
    (r"[\p{Z}\p{Cc}]+", " "),
]
COMMON = 1000  # a word is common if its rank is below this


def _replaced(replacements: Replacements, text: str, kept: str = "(?!)") -> str:
    for pattern, plain in replacements:
        if compiled(pattern).search(text):
            text = compiled(f"(?:{kept})(*SKIP)(*FAIL)|{pattern}").sub(plain, text)
    return text


def _unescaped(found: regex.Match[str]) -> str:
    """An HTML entity becomes its character, unless that would be markup."""
    character = html.unescape(found[0])
    return found[0] if found[1] or len(character) > 1 else html.escape(character, quote=False)


def normalise(text: str, rules: Rules) -> str:
    if "&" in text:
        text = compiled(f"({rules.kept})|&#?[A-Za-z0-9]{{1,10}};").sub(_unescaped, text)
    text = compiled(STYLED).sub(lambda found: unicodedata.normalize("NFKC", found[0]), text)
    text = unicodedata.normalize("NFC", _replaced(ALWAYS, text))
    own = rules.unspaced if compiled(UNSPACED).search(text) else rules.spaced
    return _replaced(own, text, rules.kept).strip()


def truecase(sentence: str, rules: Rules) -> str:
    """Write words IN CAPITALS, or a sentence In Title Case, as they would stand in running text."""
    pattern = compiled(f"{rules.kept}|(?<word>{WORD})")
    found = [match for match in pattern.finditer(sentence) if match["word"]]
    words = [match[0] for match in found if sentence[match.start() - 1 : match.start()] != "'"]
    if not words or not rules.usual:
        return sentence
    shouted = "".join(match[0] for match in found).isupper()
    titled = rules.lang == "en" and not any(word[0].islower() for word in words)
    before = ""
    for match in found:
        word, (start, end) = match[0], match.span()
        usual = rules.usual.get(f"{before} {word}".lower()) or rules.usual.get(word.lower())
        if shouted:  # a word that the model does not know may be a name
            usual = usual or (word if rules.finds_names or len(words) == 1 else word.lower())
        elif word.isupper():
            stressed = rules.finds_names and len(word) > 2 and word not in rules.rank
            usual = usual if stressed and usual == word.lower() else word
        elif not titled or not word.istitle() or compiled(f"{TITLE}$").search(sentence[:start]):
            usual = word
        elif len(words) < 3 or sentence[start - 2 : start] == ", ":  # as in `Hello, Grace!`
            usual = usual if rules.rank.get(word.lower(), COMMON) < COMMON else word
        if usual and len(usual) == len(word):
            usual = word[0] + usual[1:] if match is found[0] else usual
            sentence = sentence[:start] + usual + sentence[end:]
        before = word
    return sentence
