"""Notes and progress bars.

They go to standard error, so that results can be piped. A notebook paints that red, as it does a
failure, so there they go to standard output, or to the display of the run.
"""

import io
import os
import sys
from collections.abc import Iterable
from contextlib import AbstractContextManager
from contextvars import ContextVar
from typing import Any, Protocol, TextIO

from tqdm import tqdm

from annotated_transformer.errors import printable
from .files import setting


class Screen(Protocol):
    def note(self, message: str) -> None: ...

    def status(self, message: str) -> None: ...


_QUIET = ContextVar("quiet", default=False)
SCREEN = ContextVar[Screen | None]("screen", default=None)  # it takes the notes and the bars


class _StatusLine(io.StringIO):
    def __init__(self, screen: Screen) -> None:
        super().__init__()
        self.screen = screen

    def write(self, text: str) -> int:
        self.screen.status(text.strip())
        return len(text)


def quiet() -> AbstractContextManager[None]:
    """Show no notes, bars or live plots."""
    return setting(_QUIET, True)


def _speaks() -> bool:
    return os.environ.get("RANK", "0") == "0" and not _QUIET.get()


def in_notebook() -> bool:
    shell = sys.modules["IPython"].get_ipython() if "IPython" in sys.modules else None
    return hasattr(shell, "kernel") and _speaks()


def _stream() -> TextIO:
    return sys.stdout if in_notebook() else sys.stderr


def note(message: str) -> None:
    """Print without breaking a progress bar. Under torchrun, only the first process speaks."""
    message = printable(message)
    if screen := SCREEN.get():
        screen.note(message)
    elif _speaks():
        tqdm.write(message, file=_stream())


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
        "file": _stream(),
    }
    if screen := SCREEN.get():
        defaults |= {"file": _StatusLine(screen), "bar_format": "{desc}: {n_fmt}/{total_fmt}{unit}"}
    hidden = options.get("disable") or not _speaks()
    chosen: dict[str, Any] = defaults | options | {"disable": hidden}
    return tqdm(**chosen)
