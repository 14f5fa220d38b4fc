"""Finding the source and target columns of a table, whatever format it came in."""

import re
import unicodedata
from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cache
from itertools import islice

from annotated_transformer.corpus.languages import (
    choose,
    is_label,
    matches,
    mentioned_in,
    named_by,
    primary,
    rarer_code,
)
from annotated_transformer.corpus.pairs import Options, Reading, Row, clean
from annotated_transformer.errors import InputError

Table = Callable[[], Iterator[tuple[int, list[str]]]]  # each row's number and cells

_SAMPLE, _TITLE_ROWS = 500, 20
_SOURCE = {"source", "src", "input", "original", "from", "quelle", "ausgangstext", "原文"}
_TARGET = {"target", "tgt", "trg", "output", "translation", "translated", "reference", "to"}
_TARGET |= {"ziel", "zieltext", "übersetzung", "译文"}


@dataclass
class Columns:
    """The two columns to read, counted from 0, and their languages if the table names them."""

    source: int
    target: int
    langs: tuple[str | None, str | None] = (None, None)


def _key(cell: str) -> str:
    return clean(cell).casefold()


def _role(cell: str) -> str:
    """`source` for `Source text` or `source_sentence`."""
    return re.sub(r"[ _.-]?(text|sentence|segment)s?$|\s*\(.*\)$|_[a-z]{2}$", "", _key(cell)[:200])


def _languages_in(keys: list[str], wanted: tuple[str | None, ...]) -> list[str | None]:
    langs = [named_by(key, wanted) for key in keys]
    if len(set(langs) - {None}) > 1 or any(_role(key) in _SOURCE | _TARGET for key in keys):
        return langs
    codes = [lang for lang, key in zip(langs, keys, strict=True) if len(key) <= 3]
    return [lang or rarer_code(key, codes, wanted) for lang, key in zip(langs, keys, strict=True)]


def from_header(cells: list[str], options: Options, where: str) -> Columns | None:
    """The columns that a row names, or None if it is not a header."""
    keys = [_key(cell) for cell in cells]
    wanted = options.source_lang, options.target_lang
    langs = _languages_in(keys, wanted)
    if len(set(langs) - {None}) < 2 and all(map(is_label, cells)):
        langs = [lang or mentioned_in(key, wanted) for lang, key in zip(langs, keys, strict=True)]
    if options.columns and all(
        _key(name) in keys and not name.isdigit() for name in options.columns
    ):
        source, target = (keys.index(_key(name)) for name in options.columns)
        return Columns(source, target, (langs[source], langs[target]))
    named = [i for i, lang in enumerate(langs) if lang]
    sources, targets = (
        [i for i, c in enumerate(cells) if _role(c) in r] for r in (_SOURCE, _TARGET)
    )
    has_roles, has_langs = len(sources) == len(targets) == 1, len({langs[i] for i in named}) > 1
    if not has_roles and not has_langs:
        return None
    if options.columns:
        if not all(name.isdigit() for name in options.columns):
            return None
        source, target = (int(name) - 1 for name in options.columns)
        return Columns(source, target)
    if has_langs and (not has_roles or (any(wanted) and langs[sources[0]] and langs[targets[0]])):
        first, second = choose([langs[i] or "" for i in named], *wanted, where)
        source, target = named[first], named[second]
    else:
        source, target = sources[0], targets[0]
    return Columns(source, target, (langs[source], langs[target]))


def _without_header(sample: list[list[str]], options: Options, where: str) -> Columns:
    width = max(map(len, sample))
    if options.columns:
        if not all(name.isdigit() for name in options.columns):
            names = " and ".join(map(repr, options.columns))
            raise InputError(
                f"{where}: no header names {names}; its first row is {_show(sample[0])}"
            )
        source, target = (int(name) - 1 for name in options.columns)
        return Columns(source, target)
    columns = [[row[i] for row in sample if i < len(row) and row[i].strip()] for i in range(width)]
    used = [i for i in range(width) if len(columns[i]) > 0.1 * len(sample)]
    if len(used) > 2:  # numbers, dates and Tatoeba's credits are not sentences
        used = [i for i in used if _share(columns[i], r"(?!CC-BY 2\.0).*[^\W\d_]") > 0.5]
    if len(used) != 2:
        raise InputError(
            f"{where}: cannot tell which columns are the source and the target in "
            f"{_show(sample[0])}."
            " Choose them by number or heading, such as --columns 1,2"
        )
    if _share(columns[used[0]], r"\s*\d+\s*$") > 0.9 > _share(columns[used[1]], r"[\W\d]*$"):
        raise InputError(
            f"{where}: column {used[0] + 1} holds numbers, as in {_show(sample[0])}, which leaves "
            "one column of text. If they are the sources, pass --columns "
            f"{used[0] + 1},{used[1] + 1}"
        )
    return Columns(used[0], used[1])


def _traits(row: list[str]) -> set[object]:
    """What a heading may differ in from the cells below it."""
    firsts = (re.search(r"[^\W\d_]", cell) for cell in row)
    scripts = [first and unicodedata.name(first[0], "?").split()[0] for first in firsts]
    return {
        *enumerate(scripts),
        ("labels", all(map(is_label, row))),
        ("single words", all(len(cell.split()) < 2 for cell in row)),
    }


def _could_be_header(first: list[str], body: list[list[str]], options: Options) -> bool:
    """A row of labels is a pair only if it names nothing, and is like the rows below it."""
    if not all(map(is_label, first)):
        return False
    wanted = options.source_lang, options.target_lang
    langs = [
        lang
        for cell in first
        if (lang := mentioned_in(cell, wanted)) and (len(cell.strip()) > 3 or lang in wanted)
    ]
    names = len(langs) == 1 or any(_role(cell) in _SOURCE | _TARGET for cell in first)
    counts = Counter(trait for row in body for trait in _traits(row))
    return names or (len(body) > 1 and any(counts[t] < 0.1 * len(body) for t in _traits(first)))


def _find_header(
    sample: list[tuple[int, list[str]]], options: Options, where: str
) -> tuple[int, list[str], Columns | None]:
    """Its line, its cells, and the columns if it names them. With no header, the line is 0."""
    rows = [cells for _, cells in sample]
    for index, (number, cells) in enumerate(
        sample[:_TITLE_ROWS] if options.header is not False else ()
    ):
        # Below the first rows, ["English", "Deutsch"] could be a pair. Titles are short of cells.
        on_top = index < 3 or options.columns or all(len(r) != len(cells) for r in rows[:index])
        if on_top and (columns := from_header(cells, options, where)):
            return number, cells, columns
    width = Counter(map(len, rows)).most_common(1)[0][0]
    index = next(i for i, row in enumerate(rows) if len(row) >= width)  # the first below any title
    if options.header:
        return *sample[index], None
    by_heading = options.columns and not all(name.isdigit() for name in options.columns)
    if (
        options.header is None
        and not by_heading
        and _could_be_header(rows[index], rows[index + 1 :], options)
    ):
        raise InputError(
            f"{where}, line {sample[index][0]}: cannot tell whether {_show(rows[index])} is a "
            "header or a pair. Pass --header yes or --header no, or name the source's and the "
            "target's heading with --columns"
        )
    return 0, [], None


def _under_unknown_header(
    header: list[str], body: list[list[str]], options: Options, where: str
) -> Columns:
    """One heading that names its language or its role is enough to say which way round they go."""
    columns, wanted = (
        _without_header(body or [header], options, where),
        (options.source_lang, options.target_lang),
    )
    if options.columns or max(columns.source, columns.target) >= len(header):
        return columns
    for place, lang, roles in [
        (columns.source, wanted[1], _TARGET),
        (columns.target, wanted[0], _SOURCE),
    ]:
        if _role(header[place]) in roles or (
            lang and matches(lang, [mentioned_in(header[place], wanted)])
        ):
            return Columns(columns.target, columns.source)
    return columns


def _share(cells: list[str], pattern: str) -> float:
    return sum(bool(re.match(pattern, cell)) for cell in cells) / max(len(cells), 1)


def _show(cells: list[str]) -> str:
    return repr([cell[:30] for cell in cells[:8]])


def _code_columns(sample: list[list[str]], options: Options) -> list[int]:
    """The two columns that name the languages on every row, as Tatoeba's test sets have them."""
    if len(sample) < 2 or not 4 <= len(sample[0]) <= 20:
        return []
    wanted, rows = (options.source_lang, options.target_lang), sample[:20]
    langs = [_languages_in([_key(cell) for cell in row[:20]], wanted) for row in rows]
    coded = [i for i in range(len(rows[0])) if all(i < len(row) and row[i] for row in langs)]
    repeat = all(len({row[i] for row in rows}) <= max(2, len(rows) // 2) for i in coded)
    return coded if len(coded) == 2 and repeat else []


def _read_coded(
    table: Table,
    sample: list[tuple[int, list[str]]],
    coded: list[int],
    options: Options,
    where: str,
    facts: dict[str, str],
) -> Reading:
    wanted = options.source_lang, options.target_lang

    @cache
    def languages(*codes: str) -> list[str]:
        return [primary(lang or "") for lang in _languages_in(list(codes), wanted)]

    rest = [["" if i in coded else cell for i, cell in enumerate(row)] for _, row in sample]
    columns, width = _without_header(rest, options, where), len(rest[0])
    texts = sorted([columns.source, columns.target])
    if set(texts) & set(coded) or texts[1] >= width:
        raise InputError(f"{where}: those columns hold no sentences in {_show(sample[0][1])}")
    present = list(
        dict.fromkeys(
            lang
            for _, row in sample
            if len(row) > coded[1]
            for lang in languages(*(row[i] for i in coded))
            if lang
        )
    )
    if options.columns and not any(wanted):
        first = languages(*(sample[0][1][i] for i in coded))
        wanted = first[texts.index(columns.source)], first[texts.index(columns.target)]
    source, target = (present[i] for i in choose(present, *wanted, where))

    def read() -> Iterator[Row]:
        for number, cells in table():
            if not "".join(cells).strip():
                yield number, "empty"
                continue
            if len(cells) <= max(*texts, *coded) or "".join(cells[width:]).strip():
                raise InputError(
                    f"{where}, line {number}: {len(cells)} columns where the table has {width}"
                )
            sides = dict(zip(languages(*(cells[i] for i in coded)), texts, strict=True))
            if source in sides and target in sides:
                yield number, (cells[sides[source]], cells[sides[target]])
            else:
                yield number, "in other languages"

    facts["columns"] = f"{texts[0] + 1} and {texts[1] + 1}, with their languages on each row"
    return Reading(read, source, target, facts)


def read_table(table: Table, options: Options, where: str, facts: dict[str, str]) -> Reading:
    """Find the header, if there is one, and the two columns."""
    rows = ((n, cells) for n, cells in table() if sum(bool(c.strip()) for c in cells) > 1)
    sample = list(islice(rows, _SAMPLE))
    if not sample:
        raise InputError(
            f"{where} has no row with two columns. Give one file of pairs, or two line-aligned "
            "files"
        )
    if coded := _code_columns([cells for _, cells in sample], options):
        return _read_coded(table, sample, coded, options, where, facts)
    header_at, header, columns = _find_header(sample, options, where)
    body = [cells for number, cells in sample if number > header_at]
    if header and not columns:
        columns = _under_unknown_header(header, body, options, where)
    columns = columns or _without_header(body, options, where)
    source, target = columns.source, columns.target
    width = len(header) or Counter(map(len, body)).most_common(1)[0][0]
    if max(source, target) >= width:
        raise InputError(
            f"{where} has {width} columns, so it has no column {max(source, target) + 1}"
        )

    names = [f"{i + 1} ({clean(header[i])})" if header else f"{i + 1}" for i in (source, target)]
    facts["columns"] = " and ".join(names) + (
        f", header at line {header_at}" if header else ", no header"
    )

    def read() -> Iterator[Row]:
        for number, cells in table():
            if number < header_at:
                yield number, "above the header"
            elif cells == header != []:
                if number > header_at:
                    yield number, "repeated header"
            elif len(cells) > width and any(cell.strip() for cell in cells[width:]):
                raise InputError(
                    f"{where}, line {number}: {len(cells)} columns where the table has {width}. "
                    "Put quotation marks around a sentence that holds the separator"
                )
            else:
                cells = cells + [""] * (width - len(cells))
                yield number, (cells[source], cells[target])

    langs = options.source_lang or columns.langs[0], options.target_lang or columns.langs[1]
    return Reading(read, *langs, facts)
