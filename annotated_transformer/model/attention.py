import math

import torch
from torch import Tensor


def check_mask(mask: Tensor) -> Tensor:
    """Return `mask` if it is boolean. A mask of numbers could mean two opposite things."""
    if mask.dtype != torch.bool:
        raise TypeError(f"a mask is boolean, True where attention is allowed; got {mask.dtype}")
    return mask


def attention_weights(q: Tensor, k: Tensor, mask: Tensor | None = None) -> Tensor:
    """softmax(QKᵀ/√d_k), shaped (..., queries, keys). Where `mask` is False the weight is 0."""
    d_k = q.size(-1)
    scores = (q / math.sqrt(d_k)) @ k.mT
    if mask is None:
        return scores.softmax(dim=-1)
    scores = scores.masked_fill(~check_mask(mask), torch.finfo(scores.dtype).min)
    return scores.softmax(dim=-1) * mask


def attention(q: Tensor, k: Tensor, v: Tensor, mask: Tensor | None = None) -> Tensor:
    """Equation 1: for each query, a weighted average of the values, (..., queries, d_v)."""
    return attention_weights(q, k, mask) @ v
