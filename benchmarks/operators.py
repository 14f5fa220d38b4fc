"""The operators of one update on an 80 GB GPU. A fast GPU waits on their launches.

It needs no GPU. The learner is put together as for CUDA, and steps in bfloat16 on tensors that
have shapes and no numbers. Where CUDA would run other operators than a CPU, CUDA's are run.
"""

from collections.abc import Callable
from typing import Any
from unittest import mock

import torch
from torch._subclasses.fake_tensor import FakeTensorMode
from torch.nn import functional as F
from torch.overrides import TorchFunctionMode

from annotated_transformer.course.operators import counting
from annotated_transformer.data.batches import Pairs, Sentences
from annotated_transformer.model.kernels import fused
from annotated_transformer.model.transformer import Transformer
from annotated_transformer.toolkit import settings
from annotated_transformer.toolkit.runs.learner import make_learner, tokens_that_fit
from annotated_transformer.training import scale
from annotated_transformer.training.chunked_loss import chunked_loss
from annotated_transformer.training.learning import Batch
from benchmarks.common import write_result

LENGTHS = {"gpu": 15, "base": 31}  # of a typical sentence: a caption, and one of news


class _AsOnCuda(TorchFunctionMode):
    def __torch_function__(
        self, func: Callable[..., Any], types: Any, args: Any = (), kwargs: Any = None
    ) -> Any:
        kwargs = kwargs or {}
        if func is F.dropout:  # one operator there, and three on a CPU
            return torch.native_dropout(args[0], kwargs["p"], kwargs["training"])[0]
        if func is F.layer_norm:  # autocast widens its input there
            return func(args[0].float(), *args[1:], **kwargs)
        return func(*args, **kwargs)


def _in_cudas_chunks(*arguments: Any) -> torch.Tensor:
    *rest, rows = arguments
    return chunked_loss(*rest, rows * 4096 // 256)  # type: ignore[call-arg]


def count(preset: str, memory: float = 80e9) -> dict[str, Any]:
    config, recipe = settings.resolve(preset, {})
    side = Sentences.of([[4] * LENGTHS[preset]] * (recipe.batch_tokens // LENGTHS[preset]))
    with (
        mock.patch.object(scale, "training_kernel", lambda device: fused),
        mock.patch.object(scale, "chunked_loss", _in_cudas_chunks),
        _AsOnCuda(),
    ):
        model = Transformer(config)
        fit = tokens_that_fit(model, recipe, torch.bfloat16, memory)
        update = next(scale.make_updates(Pairs(side, side), recipe.batch_tokens, fit, seed=1))
        with FakeTensorMode() as fake:
            batches = [Batch(*map(fake.from_tensor, batch)) for batch in update.batches]
            learner = make_learner(Transformer(config), recipe, torch.bfloat16, "cuda")
            learner(update._replace(batches=batches), 1e-4)  # the first step also makes state
            with counting() as counts:
                learner(update._replace(batches=batches), 1e-4)
    return {
        "operators": counts.total(),
        "passes": len(batches),
        "tokens_that_fit": fit,
        "commonest": dict(counts.most_common(12)),
    }


if __name__ == "__main__":
    write_result("operators", {"presets": {preset: count(preset) for preset in LENGTHS}})
