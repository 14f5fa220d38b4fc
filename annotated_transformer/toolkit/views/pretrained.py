"""The attention weights of a published model."""

from itertools import islice
from typing import Any

import torch
from torch import Tensor, nn

from annotated_transformer.errors import InputError
from annotated_transformer.model.multihead import MultiHeadAttention
from annotated_transformer.today.gpt2 import likeliest
from annotated_transformer.today.t5 import T5
from annotated_transformer.training.learning import BOS, EOS
from ..pretrained import Pretrained
from .raw_weights import MAX_TOKENS, MAX_WEIGHTS, visible, within


@torch.no_grad()
def record(network: nn.Module, *inputs: Tensor) -> dict[str, Tensor]:
    """Each kind's weights for one text, as (layers, heads, queries, keys).

    Attention whose values are the identity matrix returns its weights, whatever it adds to its
    scores. So each layer is made to attend twice.
    """
    seen = []

    def listen(_: nn.Module, arguments: tuple[Any, ...]) -> tuple[Any, ...]:
        x, attend, *rest = arguments

        def twice(q: Tensor, k: Tensor, v: Tensor) -> Any:
            identity = torch.eye(k.size(-2)).to(v).expand(*k.shape[:-1], -1)
            seen.append(attend(q, k, identity)[0].float().cpu())
            return attend(q, k, v)

        return x, twice, *rest

    layers = [module for module in network.modules() if isinstance(module, MultiHeadAttention)]
    hooks = [layer.register_forward_pre_hook(listen) for layer in layers]
    try:
        network(*inputs)
    finally:
        for hook in hooks:
            hook.remove()
    if not isinstance(network, T5):
        return {"given": torch.stack(seen)}
    depth = network.config.encoder_layers
    kinds = {"encoder": seen[:depth], "decoder": seen[depth::2], "cross": seen[depth + 1 :: 2]}
    return {kind: torch.stack(found) for kind, found in kinds.items()}


def attention_of(
    model: Pretrained, text: str, answer: str | None
) -> tuple[str, list[str], list[str], dict[str, Tensor]]:
    """Run a published model. Return its answer, both sides' tokens, and its weights."""
    network, config = model.network, model.network.config
    most = min(MAX_TOKENS, int((MAX_WEIGHTS / config.encoder_layers / config.heads) ** 0.5))

    def named(ids: list[int]) -> list[str]:
        return [visible(name) for name in model.tokenizer.names(ids)]

    if not text.strip():
        raise InputError("the sentence is empty")
    source, device = within(most, model.encode(text), "the sentence"), network.output.weight.device
    if not isinstance(network, T5):
        if answer is not None:
            raise InputError(
                f"a {type(network).__name__} has one stack, so it takes no translation"
            )
        return (
            "",
            named(source),
            named(source),
            record(network, torch.tensor([source], device=device)),
        )
    if answer is None:
        target = [*islice(model.coming(source, likeliest), most - 1), EOS - 1]
    else:
        target = within(most, model.encode(answer), "the translation")
    inputs = (torch.tensor([ids], device=device) + 1 for ids in (source, [BOS - 1, *target[:-1]]))
    return model.decode(target[:-1]), named(source), named(target), record(network, *inputs)
