"""Seconds of training to 30 BLEU on Multi30k's validation set, beside `nn.Transformer` with Adam.

Both have `quick`'s size, batches and precision. Each tries several schedules and keeps its best.
The clock stops during validation, which is greedy and comes four times an epoch.
"""

import math
import time
from dataclasses import replace
from typing import Any

import torch

import annotated_transformer as at
from annotated_transformer._device import tune_cpu
from annotated_transformer._model_folder import Stored
from annotated_transformer._run.session import make_learner
from annotated_transformer._run.validation import Validator
from annotated_transformer.model.transformer import Transformer
from annotated_transformer.training.learning import paper_adam
from annotated_transformer.training.loop import Plan
from annotated_transformer.training.precision import choose_precision
from annotated_transformer.training.scale import Learner, make_updates
from benchmarks.baseline import Baseline
from benchmarks.common import write_result
from benchmarks.training import QUICK, RECIPE, encoded

# (peak, warmup, decay, epochs). A decay of 0 is Equation 3.
OURS = [(6e-3, 100, 0.6, 3), (3e-3, 150, 0.6, 4)]
PEER = [(3e-3, 500, 0.6, 8), (2e-3, 250, 0.6, 7), (4e-3, 1000, 0.0, 12)]


def race(
    data: str, goal: float, schedules: dict[str, list[tuple[float, int, float, int]]], **sizes: int
) -> dict[str, list[dict[str, Any]]]:
    config = replace(QUICK, **sizes)  # type: ignore[arg-type]
    subwords, pairs = encoded(at.read_corpus(data), config.vocab_size)
    config, dtype = replace(config, vocab_size=len(subwords)), choose_precision(torch.device("cpu"))
    epoch, valid = (
        len(pairs.epoch(RECIPE.batch_tokens, 1, 0)),
        list(at.read_corpus(f"{data}:valid")),
    )

    def run(name: str, plan: Plan, give_up: float) -> dict[str, Any]:
        torch.manual_seed(1)
        model = Transformer(config)
        peer = None if name == "ours" else Baseline(config, math_kernel=dtype != torch.float32)
        learner = (
            Learner(peer, [paper_adam(peer.parameters(), True)], dtype)
            if peer
            else make_learner(model, RECIPE, dtype)
        )
        validate, seconds, curve = Validator(Stored(model, subwords), valid, dtype, 2048), 0.0, []
        for step, update in enumerate(
            make_updates(pairs, RECIPE.batch_tokens, RECIPE.batch_tokens, 1), 1
        ):
            began = time.perf_counter()
            learner(update, plan.rate(step, plan.share(step - 1, 0)))
            seconds += time.perf_counter() - began
            if step % (epoch // 4) == 0 or step == plan.steps:
                if peer:
                    peer.copy_to(model)
                curve.append((round(seconds, 1), validate()["valid_bleu"]))
                if curve[-1][1] >= goal or step >= plan.steps or seconds > give_up:
                    break
        return {"seconds": curve[-1][0] if curve[-1][1] >= goal else None, "curve": curve}

    trials: dict[str, list[dict[str, Any]]] = {name: [] for name in schedules}
    turns = sorted((turn, name, s) for name, own in schedules.items() for turn, s in enumerate(own))
    for _, name, (peak, warmup, decay, epochs) in turns:
        found = run(name, Plan(peak, warmup, epochs * epoch, decay=decay), soonest(trials[name]))
        trials[name].append(
            {"peak": peak, "warmup": warmup, "decay": decay, "epochs": epochs} | found
        )
    return trials


def soonest(trials: list[dict[str, Any]]) -> float:
    return min(
        (trial["seconds"] for trial in trials if trial["seconds"] is not None), default=math.inf
    )


def main() -> None:
    tune_cpu()
    trials = race("multi30k", 30, {"ours": OURS, "nn.Transformer": PEER})
    ours, peer = map(soonest, trials.values())
    write_result(
        "time-to-bleu",
        {
            "times_sooner": round(peer / ours, 2) if max(ours, peer) < math.inf else None,
            "trials": trials,
        },
    )


if __name__ == "__main__":
    main()
