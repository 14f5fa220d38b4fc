"""Excel workbooks."""

import io
import warnings
import zipfile
from collections.abc import Iterator
from typing import Any

from annotated_transformer.errors import InputError
from ..system.extras import require
from .file import File
from .pairs import Reading, ReadOptions, choose_part
from .tables import read_table

_Sheet = dict[
    int, dict[int, str]
]  # by row and column: a colour alone can stretch a sheet for miles


def _filled(sheet: Any) -> _Sheet:
    sheet.reset_dimensions()  # some programs state a wrong size
    return {
        number: {
            column: " ".join(str(value).replace("_x000D_", "").split("\n"))
            for column, value in enumerate(row)
            if value is not None
        }
        for number, row in enumerate(sheet.iter_rows(values_only=True), 1)
        if row.count(None) < len(row)
    }


def _rows(sheet: _Sheet) -> Iterator[tuple[int, list[str]]]:
    width = 1 + max(max(row) for row in sheet.values())
    for number, row in sheet.items():
        cells = [""] * width
        for column, text in row.items():
            cells[column] = text
        yield number, cells


def read_xlsx(file: File, options: ReadOptions) -> Reading:
    """Read the sheet that `--part` names, or the only one that holds a table."""
    openpyxl = require("openpyxl", "tables", f"reading {file}")
    content = io.BytesIO(file.head(file.room() + 1))
    file.check_size(content.getbuffer().nbytes)
    try:
        with zipfile.ZipFile(content) as archive:
            file.check_size(sum(member.file_size for member in archive.infolist()))
        with warnings.catch_warnings(action="ignore"):  # about styles, which are not read
            book = openpyxl.load_workbook(content, read_only=True, data_only=True)
            sheets = {sheet.title: _filled(sheet) for sheet in book.worksheets}
    except InputError:
        raise
    except Exception as error:  # openpyxl lets the errors of zipfile and its XML parser through
        reason = str(error) or type(error).__name__
        raise InputError(f"cannot read {file} as an Excel workbook: {reason}") from error
    tables = [
        name
        for name, rows in sheets.items()
        if any(sum(map(bool, row.values())) > 1 for row in rows.values())
    ]
    if not tables:
        raise InputError(f"{file} has no sheet with two columns")
    name = choose_part(tables, options, f"{file} has the sheets")
    metadata = {"format": f"Excel, sheet {name}"}
    return read_table(lambda: _rows(sheets[name]), options, str(file), metadata)
