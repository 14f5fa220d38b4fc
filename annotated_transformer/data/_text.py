"""From a file on disk to lines of text: archives, encodings and line ends."""

import bz2
import codecs
import gzip
import io
import lzma
import tarfile
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path, PurePosixPath
from typing import IO, cast

from annotated_transformer.errors import InputError

MAX_LINE = 1_000_000  # characters

_HEAD = 1 << 20
_UNDECODED = "\udfff"  # stands in for bytes that do not decode, until their line is known
_PACKED = {b"\x1f\x8b": gzip.open, b"BZh91AY": bz2.open, b"\xfd7zXZ\x00": lzma.open}
_MARKS = {
    codecs.BOM_UTF32_LE: "utf-32",
    codecs.BOM_UTF32_BE: "utf-32",
    codecs.BOM_UTF8: "utf-8-sig",
    codecs.BOM_UTF16_LE: "utf-16",
    codecs.BOM_UTF16_BE: "utf-16",
}
_DAMAGE = (OSError, EOFError, zlib.error, lzma.LZMAError, zipfile.BadZipFile, tarfile.TarError)

codecs.register_error(
    "annotated_transformer.mark", lambda e: (_UNDECODED, cast(UnicodeDecodeError, e).end)
)


@dataclass(frozen=True)
class File:
    """A file, or one member of a zip or tar archive. Compression is undone on reading."""

    path: Path
    member: str | None = None
    encoding: str | None = None  # for text that is not Unicode

    def __str__(self) -> str:
        return f"{self.path} ({self.member})" if self.member else str(self.path)

    @property
    def suffix(self) -> str:
        """`.tsv` for `pairs.TSV.gz`."""
        name = PurePosixPath((self.member or self.path.name).lower())
        return (name.with_suffix("") if name.suffix in (".gz", ".bz2", ".xz") else name).suffix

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

    def lines(self, limit: int = MAX_LINE) -> Iterator[str]:
        """Each line, without its end."""
        head = self.head()
        with self.open() as stream:
            yield from decode_lines(stream, head, str(self), self.encoding, limit)


def detect_encoding(head: bytes, legacy: str | None = None) -> str:
    """Unicode is recognised. Anything else must be named: a guess could garble it silently."""
    if legacy:
        try:
            "".encode(legacy)
        except LookupError as error:
            raise InputError(
                f"--encoding {legacy} is not a text encoding that Python knows"
            ) from error
    for mark, name in _MARKS.items():
        if head.startswith(mark):
            return name
    even, odd = head[0::2].count(0), head[1::2].count(0)
    if not legacy and max(even, odd) > len(head) / 50:
        return "utf-16-le" if odd > even else "utf-16-be"
    if legacy and not head.isascii() and not even + odd:  # one of two files may be UTF-8 already
        try:
            codecs.getincrementaldecoder("utf-8")().decode(head)
            return "utf-8"
        except UnicodeDecodeError:
            pass
    return legacy or "utf-8"


def decode_lines(
    stream: IO[bytes], head: bytes, name: str, legacy: str | None = None, limit: int = MAX_LINE
) -> Iterator[str]:
    """The lines of a stream that starts with `head`. Only LF ends one, or CR if there is no LF."""
    encoding = detect_encoding(head, legacy)
    start = head.decode(encoding, "ignore")
    end = (
        "\r"
        if "\r" in start.rstrip("\r")
        and "\n" not in start.rstrip("\n")
        and start.count("\r") > start.count("\n")
        else "\n"
    )
    text = io.TextIOWrapper(stream, encoding, "annotated_transformer.mark", newline=end)
    for number, line in enumerate(iter(lambda: text.readline(limit + 2), ""), 1):
        line = line.rstrip("\r\n")
        if "\0" in line:
            raise InputError(f"{name}, line {number}: a NUL byte, so this is not a text file")
        if _UNDECODED in line:
            raise InputError(
                f"{name}, line {number}: not valid {encoding}. Save it as UTF-8, or name its "
                "encoding, such as --encoding cp1252 or --encoding gb18030"
            )
        if len(line) > limit:
            raise InputError(
                f"{name}, line {number}: longer than the limit of {limit:,} characters"
            )
        yield line
