"""The Chinese edition's terms: the glossary's second column, and `nbs/zh/terms.toml`."""

import re
import tomllib
from dataclasses import dataclass
from functools import cache

from book.chapters import ROOT


@dataclass(frozen=True)
class Term:
    english: str
    chinese: str  # as the book writes it: "softmax" stays "softmax"
    chapter: str  # the one that explains it
    rivals: tuple[str, ...]  # other translations, which the book does not use
    synonyms: tuple[str, ...]  # all the other names by which search finds it
    everyday: bool  # its English has a plain sense too, so it is not always the term

    def is_in(self, english: str) -> bool:
        return bool(re.search(rf"(?<![\w-]){re.escape(self.english)}(e?s)?\b", english, re.I))


@cache
def terms() -> list[Term]:
    more = tomllib.loads((ROOT / "nbs/zh/terms.toml").read_text("utf-8"))
    glossary = (ROOT / "docs/glossary.md").read_text("utf-8")
    found = []
    for names, chapter, translations in re.findall(
        r"^\| \[(.+?)\]\(\.\./nbs/(\w+)\.ipynb\) \| (.+?) \|", glossary, re.MULTILINE
    ):
        for english, both in zip(names.split(", "), translations.split("、"), strict=True):
            chinese, *gloss = re.findall(r"[^（）]+", both)
            rivals = tuple(more["rivals"].get(chinese, []))
            synonyms = (*gloss, *rivals, *more["synonyms"].get(chinese, []))
            found.append(
                Term(english, chinese, chapter, rivals, synonyms, english in more["everyday"])
            )
    return found
