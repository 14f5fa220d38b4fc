"""The chapters' outputs: running the light chapters, and the recordings of the heavy ones.

Both are files of the same form. Those of the build are in `_build/outputs`. Recordings, which
`make record` makes, are in `book/recorded`.
"""

import hashlib
import json
import os
import sys
import tempfile
from collections.abc import Iterator
from concurrent.futures import ProcessPoolExecutor
from datetime import datetime
from itertools import groupby
from pathlib import Path
from typing import Any

import nbformat
from nbclient import NotebookClient

from book import chapters
from book.chapters import ROOT, Notebook
from book.translation import catalogue

_CELL_SECONDS = 900  # on a slow and busy machine


def _path(name: str, notebook: Notebook, root: Path) -> Path:
    folder = "book/recorded" if chapters.is_recorded(notebook) else "_build/outputs"
    return root / folder / f"{name}.json"


def _stored(name: str, notebook: Notebook, root: Path) -> dict[str, Any] | None:
    """The chapter's outputs, if they are those of its code as it is now."""
    path = _path(name, notebook, root)
    found = dict(json.loads(path.read_bytes())) if path.exists() else None
    return found if found and found["code"] == chapters.code_hash(notebook) else None


def store(name: str, notebook: Notebook, about: dict[str, Any], root: Path = ROOT) -> None:
    """Keep the outputs of a notebook that has been run. A warning in them is an error."""
    cells = list(chapters.code_cells(notebook))
    for number, cell in enumerate(cells, 1):
        if any(o.get("name") == "stderr" or o["output_type"] == "error" for o in cell["outputs"]):
            sys.exit(f"{name}, code cell {number}, gave a warning: {cell['outputs']}")
    began, ended = (
        datetime.fromisoformat(cell["metadata"]["execution"][event])
        for cell, event in [(cells[0], "iopub.status.busy"), (cells[-1], "iopub.status.idle")]
    )
    stored = about | {
        "minutes": round((ended - began).total_seconds() / 60, 1),
        "code": chapters.code_hash(notebook),
        "outputs": [cell["outputs"] for cell in cells],
    }
    path = _path(name, notebook, root)
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(json.dumps(stored, indent=1, ensure_ascii=False) + "\n", "utf-8")


def _inputs_hash() -> str:
    """A hash of all that outputs depend on, beside a chapter's own cells."""
    files = [*ROOT.glob("annotated_transformer/**/*.*"), *ROOT.glob("results/*")]
    digest = hashlib.sha256()
    for path in sorted(path for path in files if path.suffix != ".pyc"):
        digest.update(path.read_bytes())
    return digest.hexdigest()


def _run(name: str, inputs: str) -> None:
    notebook = nbformat.read(ROOT / "nbs" / f"{name}.ipynb", as_version=4)
    os.environ["ANNOTATED_TRANSFORMER_ANSWERS"] = "my_answers.py"  # in the empty folder, not home
    os.environ["PYTHONSTARTUP"] = str(ROOT / "book/kernel_start.py")
    with tempfile.TemporaryDirectory() as folder:
        place = {"metadata": {"path": folder}}
        NotebookClient(notebook, timeout=_CELL_SECONDS, resources=place).execute()
    store(name, notebook, {"inputs": inputs})
    print(f"ran {name}", flush=True)


def run(names: list[str]) -> None:
    """Run the chapters that are not recorded, unless neither they nor the package have changed.

    Several run at once, on one thread each unless the user has set another number. A chapter's
    tensors are small, and threads that share such work mostly wait for each other.
    """
    threads = os.environ.get("MKL_NUM_THREADS") or os.environ.setdefault("OMP_NUM_THREADS", "1")
    inputs, notebooks = _inputs_hash(), {name: chapters.read(name) for name in names}
    due = [
        name
        for name, notebook in notebooks.items()
        if not chapters.is_recorded(notebook)
        and (_stored(name, notebook, ROOT) or {}).get("inputs") != inputs
    ]
    each = int(threads) if threads.isdecimal() and int(threads) else sys.maxsize
    with ProcessPoolExecutor(max(1, min(4, (os.cpu_count() or 1) // each))) as pool:
        runs = {name: pool.submit(_run, name, inputs) for name in due}
    if failures := [f"{name}: {error}" for name, r in runs.items() if (error := r.exception())]:
        sys.exit("\n".join(failures))


def stale_recordings(root: Path = ROOT) -> Iterator[str]:
    notebooks = {name: chapters.read(name, root) for name in chapters.names(root)}
    recorded = [name for name, notebook in notebooks.items() if chapters.is_recorded(notebook)]
    for name in recorded:
        if not _stored(name, notebooks[name], root):
            yield (
                f"nbs/{name}.ipynb has no recording of its code as it is now: commit it, and run "
                f'`make record NOTEBOOKS="{name}"`'
            )
    for path in sorted(root.glob("book/recorded/*.json")):
        if path.stem not in recorded:
            yield f"book/recorded/{path.name} belongs to no recorded chapter"


def join_prints(outputs: list[dict[str, Any]]) -> list[dict[str, Any]]:
    """Make neighbouring prints one output, however the kernel happened to cut them up."""
    joined = []
    for stream, run in groupby(outputs, lambda output: output.get("name")):
        if stream:
            text = "".join("".join(output["text"]) for output in run).rstrip() + "\n"
            joined.append({"output_type": "stream", "name": stream, "text": text})
        else:
            joined += run
    return joined


def fill_in(name: str, notebook: Notebook, root: Path = ROOT, *, chinese: bool = False) -> None:
    """Give a chapter its outputs. A recorded one says under its opening where they come from."""
    if not (stored := _stored(name, notebook, root)):
        raise LookupError(f"{name} has no outputs for its code as it is now")
    for cell, outputs in zip(chapters.code_cells(notebook), stored["outputs"], strict=True):
        cell["outputs"] = join_prints(outputs)
    if chapters.is_recorded(notebook):
        machine, labels = stored["hardware"], catalogue.labels(chinese=chinese)
        notice = labels["recorded"].format(
            device=machine["gpu"] or labels["cpu"].format_map(machine),
            minutes=max(1, round(stored["minutes"])),
            commit=stored["commit"],
        )
        cell = catalogue.markdown_cell("recorded", f"```{{note}}\n{notice}\n```")
        notebook["cells"].insert(1, cell)
