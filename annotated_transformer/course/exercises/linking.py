"""Making functions call one another, wherever each of them was defined."""

import inspect
from collections.abc import Mapping
from functools import update_wrapper
from types import CellType, FunctionType
from typing import Any

from torch import Tensor

from annotated_transformer.course.exercises import stand_ins
from annotated_transformer.course.exercises.grading import Answer, WrongAnswerError

STAND_INS: dict[str, Answer] = {
    name: function for name, function in vars(stand_ins).items() if name.startswith("my_")
}
CALLS = {
    "my_transformer": ["my_encode", "my_decode"],
    "my_encode": ["my_input", "my_padding_mask", "my_encoder_layer"],
    "my_decode": ["my_input", "my_padding_mask", "my_causal_mask", "my_decoder_layer"],
    "my_input": ["my_embed", "my_sinusoids"],
    "my_encoder_layer": ["my_multi_head", "my_feed_forward", "my_layer_norm"],
    "my_decoder_layer": ["my_multi_head", "my_feed_forward", "my_layer_norm"],
    "my_multi_head": ["my_split_heads", "my_masked_attention"],
}
LAYERS = {*CALLS, *(part for parts in CALLS.values() for part in parts)}  # they make the model
# `my_attention` has no mask, so the model uses `my_masked_attention` in its place.
PARTS = [name for name in STAND_INS if name != "my_attention"]


def is_stand_in(function: Answer) -> bool:
    """Whether it is the package's, under whatever name it was imported."""
    module = getattr(inspect.unwrap(function), "__module__", None) or ""
    return module.startswith("annotated_transformer.")


def wired(parts: Mapping[str, Answer]) -> dict[str, Answer]:
    """Copies of `parts`, in which each of their names means that part. The originals do not change.

    A function finds the names that it calls in its notebook or module, so each copy gets a copy of
    that. The other functions there are copied too, since a part may call a helper of the reader's.
    """
    spaces: dict[int, dict[str, Any]] = {}

    def copied(function: Answer) -> Answer:
        if not isinstance(function, FunctionType):
            return function
        home, cells = function.__globals__, function.__closure__
        inner = getattr(function, "__wrapped__", None)  # under a decorator
        if id(home) not in spaces:
            space = spaces[id(home)] = dict(home)
            for name, value in home.items():
                if isinstance(value, FunctionType) and value.__globals__ is home:
                    space[name] = copied(value)
        if inner and cells:
            cells = tuple(CellType(copied(inner)) if c.cell_contents is inner else c for c in cells)
        copy = FunctionType(
            function.__code__, spaces[id(home)], function.__name__, function.__defaults__, cells
        )
        copy.__kwdefaults__ = function.__kwdefaults__
        return update_wrapper(copy, inner) if inner else copy

    copies = {name: copied(function) for name, function in parts.items()}
    for space in spaces.values():
        space.update(copies)
    return copies


def _masked_attention(q: Tensor, k: Tensor, v: Tensor, mask: Tensor) -> Tensor:
    if mask.dim() > q.dim():
        raise WrongAnswerError(
            "the mask has an axis for the heads, and these queries have none, so the sentences "
            "get mixed; give attention all heads at once, or give a single head `mask.squeeze(1)`"
        )
    return stand_ins.my_masked_attention(q, k, v, mask)


def alone(answer: Answer) -> Answer:
    """`answer`, calling the stand-ins and not the reader's other answers, which may be wrong."""
    strict = {"my_masked_attention": _masked_attention}
    return wired(STAND_INS | strict | {answer.__name__: answer})[answer.__name__]
