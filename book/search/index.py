"""Cutting an edition's pages into sections, and handing those to Pagefind.

A section is found by its words, and above all by its names: its heading, the terms that it sets in
bold with their other names in the glossary, and what `names.toml` adds.
"""

import json
import re
import subprocess
import tomllib
from collections.abc import Iterator
from functools import cache
from pathlib import Path

from bs4 import BeautifulSoup, Tag
from pylatexenc.latex2text import LatexNodes2Text

from book.translation.glossary import terms

HERE = Path(__file__).parent
_UNSEEN = ".headerlink, .launch, .translation-notice, .cell_output, .hide, summary, script, style"


@cache
def names() -> dict[str, dict[str, str]]:
    """By page, and by the section's anchor. Semicolons part them."""
    return tomllib.loads((HERE / "names.toml").read_text("utf-8"))


@cache
def _readable(tex: str) -> str:
    tex = re.sub(r"\\(text|operatorname)\b", r"\\mathrm", tex[2:-2]).replace(r"^\top", "ᵀ")
    return str(LatexNodes2Text().latex_to_text(tex))


def _text(*parts: Tag) -> str:
    return " ".join(" ".join(part.get_text() for part in parts).split())


def _other_names(chapter: str, bold: list[str]) -> Iterator[str]:
    said = {words.casefold().removesuffix("s") for words in bold}
    for term in terms():
        if term.chapter == chapter and said & {
            term.english.casefold().removesuffix("s"),
            term.chinese.casefold(),
        }:
            yield from (term.english, term.chinese, *term.synonyms)


def sections(edition: Path) -> Iterator[dict[str, object]]:
    for path in sorted([*edition.glob("nbs/*.html"), *edition.glob("docs/*.html")]):
        article = BeautifulSoup(path.read_text("utf-8"), "html.parser").select("article")[0]
        for element in article.select(f"{_UNSEEN}, div.math, .admonition"):
            element.extract()
        for math in article.select(".math"):
            math.string = _readable(math.get_text())
        page = _text(article.select("h1")[0])
        for section in article.select("section")[::-1]:  # an inner one is taken out first
            heading, anchor = section.extract().select("h1, h2, h3, h4")[0].extract(), section["id"]
            code = [block.extract() for block in section.select("div.highlight")]
            tables = [table.extract() for table in section.select("table")]
            bold = [_text(each) for each in section.select("strong")]
            given = names().get(path.stem, {}).get(str(anchor), "").split(";")
            yield {
                "url": f"{path.parent.name}/{path.name}#{anchor}",
                "page": page,
                "heading": _text(heading),
                "names": [*given, *_other_names(path.stem, bold)],
                "bold": bold,
                "text": _text(section),
                "tables": _text(*tables),  # found, but not shown
                "code": _text(*code),
                # These say again what another section teaches.
                "aside": anchor in ("exercises", "remember")
                or path.stem in ("course", "glossary", "references"),
            }


def build(edition: Path) -> None:
    command = ["node", str(HERE / "index.mjs"), str(edition / "_static/pagefind")]
    subprocess.run(command, input=json.dumps([*sections(edition)]), text=True, check=True)
