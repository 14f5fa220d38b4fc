"""Training tokens a second beside `nn.Transformer`, and model FLOPs beside one large product."""

from dataclasses import replace
from itertools import islice
from typing import Any

import torch

import annotated_transformer as at
from annotated_transformer.course.timing import interleave, stepping
from annotated_transformer.data.batches import Pairs, Sentences
from annotated_transformer.data.subwords import Subwords, learn_subwords
from annotated_transformer.model.encoder import ModelConfig
from annotated_transformer.model.linear import matmul
from annotated_transformer.model.transformer import Transformer
from annotated_transformer.toolkit import settings
from annotated_transformer.toolkit.runs.learner import make_learner
from annotated_transformer.toolkit.system.device import tune_cpu
from annotated_transformer.training.learning import Batch, paper_adam
from annotated_transformer.training.loop import Update
from annotated_transformer.training.precision import choose_precision
from annotated_transformer.training.scale import Learner, make_updates
from benchmarks.baseline import Baseline
from benchmarks.common import rates, speed_up, spread, write_result

QUICK, RECIPE = settings.resolve("quick", {})
OPTIMISERS: dict[str, dict[str, Any]] = {
    "adam": {"optimizer": "adam"},
    "muon": {},
    "muon, two rounds": {"muon_rounds": 2},
}
SIZES = {"quick": QUICK, "3+3 layers, d_model 256": ModelConfig(8000, 3, 3, 256, 1024, 4)}


def encoded(corpus: at.Corpus, vocab_size: int) -> tuple[Subwords, Pairs]:
    subwords = learn_subwords([text for pair in corpus for text in pair], vocab_size)
    return subwords, Pairs(
        *(Sentences.of(subwords.encode(side)) for side in zip(*corpus, strict=True))
    )


def model_flops(config: ModelConfig, batch: Batch) -> float:
    """The matrix products of a forward and a backward pass, on real tokens only."""
    d, src, tgt = config.d_model, (batch.source > 0).sum(1), (batch.target > 0).sum(1)
    encoder = src * (4 * d * d + 2 * d * config.d_ff + 2 * d * src)
    decoder = tgt * (6 * d * d + 2 * d * config.d_ff + 2 * d * (tgt + src)) + src * 2 * d * d
    total = config.encoder_layers * encoder + config.decoder_layers * decoder
    return 6.0 * float((total + tgt * d * config.vocab_size).sum())


def compare(
    config: ModelConfig,
    updates: list[Update],
    dtype: torch.dtype,
    rounds: int,
) -> dict[str, Any]:
    peers = {}
    for precision in dict.fromkeys([dtype, torch.float32]):
        for kernel in ("math", "fused"):
            peer = Baseline(config, kernel == "math")
            peers[f"{precision}, {kernel} kernel"] = Learner(
                peer, [paper_adam(peer.parameters(), True)], precision
            )
    trial = interleave({name: stepping(peer, updates[:1]) for name, peer in peers.items()}, 2)
    fastest = min(trial, key=lambda name: min(trial[name]))

    ours = {
        f"ours, {name}": stepping(
            make_learner(Transformer(config), replace(RECIPE, **changes), dtype), updates
        )
        for name, changes in OPTIMISERS.items()
    }
    side = min(16 * config.d_model, 2048)
    square = torch.randn(side, side, dtype=dtype)
    seconds = interleave(
        ours
        | {
            "nn.Transformer": stepping(peers[fastest], updates),
            "matmul": lambda: [matmul(square, square.T) for _ in range(4)],
        },
        rounds,
    )
    product_flops = [4 * 2 * side**3 / t for t in seconds.pop("matmul")]
    flops = sum(model_flops(config, batch) for update in updates for batch in update.batches)
    return {
        "peer_settings": fastest,
        "tokens_per_second": rates(sum(update.tokens for update in updates), seconds),
        "speed_up": {name: speed_up(seconds[name], seconds["nn.Transformer"]) for name in ours},
        "muon_over_adam": {
            name: speed_up(seconds["ours, adam"], seconds[name]) for name in [*ours][1:]
        },
        "matmul_gflops": spread([rate / 1e9 for rate in product_flops]),
        "share_of_matmul": spread(
            [flops / t / rate for t, rate in zip(seconds["ours, adam"], product_flops, strict=True)]
        ),
    }


def main() -> None:
    tune_cpu()
    cpu, corpus, figures = torch.device("cpu"), at.read_corpus("multi30k"), {}
    for name, config in SIZES.items():
        _, pairs = encoded(corpus, config.vocab_size)
        # In the float32 rows both sides are held to it, as on a processor with nothing better.
        for dtype in dict.fromkeys([choose_precision(cpu), torch.float32]):
            stream = make_updates(pairs, RECIPE.batch_tokens, RECIPE.batch_tokens, seed=1)
            updates = list(islice(stream, 5))
            figures[f"{name}, {dtype}"] = compare(config, updates, dtype, rounds=7)
    write_result("training-speed", figures)


if __name__ == "__main__":
    main()
