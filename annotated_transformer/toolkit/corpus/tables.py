"""Reading the pairs of a table, whatever format it came in."""

from collections import Counter
from collections.abc import Callable, Iterator
from functools import cache
from itertools import islice

from annotated_transformer.errors import InputError
from .columns import find_header, key_of, languages_in, show, under_unknown_header, without_header
from .languages import choose, primary
from .pairs import Reading, ReadOptions, Row, clean

Table = Callable[[], Iterator[tuple[int, list[str]]]]  # each row's number and cells

_SAMPLE = 500


def _code_columns(sample: list[list[str]], options: ReadOptions) -> list[int]:
    """The two columns that name the languages on every row, as Tatoeba's test sets have them."""
    if len(sample) < 2 or not 4 <= len(sample[0]) <= 20:
        return []
    wanted, rows = (options.source_lang, options.target_lang), sample[:20]
    langs = [languages_in([key_of(cell) for cell in row[:20]], wanted) for row in rows]
    coded = [i for i in range(len(rows[0])) if all(i < len(row) and row[i] for row in langs)]
    repeat = all(len({row[i] for row in rows}) <= max(2, len(rows) // 2) for i in coded)
    return coded if len(coded) == 2 and repeat else []


def _read_coded(
    table: Table,
    sample: list[tuple[int, list[str]]],
    coded: list[int],
    options: ReadOptions,
    where: str,
    metadata: dict[str, str],
) -> Reading:
    wanted = options.source_lang, options.target_lang

    @cache
    def languages(*codes: str) -> list[str]:
        return [primary(lang or "") for lang in languages_in(list(codes), wanted)]

    rest = [["" if i in coded else cell for i, cell in enumerate(row)] for _, row in sample]
    columns, width = without_header(rest, options, where), len(rest[0])
    texts = sorted([columns.source, columns.target])
    if set(texts) & set(coded) or texts[1] >= width:
        raise InputError(f"{where}: those columns hold no sentences in {show(sample[0][1])}")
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

    metadata["columns"] = f"{texts[0] + 1} and {texts[1] + 1}, with their languages on each row"
    return Reading(read, source, target, metadata)


def read_table(table: Table, options: ReadOptions, where: str, metadata: dict[str, str]) -> Reading:
    """Find the header, if there is one, and the two columns."""
    rows = ((n, cells) for n, cells in table() if sum(bool(c.strip()) for c in cells) > 1)
    sample = list(islice(rows, _SAMPLE))
    if not sample:
        raise InputError(
            f"{where} has no row with two columns. Give one file of pairs, or two line-aligned "
            "files. To train a language model on plain text, add --task lm"
        )
    if coded := _code_columns([cells for _, cells in sample], options):
        return _read_coded(table, sample, coded, options, where, metadata)
    header_at, header, columns = find_header(sample, options, where)
    body = [cells for number, cells in sample if number > header_at]
    if header and not columns:
        columns = under_unknown_header(header, body, options, where)
    columns = columns or without_header(body, options, where)
    source, target = columns.source, columns.target
    width = len(header) or Counter(map(len, body)).most_common(1)[0][0]
    if max(source, target) >= width:
        raise InputError(
            f"{where} has {width} columns, so it has no column {max(source, target) + 1}"
        )

    names = [f"{i + 1} ({clean(header[i])})" if header else f"{i + 1}" for i in (source, target)]
    metadata["columns"] = " and ".join(names) + (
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
    return Reading(read, *langs, metadata)
