import math

import torch
from torch import Tensor
from torch.nn import functional as F

from annotated_transformer.model.attention import check_mask
from annotated_transformer.model.masks import Attend, Kernel


def fused(mask: Tensor) -> Attend:
    """Equation 1 in one call, which never stores the weights."""
    sees_any = check_mask(mask).any(dim=-1, keepdim=True)
    safe = mask | ~sees_any  # what an empty row gives differs between PyTorch's backends
    return lambda q, k, v: F.scaled_dot_product_attention(q, k, v, safe) * sees_any


def products(mask: Tensor) -> Attend:
    """Equation 1 as two matrix products around a float32 softmax of at least 16 columns."""
    keys = mask.size(-1)
    allowed = F.pad(check_mask(mask), (0, max(0, 16 - keys))).float()
    bias = (allowed - 1) * 1e30
    sees_any = allowed.amax(dim=-1, keepdim=True)

    def attend(q: Tensor, k: Tensor, v: Tensor) -> Tensor:
        scores = q.contiguous() @ k.contiguous().mT
        if keys < 16:
            scores = F.pad(scores, (0, 16 - keys))
        weights = torch.add(bias, scores, alpha=1 / math.sqrt(q.size(-1))).softmax(dim=-1)
        return (weights * sees_any).to(v.dtype)[..., :keys] @ v

    return attend


def training_kernel(device: torch.device) -> Kernel:
    """The faster of the two for training on sentences."""
    return products if device.type == "cpu" else fused
