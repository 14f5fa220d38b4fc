"""A reader's functions, joined so that each calls the others, with stand-ins in the gaps."""

import copy
from collections.abc import Mapping
from contextlib import nullcontext
from functools import lru_cache, wraps
from typing import Any

import torch
from torch import Tensor

from annotated_transformer.course.exercises.grading import Answer
from annotated_transformer.course.exercises.linking import STAND_INS, is_stand_in, wired


def _remembered(sinusoids: Answer) -> Answer:
    """Each table is worked out once, and on the CPU, since the function may be a Python loop."""

    @lru_cache(256)
    def table(length: int, d_model: int, device: torch.device) -> Any:
        with torch.device("cpu"), torch.inference_mode(False):
            return sinusoids(length, d_model).to(device)

    return lambda length, d_model: table(length, d_model, torch.empty(0).device).clone()


def _where_its_input_is(function: Answer) -> Answer:
    """The tensors that `function` makes, as with `torch.arange`, go on its input's device."""

    @wraps(function)
    def call(*args: Any, **kwargs: Any) -> Any:
        given = [x.device for x in args if isinstance(x, Tensor) and not x.is_cpu]
        with torch.device(given[0]) if given else nullcontext():
            return function(*args, **kwargs)

    return call


class Parts:
    """The functions that make a Transformer, as attributes such as `parts.my_encode`.

    Args:
        names: A file's variables. Each part that is missing from them gets the book's stand-in.
        source: That file's text.
    """

    def __init__(self, names: Mapping[str, Any], source: str = "") -> None:
        self.own = {
            name: names[name]
            for name in STAND_INS
            if name in names and not is_stand_in(names[name])
        }
        self.changed: list[str] = []  # those known to compute something else than the paper's
        self.source, given = source, STAND_INS | self.own
        self._link(given | {"my_sinusoids": _remembered(given["my_sinusoids"])})

    def _link(self, functions: dict[str, Answer]) -> None:
        self._given, self._linked = functions, wired(functions)

    def __getattr__(self, name: str) -> Answer:
        if name not in STAND_INS:
            raise AttributeError(f"there is no part called {name!r}; they are {list(STAND_INS)}")
        return _where_its_input_is(self._linked[name])

    def replace(self, **functions: Answer) -> "Parts":
        """A copy in which `functions` take the places of the parts of those names."""
        for name in functions:
            getattr(self, name)
        changed = copy.copy(self)
        Parts._link(changed, self._given | functions)
        return changed
