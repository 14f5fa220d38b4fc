"""A chapter as one edition shows it: with its outputs, and its words in that language."""

from functools import partial

from book import chapters, outputs
from book.chapters import Notebook
from book.translation import catalogue, drawings, messages


def chapter(name: str, chinese: bool) -> Notebook:
    notebook = chapters.read(name)
    if chinese:
        page = catalogue.Catalogue(name)
        notebook["cells"] = list(page.cells(notebook["cells"]))
    outputs.fill_in(name, notebook, chinese=chinese)
    if chinese:
        drawings.change_each(notebook, partial(drawings.translated, words=page.labels))
        for cell in notebook["cells"]:
            for data in (output.get("data", {}) for output in cell.get("outputs", [])):
                if "text/html" in data:
                    data["text/html"] = messages.displayed("".join(data["text/html"]))
    return notebook
