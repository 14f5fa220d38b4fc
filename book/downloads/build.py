"""Writing the PDF, the EPUB and the students' notebooks of one edition."""

import shutil
import subprocess
import sys
import tempfile
import zipfile
from pathlib import Path

import matplotlib

from book.downloads.manuscript import Manuscript
from book.translation import catalogue, drawings

HERE = Path(__file__).parent
FILES = {"pdf": "transformer.pdf", "epub": "transformer.epub", "students": "students.zip"}


def _run(*command: str | Path, folder: Path) -> None:
    """A warning is an error, as it is for the site."""
    if not shutil.which(command[0]):
        sys.exit(f"The downloads need {command[0]}: see docs/contributing.md.")
    done = subprocess.run(command, cwd=folder, stderr=subprocess.PIPE, text=True, check=False)
    if done.returncode or done.stderr:
        sys.exit(f"{command[0]}: {done.stderr}")


def build(site: Path, chinese: bool) -> None:
    """Into `downloads/` of that edition of the built `site`."""
    (out := site / ("zh" * chinese) / "downloads").mkdir(exist_ok=True)
    labels = catalogue.labels(chinese=chinese)
    about = {
        "title": labels["title"],
        "author": labels["author"],
        "lang": "zh-Hans" if chinese else "en",
    }
    about |= {"toc-title": labels["contents"], "rights": labels["notice"]}
    about |= {"exported": labels["exported"], "translated": labels["translated"] * chinese}
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        pandoc: list[str | Path] = ["pandoc", Manuscript(folder, chinese).write()]
        pandoc += ["--from=commonmark_x-smart-emoji-subscript-superscript-fancy_lists-alerts"]
        pandoc += [f"--metadata={key}:{value}" for key, value in about.items()]
        epub = [
            "--toc",
            "--toc-depth=2",
            "--split-level=2",
            "--math-method=mathml",
            f"--css={HERE}/epub.css",
        ]
        _run(*pandoc, *epub, "-o", out / FILES["epub"], folder=folder)
        typst = [f"--template={HERE}/book.typ", f"--lua-filter={HERE}/typst.lua", "--wrap=none"]
        _run(*pandoc, *typst, "-o", "book.typ", folder=folder)
        fonts = [drawings.fonts(), Path(matplotlib.get_data_path(), "fonts/ttf")]
        paths = ["--ignore-system-fonts", *(f"--font-path={path}" for path in fonts)]
        _run("typst", "compile", *paths, "book.typ", out / FILES["pdf"], folder=folder)
    with zipfile.ZipFile(out / FILES["students"], "w", zipfile.ZIP_DEFLATED) as archive:
        for path in sorted(
            (site / "_static/notebooks/students" / ("zh" * chinese)).glob("*.ipynb")
        ):
            archive.write(path, path.name)
