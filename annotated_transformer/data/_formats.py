"""Choosing the reader for one file of pairs, or for two line-aligned files."""

import re
import zipfile
from collections.abc import Iterator
from dataclasses import replace
from itertools import zip_longest
from pathlib import PurePosixPath

from annotated_transformer.data import _languages
from annotated_transformer.data._corpus import Options, Reading, Row
from annotated_transformer.data._delimited import read_delimited
from annotated_transformer.data._records import read_json_file, read_parquet
from annotated_transformer.data._text import File, detect_encoding
from annotated_transformer.data._tmx import read_tmx
from annotated_transformer.data._xlsx import read_xlsx
from annotated_transformer.errors import InputError

_OF_PAIRS = (".tsv", ".csv", ".json", ".jsonl", ".ndjson", ".tmx", ".parquet", ".xlsx")
_NOT_DATA = re.compile(r"(^|/)(__MACOSX/|\.|_about\.|readme|licen[cs]e)|/$", re.IGNORECASE)


def aligned_rows(source: File, target: File) -> Iterator[Row]:
    """Line n of one file with line n of the other. Only blank lines may be left over."""
    counts, uneven = [0, 0], False
    for number, (left, right) in enumerate(zip_longest(source.lines(), target.lines()), 1):
        counts[0] += left is not None
        counts[1] += right is not None
        if left is None or right is None:
            uneven |= bool((left or right or "").strip())
        else:
            yield number, (left, right)
    if uneven:
        raise InputError(
            f"{source} has {counts[0]:,} lines but {target} has {counts[1]:,}: "
            "line-aligned files must have the same number"
        )


def _members(file: File) -> list[File]:
    try:
        with zipfile.ZipFile(file.path) as archive:
            return [replace(file, member=name) for name in archive.namelist()]
    except zipfile.BadZipFile as error:
        raise InputError(f"cannot read {file}: it is damaged or cut off ({error})") from error


def _is_zip(file: File) -> bool:
    return file.member is None and file.head(4) == b"PK\x03\x04"


def _data_in(members: list[File]) -> list[File]:
    return [file for file in members if not _NOT_DATA.search(file.member or "")]


def read_aligned(source: File, target: File, options: Options) -> Reading:
    files = []
    for file in (source, target):
        inside = _data_in(_members(file)) if _is_zip(file) else [file]
        if len(inside) != 1 or inside[0].suffix in _OF_PAIRS:
            raise InputError(
                f"{file} is not plain text with a sentence on each line. Two files are read as "
                "the two sides of one corpus; give a file of pairs alone"
            )
        files += inside
    wanted = options.source_lang, options.target_lang
    named = [_languages.named_by(file.suffix[1:], wanted) for file in files]
    if all(named) and named[0] != named[1]:
        if any(
            lang and _languages.matches(lang, named) == [1 - i] for i, lang in enumerate(wanted)
        ):
            raise InputError(
                f"{source} is named as {named[0]} and {target} as {named[1]}, against the "
                "languages asked for: give the source's file first"
            )
        wanted = wanted[0] or named[0], wanted[1] or named[1]
    return Reading(lambda: aligned_rows(*files), *wanted, {"format": "two line-aligned files"})


def _read_zip(file: File, options: Options) -> Reading:
    members = _members(file)
    names = [member.member or "" for member in members]
    if "xl/workbook.xml" in names:
        return read_xlsx(file, options)
    data = _data_in(members)
    if chosen := [
        m for m in data if options.part in (m.member, PurePosixPath(m.member or "").name)
    ]:
        data, options = chosen, replace(options, part=None)
    if len(data) == 1:
        name = PurePosixPath(data[0].member or "")
        if any(name.endswith("_about.txt") for name in names) and len(name.stem) == 3:
            return read_delimited(data[0], options, tatoeba=name.stem)
        return read_single(data[0], options)
    wanted = options.source_lang, options.target_lang
    sides = [(lang, m) for m in data if (lang := _languages.named_by(m.suffix[1:], wanted))]
    if len(sides) == len(dict(sides)) > 1:
        first, second = _languages.choose([lang for lang, _ in sides], *wanted, str(file))
        reading = read_aligned(sides[first][1], sides[second][1], options)
        reading.facts["columns"] = f"{sides[first][1].member} and {sides[second][1].member}"
        return reading
    raise InputError(f"{file} holds {[m.member for m in data][:10]}: choose one with --part")


def read_single(file: File, options: Options) -> Reading:
    """Read one file of pairs, by its first bytes and then by the ending of its name."""
    head = file.head(4096)
    if _is_zip(file):
        return _read_zip(file, options)
    if head.startswith(b"PK\x03\x04"):
        return read_xlsx(file, options)
    if head.startswith(b"PAR1") and b"\0" in head:
        return read_parquet(file, options)
    if head.startswith(b"\xd0\xcf\x11\xe0") or head[257:262] == b"ustar":
        raise InputError(
            f"{file} is an old Excel file or a tar archive: save it as xlsx, or unpack it"
        )
    start = head.decode(detect_encoding(head, file.encoding), "ignore").lstrip()
    if not start and len(head) < 4096:
        raise InputError(f"{file} is empty")
    if file.suffix == ".tmx" or start.startswith(("<?xml", "<tmx")):
        return read_tmx(file, options)
    if file.suffix in (".json", ".jsonl", ".ndjson") or re.match(r'\{\s*"|\[\s*[\[{"]', start):
        return read_json_file(file, options)
    return read_delimited(file, options)
