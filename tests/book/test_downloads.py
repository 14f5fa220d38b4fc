"""The PDF, the EPUB and the students' notebooks, as `make downloads` left them."""

import json
import re
import shutil
import subprocess
import zipfile
from collections import Counter

import pypdfium2
import pytest

from book import chapters, solutions
from book.translation import catalogue
from tests.browser import SITE

pytestmark = [pytest.mark.book, pytest.mark.parametrize("edition", ["", "zh"])]
ANSWERS = sum(text.count("<details>") for text in solutions.CHAPTERS.values())
MARGIN = 21 * 72 / 25.4


def download(edition, name):
    if not (path := SITE / edition / "downloads" / name).exists():
        pytest.skip("run `make downloads` first")
    assert f'href="../downloads/{name}"' in (SITE / edition / "nbs/00_start.html").read_text(
        "utf-8"
    )
    return path


def test_the_pdf_keeps_to_its_margins_and_has_its_answers_at_the_back(edition):
    book, labels = (
        pypdfium2.PdfDocument(download(edition, "transformer.pdf")),
        catalogue.labels(chinese=bool(edition)),
    )
    starts = {m.get_title(): m.get_dest().get_index() for m in book.get_toc() if m.level == 1}
    assert len(starts) == len(chapters.names()) + 5
    texts, beyond = [], []
    for number, page in enumerate(book, 1):
        text = page.get_textpage()
        texts.append(text.get_text_range())
        for left, bottom, right, top in map(text.get_rect, range(text.count_rects())):
            if left < MARGIN - 8 or right > page.get_width() - MARGIN + 8 or bottom < MARGIN / 2:
                beyond.append((number, text.get_text_bounded(left, bottom, right, top)))
    assert beyond == []
    assert [
        n
        for n, text in enumerate(texts, 1)
        if re.search(r"\\(frac|text|cdot)|\*\*[A-Z]|:::|\x00", text)
    ] == []
    # Each pointer to an answer names a page at the back, and each answer points to its question.
    back = starts[labels["answers"]]
    pointers = [int(n) for n in re.findall(r"→ ?\S+\s?\[(\d+)\]", "\n".join(texts[:back]), re.M)]
    assert len(pointers) == ANSWERS
    assert min(pointers) > back
    found = Counter(
        {
            n: len(re.findall(rf"^{labels['exercise']} \d+\s?\[", text, re.M))
            for n, text in enumerate(texts, 1)
        }
    )
    assert +found == Counter(pointers)


def test_the_epub_is_valid_and_has_real_equations(edition):
    path = download(edition, "transformer.epub")
    with zipfile.ZipFile(path) as book:
        text = "".join(book.read(name).decode() for name in book.namelist() if "/text/" in name)
    assert (
        text.count('<math display="block"')
        == sum(t.count("$$") for t in solutions.CHAPTERS.values()) // 2
    )
    assert text.count('id="answer-') == ANSWERS
    assert "<script" not in text
    if not (jar := shutil.which("epubcheck")):
        pytest.skip("needs EPUBCheck")
    done = subprocess.run(
        ["java", "-jar", jar, "--failonwarnings", path], capture_output=True, text=True
    )
    assert done.returncode == 0, done.stderr


def test_the_students_get_every_exercise_and_no_answer(edition):
    with zipfile.ZipFile(download(edition, "students.zip")) as archive:
        assert archive.namelist() == [f"{name}.ipynb" for name in chapters.names()]
        cells = [
            cell for name in archive.namelist() for cell in json.loads(archive.read(name))["cells"]
        ]
    sources = ["".join(cell["source"]) for cell in cells if cell["id"] != "model"]
    assert set(solutions.CELLS.values()) <= set(sources)
    assert [source for source in sources if "<details" in source] == []
