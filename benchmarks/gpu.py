"""A GPU's speed on batches of real shapes: training beside `nn.Transformer`, kernels and search.

Every batch of a run has another shape, and some kernels plan for each shape that they meet. So
each contestant's first, cold pass over the batches is reported beside the later, warm ones.
"""

from collections.abc import Callable, Mapping
from dataclasses import replace
from functools import partial
from itertools import islice
from typing import Any

import numpy as np
import torch
from torch.nn.attention import SDPBackend, sdpa_kernel

import annotated_transformer as at
from annotated_transformer.course.timing import interleave
from annotated_transformer.data.batches import Pairs, Sentences
from annotated_transformer.decoding.beam import beam_search
from annotated_transformer.model.kernels import fused, products
from annotated_transformer.model.masks import PAD, Kernel, literal
from annotated_transformer.model.transformer import Transformer
from annotated_transformer.toolkit.runs.learner import (
    bytes_per_token,
    make_learner,
    tokens_that_fit,
)
from annotated_transformer.toolkit.settings import Recipe, resolve
from annotated_transformer.training.learning import paper_adam
from annotated_transformer.training.loop import Update
from annotated_transformer.training.precision import choose_precision
from annotated_transformer.training.scale import Learner, make_updates, prefetch
from benchmarks.baseline import Baseline
from benchmarks.common import rates, speed_up
from benchmarks.training import encoded, model_flops

KERNELS: dict[str, Kernel] = {"literal": literal, "fused": fused, "products": products}
PEERS = ("nn.Transformer", "nn.Transformer without cuDNN")
_NOT_CUDNN = [SDPBackend.FLASH_ATTENTION, SDPBackend.EFFICIENT_ATTENTION, SDPBackend.MATH]


def shaped_like(data: str, vocab_size: int, count: int) -> Pairs:
    """`count` pairs of random ids, as long as pairs drawn from `data`."""
    _, real = encoded(at.read_corpus(data), min(vocab_size, 8000))
    random = np.random.default_rng(0)
    rows = random.integers(len(real.lengths), size=count)
    lengths = real.source.lengths[rows], real.target.lengths[rows]
    return Pairs(*(Sentences(random.integers(4, vocab_size, n.sum()), n) for n in lengths))


def _cold_and_warm(
    contestants: Mapping[str, Callable[[], object]], rounds: int
) -> dict[str, dict[str, list[float]]]:
    seconds = interleave(contestants, rounds + 1, warm_up=False)
    return {
        "cold": {name: times[:1] for name, times in seconds.items()},
        "warm": {name: times[1:] for name, times in seconds.items()},
    }


def _tokens_in_a_pass(model: Transformer, recipe: Recipe) -> tuple[int, int]:
    """Ours and the peer's, which holds all its logits at once. Four models share the GPU."""
    device = model.embedding.weight.device
    if device.type != "cuda":
        return recipe.batch_tokens, recipe.batch_tokens
    dtype, weights = choose_precision(device), sum(p.numel() for p in model.parameters())
    free = torch.cuda.mem_get_info(device)[0] - 3 * 16 * weights
    each = bytes_per_token(model, recipe, dtype) + 16 * model.config.vocab_size
    return tokens_that_fit(model, recipe, dtype, free), max(512, int(0.6 * free / each))


def _training(
    model: Transformer, recipe: Recipe, pairs: Pairs, steps: int, rounds: int
) -> dict[str, Any]:
    config, device = model.config, model.embedding.weight.device
    dtype, like_peer = choose_precision(device), replace(recipe, optimizer="adam", r_drop=0)
    ours, theirs = (
        list(islice(prefetch(stream, device.type == "cuda"), steps + 1))
        for stream in (
            make_updates(pairs, recipe.batch_tokens, tokens, seed=1)
            for tokens in _tokens_in_a_pass(model, recipe)
        )
    )

    def stepping(learner: Learner, updates: list[Update], cudnn: bool = True) -> Callable[[], None]:
        def step(part: list[Update]) -> None:
            with sdpa_kernel(_NOT_CUDNN + [SDPBackend.CUDNN_ATTENTION] * cudnn):
                for update in part:
                    learner(update, 1e-4)

        step(updates[:1])  # libraries load, and the optimiser makes its state
        return partial(step, updates[1:])

    contestants = {}
    for name, chosen in {"ours": like_peer, "ours, as the preset": recipe}.items():
        if name == "ours" or chosen != like_peer:
            learner = make_learner(Transformer(config).to(device), chosen, dtype)
            contestants[name] = stepping(learner, ours)
    for name in PEERS:
        peer = Baseline(config, math_kernel=False).to(device)
        learner = Learner(peer, [paper_adam(peer.parameters(), True)], dtype)
        contestants[name] = stepping(learner, theirs, cudnn=name == PEERS[0])

    batches = [batch for update in ours[1:] for batch in update.batches]
    figures: dict[str, Any] = {
        "updates": steps,
        "shapes": len({(batch.source.shape, batch.target.shape) for batch in batches}),
        "passes": {"ours": len(batches), "peer": sum(len(u.batches) for u in theirs[1:])},
    }
    for state, seconds in _cold_and_warm(contestants, rounds).items():
        fastest = min(PEERS, key=lambda name: sum(seconds[name]))
        flops = sum(model_flops(config, batch) for batch in batches)
        figures[state] = {
            "tokens_per_second": rates(sum(update.tokens for update in ours[1:]), seconds),
            "updates_per_second": rates(steps, seconds),
            "peer": fastest,
            "speed_up": speed_up(seconds["ours"], seconds[fastest]),
            "model_tflops": rates(flops / 1e12, seconds)["ours"],
        }
    return figures


def _kernels(model: Transformer, pairs: Pairs, steps: int, rounds: int) -> dict[str, Any]:
    device = model.embedding.weight.device
    dtype = choose_precision(device)
    batches = [
        [ids.to(device) for ids in pairs.batch(rows)[:2]]
        for rows in pairs.epoch(4096, seed=2, number=0)[:steps]
    ]
    sources = [source for source, _ in batches[:3]]

    def layers(kernel: Kernel) -> None:
        for source, target in batches:
            with torch.autocast(device.type, dtype, enabled=dtype != torch.float32):
                hidden = model.train().decode(target, model.encode(source, kernel), kernel)
            hidden.float().sum().backward()

    def search(kernel: Kernel) -> None:  # an untrained model does not stop by itself
        for source in sources:
            beam_search(model.eval(), source, 4, 0.6, (source != PAD).sum(dim=1), kernel)

    def timed(work: Callable[[Kernel], None], amount: int) -> dict[str, Any]:
        found = _cold_and_warm({name: partial(work, k) for name, k in KERNELS.items()}, rounds)
        return {state: rates(amount, seconds) for state, seconds in found.items()}

    return {
        "passes_per_second_by_kernel": timed(layers, len(batches)),
        "beam_4_sentences_per_second_by_kernel": timed(search, sum(map(len, sources))),
    }


def measure(
    preset: str, data: str, device: torch.device, steps: int, settings: Mapping[str, Any]
) -> dict[str, Any]:
    config, recipe = resolve(preset, settings)
    pairs = shaped_like(data, config.vocab_size, 10 * recipe.batch_tokens)
    model = Transformer(config).to(device)
    return {
        "precision": str(choose_precision(device)).removeprefix("torch."),
        "shapes_from": data,
        "training": _training(model, recipe, pairs, steps, rounds=3),
        **_kernels(model, pairs, min(steps, 12), rounds=2),
    }
