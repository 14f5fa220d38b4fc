"""Reading the measurements that the benchmarks recorded in `results/`."""

import json
import textwrap
from collections.abc import Mapping
from pathlib import Path
from typing import Any

SEEDS = (1, 2, 3)  # of each condition in a study. The first tunes its learning rate.


def recorded(name: str) -> dict[str, Any]:
    """The file `results/NAME.json`, from the wheel or from a checkout."""
    here = Path(__file__).parent
    folder = here / "results" if (here / "results").is_dir() else here.parent.parent / "results"
    return dict(json.loads((folder / f"{name}.json").read_text(encoding="utf-8")))


def provenance(result: Mapping[str, Any]) -> str:
    """A label for recorded figures, so that nobody takes them for the cell's own work."""
    machine = result["hardware"]
    device = machine["gpu"] or f"{machine['processor']}, {machine['threads']} thread(s)"
    lines = textwrap.wrap(
        result.get("train_command", result["command"]), 80, break_on_hyphens=False
    )
    command = " \\\n    ".join(lines)
    return f"Recorded at commit {result['commit']} on {device}:\n  {command}"
