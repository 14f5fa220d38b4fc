"""What a reader searches for: the paper's section numbers, and every name of a term."""

import re
from collections.abc import Iterator

from book.chapters import ROOT
from book.translation.glossary import terms

DOCS = ROOT / "docs"


def _rows(name: str, page: str) -> Iterator[list[str]]:
    """The cells of each row, in a page of the reference, that links to `page`."""
    for line in (DOCS / name).read_text("utf-8").splitlines():
        if line.startswith("| [") and f"(../{page}.ipynb)" in line:
            yield line.split("|")[1:]


def of_page(page: str, *, chinese: bool) -> Iterator[str]:
    for cells in _rows("paper.md", page):
        for number in re.findall(r"\[([\d.]+)\]", cells[0]):
            yield from (f"§{number}", f"section {number}")
    for term in terms():
        if page == f"nbs/{term.chapter}":
            names = {term.english, term.english.replace("isation", "ization")}
            names |= {term.chinese, *term.synonyms} if chinese else set()
            yield from sorted({name.lower() for name in names})  # as Sphinx does to a query
