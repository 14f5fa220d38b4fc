"""Formats made of named fields: JSON, JSON Lines, Parquet, and objects in a table's cells."""

import ast
import json
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import replace
from functools import partial
from itertools import islice
from typing import Any

from annotated_transformer.errors import InputError
from ..system.extras import require
from .columns import Columns, from_header, key_of
from .encodings import MAX_LINE
from .file import MAX_DOCUMENT, File
from .pairs import Reading, ReadOptions, Row, choose_part, clean
from .tables import Table, read_table

Records = Callable[[], Iterator[tuple[int, Any]]]


def _text(value: Any, place: str) -> str:
    if isinstance(value, list | dict | bytes):
        raise InputError(f"{place}: found a {type(value).__name__} where a sentence should be")
    missing = value is None or value != value  # pandas writes NaN
    return "" if missing else str(value).replace("\r\n", " ").replace("\n", " ")


def _fields(record: Any, place: str) -> dict[str, Any]:
    """A record's fields, with those of `{"translation": {...}}` and the like brought to the top."""
    if not isinstance(record, dict | None):
        raise InputError(f"{place}: expected an object with two sentences, found {record!r:.40}")
    fields: dict[str, Any] = {}
    for key, value in (record or {}).items():
        if isinstance(value, dict):
            inner = {clean(name).casefold(): text for name, text in value.items()}
            fields = fields | inner if key.casefold() == "translation" else inner | fields
        else:
            fields[clean(key).casefold()] = value
    return fields


def _lists_of_records(sample: list[Any]) -> list[str]:
    """The fields that hold records of their own, such as the turns of a dialogue."""
    return list(
        {
            key: None
            for record in sample
            for key, value in record.items()
            if isinstance(value, list) and value and isinstance(value[0], dict)
        }
    )


def _inner_records(records: Records, name: str, place: str) -> Iterator[tuple[int, Any]]:
    count = 0
    for number, record in records():
        inner = (record.get(name) or []) if isinstance(record, dict) else record or []
        if not isinstance(inner, list):
            raise InputError(f"{place} {number}: expected a list in {name!r}, found {inner!r:.40}")
        yield from enumerate(inner, count + 1)
        count += len(inner)


def _read_records(
    records: Records, options: ReadOptions, file: File, kind: str, unit: str
) -> Reading:
    sample = [(number, record) for number, record in islice(records(), 500) if record]
    if not sample:
        raise InputError(f"{file} holds no sentence pairs")
    if isinstance(sample[0][1], list):

        def table() -> Iterator[tuple[int, list[str]]]:
            for number, record in records():
                place = f"{file}, {unit} {number}"
                if not isinstance(record, list | None):
                    raise InputError(f"{place}: expected an array, found {record!r:.40}")
                yield number, [_text(cell, place) for cell in record or ()]

        return read_table(table, options, str(file), {"format": kind})

    keys = list(
        {key: None for n, record in sample for key in _fields(record, f"{file}, {unit} {n}")}
    )
    columns = from_header(keys, options, str(file))
    if not columns and options.columns and all(name.isdigit() for name in options.columns):
        columns = Columns(int(options.columns[0]) - 1, int(options.columns[1]) - 1)
    if not columns and (lists := _lists_of_records([record for _, record in sample])):
        name = choose_part(lists, options, f"{file} has in its records the lists")
        inner = partial(_inner_records, records, name, f"{file}, {unit}")
        return _read_records(inner, replace(options, part=None), file, kind, "record")
    if columns is None or max(columns.source, columns.target) >= len(keys):
        if options.columns:
            names = " and ".join(map(repr, options.columns))
            raise InputError(f"{file} does not have both of the fields {names}: it has {keys[:12]}")
        raise InputError(
            f"{file}: cannot tell which of the fields {keys[:12]} are the source and the target. "
            "Name them with --columns SOURCE,TARGET"
        )
    source, target = keys[columns.source], keys[columns.target]

    def read() -> Iterator[Row]:
        for number, record in records():
            place = f"{file}, {unit} {number}"
            fields = _fields(record, place)
            yield number, (_text(fields.get(source), place), _text(fields.get(target), place))

    langs = options.source_lang or columns.langs[0], options.target_lang or columns.langs[1]
    return Reading(read, *langs, {"format": kind, "columns": f"{source} and {target}"}, unit)


def _object_in(cell: str) -> Any:
    """The dictionary that a cell spells, in JSON or as Python prints it. It may be in quotes."""
    if (text := cell.strip()).startswith('"{') and text.endswith('}"'):
        text = text[1:-1].replace('""', '"')
    for parse in (json.loads, ast.literal_eval) if text.startswith("{") else ():
        with suppress(ValueError, SyntaxError, TypeError, MemoryError, RecursionError):
            if isinstance(found := parse(text), dict):
                return {str(key): value for key, value in found.items()}
    return None


def read_object_column(table: Table, options: ReadOptions, file: File) -> Reading | None:
    """A table in which one cell holds both sides, as `datasets` writes `translation` to CSV."""
    rows = list(islice(((n, cells) for n, cells in table() if "".join(cells).strip()), 20))
    for index, (number, cells) in enumerate(rows):
        if from_header(cells, options, str(file)) or "".join(options.columns or ()).isdigit():
            break
        for column, found in enumerate(map(_object_in, cells)):
            named = from_header(list(_fields(found, str(file))), options, str(file))
            if named and (options.columns or all(named.langs)):
                above = [(n, row[column]) for n, row in rows[:index] if len(row) == len(cells)]
                headers = [n for n, cell in above if key_of(cell) == "translation"]
                header = (headers or [n for n, _ in above] or [number - 1])[0]
                records = partial(_objects, table, header + 1, column, file)
                kind = f"objects in column {column + 1}"
                return _read_records(records, options, file, kind, "line")
    return None


def _objects(table: Table, first: int, column: int, file: File) -> Iterator[tuple[int, Any]]:
    for number, cells in table():
        if number >= first:
            cell = "".join(cells[column : column + 1]).strip()
            if (found := _object_in(cell)) is None and cell:
                raise InputError(f"{file}, line {number}: expected an object, found {cell!r:.40}")
            yield number, found


def _parse(text: str, file: File, line: int = 1) -> Any:
    try:
        return json.loads(text.lstrip("\ufeff"))
    except json.JSONDecodeError as error:
        place = f"{file}, line {line + error.lineno - 1}, column {error.colno}"
        raise InputError(f"{place}: not valid JSON ({error.msg})") from error
    except (RecursionError, ValueError) as error:
        raise InputError(f"{file}, line {line}: cannot read this JSON ({error})") from error
    except MemoryError as error:
        raise InputError(f"{file} does not fit in memory: save it as JSON Lines") from error


def _from_objects(document: dict[str, Any], options: ReadOptions, file: File) -> list[Any]:
    """An object of objects, as pandas writes: one for each column, or one for each record."""
    labels = list(dict.fromkeys(label for inner in document.values() for label in inner))
    if all(map(str.isdigit, labels)) or from_header(list(document), options, str(file)):
        return [{key: inner.get(label) for key, inner in document.items()} for label in labels]
    return list(document.values())


def _unwrap(document: Any, options: ReadOptions, file: File) -> list[Any]:
    """The list of records in a document: itself, its one list, or its columns zipped."""
    if not isinstance(document, dict):
        return document if isinstance(document, list) else [document]
    if len(document) > 1 and all(isinstance(value, dict) for value in document.values()):
        return _from_objects(document, options, file)
    lists = {key: value for key, value in document.items() if isinstance(value, list) and value}
    if nested := [key for key, value in lists.items() if isinstance(value[0], dict | list)]:
        rows = lists[choose_part(nested, options, f"{file} holds the lists")]
        headings = lists.get("columns", [0])  # pandas keeps them apart, with orient="split"
        named = isinstance(rows[0], list) and all(isinstance(name, str) for name in headings)
        return [headings, *rows] if named and from_header(headings, options, str(file)) else rows
    if len({len(column) for column in lists.values()}) > 1:
        counts = ", ".join(f"{key} has {len(column):,}" for key, column in lists.items())
        raise InputError(f"{file}: its lists differ in length ({counts})")
    return [dict(zip(lists, row, strict=True)) for row in zip(*lists.values(), strict=True)] or [
        document
    ]


def _is_json_lines(file: File) -> bool:
    first = list(islice((line for line in file.lines(MAX_DOCUMENT) if line.strip()), 2))
    if not first or len(first[0]) > MAX_LINE:  # too long for a record, and costly to parse twice
        return False
    try:
        record = json.loads(first[0])
    except (ValueError, RecursionError):
        return False
    flat = isinstance(record, list) and not any(isinstance(cell, list | dict) for cell in record)
    return len(first) > 1 or flat


def read_json_file(file: File, options: ReadOptions) -> Reading:
    """JSON or JSON Lines, told apart by content: people give either one either ending."""
    if _is_json_lines(file):

        def records() -> Iterator[tuple[int, Any]]:
            for number, line in enumerate(file.lines(), 1):
                yield number, _parse(line, file, number) if line.strip() else None

        return _read_records(records, options, file, "JSON Lines", "line")
    parsed = _parse(file.whole(), file)
    document = _unwrap(parsed, options, file)
    if isinstance(parsed, dict):  # the part has been chosen
        options = replace(options, part=None)
    return _read_records(lambda: enumerate(document, 1), options, file, "JSON", "record")


def read_parquet(file: File, options: ReadOptions) -> Reading:
    parquet = require("pyarrow.parquet", "tables", f"reading {file}")
    arrow = require("pyarrow", "tables", f"reading {file}")

    def records() -> Iterator[tuple[int, Any]]:
        with file.open() as stream:
            try:
                batches = parquet.ParquetFile(stream).iter_batches(4096)
                yield from enumerate((row for batch in batches for row in batch.to_pylist()), 1)
            except arrow.ArrowException as error:
                raise InputError(f"cannot read {file} as Parquet: {error}") from error

    return _read_records(records, options, file, "Parquet", "record")
