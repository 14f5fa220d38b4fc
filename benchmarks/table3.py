"""The paper's Table 3 in small: one change at a time to a tiny model, on Multi30k, en to de.

Each run has the paper's Adam and Equation 3, and no averaging. Runs are kept in `runs/table3`,
so the same command goes on from where it was stopped, while the code and the data are the same.
"""

import argparse
import math
import multiprocessing
import os
import warnings
from pathlib import Path
from typing import Any
from unittest.mock import patch

import sacrebleu
import torch

import annotated_transformer as at
from annotated_transformer.toolkit.runs.metrics import read_metrics
from annotated_transformer.toolkit.system.console import quiet
from annotated_transformer.toolkit.system.files import read_json, write_json
from annotated_transformer.training.loop import Plan
from benchmarks.common import run_key, write_result

EPOCHS, SEEDS = 4, (1, 2, 3)
BASE = {
    "vocab_size": 2000, "layers": 2, "d_model": 48, "d_ff": 96, "heads": 4, "batch_tokens": 1024,
    "warmup": 400, "average": 1, "valid_every": 10**6,
    "precision": "float32",  # for so narrow a model, bfloat16 is slower
}  # fmt: skip
# `hold` is no setting of the package: see `held`.
CHANGES: dict[str, dict[str, Any]] = {
    "base": {},
    "A: one head": {"heads": 1},
    "A: 4× the heads": {"heads": 16},
    "B: d_k / 4": {"d_k": 3},
    "C: fewer layers": {"layers": 1},
    "C: d_model / 2": {"d_model": 24},
    "C: d_ff / 2": {"d_ff": 48},
    "D: no dropout": {"dropout": 0.0},
    "D: no smoothing": {"label_smoothing": 0.0},
    "E: learned positions": {"learned_positions": True, "positions": 256},
    "pre-norm": {"pre_norm": True},
    "no warmup": {"hold": True},
    "pre-norm, no warmup": {"pre_norm": True, "hold": True},
}
# These lie several times further from the base than its seeds lie from each other.
ONE_SEED = ("B: d_k / 4", "C: fewer layers", "C: d_model / 2", "D: no dropout")


def held(plan: Plan, step: int, share: float) -> float:
    """Equation 3 without its climb: the peak from the first step on, and then the same fall."""
    return plan.peak * min(1.0, math.sqrt(plan.warmup / step))


def searched(translator: at.Translator, data: str, beam_size: int) -> dict[str, float]:
    """BLEU, and the length of the translations as a share of the references'."""
    sources, references = zip(*at.read_corpus(f"{data}:valid"), strict=True)
    with warnings.catch_warnings(action="ignore", category=at.TranslationWarning):
        written = translator.translate(list(sources), beam_size=beam_size, raw=True)
    found = sacrebleu.corpus_bleu(written, [references])
    return {"bleu": round(found.score, 2), "length": round(found.ratio, 3)}


def run(data: str, settings: dict[str, Any], epochs: int, seed: int, runs: Path) -> dict[str, Any]:
    """Train one model, unless that is done, and score it on the validation set."""
    folder = runs / run_key(data, settings, epochs, seed)
    scores = folder.with_name(f"{folder.name}.json")
    if not scores.exists():
        settings = dict(settings)
        rate = held if settings.pop("hold", False) else Plan.rate
        with quiet(), patch.object(Plan, "rate", rate):
            translator = at.train(data, folder, "base", epochs=epochs, seed=seed, settings=settings)
        last = read_metrics(folder)[-1]
        found = {
            "seed": seed,
            "perplexity": round(math.exp(last["valid_loss"]), 2),
            "greedy": searched(translator, data, 1),
            "beam": searched(translator, data, 4),
            "steps": last["step"],
            "parameters": sum(parameter.numel() for parameter in translator.model.parameters()),
        }
        write_json(scores, found)
    return dict(read_json(scores))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--jobs", type=int, default=os.cpu_count(), help="runs at a time")
    jobs = parser.parse_args().jobs
    torch.set_num_threads(1)
    with multiprocessing.get_context("spawn").Pool(jobs, torch.set_num_threads, [1]) as pool:
        coming = {
            name: [
                pool.apply_async(run, ("multi30k", BASE | change, EPOCHS, s, Path("runs/table3")))
                for s in (SEEDS[:1] if name in ONE_SEED else SEEDS)
            ]
            for name, change in CHANGES.items()
        }
        rows = {}
        for name, runs in coming.items():
            rows[name] = {"change": CHANGES[name], "runs": [one.get() for one in runs]}
            print(name, rows[name]["runs"], flush=True)
    write_result("table3", {"base": BASE, "epochs": EPOCHS, "rows": rows})


if __name__ == "__main__":
    main()
