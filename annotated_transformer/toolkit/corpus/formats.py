"""Choosing the reader for one file of pairs, or for two line-aligned files."""

import re
import zipfile
from collections.abc import Iterator
from dataclasses import replace
from itertools import zip_longest
from pathlib import PurePosixPath

from annotated_transformer.errors import InputError
from . import languages
from .delimited import read_delimited
from .file import File, encoding_metadata, with_encodings
from .pairs import Reading, ReadOptions, Row, choose_part
from .records import read_json_file, read_parquet
from .sgml import has_segments, read_wmt_xml, root_of, segment_rows
from .tmx import read_tmx
from .xlsx import read_xlsx

_OF_PAIRS = (".tsv", ".csv", ".json", ".jsonl", ".ndjson", ".tmx", ".parquet", ".xlsx")
_MARKED_UP = (".sgm", ".sgml", ".xml")
_OTHER_MARKUP = {"xliff": "XLIFF", "html": "a web page", "martif": "TBX", "tbx": "TBX"}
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


def _code(file: File) -> str:
    """`de` for `news.de` and for `news.de.sgm`."""
    return (file.name.with_suffix("") if file.suffix in _MARKED_UP else file.name).suffix[1:]


def language_of(file: File) -> str | None:
    """The language that its ending names, without any region."""
    lang = languages.named_by(_code(file))
    return lang and languages.primary(lang)


def _languages_named(files: list[File], options: ReadOptions) -> tuple[str | None, str | None]:
    """The languages asked for, or else those of endings such as `.en` and `.de.sgm`."""
    wanted = options.source_lang, options.target_lang
    codes = [_code(file) for file in files]
    known = [languages.named_by(code, wanted) for code in codes]
    named = [
        lang or languages.rarer_code(code, known, wanted)
        for lang, code in zip(known, codes, strict=True)
    ]
    for side, lang in enumerate(wanted):
        if lang and lang != wanted[1 - side] and languages.matches(lang, named) == [1 - side]:
            raise InputError(
                f"{files[1 - side]} is named as {named[1 - side]}, which was asked for as the "
                f"{('source', 'target')[side]}: give the source's file first"
            )
    for file, lang, own, role in zip(files, wanted, known, ("source", "target"), strict=True):
        if lang and own and languages.is_code(lang) and not languages.matches(lang, [own]):
            raise InputError(
                f"{file} is named as {own}, but the {role} is {lang}. Give another file or "
                f"--{role}-lang or, if that ending is no language, rename it"
            )
    if named[0] == named[1]:
        return wanted
    return (wanted[0] or named[0], wanted[1] or named[1]) if all(named) else wanted


def read_aligned(source: File, target: File, options: ReadOptions) -> Reading:
    files = []
    for file in (source, target):
        inside = _data_in(_members(file)) if _is_zip(file) else [file]
        if len(inside) != 1 or inside[0].suffix in _OF_PAIRS:
            raise InputError(
                f"{file} is not plain text with a sentence on each line. Two files are read as "
                "the two sides of one corpus; give a file of pairs alone"
            )
        files += inside
    files = with_encodings(files, options)
    langs, metadata = _languages_named(files, options), encoding_metadata(files, options)
    for file in files:
        root = root_of(start := file.start())
        marked_up = start.startswith("<?xml") or (file.suffix in _MARKED_UP and root)
        if marked_up and not has_segments(file):
            raise _unknown_markup(file, root)
    if any(map(has_segments, files)):
        metadata = {"format": "the segments of SGML or XML"} | metadata
        return Reading(lambda: segment_rows(*files), *langs, metadata, "segment", by_line=True)
    metadata = {"format": "two line-aligned files"} | metadata
    return Reading(lambda: aligned_rows(*files), *langs, metadata, by_line=True)


def _unknown_markup(file: File, root: str | None) -> InputError:
    if root in ("tmx", "dataset"):
        return InputError(f"{file} holds both sides of a corpus: give it alone")
    kind = _OTHER_MARKUP.get(root or "", f"XML that opens with <{root}>")
    return InputError(f"{file} is {kind}, which is not read: export it as TMX, TSV or CSV")


def _read_zip(file: File, options: ReadOptions) -> Reading:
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
        stem = PurePosixPath(data[0].member or "").stem
        if any(name.endswith("_about.txt") for name in names) and len(stem) == 3:
            return read_delimited(with_encodings(data, options)[0], options, tatoeba=stem)
        return read_single(data[0], options)
    wanted = options.source_lang, options.target_lang
    sides = [(lang, m) for m in data if (lang := languages.named_by(_code(m), wanted))]
    if len(plain := [(lang, m) for lang, m in sides if m.suffix not in _MARKED_UP]) > 1:
        sides = plain  # OPUS adds NAME.en-fr.xml, which says where the sentences came from
    if len(sides) == len(dict(sides)) > 1:
        first, second = languages.choose([lang for lang, _ in sides], *wanted, str(file))
        reading = read_aligned(sides[first][1], sides[second][1], options)
        reading.metadata["columns"] = f"{sides[first][1].member} and {sides[second][1].member}"
        return reading
    name = choose_part([m.member or "" for m in data], options, f"{file} holds")
    return read_single(replace(file, member=name), replace(options, part=None))


def read_single(file: File, options: ReadOptions) -> Reading:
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
    files = with_encodings([file], options)
    reading = _read_text(files[0], options)
    reading.metadata |= encoding_metadata(files, options)
    return reading


def _read_text(file: File, options: ReadOptions) -> Reading:
    start = file.start()
    if not start and len(file.head(4096)) < 4096:
        raise InputError(f"{file} is empty")
    root = root_of(start)
    if root == "dataset":
        return read_wmt_xml(file, options)
    if has_segments(file):
        raise InputError(f"{file} is one side of a test set: give the source, then the reference")
    is_markup = file.suffix in (".tmx", *_MARKED_UP) or start.startswith(("<?xml", "<!DOCTYPE"))
    if root in _OTHER_MARKUP or (is_markup and root and root.rpartition(":")[2] != "tmx"):
        raise _unknown_markup(file, root)
    if file.suffix == ".tmx" or start.startswith(("<?xml", "<tmx")) or root == "tmx":
        return read_tmx(file, options)
    if file.suffix in (".json", ".jsonl", ".ndjson") or re.match(r'\{\s*"|\[\s*[\[{"]', start):
        return read_json_file(file, options)
    return read_delimited(file, options)
