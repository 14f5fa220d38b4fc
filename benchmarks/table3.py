"""The paper's Table 3 in small: one thing at a time is taken from the ladder's first rung."""

import argparse
import math
from functools import partial
from typing import Any
from unittest.mock import patch

from annotated_transformer.training.loop import Plan
from benchmarks import multi30k
from benchmarks.study import Study

CHANGES: dict[str, dict[str, Any]] = {
    "no dropout": {"dropout": 0.0},
    "no smoothing": {"label_smoothing": 0.0},
    "one head": {"heads": 1},
    "no warmup": {},
}


def held(plan: Plan, step: int, share: float) -> float:
    """Equation 3 without its climb: the peak from the first step on, and then the same fall."""
    return plan.peak * min(1.0, math.sqrt(plan.warmup / step))


def train(row: str, rate: float, seed: int) -> dict[str, Any]:
    with patch.object(Plan, "rate", held if row == "no warmup" else Plan.rate):
        return multi30k.train(multi30k.PAPER | CHANGES[row], multi30k.STEPS, rate, seed)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("rows", nargs="*", default=CHANGES)
    study = Study("table3", "table3", base=multi30k.PAPER, changes=CHANGES)
    for row in parser.parse_args().rows:
        study.tune(row, partial(train, row), 0.002 if row == "no warmup" else 0.004)
