"""The notes on a doubtful translation: changed numbers, markup, and unknown scripts."""

from collections import Counter
from collections.abc import Iterator

import regex

from annotated_transformer.data.subwords import UNK, Subwords
from ..corpus.languages import lacks_its_script
from .normaliser import Normaliser, compiled, script_of
from .patterns import ADDRESS, THOUSANDS


def _numbers(text: str) -> list[str]:
    """List a text's numbers, alike for 1,000.5 and 1.000,5, 07:30 and 7.30, and any script."""
    text = regex.sub(THOUSANDS, lambda found: regex.sub(r"\D", "", found[0]), text)
    runs = regex.findall(r"\d+", text)
    return ["".join(str(int(digit)) for digit in run).lstrip("0") or "0" for run in runs]


def _counted(*texts: str) -> list[Counter[str]]:
    return [Counter(_numbers(regex.sub(ADDRESS, "", text))) for text in texts]


def same_numbers(text: str, translation: str) -> bool:
    if not compiled(r"\d").search(text + translation):
        return True
    given, written = _counted(text, translation)
    return given == written


def loses_a_long_number(text: str, translation: str) -> bool:
    """Whether a number of three digits is lost. Shorter ones may rightly become words."""
    if not compiled(r"\d").search(text) or compiled(r"\d ?[万萬亿億]").search(text):
        return False
    given, written = _counted(text, translation)
    return any(len(number) > 2 for number in given - written)


def _listed(numbers: Counter[str]) -> str:
    return f"{', '.join(numbers.elements()):.60}"


def about_markup(line: str, normaliser: Normaliser) -> Iterator[str]:
    if tag := compiled(normaliser.tag).search(line):
        yield (
            f"the model has never seen markup such as {tag[0]:.30}, so the tags are put around "
            "its translation"
        )


def about_unknown(text: str, subwords: Subwords) -> str:
    characters = list(dict.fromkeys(text))
    unknown = [
        c for c, ids in zip(characters, subwords.encode(characters), strict=True) if UNK in ids
    ]
    return f"the model has no token for {' '.join(unknown[:10]) or 'a character'}, and drops it"


def about_sentence(
    text: str, translation: str, normaliser: Normaliser, lang: str | None
) -> Iterator[str]:
    letters = [c for c in dict.fromkeys(text) if c.isalpha() and script_of(c) != "MODIFIER"]
    if unseen := "".join(c for c in letters if script_of(c) not in normaliser.scripts):
        yield f"the model has never seen the script of {unseen:.10}, and cannot translate it"
    elif letters and lacks_its_script(text, lang):
        yield f"the model reads {lang}, and this is not in that language's script"
    if not translation:
        yield "the model wrote nothing for a sentence"
    elif not normaliser.reads_numbers and not same_numbers(text, translation):
        given, written = _counted(text, translation)
        yield (
            f"the numbers differ: {_listed(given) or 'none'} in the source, "
            f"{_listed(written) or 'none'} in the translation"
        )
