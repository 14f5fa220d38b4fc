"""A published model's tensors, read one at a time, so that memory holds the model only once."""

import re
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import safetensors
import torch
from torch import Tensor, nn

from annotated_transformer.errors import InputError
from ..system.files import read_json
from .repository import Repository

Named = Iterator[tuple[str, Tensor]]  # weights, under the names that our layers give them
WEIGHTS = "model.safetensors"


def files_of(source: Repository) -> list[Path]:
    if whole := source.find(WEIGHTS):
        return [whole]
    if source.is_run:
        raise InputError(f"{source.name} has not saved a model yet: let it train further")
    if not (index := source.find(f"{WEIGHTS}.index.json")):
        raise source.lacks(WEIGHTS, ". No other format is read, since a pickle can run code")
    shards = read_json(index).get("weight_map")
    if not isinstance(shards, dict) or not all(
        re.fullmatch(r"[\w.-]+\.safetensors", str(name)) for name in shards.values()
    ):
        raise InputError(f"{index} is damaged: its weight_map must name safetensors files")
    return [source.file(name) for name in sorted(set(shards.values()))]


@contextmanager
def _opened(path: Path) -> Iterator[Any]:
    try:
        with safetensors.safe_open(path, "pt") as file:
            yield file
    except (OSError, safetensors.SafetensorError) as error:
        raise InputError(f"{path} is missing or damaged: {error}") from error


def _names(path: Path) -> list[str]:
    with _opened(path) as file:
        return list(file.keys())


def _read(path: Path, name: str) -> Tensor:
    """A copy: the file is mapped only for this one tensor, and may change afterwards."""
    with _opened(path) as file:
        tensor: Tensor = file.get_tensor(name)
    if tensor.dtype not in (torch.float64, torch.float32, torch.float16, torch.bfloat16):
        raise InputError(f"{path} holds {name} as {tensor.dtype}, which is not implemented")
    tensor = tensor.to(torch.float32, copy=True)
    if not tensor.sum().isfinite():
        raise InputError(f"{path} is damaged: {name} holds a value that is not a finite number")
    return tensor


def read_all(path: Path) -> dict[str, Tensor]:
    return {name: _read(path, name) for name in _names(path)}


def _plain(name: str) -> str:
    """Without what depends on the class, or the year, that saved it."""
    name = re.sub(r"^(transformer|bert|model)\.", "", name)
    return name.replace("Norm.gamma", "Norm.weight").replace("Norm.beta", "Norm.bias")


class Checkpoint:
    def __init__(self, source: Repository) -> None:
        self.name, files = source.name, files_of(source)
        self._left = {_plain(name): (path, name) for path in files for name in _names(path)}

    def __contains__(self, name: str) -> bool:
        return name in self._left

    def take(self, name: str) -> Tensor:
        if name not in self._left:
            raise InputError(
                f"{self.name} lacks the weight {name}, which its config.json calls for"
            )
        return _read(*self._left.pop(name))

    def renamed(self, ours: str, theirs: str, parts: dict[str, str], bias: bool = False) -> Named:
        """`parts` maps the names of our modules under `ours` to theirs under `theirs`."""
        for part, their_part in parts.items():
            for kind in ("weight", "bias")[: 1 + bias]:
                yield f"{ours}{part}.{kind}", self.take(f"{theirs}{their_part}.{kind}")

    def output(self, name: str, tied: bool, embedding: Tensor) -> Tensor:
        """The matrix that scores the tokens. A file may repeat it although it is tied."""
        if tied and name not in self:
            return embedding
        own = self.take(name)
        return embedding if own.equal(embedding) else own

    def fill(self, model: nn.Module, weights: Iterable[tuple[str, Tensor]], unused: str) -> None:
        """Any tensor that is left over must match the pattern `unused`."""
        try:
            assign(model, weights)
        except (RuntimeError, ValueError, IndexError) as error:
            raise InputError(
                f"the weights of {self.name} do not fit its config.json: "
                f"{' '.join(str(error).split()):.300}"
            ) from error
        if extra := [name for name in self._left if not re.fullmatch(unused, name)]:
            raise InputError(f"{self.name} has a weight, {extra[0]:.80}, that our layers lack")


def assign(model: nn.Module, weights: Iterable[tuple[str, Tensor]]) -> None:
    """Give a model that was built without memory these very tensors. One given twice is tied."""
    named = dict(weights)
    parameters = {id(tensor): nn.Parameter(tensor, False) for tensor in named.values()}
    model.requires_grad_(False).eval()
    model.load_state_dict({name: parameters[id(t)] for name, t in named.items()}, assign=True)
