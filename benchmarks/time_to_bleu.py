"""Training time to 30 BLEU on Multi30k's validation set, beside `nn.Transformer` with Adam.

Both have `quick`'s size, batches and precision. Ours has the layers and the optimiser of `modern`.
Each tries several schedules, and keeps the one that needs the fewest updates. Validation is greedy,
and comes at every twentieth of a run, in its second half. Then the two take turns on the same
batches, which gives the seconds for an update. Trials are kept in `runs/`, so the same command
goes on from where it was stopped.
"""

import math
from collections.abc import Callable
from dataclasses import asdict, dataclass, replace
from functools import partial
from itertools import islice
from pathlib import Path
from typing import Any, NamedTuple

import torch

import annotated_transformer as at
from annotated_transformer.course.timing import interleave, stepping
from annotated_transformer.model.encoder import ModelConfig
from annotated_transformer.model.modern import ModernConfig, ModernTransformer
from annotated_transformer.model.transformer import Transformer
from annotated_transformer.toolkit import settings
from annotated_transformer.toolkit.model_folder import StoredModel
from annotated_transformer.toolkit.runs.learner import make_learner
from annotated_transformer.toolkit.runs.validation import Validator
from annotated_transformer.toolkit.system.device import tune_cpu
from annotated_transformer.toolkit.system.files import read_json, write_json
from annotated_transformer.training.learning import paper_adam
from annotated_transformer.training.loop import Plan
from annotated_transformer.training.precision import choose_precision
from annotated_transformer.training.scale import Learner, make_updates
from benchmarks.baseline import Baseline
from benchmarks.common import run_key, speed_up, spread, write_result
from benchmarks.training import QUICK, RECIPE, encoded


class Schedule(NamedTuple):
    who: str
    peak: float
    warmup: int
    decay: float  # as in `Plan`
    epochs: float


OURS, PEER = "ours", "nn.Transformer"
SCHEDULES = [
    *(Schedule(OURS, peak, 50, 0.6, epochs) for epochs in (2.5, 2, 3) for peak in (0.012, 0.006)),
    *(Schedule(OURS, peak, 50, 0.6, 2.5) for peak in (0.024, 0.003)),
    *(Schedule(PEER, peak, 500, 0.6, 6) for peak in (0.003, 0.006, 0.0015)),
    *(Schedule(PEER, 0.003, 500, 0.6, epochs) for epochs in (5, 7)),
]
LAYERS = {"pre_norm": True, "rotary": True, "gated": True}


@dataclass
class Race:
    data: str
    config: ModelConfig
    goal: float

    def __post_init__(self) -> None:
        self.subwords, pairs = encoded(at.read_corpus(self.data), self.config.vocab_size)
        self.config = replace(self.config, vocab_size=len(self.subwords))
        self.dtype = choose_precision(torch.device("cpu"))
        self.updates = partial(make_updates, pairs, RECIPE.batch_tokens, RECIPE.batch_tokens, 1)
        self.epoch = len(pairs.epoch(RECIPE.batch_tokens, 1, 0))

    def entrant(self, who: str) -> tuple[Learner, Callable[[], float]]:
        """A fresh model's learner, and a call that gives its BLEU."""
        torch.manual_seed(1)
        gated: dict[str, Any] = asdict(self.config) | LAYERS | {"d_ff": self.config.d_ff * 11 // 16}
        model = (
            ModernTransformer(ModernConfig(**gated)) if who == OURS else Transformer(self.config)
        )
        valid = list(at.read_corpus(f"{self.data}:valid"))
        validate = Validator(StoredModel(model, self.subwords), valid, self.dtype, 2048)
        if who == OURS:
            return make_learner(
                model, settings.resolve("modern", {})[1], self.dtype
            ), lambda: validate()["valid_bleu"]
        peer = Baseline(self.config, math_kernel=self.dtype != torch.float32)

        def bleu() -> float:
            peer.copy_to(model)
            return validate()["valid_bleu"]

        return Learner(peer, [paper_adam(peer.parameters(), True)], self.dtype), bleu

    def trial(self, schedule: Schedule, give_up: float = math.inf) -> dict[str, Any]:
        """The updates that reach the goal, or None, and the BLEU on the way."""
        learner, bleu = self.entrant(schedule.who)
        steps, curve = round(schedule.epochs * self.epoch), []
        plan = Plan(schedule.peak, schedule.warmup, steps, decay=schedule.decay)
        for step, update in enumerate(islice(self.updates(), steps), 1):
            learner(update, plan.rate(step, plan.share(step - 1, 0)))
            if step in {round(steps * share / 20) for share in range(11, 21)}:
                curve.append((step, bleu()))
                if curve[-1][1] >= self.goal or step >= give_up:
                    break
        reached = curve[-1][0] if curve[-1][1] >= self.goal else None
        return schedule._asdict() | {"updates": reached, "curve": curve}

    def seconds_an_update(self, count: int = 10, rounds: int = 5) -> dict[str, list[float]]:
        updates = list(islice(self.updates(), count))
        calls = {who: stepping(self.entrant(who)[0], updates) for who in (OURS, PEER)}
        return {who: [t / count for t in ts] for who, ts in interleave(calls, rounds).items()}


def fewest(trials: dict[str, Any], who: str) -> float:
    reached = [t["updates"] for t in trials.values() if t["who"] == who and t["updates"]]
    return float(min(reached, default=math.inf))


def main() -> None:
    tune_cpu()
    race = Race("multi30k", QUICK, 30)
    kept = Path(f"runs/time-to-bleu-{run_key('multi30k')}.json")
    kept.parent.mkdir(exist_ok=True)
    trials = read_json(kept) if kept.exists() else {}
    for schedule in SCHEDULES:
        if repr(schedule) not in trials:
            trials[repr(schedule)] = race.trial(schedule, fewest(trials, schedule.who))
            write_json(kept, trials)
    updates = {who: fewest(trials, who) for who in (OURS, PEER)}
    if math.inf in updates.values():
        raise SystemExit(f"One side never reached {race.goal} BLEU: see {kept}")
    seconds = {who: [t * updates[who] for t in ts] for who, ts in race.seconds_an_update().items()}
    figures = {
        "updates": updates,
        "seconds": {who: spread(times) for who, times in seconds.items()},
        "times_sooner": speed_up(seconds[OURS], seconds[PEER]),
        "trials": list(trials.values()),
    }
    write_result("time-to-bleu", figures)


if __name__ == "__main__":
    main()
