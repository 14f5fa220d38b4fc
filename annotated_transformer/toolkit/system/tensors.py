"""Writing a safetensors file straight from the tensors' memory.

The library's `save` makes two more copies of it all. Its `save_file` makes a temporary file of its
own, which a killed run would leave behind, and which only its owner may read.
"""

import json
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import torch
from torch import Tensor

from .files import atomic

_CODES = {torch.bool: "BOOL", torch.bfloat16: "BF16"}


def bytes_of(tensor: Tensor) -> memoryview:
    return tensor.detach().cpu().reshape(-1).view(torch.uint8).numpy().data


def write_tensors(path: Path, tensors: Mapping[str, Tensor], metadata: dict[str, str]) -> None:
    names = sorted(tensors, key=lambda name: -tensors[name].element_size())  # keeps them aligned
    header, end = dict[str, Any](__metadata__=metadata), 0
    for name in names:
        dtype, start, end = tensors[name].dtype, end, end + tensors[name].nbytes
        kind = (
            "F" if dtype.is_floating_point else "C" if dtype.is_complex else "UI"[dtype.is_signed]
        )
        code = _CODES.get(dtype, f"{kind}{8 * dtype.itemsize}")
        header[name] = {"dtype": code, "shape": tensors[name].shape, "data_offsets": [start, end]}
    text = json.dumps(header).encode()
    text += b" " * (-len(text) % 8)
    with atomic(path) as file:
        file.write(len(text).to_bytes(8, "little") + text)
        for name in names:
            file.write(bytes_of(tensors[name].contiguous()))
