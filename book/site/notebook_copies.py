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
from pathlib import Path
from typing import Any

from book import chapters
from book.chapters import ROOT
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


def _write(path: Path, notebook: dict[str, Any], package: str, site: str) -> None:
    cells = []
    for cell in notebook["cells"]:
        text = "".join(cell["source"])
        if cell["cell_type"] == "code":
            text = chapters.without_directives(cell)
            text = text.replace('PACKAGE = ""', f"PACKAGE = {json.dumps(package)}")
        elif site:
            text = re.sub(r"\]\((\w+)\.ipynb\b", rf"]({site}/nbs/\1.html", text)
            text = re.sub(r"\]\(\.\./docs/(\w+)\.md\b", rf"]({site}/docs/\1.html", text)
        if text:
            cells.append(cell | {"source": text.splitlines(keepends=True)})
    copy = json.dumps(notebook | {"cells": cells}, indent=1, ensure_ascii=False)
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(copy + "\n", "utf-8")


def _in_chinese(name: str, notebook: dict[str, Any], site: str) -> dict[str, Any]:
    """The first cell of code also asks for the checkers' and the figures' words in Chinese."""
    page = catalogue.Catalogue(name)
    opening, install, *rest = page.cells(notebook["cells"])
    original = f"{site}/nbs/{name}.html" if site else f"../{name}.ipynb"
    text = catalogue.labels()["model"].format(address=original)
    if page.labels:  # a notebook draws in English, since matplotlib has no Chinese font
        title = f"<summary>{catalogue.labels()['drawn-words']}</summary>"
        pairs = (f"- {a}：{''.join(b.splitlines())}\n" for a, b in page.labels.items())
        text += f"\n\n<details>{title}\n\n{''.join(pairs)}\n</details>"
    notice = catalogue.markdown_cell("model", text)
    install = install | {"source": "".join(install["source"]) + _IN_CHINESE}
    return notebook | {"cells": [opening, notice, install, *rest]}


def write_copies(folder: Path) -> None:
    """Each copy installs the very commit that it came from, and its links lead to the site."""
    package = repository() and f"git+{repository()}@{_git('rev-parse', 'HEAD')}"
    site = os.environ.get("ANNOTATED_TRANSFORMER_SITE", "").rstrip("/")
    for path in (ROOT / "nbs").glob("*.ipynb"):
        notebook = json.loads(path.read_text("utf-8"))
        _write(folder / path.name, notebook, package, site)
        chinese = _in_chinese(path.stem, notebook, site)
        _write(folder / "zh" / path.name, chinese, package, site and f"{site}/zh")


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
