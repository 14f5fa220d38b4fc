from collections.abc import Callable

import torch
from torch import Tensor

from annotated_transformer.model.attention import attention

PAD = 0


def padding_mask(ids: Tensor) -> Tensor:
    """True at the real tokens of `ids` (batch, keys), shaped (batch, 1, 1, keys)."""
    return (ids != PAD)[:, None, None, :]


def causal_mask(length: int, device: torch.device | None = None) -> Tensor:
    """True where the key's position is not after the query's, shaped (length, length)."""
    position = torch.arange(length, device=device)
    return position[None, :] <= position[:, None]


def target_mask(ids: Tensor) -> Tensor:
    """Both rules at once, shaped (batch, 1, tgt, tgt)."""
    return padding_mask(ids) & causal_mask(ids.size(1), ids.device)


Attend = Callable[[Tensor, Tensor, Tensor], Tensor]  # (q, k, v) -> output; it owns its mask
Kernel = Callable[[Tensor], Attend]  # mask -> a way to attend under that mask


def literal(mask: Tensor) -> Attend:
    """Equation 1 as written, bound to `mask`."""
    return lambda q, k, v: attention(q, k, v, mask)
