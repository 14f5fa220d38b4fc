"""`read_corpus`: the one door through which sentence pairs come in."""

import os
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from itertools import islice
from pathlib import Path
from typing import Any

from annotated_transformer.errors import InputError
from ..system.files import user_path
from . import languages
from .datasets import DATA_SETS, open_named
from .file import File
from .formats import language_of, read_aligned, read_single
from .pairs import Corpus, Reading, ReadOptions, Row

Data = str | os.PathLike[str] | Corpus | Iterable[Sequence[str]]


def _column_names(columns: str | Sequence[str | int]) -> tuple[str, str]:
    names = [str(c).strip() for c in (columns.split(",") if isinstance(columns, str) else columns)]
    if len(names) != 2 or len({name.casefold() for name in names} - {"", "0"}) != 2:
        raise InputError(
            f"--columns takes two headings or numbers from 1, such as 2,1; got {columns}"
        )
    return names[0], names[1]


def make_options(
    langs: Sequence[str | None], columns: str | Sequence[str | int] | None, **others: Any
) -> ReadOptions:
    """Check what the user gave. `others` are further fields of `ReadOptions`."""
    source, target = map(languages.normalise, langs)
    options = ReadOptions(
        source, target, None if columns is None else _column_names(columns), **others
    )
    if options.quotes not in (None, "csv", "text"):
        raise InputError(f"--quotes is csv or text, not {options.quotes!r}")
    if not isinstance(options.header, bool | None):
        raise InputError(f"header is True or False, not {options.header!r:.40}")
    return options


def _from_pairs(pairs: Any, options: ReadOptions) -> Corpus:
    if isinstance(pairs, Mapping | bytes) or not isinstance(pairs, Iterable):
        raise InputError(f"expected a path, a data set's name or pairs; got {type(pairs).__name__}")
    rows: list[Row] = []
    for number, pair in enumerate(pairs, 1):
        sides = (
            list(pair) if isinstance(pair, Iterable) and not isinstance(pair, str | Mapping) else []
        )
        sides = ["" if side is None or side != side else side for side in sides]  # pandas's NaN
        if len(sides) != 2 or not all(isinstance(side, str) for side in sides):
            raise InputError(f"pair {number} is not two strings, (source, target): {pair!r:.80}")
        rows.append((number, (sides[0], sides[1])))
    reading = Reading(lambda: rows, options.source_lang, options.target_lang, unit="pair")
    return Corpus("pairs from Python", reading)


def _file(path: Path) -> File:
    if path.is_dir():
        raise InputError(
            f"{path} is a folder: give one file of pairs, or two line-aligned files. A language "
            "model, with --task lm, takes a folder"
        )
    if not path.exists():
        raise InputError(f"{path} is neither a file nor a data set ({', '.join(DATA_SETS)})")
    if not path.is_file():
        raise InputError(
            f"{path} is a pipe or a device, which can be read only once: save it to a file"
        )
    return File(path.absolute())


def open_corpus(data: Sequence[Data], options: ReadOptions, purpose: str = "train") -> Corpus:
    """As `read_corpus`, but it reads only as much as it needs to know the layout."""
    paths = [Path(item) for item in data if isinstance(item, str | os.PathLike)]
    if len(data) == 1 and isinstance(data[0], Corpus):
        return data[0]
    if len(data) == 1 and not paths:
        return _from_pairs(data[0], options)
    if len(data) not in (1, 2) or len(paths) != len(data):
        raise InputError("give a data set's name, one file of pairs, or two line-aligned files")
    if len(data) == 1 and isinstance(data[0], str) and data[0].partition(":")[0] in DATA_SETS:
        return open_named(data[0], options, purpose)
    files = [_file(user_path(path, "the data")) for path in paths]
    reading = (
        read_single(files[0], options)
        if len(files) == 1
        else read_aligned(files[0], files[1], options)
    )
    name = " and ".join(map(str, paths))
    sample = [
        row for _, row in islice(reading.rows(), 200) if not isinstance(row, str) and all(row)
    ]
    if not options.columns and languages.looks_swapped(
        sample, reading.source_lang, reading.target_lang
    ):
        raise InputError(
            f"{name}: the script shows that the source's side is not "
            f"{reading.source_lang or 'the source'}. "
            "Swap the languages, the two files, or the columns (--columns 2,1)"
        )
    return Corpus(name, reading, lambda: [file.path for file in files])


def open_each_reference(paths: Sequence[Any], options: ReadOptions) -> list[Corpus]:
    """The first file with each of the others."""
    names = (options.encoding or "").split(",")
    if len(names) == 1:
        each = [replace(options, more_files=True)] * (len(paths) - 1)
    elif len(names) == len(paths):
        each = [replace(options, encoding=f"{names[0]},{name}") for name in names[1:]]
    else:
        raise InputError(f"--encoding names {len(names)} encodings, for {len(paths)} files")
    named = {language_of(File(Path(path))): path for path in paths[1:]}
    if len(langs := [lang for lang in named if lang]) > 1:
        raise InputError(
            f"{named[langs[0]]} is named as {langs[0]}, and {named[langs[1]]} as {langs[1]}: "
            "further files are further references, so all must be in one language"
        )
    return [open_corpus([paths[0], path], own) for path, own in zip(paths[1:], each, strict=True)]


def items_of(data: object) -> Sequence[Data]:
    """For arguments that take a corpus, a name, a path, two paths, or pairs."""
    items: Any = data
    if (
        isinstance(data, list | tuple)
        and data
        and all(isinstance(i, str | os.PathLike) for i in data)
    ):
        return list(items)
    return [items]


def read_corpus(
    *data: Data,
    source_lang: str | None = None,
    target_lang: str | None = None,
    columns: str | Sequence[str | int] | None = None,
    encoding: str | None = None,
    quotes: str | None = None,
    part: str | None = None,
    header: bool | None = None,
) -> Corpus:
    """Read sentence pairs.

    Args:
        data: A data set's name (`"multi30k:test2016"`), one file of pairs, two line-aligned
            files with the source first, or an iterable of (source, target).
        source_lang: The language to translate from. It picks a column where a file names them.
        target_lang: The language to translate into.
        columns: The source's and the target's column, by heading or by number from 1.
        encoding: The encoding of a file that is not Unicode, such as `"cp1252"`. Two files may
            have one each: `"utf-8,gb18030"`.
        quotes: `"csv"` if quotation marks wrap cells, `"text"` if they belong to the sentences.
        part: The sheet of a workbook, the member of a zip file, or the list in a JSON object.
        header: Whether a table's first row names its columns, where that cannot be told.

    Raises:
        InputError: The data cannot be read, or could be read in more than one way.
    """
    others = {"encoding": encoding, "quotes": quotes, "part": part, "header": header}
    corpus = open_corpus(data, make_options((source_lang, target_lang), columns, **others))
    len(corpus)  # read it all now, so that a bad line is found here and not later
    return corpus
