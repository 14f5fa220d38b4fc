"""Excel workbooks."""

import io
import warnings
from typing import Any

from annotated_transformer._extras import require
from annotated_transformer.data._corpus import Options, Reading
from annotated_transformer.data._tables import read_table
from annotated_transformer.data._text import File
from annotated_transformer.errors import InputError


def _rows(sheet: Any) -> list[list[str]]:
    sheet.reset_dimensions()  # some programs state a wrong size
    rows = [
        [
            "" if value is None else " ".join(str(value).replace("_x000D_", "").split("\n"))
            for value in row
        ]
        for row in sheet.iter_rows(values_only=True)
    ]
    width = max(map(len, rows), default=0)
    return [row + [""] * (width - len(row)) for row in rows]


def read_xlsx(file: File, options: Options) -> Reading:
    """Read the sheet that `--part` names, or the only one that holds a table."""
    openpyxl = require("openpyxl", "tables", f"reading {file}")
    with file.open() as stream:
        content = io.BytesIO(stream.read())
    try:
        with warnings.catch_warnings(action="ignore"):  # about styles, which are not read
            book = openpyxl.load_workbook(content, read_only=True, data_only=True)
            sheets = {sheet.title: _rows(sheet) for sheet in book.worksheets}
    except Exception as error:  # openpyxl lets the errors of zipfile and its XML parser through
        raise InputError(f"cannot read {file} as an Excel workbook: {error}") from error
    tables = [name for name, rows in sheets.items() if any(sum(map(bool, row)) > 1 for row in rows)]
    chosen = [name for name in tables if options.part in (None, name)]
    if not tables:
        raise InputError(f"{file} has no sheet with two columns")
    if len(chosen) != 1:
        raise InputError(f"{file} has the sheets {tables}: choose one with --part")
    facts = {"format": f"Excel, sheet {chosen[0]}"}
    return read_table(lambda: enumerate(sheets[chosen[0]], 1), options, str(file), facts)
