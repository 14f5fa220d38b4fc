"""Running a reader's code so that it can neither spoil its inputs nor run for ever."""

import inspect
import os
import sys
import sysconfig
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from types import FrameType
from types import SimpleNamespace as Weights
from typing import Any

import psutil
import torch
from torch import Tensor

from annotated_transformer.course.exercises.grading import Answer, WrongAnswerError
from annotated_transformer.course.i18n import tr

_LIBRARIES = (
    *(sysconfig.get_path(kind) for kind in ("stdlib", "purelib")),
    *(f"{path}{os.sep}" for path in (Path(torch.__file__).parents[1], Path(__file__).parents[2])),
    "<frozen",
)
_SECONDS, _BYTES = 3, 300_000_000
_FREE_LINES = 300  # before the clock starts, so that a slow import is not taken for a loop


class EndlessError(BaseException):
    """No `Exception`, so that the reader's own `except Exception` lets it through."""


def is_readers(frame: FrameType) -> bool:
    return not frame.f_code.co_filename.startswith(_LIBRARIES)


@contextmanager
def limited() -> Iterator[None]:
    """Stop the reader's Python once it has taken too much of the processor's time, or of memory."""
    lines, began, looked, process = 0, 0.0, 0.0, psutil.Process()
    memory = process.memory_info().rss

    def each_line(frame: FrameType, event: str, _: Any) -> Any:
        nonlocal lines, began, looked
        lines, now = lines + 1, time.thread_time()
        began = began if lines > _FREE_LINES else now
        if now > looked + 0.01 and lines > 30:
            looked = now
            if now > began + _SECONDS or process.memory_info().rss > memory + _BYTES:
                raise EndlessError
        return each_line

    before = sys.gettrace()
    sys.settrace(lambda frame, *_: each_line if is_readers(frame) else None)
    try:
        yield
    finally:
        sys.settrace(before)


def copied(value: Any) -> Any:
    """A copy through which gradients still flow. Models and optimisers are not copied."""
    if isinstance(value, Tensor):
        return value.clone()
    if isinstance(value, Weights):
        return Weights(**copied(vars(value)))
    if type(value) is dict:
        return {key: copied(part) for key, part in value.items()}
    if type(value) in (list, tuple, set):
        return type(value)(map(copied, value))
    return value


def _equal(first: Any, second: Any) -> bool:
    if isinstance(first, Tensor) and isinstance(second, Tensor):
        return first.shape == second.shape and bool(first.isclose(second, 0, 0, True).all())
    if isinstance(first, Weights) and isinstance(second, Weights):
        return _equal([*vars(first).items()], [*vars(second).items()])
    if isinstance(first, list | tuple) and isinstance(second, list | tuple):
        return len(first) == len(second) and all(map(_equal, first, second))
    return first is second or (type(first) is type(second) and first == second)


class Guarded:
    """Calls `answer` on copies of its arguments, within limits, and notes which it changed."""

    def __init__(self, answer: Answer, name: str) -> None:
        self.answer, self.name = answer, name
        self.changed: list[str] = []

    def __call__(self, *given: Any) -> Any:
        try:
            names = list(inspect.signature(self.answer).bind(*given).arguments)
        except TypeError:
            raise WrongAnswerError(
                tr(
                    "the function must take {count} arguments; keep the `def` line that the "
                    "exercise gave",
                    count=len(given),
                )
            ) from None
        copies = given if self.name == "keep_checkpoint" else copied(given)  # it fills a list
        with limited():
            result = self.answer(*copies)
        for name, before, after in zip(names, given, copies, strict=False):
            if name not in self.changed and not _equal(before, after):
                if isinstance(before, Weights) or name == "table":
                    raise WrongAnswerError(
                        tr(
                            "`{name}` itself was changed, so a second call would be wrong; work "
                            "on a copy",
                            name=name,
                        )
                    )
                self.changed.append(name)
        return result
