"""An experiment: each condition tunes its learning rate on one seed, and then runs two more.

Every run goes into `results/NAME.json` as it ends, and is not made again, so a study can be
stopped, and several processes can share it. Delete the file to start afresh.
"""

import json
import time
from collections.abc import Callable
from typing import Any

import torch
from filelock import FileLock

from annotated_transformer.course.measurements import SEEDS
from annotated_transformer.toolkit.system.device import tune_cpu
from benchmarks.common import ROOT, commit, write_result

Train = Callable[[float, int], dict[str, Any]]  # rate, seed -> figures, with a "score" to raise


class Study:
    def __init__(self, name: str, command: str, **about: Any) -> None:
        tune_cpu()
        torch.set_num_threads(1)
        self.name, self.about = name, {"command": f"python -m benchmarks.{command}"} | about
        self.path, self.commit = ROOT / f"results/{name}.json", commit()
        self.lock = FileLock(ROOT / f"runs/{name}.lock")

    def runs(self) -> list[dict[str, Any]]:
        with self.lock:
            return json.loads(self.path.read_text("utf-8"))["runs"] if self.path.exists() else []

    def run(self, condition: str, train: Train, rate: float, seed: int) -> dict[str, Any]:
        key = {"condition": condition, "rate": float(f"{rate:.4g}"), "seed": seed}
        if done := [run for run in self.runs() if key.items() <= run.items()]:
            return done[0]
        began, figures = time.process_time(), train(rate, seed)
        run = key | {"commit": self.commit, "cpu_seconds": round(time.process_time() - began)}
        with self.lock:
            write_result(self.name, self.about | {"runs": [*self.runs(), run | figures]})
        print(run, figures["score"], flush=True)
        return run | figures

    def tune(self, condition: str, train: Train, rate: float) -> float:
        """Halve and double `rate` until the best has a worse one on each side, and run that."""

        def score(rate: float) -> float:
            return float(self.run(condition, train, rate, SEEDS[0])["score"])

        for factor in (2, 0.5):
            while score(rate) < score(rate * factor):
                rate *= factor
        for seed in SEEDS[1:]:
            self.run(condition, train, rate, seed)
        return rate
