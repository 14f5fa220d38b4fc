"""A few minutes on a CUDA GPU, offline: kernels, training beside `nn.Transformer`, and decoding.

It needs only the package's own dependencies. The batches are random ids of real lengths.
"""

import sys
from functools import partial
from itertools import islice
from typing import Any

import torch

from annotated_transformer import _settings
from annotated_transformer._run.session import make_learner
from annotated_transformer.data.batches import Pairs, Sentences
from annotated_transformer.decoding.beam import beam_search
from annotated_transformer.model.kernels import fused, products
from annotated_transformer.model.masks import Kernel, literal
from annotated_transformer.model.transformer import Transformer
from annotated_transformer.training.precision import choose_precision
from annotated_transformer.training.scale import make_updates, prefetch
from benchmarks.common import interleave, rates, write_result
from benchmarks.training import compare

KERNELS: dict[str, Kernel] = {"literal": literal, "fused": fused, "products": products}


def random_pairs(mean_length: int, vocab_size: int) -> Pairs:
    lengths = (torch.randn(20_000) * mean_length / 3 + mean_length).clamp(min=3).long()
    sides = (
        Sentences(torch.randint(4, vocab_size, (int(n.sum()),)).numpy(), n.numpy())
        for n in (lengths, lengths + torch.randint_like(lengths, -1, 3))
    )
    return Pairs(*sides)


def measure(
    preset: str, mean_length: int, device: torch.device, steps: int = 8, **changes: int
) -> dict[str, Any]:
    config, recipe = _settings.resolve(preset, changes)
    dtype, pairs = choose_precision(device), random_pairs(mean_length, config.vocab_size)
    model = Transformer(config).to(device)
    learner = make_learner(model, recipe, dtype)
    stream = prefetch(
        make_updates(pairs, recipe.batch_tokens, recipe.micro_tokens, 1), device.type == "cuda"
    )
    updates = list(islice(stream, steps))
    source, target = (ids.to(device) for ids in updates[0].batches[0][:2])

    def layers(kernel: Kernel) -> None:
        with torch.autocast(device.type, dtype, enabled=dtype != torch.float32):
            model.decode(target, model.encode(source, kernel), kernel).float().sum().backward()

    loop = interleave(
        {"preset": lambda: [learner(update, 1e-4) for update in islice(stream, steps)]}, 3
    )
    kernels = interleave({name: partial(layers, kernel) for name, kernel in KERNELS.items()}, 5)
    search = partial(
        beam_search, model.eval(), source, 4, 0.6, torch.full_like(source[:, 0], mean_length)
    )
    searches = interleave({name: partial(search, kernel) for name, kernel in KERNELS.items()}, 3)
    return {
        "precision": str(dtype),
        "updates_per_second": rates(steps, loop)["preset"],
        "passes_per_second_by_kernel": rates(1, kernels),
        "beam_4_sentences_per_second_by_kernel": rates(len(source), searches),
        "beside_nn_transformer": compare(config, updates[:2], dtype, device, 3),
    }


def main() -> None:
    if not torch.cuda.is_available():
        sys.exit("This benchmark needs a CUDA GPU, and PyTorch finds none.")
    cuda = torch.device("cuda")
    write_result(
        "gpu-speed", {"gpu": measure("gpu", 16, cuda), "base": measure("base", 30, cuda, 3)}
    )


if __name__ == "__main__":
    main()
