"""From the paper's recipe to today's on Multi30k, one change to a rung, in equal time.

The first rung takes `multi30k.STEPS`. Any other takes as many steps as fit in the same time, by
`results/ladder-costs.json`, so that a run does not depend on how busy the machine was.
"""

import argparse
import statistics
from functools import partial
from itertools import accumulate, islice
from operator import or_
from typing import Any

import torch

import annotated_transformer as at
from annotated_transformer.course.measurements import recorded
from annotated_transformer.course.recurrent import Recurrent
from annotated_transformer.course.timing import interleave, stepping
from annotated_transformer.model.transformer import Transformer
from annotated_transformer.toolkit import settings
from annotated_transformer.toolkit.architecture.building import build
from annotated_transformer.toolkit.runs.learner import make_learner
from annotated_transformer.training.precision import choose_precision
from annotated_transformer.training.scale import make_updates
from benchmarks import multi30k
from benchmarks.common import ROOT, speed_up, spread, write_result
from benchmarks.study import Study
from benchmarks.training import encoded

CHANGES: dict[str, dict[str, Any]] = {
    "the paper": multi30k.PAPER,
    "pre-norm": {"pre_norm": True},
    "RMSNorm": {"rms_norm": True},
    "RoPE": {"rotary": True},
    "gated MLP": {"gated": True, "d_ff": 176},  # about as many weights as before
    "linear decay": {"decay": 0.8},
    "Muon": {"optimizer": "muon", "muon_rounds": 3},
    "weight decay": {"weight_decay": 0.1},
    "R-Drop": {"r_drop": 1.0},
}
RUNGS = dict(zip(CHANGES, accumulate(CHANGES.values(), or_), strict=True))
RECURRENT = "recurrent"  # no rung: `benchmarks.race` needs its cost


def measure_costs(rounds: int = 9) -> None:
    _, pairs = encoded(at.read_corpus("multi30k"), 4000)
    updates = list(islice(make_updates(pairs, 2048, 2048, seed=1), 8))
    calls = {}
    for name, values in (RUNGS | {RECURRENT: multi30k.PAPER}).items():
        config, recipe = settings.resolve("base", values)
        model = build(config, kind=Recurrent if name == RECURRENT else Transformer)
        learner = make_learner(model, recipe, choose_precision(torch.device("cpu")))
        calls[name] = stepping(learner, updates)
    seconds = interleave(calls, rounds)
    figures = {
        name: {
            "milliseconds": spread([1000 * t / len(updates) for t in times]),
            "speed": speed_up(times, seconds["the paper"]),
        }
        for name, times in seconds.items()
    }
    minutes = statistics.median(seconds["the paper"]) / len(updates) * multi30k.STEPS / 60
    write_result("ladder-costs", {"minutes": round(minutes, 1), "steps": figures})


def steps_of(name: str) -> int:
    if name == "the paper":
        return multi30k.STEPS
    if not (ROOT / "results/ladder-costs.json").exists():
        measure_costs()
    return int(
        round(multi30k.STEPS * recorded("ladder-costs")["steps"][name]["speed"]["median"], -2)
    )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("rungs", nargs="*", default=RUNGS)
    parser.add_argument("--rate", type=float, default=0.004, help="where its tuning starts")
    given, study = parser.parse_args(), Study("ladder", "ladder", changes=CHANGES)
    for rung in given.rungs:
        study.tune(rung, partial(multi30k.train, RUNGS[rung], steps_of(rung)), given.rate)
