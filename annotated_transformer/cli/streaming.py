"""Reading input as it arrives, so that a file goes in large batches and a typed line at once."""

import io
import queue
import sys
import threading
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack
from pathlib import Path
from typing import TypeVar

from annotated_transformer.errors import InputError
from annotated_transformer.toolkit.corpus.encodings import decode_lines
from annotated_transformer.toolkit.corpus.file import File

_Item = TypeVar("_Item")

_FIRST, _LARGEST = 16, 2000  # sentences. Batches double, so that the first lines come out soon.
_PATIENCE = 0.05  # seconds to wait for more before working on what has come


def read_lines(path: Path | None, encoding: str | None) -> Iterator[str | None]:
    """The lines of a file, a named pipe or standard input, with a None at each pause."""
    if path and path.is_file():
        return _timed(File(path, encoding=encoding).lines(), None)
    return _timed(_piped(path, encoding), _PATIENCE)


def _piped(path: Path | None, encoding: str | None) -> Iterator[str]:
    with ExitStack() as stack:
        try:
            # Not sys.stdin's own buffer: a thread that waits in that one stops Python from exiting.
            raw = io.FileIO(path or sys.stdin.fileno(), closefd=path is not None)
        except OSError as error:
            raise InputError(f"cannot read {path or 'standard input'}: {error.strerror}") from error
        stream = stack.enter_context(io.BufferedReader(raw, 1 << 16))
        yield from decode_lines(stream, stream.peek(), str(path or "standard input"), encoding)


def _timed(items: Iterable[_Item], patience: float | None) -> Iterator[_Item | None]:
    """The items, read by another thread, with a None at each pause and at the end."""
    arrived: queue.Queue[tuple[_Item] | Exception | None] = queue.Queue(_LARGEST)

    def read() -> None:
        try:
            for item in items:
                arrived.put((item,))
            arrived.put(None)
        except Exception as error:
            arrived.put(error)

    threading.Thread(target=read, daemon=True).start()
    while True:
        try:
            entry = arrived.get(timeout=patience)
        except queue.Empty:
            yield None
            entry = arrived.get()
        if not isinstance(entry, tuple):
            break
        yield entry[0]
    yield None
    if entry:
        raise entry


def arrivals(items: Iterable[_Item], size: Callable[[_Item], int]) -> Iterator[list[_Item]]:
    """Group items into batches as they arrive. An error is raised after the items before it."""
    batch: list[_Item] = []
    total, room = 0, _FIRST
    for item in _timed(items, _PATIENCE):
        if item is not None:
            batch.append(item)
            total += size(item)
        if batch and (item is None or total >= room):
            yield batch
            batch, total, room = [], 0, min(2 * room, _LARGEST) if total >= room else room
