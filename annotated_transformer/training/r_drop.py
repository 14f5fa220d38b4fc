import torch
from torch import Tensor

from annotated_transformer.training.chunked_loss import Criterion, smoothed_criterion


def r_drop_criterion(smoothing: float, strength: float) -> Criterion:
    """For logits (2, tokens, vocab): both passes' losses, plus `strength` * Σ (p - p')(z - z')."""
    smoothed = smoothed_criterion(smoothing)

    def criterion(logits: Tensor, labels: Tensor) -> tuple[Tensor, Tensor]:
        gap = logits[0] - logits[1]
        p = logits.softmax(dim=-1)
        loss, gradient = smoothed(logits, labels)
        pull = p * gap
        mean_gap = pull.sum(dim=-1, keepdim=True)
        pull.addcmul_(p, mean_gap, value=-1).add_(p[0] - p[1])
        gradient[0].add_(pull[0], alpha=strength)
        gradient[1].sub_(pull[1], alpha=strength)
        return loss + strength * (mean_gap[0].to(loss.dtype) - mean_gap[1]).sum(), gradient

    return criterion
