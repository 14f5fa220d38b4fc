"""From bytes to text. Unicode is recognised; anything else must be named, never guessed."""

import codecs
import io
import json
from collections.abc import Iterator
from typing import IO, cast

from annotated_transformer.errors import InputError

MAX_LINE = 1_000_000  # characters

_UNDECODED = "\udfff"  # stands in for bytes that do not decode, until their line is known
_MARK = "annotated_transformer.mark"
codecs.register_error(_MARK, lambda error: (_UNDECODED, cast(UnicodeDecodeError, error).end))


def check_name(encoding: str) -> str:
    try:
        "".encode(encoding)
    except (LookupError, ValueError) as error:
        raise InputError(
            f"--encoding {encoding} is not a text encoding that Python knows"
        ) from error
    return encoding


def encoding_of(head: bytes, named: str | None = None) -> str:
    """The encoding of a byte order mark, else the named one, else UTF-8 or UTF-16."""
    if (marked := json.detect_encoding(head)) in ("utf-8-sig", "utf-16", "utf-32"):
        return marked
    if named:
        return check_name(named)
    # The library looks at four bytes, and so misses UTF-16 that starts with Chinese.
    even, odd = head[0::2].count(0), head[1::2].count(0)
    if max(even, odd) > len(head) / 50:
        return "utf-16-le" if odd > even else "utf-16-be"
    return "utf-8"


def is_unicode(head: bytes) -> bool:
    """Whether text that starts so reads as Unicode, and not merely as ASCII."""
    found = codecs.getincrementaldecoder(encoding_of(head))(_MARK).decode(head)
    return _UNDECODED not in found and (not head.isascii() or b"\0" in head)


def _check(text: str, name: str, line: int, encoding: str, named: str | None) -> None:
    advice = "name its encoding, such as --encoding cp1252 or --encoding gb18030"
    advice = "find out which encoding it has" if named else advice
    for mark, problem in [
        ("\0", "a NUL byte, so this is not a text file"),
        (_UNDECODED, f"not valid {encoding}. Save it as UTF-8, or {advice}"),
    ]:
        if mark in text:
            line += text.count("\n", 0, text.index(mark))
            raise InputError(f"{name}, line {line}: {problem}")


def decode_blocks(stream: IO[bytes], head: bytes, name: str, named: str | None) -> Iterator[str]:
    """The text of a stream that starts with `head`, some thousands of characters at a time."""
    encoding, line = encoding_of(head, named), 1
    text = io.TextIOWrapper(stream, encoding, _MARK)
    while block := text.read(1 << 16):
        _check(block, name, line, encoding, named)
        line += block.count("\n")
        yield block


def decode_lines(
    stream: IO[bytes], head: bytes, name: str, named: str | None = None, limit: int = MAX_LINE
) -> Iterator[str]:
    """The lines of a stream that starts with `head`. Only LF ends one, or CR if there is no LF."""
    encoding = encoding_of(head, named)
    start = head.decode(encoding, "ignore")
    end = (
        "\r"
        if "\r" in start.rstrip("\r")
        and "\n" not in start.rstrip("\n")
        and start.count("\r") > start.count("\n")
        else "\n"
    )
    text = io.TextIOWrapper(stream, encoding, _MARK, newline=end)
    for number, line in enumerate(iter(lambda: text.readline(limit + 2), ""), 1):
        line = line.rstrip("\r\n")
        if "\0" in line or _UNDECODED in line:
            _check(line, name, number, encoding, named)
        if len(line) > limit:
            raise InputError(
                f"{name}, line {number}: longer than the limit of {limit:,} characters"
            )
        yield line
