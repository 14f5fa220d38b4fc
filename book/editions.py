"""A chapter as one edition shows it: with its outputs, and its words in that language."""

from functools import partial

from book import chapters, outputs
from book.chapters import Notebook
from book.translation import catalogue, drawings


def chapter(name: str, chinese: bool) -> Notebook:
    notebook = chapters.read(name)
    if chinese:
        page = catalogue.Catalogue(name)
        notebook["cells"] = list(page.cells(notebook["cells"]))
    outputs.fill_in(name, notebook, chinese=chinese)
    if chinese:
        drawings.change_each(notebook, partial(drawings.translated, words=page.labels))
    return notebook
