from collections.abc import Callable
from typing import Any

import torch
from torch import Tensor

from annotated_transformer.training.precision import narrow

Criterion = Callable[
    [Tensor, Tensor], tuple[Tensor, Tensor]
]  # (logits, labels) -> (loss, gradient)


def smoothed_criterion(smoothing: float) -> Criterion:
    """The summed label-smoothed loss, and its gradient p - q. It overwrites the logits."""

    def criterion(logits: Tensor, labels: Tensor) -> tuple[Tensor, Tensor]:
        wide = torch.promote_types(logits.dtype, torch.float32)
        gold = ..., torch.arange(len(labels), device=labels.device), labels
        vocab_size = logits.size(-1)
        lead = logits[gold].to(wide) - logits.sum(dim=-1).to(wide) / vocab_size
        p = torch.softmax(logits, dim=-1, out=logits)
        p_gold = p[gold].to(wide)
        loss = smoothing * lead - p_gold.clamp(min=torch.finfo(wide).tiny).log()
        gradient = p.sub_(smoothing / vocab_size)
        gradient[gold] = (p_gold - smoothing / vocab_size - (1 - smoothing)).to(p.dtype)
        return loss.sum(), gradient

    return criterion


class _ChunkedLoss(torch.autograd.Function):
    @staticmethod
    def forward(
        ctx: Any, hidden: Tensor, weight: Tensor, labels: Tensor, criterion: Criterion, rows: int
    ) -> Tensor:
        w = weight.to(hidden.dtype)
        d_weight = torch.zeros_like(weight)
        losses, d_hidden = [], []
        for h, chunk_labels in zip(hidden.split(rows, dim=-2), labels.split(rows), strict=True):
            flat = h.flatten(0, -2)
            logits = (flat @ w.T).view(*h.shape[:-1], len(w))
            if logits.dtype == torch.float16:  # its range is too narrow for probabilities
                logits = logits.float()
            loss, d_logits = criterion(logits, chunk_labels)
            d_logits = d_logits.to(hidden.dtype).flatten(0, -2)
            losses.append(loss)
            d_hidden.append((d_logits @ w).view(h.shape))
            d_weight += d_logits.T @ flat
        ctx.save_for_backward(torch.cat(d_hidden, dim=-2), d_weight)
        return torch.stack(losses).sum()

    @staticmethod
    def backward(ctx: Any, *outer: Tensor) -> tuple[Tensor | None, ...]:
        d_hidden, d_weight = ctx.saved_tensors
        return d_hidden.to(outer[0].dtype) * outer[0], d_weight * outer[0], None, None, None


def chunked_loss(
    hidden: Tensor, weight: Tensor, labels: Tensor, criterion: Criterion, rows: int = 256
) -> Tensor:
    """The loss of the logits `hidden @ weight.T`, of which only `rows` tokens exist at a time."""
    return _ChunkedLoss.apply(narrow(hidden), weight, labels, criterion, rows)
