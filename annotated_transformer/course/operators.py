"""Counting the operators that PyTorch runs. On a GPU, nearly each of them is one launch."""

from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from torch.utils._python_dispatch import TorchDispatchMode

# Besides views, these launch nothing: they allocate, relabel, or answer from the CPU.
_FREE = {"_unsafe_view", "empty", "empty_like", "is_pinned", "promote_types", "scalar_tensor"}


class _Counting(TorchDispatchMode):
    def __init__(self) -> None:
        super().__init__()  # type: ignore[no-untyped-call]
        self.counts = Counter[str]()

    def __torch_dispatch__(self, func: Any, types: Any, args: Any = (), kwargs: Any = None) -> Any:
        name = func.overloadpacket.__name__
        if func.namespace == "aten" and not func.is_view and name not in _FREE:
            self.counts[name] += 1
        return func(*args, **(kwargs or {}))


@contextmanager
def counting() -> Iterator[Counter[str]]:
    """The calls of each operator inside the block, those of a backward pass included."""
    mode = _Counting()
    with mode:
        yield mode.counts
