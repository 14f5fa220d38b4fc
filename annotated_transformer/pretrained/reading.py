"""From a published model's files to a network, refusing what it can before any weight comes."""

from collections.abc import Callable
from typing import Any, TypeVar

import psutil
import torch
from torch import nn
from torch.overrides import TorchFunctionMode

from annotated_transformer.errors import InputError
from annotated_transformer.pretrained import bert, gpt2, llama, t5
from annotated_transformer.pretrained.checkpoint import Checkpoint
from annotated_transformer.pretrained.config import Settings
from annotated_transformer.pretrained.source import CONFIG, Source
from annotated_transformer.system.files import read_json

FAMILIES = {"gpt2": gpt2, "bert": bert, "t5": t5, "llama": llama}
_GENERATION = "generation_config.json"
_Model = TypeVar("_Model", bound=nn.Module)


class _Undrawn(TorchFunctionMode):
    """Arithmetic on tensors without memory would import PyTorch's compiler: seconds, and 100 MB."""

    def __torch_function__(
        self, func: Callable[..., Any], types: Any, args: Any = (), kwargs: Any = None
    ) -> Any:
        if func in (nn.init.normal_, nn.init.uniform_, nn.init.kaiming_uniform_):
            return args[0] if args else kwargs["tensor"]
        if func is torch.randn:
            return torch.empty(*args)
        if func in (torch.Tensor.mul, torch.Tensor.div) and args[0].is_meta:
            return args[0]
        return func(*args, **kwargs or {})


def settings_of(source: Source) -> Settings:
    settings = Settings(read_json(source.config), f"the {CONFIG} of {source.name}")
    family = settings.values.get("model_type")
    if not isinstance(family, str) or family not in FAMILIES:
        raise settings.refuse("model_type", f"not implemented: only {', '.join(FAMILIES)}")
    settings.one_of("architectures", *([name] for name in FAMILIES[family].CLASSES))
    return settings


def end_tokens(settings: Settings, source: Source) -> list[int]:
    """Those of `generation_config.json`, which may add the end of a turn, or else the model's."""
    default = settings.get("eos_token_id", 1 if settings.values["model_type"] == "t5" else [])
    if path := source.find(_GENERATION):
        settings = Settings(read_json(path), f"the {_GENERATION} of {source.name}")
    ends = found if isinstance(found := settings.get("eos_token_id", default), list) else [found]
    if not all(type(end) is int for end in ends):
        raise settings.refuse("eos_token_id", "not an id, nor a list of ids")
    return ends


def outline(
    build: Callable[[Settings], _Model], settings: Settings, device: torch.device
) -> _Model:
    """The network with no memory behind its weights, if there is room for them."""
    with torch.device("meta"), _Undrawn():
        model = build(settings)
    settings.finish()
    sizes = [weight.numel() for weight in model.parameters()]
    needed = 4 * (sum(sizes) + 2 * max(sizes))  # the largest as it is read, and an untied output
    free = psutil.virtual_memory().available
    if device.type == "cuda":
        free = min(free, torch.cuda.mem_get_info(device)[0])
    if needed > free:
        raise InputError(
            f"{settings.place} describes {sum(sizes):,} weights, which do not fit in memory: they "
            f"need {needed / 1e9:,.1f} GB, and {free / 1e9:,.1f} GB are free"
        )
    return model


def fill(model: nn.Module, settings: Settings, source: Source) -> None:
    family, file = FAMILIES[settings.values["model_type"]], Checkpoint(source)
    file.fill(model, family.weights(model, settings, file), family.UNUSED)
