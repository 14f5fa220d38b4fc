"""A file on disk, or in an archive, as bytes and as text."""

import bz2
import gzip
import io
import lzma
import tarfile
import zipfile
import zlib
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, replace
from pathlib import Path, PurePosixPath
from typing import IO, Any, cast

from annotated_transformer.errors import InputError
from . import encodings
from .pairs import ReadOptions

MAX_DOCUMENT = 1_000_000_000  # characters, of a format that is parsed whole
# Text packs to a fifth or so. A file that unpacks to far more than that is not a corpus.
MAX_COMPRESSION_RATIO, MIN_UNPACKED_LIMIT = 200, 50_000_000

_HEAD = 1 << 20
_PACKED = {b"\x1f\x8b": gzip.open, b"BZh91AY": bz2.open, b"\xfd7zXZ\x00": lzma.open}
_DAMAGE = (OSError, EOFError, zlib.error, lzma.LZMAError, zipfile.BadZipFile, tarfile.TarError)


class _Counted(io.RawIOBase):
    """A stream that refuses to go on once its file has unpacked to too much."""

    def __init__(self, stream: IO[bytes], file: "File") -> None:
        self.stream, self.file, self.room, self.size = stream, file, file.room(), 0

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        count = cast(io.BufferedReader, self.stream).readinto(buffer)
        self.size += count
        if self.size > self.room:
            self.file.check_size(self.size)
        return count


@dataclass(frozen=True)
class File:
    """A file, or one member of a zip or tar archive. Compression is undone on reading."""

    path: Path
    member: str | None = None
    encoding: str | None = None  # as the user named it

    def __str__(self) -> str:
        return f"{self.path} ({self.member})" if self.member else str(self.path)

    @property
    def name(self) -> PurePosixPath:
        """`pairs.tsv` for `pairs.TSV.gz`."""
        name = PurePosixPath((self.member or self.path.name).lower())
        return name.with_suffix("") if name.suffix in (".gz", ".bz2", ".xz") else name

    @property
    def suffix(self) -> str:
        return self.name.suffix

    @contextmanager
    def open(self) -> Iterator[IO[bytes]]:
        try:
            with ExitStack() as stack:
                stream = self._open_member(stack)
                head = cast(io.BufferedReader, stream).peek(8)
                for magic, unpack in _PACKED.items():
                    if head.startswith(magic):
                        stream = stack.enter_context(unpack(stream))  # type: ignore[operator]
                yield stream
        except _DAMAGE as error:
            reason = getattr(error, "strerror", None) or f"it is damaged or cut off ({error})"
            raise InputError(f"cannot read {self}: {reason}") from error

    def _open_member(self, stack: ExitStack) -> IO[bytes]:
        if self.member is None:
            return stack.enter_context(self.path.open("rb"))
        if self.path.suffix != ".tgz":
            archive = stack.enter_context(zipfile.ZipFile(self.path))
            try:
                return stack.enter_context(archive.open(self.member))
            except RuntimeError as error:  # a password, or a method that Python lacks
                raise InputError(f"cannot read {self}: {error}; unpack it first") from error
        tar = stack.enter_context(tarfile.open(self.path))  # noqa: SIM115
        for entry in tar:
            if entry.name.removeprefix("./") == self.member and (member := tar.extractfile(entry)):
                return member
        raise InputError(f"{self.path} holds no {self.member}")

    def head(self, size: int = _HEAD) -> bytes:
        with self.open() as stream:
            return stream.read(size)

    def room(self) -> int:
        """The most bytes that it may unpack to."""
        return max(MIN_UNPACKED_LIMIT, MAX_COMPRESSION_RATIO * self.path.stat().st_size)

    def check_size(self, unpacked: int) -> None:
        if unpacked > self.room():
            raise InputError(
                f"{self} unpacks to more than the limit of {MAX_COMPRESSION_RATIO} times its size. "
                "If it really is a corpus, unpack it first"
            )

    def is_unicode(self) -> bool:
        return encodings.is_unicode(self.head())

    def start(self) -> str:
        """Enough of its text to tell its format by."""
        head = self.head(1 << 14)
        return head.decode(encodings.encoding_of(head, self.encoding), "ignore").lstrip()

    @contextmanager
    def _counted(self) -> Iterator[io.BufferedReader]:
        with self.open() as stream:
            yield io.BufferedReader(_Counted(stream, self), 1 << 16)

    def lines(self, limit: int = encodings.MAX_LINE) -> Iterator[str]:
        """Each line, without its end."""
        with self._counted() as stream:
            yield from encodings.decode_lines(stream, self.head(), str(self), self.encoding, limit)

    def blocks(self) -> Iterator[str]:
        with self._counted() as stream:
            yield from encodings.decode_blocks(stream, self.head(), str(self), self.encoding)

    def whole(self) -> str:
        blocks, size = [], 0
        for block in self.blocks():
            blocks.append(block)
            if (size := size + len(block)) > MAX_DOCUMENT:
                raise InputError(
                    f"{self} is one document of more than the limit of {MAX_DOCUMENT:,} characters"
                )
        return "".join(blocks)


def with_encodings(files: Sequence[File], options: ReadOptions) -> list[File]:
    """Give each file the encoding that is named for it.

    One name for several files is for those that are not Unicode. If all could be, and only one
    has more than ASCII in it, the name can only be meant for that one.
    """
    names = [encodings.check_name(n.strip()) for n in (options.encoding or "").split(",") if n]
    if not names:
        return list(files)
    if len(names) not in (1, len(files)):
        raise InputError(
            f"--encoding names {len(names)} encodings, for {' and '.join(map(str, files))}: give "
            "one, or one for each file"
        )
    if len(names) == 1 and (len(files) > 1 or options.more_files):
        if options.more_files or sum(not file.head().isascii() for file in files) > 1:
            return [
                file if file.is_unicode() else replace(file, encoding=names[0]) for file in files
            ]
        names *= len(files)
    return [replace(file, encoding=name) for file, name in zip(files, names, strict=True)]


def encoding_metadata(files: Sequence[File], options: ReadOptions) -> dict[str, str]:
    metadata = {"encoding": options.encoding} if options.encoding else {}
    for file in files if options.encoding else []:
        if not file.encoding:
            metadata["check"] = (
                f"{file} was read as Unicode; --encoding A,B names one for each file"
            )
        elif file.is_unicode() and not file.encoding.lower().startswith("utf"):
            metadata["check"] = f"{file} is also valid Unicode: look at its pairs, with inspect"
    return metadata
