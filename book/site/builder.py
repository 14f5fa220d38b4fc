"""Building both editions into `_build/html`: all of them, or one page again."""

import os
import re
import shutil
import sys
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import yaml
from jupyter_book.sphinx import build_sphinx

from annotated_transformer.toolkit import i18n
from book import chapters, outputs
from book.chapters import ROOT
from book.downloads import build as downloads
from book.search import index
from book.site import chinese, notebook_copies
from book.slides import decks
from book.translation import catalogue

BUILD = ROOT / "_build"
SITE = BUILD / "html"


def _sphinx(work: Path, in_chinese: bool, page: str) -> None:
    """Build into `work/html`. Sphinx reads only `page`, and the files that have changed."""
    config = yaml.safe_load((ROOT / "_config.yml").read_bytes())
    if in_chinese:
        config["title"] = catalogue.labels()["title"]
        config["sphinx"]["extra_extensions"].append(chinese.__name__)
        config["sphinx"]["config"]["language"] = "zh_CN"
    work.mkdir(parents=True, exist_ok=True)
    (work / "_config.yml").write_text(yaml.safe_dump(config))
    os.environ[i18n.VARIABLE] = "zh" if in_chinese else "en"
    failed = build_sphinx(
        ROOT,
        work / "html",
        noconfig=True,
        path_config=work / "_config.yml",
        confoverrides={"latex_individualpages": False, "page_to_read": page},
        warningiserror=True,
        keep_going=True,
        quiet=True,
    )
    if failed:
        sys.exit(f"The {'Chinese' if in_chinese else 'English'} edition did not build.")


def build(name: str | None = None) -> None:
    """Build the whole site afresh or, if it has been built before, just the page `name`."""
    page = name and f"{'nbs' if name in chapters.names() else 'docs'}/{name}"
    if name and not (ROOT / "docs" / f"{name}.md").is_file() and name not in chapters.names():
        sys.exit(f"There is no chapter nbs/{name}.ipynb, and no page docs/{name}.md.")
    if whole := not (name and (SITE / "zh/index.html").is_file()):
        shutil.rmtree(BUILD, ignore_errors=True)
    os.environ["ANNOTATED_TRANSFORMER_OFFLINE"] = "1"
    outputs.run([chapter for chapter in chapters.names() if whole or chapter == name])
    _sphinx(BUILD, False, page or "")
    _sphinx(BUILD / "zh", True, page or "")
    notebook_copies.write_copies(SITE / "_static/notebooks")  # the editions share these two
    if whole or name == "playground":
        from book.playground.files import write_playground  # it imports PyTorch, which is slow

        write_playground(SITE / "_static/playground")
    shutil.copytree(BUILD / "zh/html", SITE / "zh", dirs_exist_ok=True)
    chinese.translate_theme(SITE / "zh")
    for edition in (SITE, SITE / "zh"):
        index.build(edition)
        print(f"Built {(edition / (page or 'index')).relative_to(ROOT)}.html")


def _offer_downloads(in_chinese: bool) -> None:
    """The first page links to them only once they exist."""
    labels = catalogue.labels(chinese=in_chinese)
    places = {kind: f"downloads/{file}" for kind, file in downloads.FILES.items()}
    places |= {"slides": "slides/index.html", "offline": "downloads/slides.zip"}
    links = "".join(f'<a href="../{to}">{labels[f"get-{kind}"]}</a>' for kind, to in places.items())
    page = SITE / ("zh" * in_chinese) / f"nbs/{chapters.names()[0]}.html"
    offered = re.sub('(?<=<p class="launch">).*?(?=</p>)', links, page.read_text("utf-8"), count=1)
    page.write_text(offered, "utf-8")


def add_downloads() -> None:
    """The decks and the books to take along, which take too long for every build."""
    with ProcessPoolExecutor(2) as pool:
        for job in (decks.build, downloads.build):
            list(pool.map(job, [SITE, SITE], [False, True]))
    for in_chinese in (False, True):
        _offer_downloads(in_chinese)
    print(f"Built {SITE.relative_to(ROOT)}/downloads and slides, and the same under zh/")


def build_deck(number: str) -> None:
    if number not in decks.numbers():
        sys.exit(f"There is no deck slides/{number}.md.")
    for in_chinese in (False, True):
        decks.build(SITE, in_chinese, only=number)
    print(f"Built {SITE.relative_to(ROOT)}/slides/{number}.html")
