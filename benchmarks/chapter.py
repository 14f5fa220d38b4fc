"""Running a chapter's cells without Jupyter."""

import json
import linecache
import os
from collections.abc import Mapping
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any
from unittest import mock

import matplotlib

from benchmarks.common import ROOT


def code_cells(name: str) -> list[tuple[str, list[str]]]:
    """The code and the tags of each."""
    cells = json.loads((ROOT / "nbs" / f"{name}.ipynb").read_text("utf-8"))["cells"]
    return [
        ("".join(cell["source"]), cell["metadata"].get("tags", []))
        for cell in cells
        if cell["cell_type"] == "code"
    ]


def shrunk(name: str, changes: Mapping[str, str]) -> list[tuple[str, list[str]]]:
    """`code_cells`, with each key of `changes` replaced in the code by its value."""
    cells = code_cells(name)
    for old, new in changes.items():
        if not any(old in code for code, _ in cells):
            raise KeyError(f"{name} has no code {old!r}")
        cells = [(code.replace(old, new), tags) for code, tags in cells]
    return cells


def run_chapter(name: str, changes: Mapping[str, str], answers: str = "") -> dict[str, Any]:
    """The chapter's variables at its end, with `shrunk`'s `changes` and this file of `answers`."""
    matplotlib.use("agg")
    names: dict[str, Any] = {"__name__": name}
    with TemporaryDirectory() as folder:
        (file := Path(folder, "my_answers.py")).write_text(answers, "utf-8")
        with mock.patch.dict(os.environ, ANNOTATED_TRANSFORMER_ANSWERS=str(file)):
            for number, (code, _) in enumerate(shrunk(name, changes), 1):
                place = f"{name}, code cell {number}"
                linecache.cache[place] = len(code), None, code.splitlines(True), place  # `inspect`
                exec(compile(code, place, "exec"), names)
    return names
