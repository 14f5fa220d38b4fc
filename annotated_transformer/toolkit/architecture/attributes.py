"""What a model holds outside its `state_dict`: in plain attributes, lists, hooks and closures."""

import copy
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from types import CellType, FunctionType, ModuleType
from typing import Any, TypeVar

import numpy as np
import torch
from torch import Tensor, nn

_Model = TypeVar("_Model", bound=nn.Module)
_REGISTERED = ("_parameters", "_buffers", "_modules", "training")
_DEPTH = 4  # an attribute may lead to a logger or a tokenizer, and from there to everything


def _parts(value: Any) -> Iterable[tuple[str, Any]]:
    if isinstance(value, nn.Module):
        return [(f".{name}", v) for name, v in value.state_dict(keep_vars=True).items()]
    if isinstance(value, Mapping):
        return [(f"[{key!r}]", v) for key, v in value.items()]
    if isinstance(value, list | tuple | set):
        return [(f"[{i}]", v) for i, v in enumerate(value)]
    if isinstance(value, FunctionType):
        parts = [(f".defaults[{i}]", v) for i, v in enumerate(value.__defaults__ or ())]
        for name, cell in zip(value.__code__.co_freevars, value.__closure__ or (), strict=True):
            with suppress(ValueError):  # a variable that has no value yet
                parts.append((f".{name}", cell.cell_contents))
        return parts
    if isinstance(value, Tensor | type | ModuleType):
        return []
    return [(f".{name}", v) for name, v in getattr(value, "__dict__", {}).items()]


def unsaved_attributes(model: nn.Module) -> dict[str, Any]:
    """Each value that saving leaves out, under a path such as `encoder.extra[0].weight`."""
    saved, seen = model.state_dict().keys(), {id(module) for module in model.modules()}

    def walk(path: str, value: Any, depth: int) -> Iterator[tuple[str, Any]]:
        yield path, value
        if depth < _DEPTH and id(value) not in seen:
            seen.add(id(value))
            for step, part in _parts(value):
                yield from walk(path + step, part, depth + 1)

    found = {name: buffer for name, buffer in model.named_buffers() if name not in saved}
    for place, module in model.named_modules():
        for name, value in vars(module).items():
            if name not in _REGISTERED:
                found.update(walk(f"{place}.{name}".lstrip("."), value, 0))
    return found


def _same(first: Any, second: Any) -> bool:
    if isinstance(first, Tensor | np.ndarray) and isinstance(second, Tensor | np.ndarray):
        a, b = (torch.as_tensor(x).detach().cpu() for x in (first, second))
        return a.shape == b.shape and a.allclose(b.to(a.dtype), 1e-2, 1e-5, equal_nan=True)
    if any(isinstance(x, int | float | str | Tensor) for x in (first, second)):
        return type(first) is type(second) and first == second
    return True  # a container is compared part by part


def differences(first: nn.Module, second: nn.Module) -> list[str]:
    """The paths of the unsaved numbers and tensors that differ between two models."""
    a, b = unsaved_attributes(first), unsaved_attributes(second)
    return [path for path in a if not _same(a[path], b.get(path))]


def listed(names: list[str]) -> str:
    return ", ".join(names[:3]) + ", ..." * (len(names) > 3)


def copy_of(model: _Model) -> _Model:
    """A deep copy whose hooks and lambdas refer to the copy, and not to `model`."""
    held, memo = unsaved_attributes(model).values(), dict[int, Any]()
    for value in held:
        if isinstance(value, Tensor) and not value.is_leaf:  # deepcopy refuses these
            memo[id(value)] = value.detach().clone()
        elif isinstance(value, ModuleType):
            memo[id(value)] = value
    functions = [value for value in held if isinstance(value, FunctionType)]
    for old in functions:
        cells = tuple(CellType() for _ in old.__closure__ or ())
        memo[id(old)] = FunctionType(old.__code__, old.__globals__, old.__name__, None, cells)
    copied = copy.deepcopy(model, memo)
    for old in functions:
        new = memo[id(old)]
        new.__defaults__, new.__kwdefaults__ = (
            copy.deepcopy(values, memo) for values in (old.__defaults__, old.__kwdefaults__)
        )
        for cell, source in zip(new.__closure__ or (), old.__closure__ or (), strict=True):
            with suppress(ValueError):
                cell.cell_contents = copy.deepcopy(source.cell_contents, memo)
    return copied
