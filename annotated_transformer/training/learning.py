from collections.abc import Iterable
from typing import NamedTuple

import torch
from torch import Tensor

from annotated_transformer.model.masks import PAD

BOS, EOS = 1, 2


class Batch(NamedTuple):
    """Sentence pairs, ready for the model and the loss."""

    source: Tensor  # (batch, src)
    target: Tensor  # (batch, tgt): what the decoder reads
    places: Tensor  # (tokens,): the places in batch * tgt that are not padding
    labels: Tensor  # (tokens,): what the decoder should write at those places


def make_batch(source: Tensor, translation: Tensor) -> Batch:
    """Shift the translation one place right. The rows of both end in EOS, then padding."""
    shifted = torch.cat([torch.full_like(translation[:, :1], BOS), translation[:, :-1]], dim=1)
    real = translation != PAD
    places = real.flatten().nonzero()[:, 0]
    return Batch(source, shifted.where(real, PAD), places, translation.flatten()[places])


def smoothed_loss(logits: Tensor, labels: Tensor, smoothing: float) -> Tensor:
    """Cross-entropy with smoothed labels, summed over the labels that are not padding."""
    log_p = logits.log_softmax(dim=-1, dtype=torch.promote_types(logits.dtype, torch.float32))
    log_gold = log_p.gather(-1, labels[..., None])[..., 0]
    loss = -(1 - smoothing) * log_gold - smoothing * log_p.mean(dim=-1)
    return loss.where(labels != PAD, 0).sum()


def paper_rate(step: int, d_model: int, warmup: int) -> float:
    """Equation 3. Steps count from 1."""
    return float(d_model**-0.5 * min(step**-0.5, step * warmup**-1.5))


def paper_adam(parameters: Iterable[Tensor], fused: bool | None = None) -> torch.optim.Adam:
    """Adam as in §5.3. The loop sets the learning rate before each step."""
    return torch.optim.Adam(parameters, betas=(0.9, 0.98), eps=1e-9, fused=fused)
