"""Watching the operators that PyTorch runs: their number, their time and their memory."""

import weakref
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

import torch
from torch import Tensor
from torch.utils._python_dispatch import TorchDispatchMode
from torch.utils._pytree import tree_leaves

# Besides views, these launch nothing: they allocate, relabel, or answer from the CPU.
_FREE = {"_unsafe_view", "empty", "empty_like", "is_pinned", "promote_types", "scalar_tensor"}


class _Around(TorchDispatchMode):
    """Hand each operator, with its arguments, to `run`."""

    def __init__(self, run: Callable[..., Any]) -> None:
        super().__init__()  # type: ignore[no-untyped-call]
        self.run = run

    def __torch_dispatch__(self, func: Any, types: Any, args: Any = (), kwargs: Any = None) -> Any:
        return self.run(func, args, kwargs or {})


@contextmanager
def counting(clock: Callable[[], float] | None = None) -> Iterator[Counter[str]]:
    """The calls of each operator in the block, backward ones too. With a `clock`, their time."""
    counts: Any = Counter()

    def run(func: Any, args: Any, kwargs: Any) -> Any:
        name, began, result = func.overloadpacket.__name__, clock and clock(), func(*args, **kwargs)
        if func.namespace == "aten" and not func.is_view and name not in _FREE:
            counts[name] += clock() - (began or 0) if clock else 1
        return result

    with _Around(run):
        yield counts


def _storages(values: Any) -> dict[int, torch.UntypedStorage]:
    found = (x.untyped_storage() for x in tree_leaves(values) if isinstance(x, Tensor))
    return {id(storage): storage for storage in found}


def peak_megabytes(call: Callable[[], object]) -> float:
    """The most memory held at one moment by the tensors that `call` makes."""
    alive, peak = dict[int, int](), 0

    def run(func: Any, args: Any, kwargs: Any) -> Any:
        nonlocal peak
        given, result = _storages((args, kwargs)), func(*args, **kwargs)
        for key, storage in _storages(result).items():
            if key not in given and key not in alive:
                alive[key] = storage.nbytes()
                weakref.finalize(storage, alive.pop, key)
        peak = max(peak, sum(alive.values()))
        return result

    with _Around(run):
        call()
    return peak / 1e6


def kept_megabytes(model: torch.nn.Module, call: Callable[[], object]) -> float:
    """The memory of what autograd saves during `call`, less the weights of `model`."""
    saved: list[Tensor] = []
    with torch.autograd.graph.saved_tensors_hooks(saved.append, lambda nothing: nothing):
        call()
    kept, weights = _storages(saved), _storages([*model.parameters()])
    return sum(kept[key].nbytes() for key in kept.keys() - weights.keys()) / 1e6
