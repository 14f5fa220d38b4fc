"""The Transformer beside two recurrent translators on Multi30k, en to de, by sentence length.

All have about as many weights, and see the same batches. Each tries the same peak rates on the
first seed, and keeps the best on the validation set. Scores are greedy, on test2016. Runs are
kept in `runs/race`, so the same command goes on from where it was stopped.
"""

import time
from collections.abc import Callable
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import Any

import numpy as np
import sacrebleu
import torch

import annotated_transformer as at
from annotated_transformer.course import experiments
from annotated_transformer.course.recurrent import Recurrent
from annotated_transformer.data.batches import Sentences
from annotated_transformer.decoding.greedy import greedy_search
from annotated_transformer.model.dropout import use_thrifty_dropout
from annotated_transformer.model.kernels import products
from annotated_transformer.toolkit.system.device import tune_cpu
from annotated_transformer.toolkit.system.files import read_json, write_json
from benchmarks.common import run_key, write_result
from benchmarks.training import encoded

EPOCHS, SEEDS, PEAKS, TOKENS = 4, (1, 2, 3), (0.005, 0.01), 1024
WORDS = {"up to 9": (0, 9), "10 to 12": (10, 12), "13 to 16": (13, 16), "17 or more": (17, 999)}
ENTRANTS: dict[str, Callable[[int, int], Any]] = {
    "Transformer": lambda size, seed: experiments.Small(
        seed, products, vocab_size=size, encoder_layers=2, decoder_layers=2, d_model=64, d_ff=128,
        dropout=0.1,
    ),
    "recurrent, with attention": lambda size, _: Recurrent(size, 80, 0.1, attends=True),
    "recurrent alone": lambda size, _: Recurrent(size, 80, 0.1, attends=False),
}  # fmt: skip


@dataclass
class Race:
    data: str
    test: str
    vocab_size: int
    epochs: float
    runs: Path

    def __post_init__(self) -> None:
        self.subwords, self.pairs = encoded(at.read_corpus(self.data), self.vocab_size)
        self.steps = round(self.epochs * len(self.pairs.epoch(TOKENS, 0, 0)))

    def scores(self, model: Any, split: str) -> dict[str, dict[str, float]]:
        """BLEU for all sentences, and for those of each length in English words."""
        pairs = sorted(at.read_corpus(f"{self.data}:{split}"), key=lambda pair: len(pair[0]))
        written, rest = list[str](), iter(pairs)
        while some := list(islice(rest, 50)):
            ids = Sentences.of(self.subwords.encode([source for source, _ in some]))
            limits = torch.from_numpy(2 * ids.lengths + 5)
            found = greedy_search(model, ids.padded(np.arange(len(some))), limits)
            written += map(self.subwords.decode, found)
        by_length = {}
        for name, (least, most) in ({"all": (0, 999)} | WORDS).items():
            rows = [
                i for i, (source, _) in enumerate(pairs) if least <= len(source.split()) <= most
            ]
            if rows:
                bleu = sacrebleu.corpus_bleu(
                    [written[i] for i in rows], [[pairs[i][1] for i in rows]]
                )
                by_length[name] = {"sentences": len(rows), "bleu": round(bleu.score, 2)}
        return by_length

    def run(self, who: str, peak: float, seed: int) -> dict[str, Any]:
        kept = self.runs / f"{run_key(self.data, self, who, peak, seed)}.json"
        if not kept.exists():
            torch.manual_seed(seed)
            model, began = ENTRANTS[who](len(self.subwords), seed), time.process_time()
            use_thrifty_dropout(model)
            experiments.train(
                model, self.steps, data=self.pairs, peak=peak, tokens=TOKENS, warmup=300
            )
            found = {
                "seed": seed,
                "peak": peak,
                "processor_seconds": round(time.process_time() - began),
                "parameters": sum(parameter.numel() for parameter in model.parameters()),
                "valid_bleu": self.scores(model.eval(), "valid")["all"]["bleu"],
                "test": self.scores(model, self.test),
            }
            self.runs.mkdir(parents=True, exist_ok=True)
            write_json(kept, found)
            print(who, found, flush=True)
        return dict(read_json(kept))

    def entrant(self, who: str) -> dict[str, Any]:
        tried = {peak: self.run(who, peak, SEEDS[0])["valid_bleu"] for peak in PEAKS}
        best = max(tried, key=tried.__getitem__)
        return {"valid_bleu_by_peak": tried, "runs": [self.run(who, best, s) for s in SEEDS]}


def main() -> None:
    tune_cpu()
    torch.set_num_threads(1)
    race = Race("multi30k", "test2016", 2000, EPOCHS, Path("runs/race"))
    entrants = {who: race.entrant(who) for who in ENTRANTS}
    write_result("race", {"epochs": EPOCHS, "steps": race.steps, "entrants": entrants})


if __name__ == "__main__":
    main()
