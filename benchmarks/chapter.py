"""Running a chapter's cells without Jupyter."""

import json
from collections.abc import Mapping
from typing import Any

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


def run_chapter(name: str, changes: Mapping[str, Any], until: str | None = None) -> dict[str, Any]:
    """The chapter's variables at its end, or just before the cell that is tagged `until`.

    `changes` replace variables after the cell that is tagged `parameters`.
    """
    matplotlib.use("agg")
    names: dict[str, Any] = {"__name__": name}
    for number, (code, tags) in enumerate(code_cells(name), 1):
        if until in tags:
            break
        exec(compile(code, f"{name}, code cell {number}", "exec"), names)
        if "parameters" in tags:
            if unknown := changes.keys() - names.keys():
                raise KeyError(f"{name} has no parameter {min(unknown)}")
            names |= changes
    return names
