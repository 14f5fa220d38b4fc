"""TSV and CSV: which separator a file uses, and whether its quotation marks are text."""

import csv
import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from itertools import islice

from annotated_transformer.errors import InputError
from . import languages
from .encodings import MAX_LINE
from .file import File
from .pairs import Reading, ReadOptions
from .records import read_object_column
from .tables import read_table

_SEPARATORS = {"\t": "tabs", ";": "semicolons", ",": "commas", "|": "bars"}
_QUOTED = r'"(?:[^"]|"")*+"'


def _find_separator(lines: list[str], file: File) -> str:
    """Find the separator that gives most rows one width. Commas in sentences precede a space."""
    if lines and (declared := re.fullmatch(r"sep=([\t;,|])", lines[0], re.IGNORECASE)):
        return declared[1]
    text = "\n".join(lines)
    bare = re.sub(rf"(?:^|(?<=[\t;,|])){_QUOTED}(?=[\t;,|]|$)", "x", text, flags=re.MULTILINE)

    def merit(separator: str) -> float:
        rows = [row for row in (text if separator == "\t" else bare).split("\n") if row.strip()]
        widths = Counter(row.count(separator) for row in rows if separator in row)
        if not widths:
            return 0
        regular = max(widths.values()) / len(rows)
        if separator == "\t":
            return 2 * regular + 0.1 * (file.suffix != ".csv")
        tight = 1 - bare.count(separator + " ") / bare.count(separator)
        if file.suffix == ".csv":
            return regular + 0.5 * tight + 0.05 * (separator != ",")
        return regular + 0.5 * tight if regular > 0.6 and tight > 0.4 else 0

    return max(_SEPARATORS, key=merit)


def _tsv_is_quoted(file: File) -> bool:
    """Whether a spreadsheet wrote this TSV, so that quotation marks wrap cells, as in CSV.

    One mark that CSV's rules could not have put there shows that marks are text. Otherwise it
    takes a sign that only those rules leave.
    """
    record = re.compile(rf'(?:{_QUOTED}|[^"\t\n]*)(?:\t(?:{_QUOTED}|[^"\t\n]*))*')
    pending, sure, wrapped, plain, for_comma, plain_comma = "", False, 0, 0, 0, 0
    for line in file.lines():
        text = pending + line
        if '"' not in text:
            plain += bool(text.strip())
            plain_comma += "," in text
            continue
        if text.count('"') % 2 and len(text) < 10_000:
            pending = text + "\n"
            continue
        pending, cells = "", re.findall(_QUOTED, text)
        bare = re.sub(_QUOTED, "", text)
        if not record.fullmatch(text) or any(
            "\t" in c and ("\n" in c or "\t" not in bare) for c in cells
        ):
            return False
        sure |= any(mark in cell[1:-1] for cell in cells for mark in '"\n\t')
        wrapped += len(cells)
        for_comma += sum("," in cell for cell in cells)
        plain += bool(re.search(r"[^\d\s.]", bare))
        plain_comma += "," in bare
    every_cell = wrapped >= 6 and not plain
    every_comma = wrapped == for_comma >= 3 and not plain_comma
    return not pending and (sure or every_cell or every_comma)


def _cells(file: File, separator: str, quoted: bool) -> Iterator[tuple[int, list[str]]]:
    if not quoted:
        yield from enumerate((line.split(separator) for line in file.lines()), 1)
        return
    csv.field_size_limit(max(csv.field_size_limit(), MAX_LINE))
    lines = (line.replace("\r", "\udffe") + "\n" for line in file.lines())  # a stray CR is text
    reader, start = csv.reader(lines, delimiter=separator, strict=True, skipinitialspace=True), 1
    try:
        for cells in reader:
            yield start, [cell.replace("\n", " ").replace("\udffe", "\r") for cell in cells]
            start = reader.line_num + 1
    except csv.Error as error:
        raise InputError(
            f"{file}, line {start}: a quotation mark breaks CSV's rules ({error}). "
            "If the marks are part of the sentences, pass --quotes text"
        ) from error


def read_delimited(file: File, options: ReadOptions, tatoeba: str | None = None) -> Reading:
    """Read a table of text. `tatoeba` is the second language of a file from that collection."""
    lines = list(islice(file.lines(), 500))
    separator = _find_separator(lines, file)
    if lines and "\tCC-BY 2.0 (France) Attribution: tatoeba.org" in lines[0]:
        stem = re.match(r"[a-z]{3}(?=\.|-eng)", file.path.name)
        tatoeba = tatoeba or (stem[0] if stem else None)
    if options.quotes:
        quoted = options.quotes == "csv"
    else:
        quoted = separator != "\t" or _tsv_is_quoted(file)
    table = partial(_cells, file, separator, quoted)
    marks = "wrap cells" if quoted else "are text"
    metadata = {"format": f"columns between {_SEPARATORS[separator]}; quotation marks {marks}"}
    if tatoeba and not options.columns:  # English comes first, whatever the file's name says
        langs = ["en", languages.normalise(tatoeba) or tatoeba]
        first, second = languages.choose(langs, options.source_lang, options.target_lang, str(file))
        options = ReadOptions(langs[first], langs[second], (str(first + 1), str(second + 1)))
    if tatoeba:
        options = replace(options, header=False)
    for cells in (partial(_cells, file, "\n", False), table):  # one column has no separator
        if reading := read_object_column(cells, options, file):
            return reading
    return read_table(table, options, str(file), metadata)
