"""Finding a table's header, and its source and target columns."""

import re
import unicodedata
from collections import Counter
from dataclasses import dataclass

from annotated_transformer.errors import InputError
from .languages import choose, is_label, matches, mentioned_in, named_by, rarer_code
from .pairs import ReadOptions, clean

_TITLE_ROWS = 20
_SOURCE = {"source", "src", "input", "original", "from", "quelle", "ausgangstext", "原文"}
_TARGET = {"target", "tgt", "trg", "output", "translation", "translated", "reference", "to"}
_TARGET |= {"ziel", "zieltext", "übersetzung", "译文"}


@dataclass
class Columns:
    """The two columns to read, counted from 0, and their languages if the table names them."""

    source: int
    target: int
    langs: tuple[str | None, str | None] = (None, None)


def key_of(cell: str) -> str:
    return clean(cell).casefold()


def _role(cell: str) -> str:
    """`source` for `Source text` or `source_sentence`."""
    return re.sub(
        r"[ _.-]?(text|sentence|segment)s?$|\s*\(.*\)$|_[a-z]{2}$", "", key_of(cell)[:200]
    )


def languages_in(keys: list[str], wanted: tuple[str | None, ...]) -> list[str | None]:
    langs = [named_by(key, wanted) for key in keys]
    if len(set(langs) - {None}) > 1 or any(_role(key) in _SOURCE | _TARGET for key in keys):
        return langs
    codes = [lang for lang, key in zip(langs, keys, strict=True) if len(key) <= 3]
    return [lang or rarer_code(key, codes, wanted) for lang, key in zip(langs, keys, strict=True)]


def from_header(cells: list[str], options: ReadOptions, where: str) -> Columns | None:
    """The columns that a row names, or None if it is not a header."""
    keys = [key_of(cell) for cell in cells]
    wanted = options.source_lang, options.target_lang
    langs = languages_in(keys, wanted)
    if len(set(langs) - {None}) < 2 and all(map(is_label, cells)):
        langs = [lang or mentioned_in(key, wanted) for lang, key in zip(langs, keys, strict=True)]
    if options.columns and all(
        key_of(name) in keys and not name.isdigit() for name in options.columns
    ):
        source, target = (keys.index(key_of(name)) for name in options.columns)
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


def without_header(sample: list[list[str]], options: ReadOptions, where: str) -> Columns:
    width = max(map(len, sample))
    if options.columns:
        if not all(name.isdigit() for name in options.columns):
            names = " and ".join(map(repr, options.columns))
            raise InputError(
                f"{where}: no header names {names}; its first row is {show(sample[0])}"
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
            f"{show(sample[0])}."
            " Choose them by number or heading, such as --columns 1,2"
        )
    if _share(columns[used[0]], r"\s*\d+\s*$") > 0.9 > _share(columns[used[1]], r"[\W\d]*$"):
        raise InputError(
            f"{where}: column {used[0] + 1} holds numbers, as in {show(sample[0])}, which leaves "
            "one column of text. If they are the sources, pass --columns "
            f"{used[0] + 1},{used[1] + 1}"
        )
    return Columns(used[0], used[1])


def _traits(row: list[str]) -> set[object]:
    """The features in which a header may differ from the rows below it."""
    firsts = (re.search(r"[^\W\d_]", cell) for cell in row)
    scripts = [first and unicodedata.name(first[0], "?").split()[0] for first in firsts]
    return {
        *enumerate(scripts),
        ("labels", all(map(is_label, row))),
        ("single words", all(len(cell.split()) < 2 for cell in row)),
    }


def _could_be_header(first: list[str], body: list[list[str]], options: ReadOptions) -> bool:
    """Whether an unrecognised first row names a language or role, or is unlike the rest."""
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


def find_header(
    sample: list[tuple[int, list[str]]], options: ReadOptions, where: str
) -> tuple[int, list[str], Columns | None]:
    """Return the header's line (0 if none), its cells, and the columns if it names them."""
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
            f"{where}, line {sample[index][0]}: cannot tell whether {show(rows[index])} is a "
            "header or a pair. Pass --header yes or --header no, or name the source's and the "
            "target's heading with --columns"
        )
    return 0, [], None


def under_unknown_header(
    header: list[str], body: list[list[str]], options: ReadOptions, where: str
) -> Columns:
    """Choose the columns. One heading that names a language or a role decides their order."""
    columns, wanted = (
        without_header(body or [header], options, where),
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


def show(cells: list[str]) -> str:
    return repr([cell[:30] for cell in cells[:8]])
