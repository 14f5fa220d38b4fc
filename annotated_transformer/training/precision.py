import torch
from torch import Tensor

from annotated_transformer.model.transformer import Transformer


def choose_precision(device: torch.device) -> torch.dtype:
    """The narrowest format in which `device` multiplies matrices with hardware made for it."""
    if device.type == "cuda":
        # Not is_bf16_supported(): it answers True on a T4, where bfloat16 is slowly emulated.
        major, _ = torch.cuda.get_device_capability(device)
        return torch.bfloat16 if major >= 8 else torch.float16
    if device.type == "cpu":
        features = torch.cpu.get_capabilities()
        native = any(features.get(name) for name in ("avx512_bf16", "amx_bf16", "bf16"))
        if (
            native
            and torch.backends.mkldnn.is_available()
            and torch.ops.mkldnn._is_mkldnn_bf16_supported()
        ):
            return torch.bfloat16
    return torch.float32


def narrow(x: Tensor) -> Tensor:
    """`x` in autocast's format, if autocast is on."""
    device = x.device.type
    if torch.amp.is_autocast_available(device) and torch.is_autocast_enabled(device):
        return x.to(torch.get_autocast_dtype(device))
    return x


def use_narrow_stream(model: Transformer) -> None:
    """Under autocast, let the vectors that pass from layer to layer be narrow too."""
    model.embedding.register_forward_hook(lambda module, inputs, output: narrow(output))
