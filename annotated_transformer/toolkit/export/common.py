"""What the exporters share."""

import torch
from torch import Tensor

from annotated_transformer.data.subwords import UNK
from annotated_transformer.errors import InputError
from annotated_transformer.model.encoder import ModelConfig
from annotated_transformer.model.masks import PAD
from annotated_transformer.training.learning import BOS

POSITIONS = 2048  # the longest source that the package takes, twice over


def refuse(target: str, setting: str, why: str) -> InputError:
    return InputError(f"a model with {setting} cannot be exported to {target}: {why}")


def check_head_sizes(config: ModelConfig, target: str) -> None:
    d_k, d_v = config.head_sizes()
    if not d_k == d_v == config.d_model / config.heads:
        raise refuse(target, f"d_k={d_k} and d_v={d_v}", "there, both are d_model / heads")


def output_bias(vocab_size: int) -> Tensor:
    """A bias on the logits that rules out the tokens which our search never writes."""
    bias = torch.zeros(vocab_size)
    bias[[PAD, BOS, UNK]] = -1e4  # finite in float16 too
    return bias
