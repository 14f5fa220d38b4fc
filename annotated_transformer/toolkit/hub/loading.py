"""Building a published model's network from its config. `FAMILIES` lists those supported."""

import os
from collections.abc import Callable
from typing import Any, TypeVar

import psutil
import torch
from torch import nn

from annotated_transformer.errors import InputError
from ..architecture.building import SkipInitialisation
from ..system.files import read_json
from . import bert, gpt2, llama, t5
from .checkpoint import Checkpoint
from .config import HubConfig
from .repository import CONFIG, Repository, is_published
from .tokenizer import Tokenizer

FAMILIES = {"gpt2": gpt2, "bert": bert, "t5": t5, "llama": llama}
GENERATION = "generation_config.json"
_CPU = torch.device("cpu")
_Model = TypeVar("_Model", bound=nn.Module)


def read_config(source: Repository) -> HubConfig:
    settings = HubConfig(read_json(source.config), f"the {CONFIG} of {source.name}")
    family = settings.values.get("model_type")
    if not isinstance(family, str) or family not in FAMILIES:
        raise settings.refuse("model_type", f"not implemented: only {', '.join(FAMILIES)}")
    settings.one_of("architectures", *([name] for name in FAMILIES[family].CLASSES))
    return settings


def is_language_model(model: object) -> bool:
    """Whether it names a GPT-2 or a Llama: on the Hub, in a folder, or as a run."""
    if not (isinstance(model, str | os.PathLike) and is_published(model)):
        return False
    return read_json(Repository(model).config).get("model_type") in ("gpt2", "llama")


def _end_tokens(settings: HubConfig, source: Repository) -> list[int]:
    """Those of `generation_config.json`, which may add the end of a turn, or else the model's."""
    default = settings.get("eos_token_id", 1 if settings.values["model_type"] == "t5" else [])
    if path := source.find(GENERATION):
        settings = HubConfig(read_json(path), f"the {GENERATION} of {source.name}")
    ends = found if isinstance(found := settings.get("eos_token_id", default), list) else [found]
    if not all(type(end) is int for end in ends):
        raise settings.refuse("eos_token_id", "not an id, nor a list of ids")
    return ends


def open_tokenizer(source: Repository, settings: HubConfig, network: Any) -> Tokenizer:
    rows = network.config.vocab_size - (settings.values["model_type"] == "t5")
    return Tokenizer(source, rows, _end_tokens(settings, source))


def build_on_meta(
    build: Callable[[HubConfig], _Model], settings: HubConfig, device: torch.device
) -> _Model:
    """Build the network on the meta device, and refuse it if its weights would not fit."""
    with torch.device("meta"), SkipInitialisation():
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


def outline(settings: HubConfig, device: torch.device = _CPU) -> Any:
    """`build_on_meta`, for whichever family the config names."""
    return build_on_meta(FAMILIES[settings.values["model_type"]].build, settings, device)


def fill(model: nn.Module, settings: HubConfig, source: Repository) -> None:
    family, file = FAMILIES[settings.values["model_type"]], Checkpoint(source)
    file.fill(model, family.weights(model, settings, file), family.UNUSED)
