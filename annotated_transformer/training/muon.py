import math
from collections.abc import Iterable
from typing import Any

import torch
from torch import Tensor, nn

from annotated_transformer.training.learning import paper_adam


def orthogonalise(x: Tensor, steps: int = 5) -> Tensor:
    """Move the singular values of each matrix in `x` (matrices, rows, columns) close to 1."""
    if x.size(1) > x.size(2):
        return orthogonalise(x.mT.contiguous(), steps).mT
    x = x / x.norm(dim=(1, 2), keepdim=True).clamp(min=1e-7)
    for _ in range(steps):
        gram = x @ x.mT
        polynomial = torch.baddbmm(gram, gram, gram, beta=-4.7750, alpha=2.0315)
        x = torch.baddbmm(x, polynomial, x, beta=3.4445)
    return x


class Muon(torch.optim.Optimizer):
    """Nesterov momentum, orthogonalised. Matrices of one shape are worked on together."""

    def __init__(
        self, matrices: Iterable[Tensor], lr: float, weight_decay: float, dtype: torch.dtype
    ) -> None:
        by_shape: dict[torch.Size, list[Tensor]] = {}
        for matrix in matrices:
            by_shape.setdefault(matrix.shape, []).append(matrix)
        groups = [{"params": group} for group in by_shape.values()]
        super().__init__(groups, {"lr": lr, "weight_decay": weight_decay})
        self.dtype = dtype

    @torch.no_grad()
    def step(self, closure: Any = None) -> Any:
        for group in self.param_groups:
            matrices, lr = group["params"], group["lr"]
            gradient = torch.stack([matrix.grad for matrix in matrices])
            state = self.state[matrices[0]]
            if not state:
                state["momentum"] = torch.zeros_like(gradient)
            state["momentum"].lerp_(gradient, 0.05)
            direction = orthogonalise(gradient.lerp_(state["momentum"], 0.95).to(self.dtype))
            size = 0.2 * math.sqrt(max(matrices[0].shape))  # as large as a typical step of Adam
            for matrix, change in zip(matrices, direction.contiguous().to(gradient.dtype)):
                matrix.mul_(1 - lr * group["weight_decay"]).add_(change, alpha=-lr * size)


def muon_and_adam(
    model: nn.Module, weight_decay: float, dtype: torch.dtype, fused: bool | None = None
) -> list[torch.optim.Optimizer]:
    """Muon for the layers' matrices; Adam for the embedding, the biases and the norms."""
    matrices = [module.weight for module in model.modules() if isinstance(module, nn.Linear)]
    taken = set(matrices)
    rest = [parameter for parameter in model.parameters() if parameter not in taken]
    return [Muon(matrices, 1e-3, weight_decay, dtype), paper_adam(rest, fused)]
