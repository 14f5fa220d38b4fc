"""Copies of the chapters that run alone: they hold the repository's address.

The address is `git_url` in `settings.ini`. `ANNOTATED_TRANSFORMER_REPOSITORY` overrides it, which
is how the Pages workflow fills it in.
"""

import configparser
import json
import os
import re
import subprocess
import sys
import tempfile
from functools import cache, partial
from pathlib import Path

from book import chapters
from book.chapters import ROOT, Notebook
from book.translation import catalogue

BRANCH = "notebooks"
_IN_CHINESE = '\n\nimport os\n\nos.environ["ANNOTATED_TRANSFORMER_BOOK_LANGUAGE"] = "zh"'


def repository() -> str:
    settings = configparser.ConfigParser()
    settings.read(ROOT / "settings.ini")
    address = os.environ.get("ANNOTATED_TRANSFORMER_REPOSITORY") or settings["DEFAULT"]["git_url"]
    if address and not re.fullmatch(r"(https|file)://[\w./~%:+-]+", address):
        sys.exit(
            f"The repository's address must be a plain https:// or file:// URL, not {address!r}"
        )
    return address.rstrip("/")


def _git(*words: str, folder: Path = ROOT) -> str:
    return subprocess.run(
        ["git", *words], cwd=folder, check=True, stdout=subprocess.PIPE, text=True
    ).stdout.strip()


def colab_link(name: str) -> str | None:
    """Colab opens notebooks from GitHub only."""
    found = re.fullmatch(r"https://github\.com/([^/]+/[^/]+?)(\.git)?", repository())
    if not found:
        return None
    return f"https://colab.research.google.com/github/{found[1]}/blob/{BRANCH}/{name}"


@cache
def _head() -> str:
    return _git("rev-parse", "HEAD")


def write(path: Path, notebook: Notebook, chinese: bool) -> None:
    """It installs the very commit that it came from, and its links lead to the site."""
    package = repository() and f"git+{repository()}@{_head()}"
    link = partial(chapters.link_to_site, chinese=chinese)
    cells = []
    for cell in notebook["cells"]:
        if cell["cell_type"] == "code":
            text = chapters.without_directives(cell)
            text = text.replace('PACKAGE = ""', f"PACKAGE = {json.dumps(package)}")
        else:
            text = chapters.LINK.sub(link, "".join(cell["source"])).strip()
        if text:
            cells.append(cell | {"source": text.splitlines(keepends=True)})
    copy = json.dumps(notebook | {"cells": cells}, indent=1, ensure_ascii=False)
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(copy + "\n", "utf-8")


def installing(notebook: Notebook, chinese: bool) -> str:
    """Its first cell of code. In Chinese, that also asks for the checks' words in Chinese."""
    code = chapters.without_directives(notebook["cells"][1])
    if chinese:
        for english, words in catalogue.labels(chinese=False).items():
            if english.startswith("install-"):
                code = code.replace(words, catalogue.labels()[english])
    return code + _IN_CHINESE * chinese


def _in_chinese(name: str, notebook: Notebook) -> Notebook:
    page = catalogue.Catalogue(name)
    opening, install, *rest = page.cells(notebook["cells"])
    text = catalogue.labels()["model"].format(address=f"../{name}.ipynb")
    if page.labels:  # a notebook draws in English, since matplotlib has no Chinese font
        title = f"<summary>{catalogue.labels()['drawn-words']}</summary>"
        pairs = (f"- {a}：{''.join(b.splitlines())}\n" for a, b in page.labels.items())
        text += f"\n\n<details>{title}\n\n{''.join(pairs)}\n</details>"
    notice = catalogue.markdown_cell("model", text)
    install = install | {"source": installing(notebook, chinese=True)}
    return notebook | {"cells": [opening, notice, install, *rest]}


def _without_answers(notebook: Notebook) -> Notebook:
    cells = [
        cell | {"source": chapters.ANSWER.sub("", "".join(cell["source"]))}
        if cell["cell_type"] == "markdown" and cell["id"] != "model"
        else cell
        for cell in notebook["cells"]
    ]
    return notebook | {"cells": cells}


def write_copies(folder: Path) -> None:
    """Each chapter in both languages, and again under `students/` without its answers."""
    for name in chapters.names():
        english = chapters.read(name)
        for place, notebook in {"": english, "zh": _in_chinese(name, english)}.items():
            file = Path(place, f"{name}.ipynb")
            write(folder / file, notebook, bool(place))
            write(folder / "students" / file, _without_answers(notebook), bool(place))


def publish(remote: str) -> None:
    """Replace the branch with one commit of fresh copies. The checkout is left as it is."""
    if not repository():
        sys.exit("Set git_url in settings.ini, or ANNOTATED_TRANSFORMER_REPOSITORY, first")
    with tempfile.TemporaryDirectory() as name:
        write_copies(Path(name, "copies"))
        git = ["git", "--git-dir", _git("rev-parse", "--absolute-git-dir"), "--work-tree", "."]
        environment = os.environ | {"GIT_INDEX_FILE": str(Path(name, "index"))}
        subprocess.run([*git, "add", "."], cwd=Path(name, "copies"), env=environment, check=True)
        tree = subprocess.check_output([*git, "write-tree"], env=environment, text=True).strip()
    author = [
        f"user.{key}={_git('log', '-1', f'--format={code}')}"
        for key, code in (("name", "%cn"), ("email", "%ce"))
    ]
    message = f"Publish the notebooks of {_git('rev-parse', '--short', 'HEAD')}"
    commit = _git("-c", author[0], "-c", author[1], "commit-tree", tree, "-m", message)
    _git("push", "--force", "--", remote, f"{commit}:refs/heads/{BRANCH}")
