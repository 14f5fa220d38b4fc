"""Checking attention weights and tokens that the user gives directly."""

from collections.abc import Iterable
from typing import Any

import torch
from torch import Tensor

from annotated_transformer.errors import InputError

MAX_TOKENS = 128  # on each side: the page grows with the square of this
_MAX_HEADS, MAX_WEIGHTS = 128, 8_000_000


def visible(token: str) -> str:
    return "".join(c if c.isprintable() else ascii(c)[1:-1] for c in token)


def within(most: int, ids: list[int], place: str) -> list[int]:
    """Return `ids`, or refuse them if the view cannot show so many."""
    if len(ids) > most:
        raise InputError(f"{place} has {len(ids)} tokens, and the view shows at most {most}")
    return ids


def _tensor(weights: Any) -> Tensor:
    try:
        if isinstance(weights, list | tuple) and all(isinstance(w, Tensor) for w in weights):
            weights = torch.stack(list(weights))
        tensor = torch.as_tensor(weights).detach()
    except (TypeError, ValueError, RuntimeError) as error:
        raise InputError(
            "show_attention takes a Translator first, which Translator.load opens, or else "
            f"attention weights of one shape ({error})"
        ) from error
    if tensor.dim() == 5 and tensor.size(1) == 1:  # layers of a batch that holds one sentence
        return tensor[:, 0]
    if not 2 <= tensor.dim() <= 4 or not tensor.numel():
        raise InputError(
            f"the weights have the shape {tuple(tensor.shape)}: give those of one sentence, as "
            "(queries, keys), (heads, queries, keys) or (layers, heads, queries, keys)"
        )
    return tensor[(None,) * (4 - tensor.dim())]


def _tokens(tokens: object, count: int, side: str) -> list[str]:
    if isinstance(tokens, str | bytes) or not isinstance(tokens, Iterable):
        raise InputError(f'with weights, give the {side} as a list of tokens, such as ["a", "dog"]')
    names = [visible(str(token)) for token in tokens]
    if len(names) != count:
        raise InputError(
            f"the weights have {count} {side}, but there are {len(names)} tokens for them. Give "
            "the weights, then the queries' tokens, then the keys' if they are others"
        )
    return names


def plain_weights(
    weights: Any, queries: object, keys: object
) -> tuple[Tensor, list[str], list[str]]:
    """As (layers, heads, queries, keys), with a name for each query and each key."""
    tensor = _tensor(weights)
    if (
        max(tensor.shape[2:]) > MAX_TOKENS
        or tensor.size(1) > _MAX_HEADS
        or tensor.numel() > MAX_WEIGHTS
    ):
        raise InputError(
            f"the weights have the shape {tuple(tensor.shape)}, and the view shows at most "
            f"{MAX_TOKENS} tokens a side, {_MAX_HEADS} heads and {MAX_WEIGHTS:,} weights"
        )
    tensor = tensor.to("cpu", torch.float32, copy=True)
    if not ((tensor >= 0) & (tensor <= 1.01)).all():  # 16-bit formats round
        raise InputError(
            f"weights lie from 0 to 1, and these go from {tensor.min():.3g} to {tensor.max():.3g}: "
            "take them after the softmax, and with dropout off"
        )
    names = _tokens(queries, tensor.size(2), "queries")
    return tensor, names, _tokens(names if keys is None else keys, tensor.size(3), "keys")
