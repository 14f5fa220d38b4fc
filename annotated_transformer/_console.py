"""Notes and progress bars. They go to standard error, so that results can be piped."""

import os
import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any

from tqdm import tqdm

_QUIET = ContextVar("quiet", default=False)


@contextmanager
def quiet() -> Iterator[None]:
    """Show no notes, bars or live plots."""
    token = _QUIET.set(True)
    try:
        yield
    finally:
        _QUIET.reset(token)


def _speaks() -> bool:
    return os.environ.get("RANK", "0") == "0" and not _QUIET.get()


def in_notebook() -> bool:
    shell = sys.modules["IPython"].get_ipython() if "IPython" in sys.modules else None
    return hasattr(shell, "kernel") and _speaks()


def note(message: str) -> None:
    """Print without breaking a progress bar. Under torchrun, only the first process speaks."""
    if _speaks():
        tqdm.write(message, file=sys.stderr)


def progress_bar(
    title: str, total: float | None, unit: str, items: Iterable[Any] | None = None, **options: Any
) -> "tqdm[Any]":
    """A bar that redraws often on a screen, and seldom in a log file."""
    watched = sys.stderr.isatty() or in_notebook()
    defaults: dict[str, Any] = {
        "iterable": items,
        "desc": title,
        "total": total,
        "unit": unit,
        "unit_scale": True,
        "leave": False,
        "delay": 1,
        "mininterval": 0.5 if watched else 10,
        "disable": not _speaks(),
    }
    return tqdm(**defaults | options)
