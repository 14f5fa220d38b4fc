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


def read_lines(path: Path | None, encoding: str | None) -> Iterator[str]:
    """The lines of a file, of a named pipe, or of standard input."""
    if path and path.is_file():
        yield from File(path, encoding=encoding).lines()
        return
    with ExitStack() as stack:
        try:
            # Not sys.stdin's own buffer: a thread that waits in that one stops Python from exiting.
            raw = io.FileIO(path or sys.stdin.fileno(), closefd=path is not None)
        except OSError as error:
            raise InputError(f"cannot read {path or 'standard input'}: {error.strerror}") from error
        stream = stack.enter_context(io.BufferedReader(raw, 1 << 16))
        yield from decode_lines(stream, stream.peek(), str(path or "standard input"), encoding)


def arrivals(
    items: Iterable[_Item], size: Callable[[_Item], int] = lambda _: 1
) -> Iterator[list[_Item]]:
    """Group items into batches as they arrive. An error is raised after the items before it."""
    arrived: queue.Queue[tuple[_Item] | Exception | None] = queue.Queue(_LARGEST)

    def read() -> None:
        try:
            for item in items:
                arrived.put((item,))
            arrived.put(None)
        except Exception as error:
            arrived.put(error)

    threading.Thread(target=read, daemon=True).start()
    batch: list[_Item] = []
    total, room = 0, _FIRST
    while True:
        try:
            entry = arrived.get(timeout=_PATIENCE if batch else None)
        except queue.Empty:
            yield batch
            batch, total = [], 0
            continue
        if not isinstance(entry, tuple):
            break
        batch.append(entry[0])
        total += size(entry[0])
        if total >= room:
            yield batch
            batch, total, room = [], 0, min(2 * room, _LARGEST)
    if batch:
        yield batch
    if entry:
        raise entry
