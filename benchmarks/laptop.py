"""The presets for a laptop by turns on Multi30k, three seeds each: their scores and their time.

A time is that of the whole of `train`, with the subwords, validation and saving.
"""

import tempfile
import time
from typing import Any

import annotated_transformer as at
from annotated_transformer.course.measurements import SEEDS
from annotated_transformer.toolkit.system.console import quiet
from benchmarks.common import speed_up, write_result
from benchmarks.multi30k import bleu

PRESETS = ("quick", "modern")


def run(preset: str, seed: int) -> dict[str, Any]:
    with tempfile.TemporaryDirectory() as folder, quiet():
        began = time.monotonic()
        translator = at.train("multi30k", folder, preset, seed=seed)
        seconds = round(time.monotonic() - began, 1)
    return {"seconds": seconds, "test_bleu": bleu(translator, "multi30k:test2016")}


if __name__ == "__main__":
    runs: dict[str, list[dict[str, Any]]] = {name: [] for name in PRESETS}
    for seed in SEEDS:
        for name in PRESETS:
            runs[name].append(run(name, seed))
        control, modern = ([one["seconds"] for one in each] for each in runs.values())
        write_result("laptop", {"runs": runs, "speed_up": speed_up(modern, control)})
