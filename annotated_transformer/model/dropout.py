import torch
from torch import Tensor, nn


class ThriftyDropout(nn.Dropout):
    """Dropout that spends 16 random bits on each element, so p is rounded to 1/65536."""

    def forward(self, input: Tensor) -> Tensor:
        if not self.training or not 0 < self.p < 1 or input.device.type != "cpu":
            return super().forward(input)
        dropped = min(round(self.p * 2**16), 2**16 - 1)  # of the 65536 values
        words = torch.empty((input.numel() + 3) // 4, dtype=torch.int64).random_(-(2**63), None)
        bits = words.view(torch.int16)[: input.numel()].view(input.shape)
        keep = bits.ge_(dropped - 2**15).to(input.dtype)
        return input * keep.mul_(2**16 / (2**16 - dropped))


def use_thrifty_dropout(model: nn.Module) -> None:
    """Replace each `nn.Dropout` in `model`. Dropout has no weights, so nothing else changes."""
    for parent in list(model.modules()):
        for name, child in parent.named_children():
            if type(child) is nn.Dropout:
                setattr(parent, name, ThriftyDropout(child.p).train(child.training))
