"""Writing a results table to disk so that a spreadsheet leaves its gene names alone."""

import csv
import math
import re
from collections.abc import Iterator
from numbers import Real
from os import PathLike
from pathlib import Path
from typing import Any
from uuid import uuid4

import numpy as np
import pandas as pd

from .errors import DataError, OptionError
from .progress import progress

# Where a formula could begin: at the start, or after a mark at which a spreadsheet may split the cell.
_FORMULA = re.compile(r"(?:^|(?<=[;\t\r\n]))(?=\s*[=+\-@][^;])")
_NOT_IN_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]")


def write_results(table: pd.DataFrame, path: str | PathLike[str], *, overwrite: bool = False) -> Path:
    """Write a table with a row per gene, and return the file's path.

    Parameters
    ----------
    table : results, with the gene names as the index.
    path : ends in .xlsx for people, or in .csv or .tsv for programs. Only .xlsx can keep a spreadsheet
        from turning the gene SEPT2 into a date.
    overwrite : replace the file if it exists.
    """
    if not isinstance(table, pd.DataFrame):
        raise DataError(
            f"The results are a {type(table).__name__}, but must be a table such as fits.lr_test(contrast). "
            "Give the table first, and then the path."
        )
    if not isinstance(path, str | PathLike) or Path(path).suffix.lower() not in (".xlsx", ".csv", ".tsv"):
        raise OptionError(f"The path {path!r} must end in .xlsx, .csv or .tsv, which chooses the format.")
    path = Path(path).expanduser()
    if path.exists() and overwrite is not True:
        raise DataError(f"{path} exists and would be lost. Choose another name, or pass overwrite=True.")

    # Moving a finished file into place means that an interruption never leaves half a table.
    draft = path.with_name(f".{uuid4().hex}.part")
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        try:
            if path.suffix.lower() == ".xlsx":
                _write_workbook(table, draft)
            else:
                _write_text(table, draft, "," if path.suffix.lower() == ".csv" else "\t")
            draft.replace(path)
        finally:
            draft.unlink(missing_ok=True)
    except OSError as error:
        raise DataError(
            f"Cannot write {path}: {error.strerror}. Close it if it is open in a spreadsheet, or choose "
            "another place."
        ) from None
    return path


def _rows(table: pd.DataFrame) -> Iterator[list[Any]]:
    """The header and the rows, as text, numbers and None. A gene's name is text even if it is a number."""
    index = table.index.to_frame(index=False)
    yield [*(str(name or "gene") for name in table.index.names), *map(str, table.columns)]
    for names, row in zip(index.to_numpy(object), table.to_numpy(object), strict=True):
        yield [*map(str, names), *map(_plain, row)]


def _plain(value: Any) -> Any:
    if pd.isna(value) is True:
        return None
    if isinstance(value, Real | np.bool_):
        return value.item() if isinstance(value, np.generic) else value
    return str(value)


def _write_text(table: pd.DataFrame, path: Path, separator: str) -> None:
    with path.open("w", encoding="utf-8", newline="") as file:
        writer = csv.writer(file, delimiter=separator, quoting=csv.QUOTE_NONNUMERIC, lineterminator="\n")
        for row in _rows(table):
            writer.writerow(_FORMULA.sub("'", value) if isinstance(value, str) else value for value in row)


def _write_workbook(table: pd.DataFrame, path: Path) -> None:
    import openpyxl  # Slow to import.

    if len(table) >= 2**20 or table.shape[1] + table.index.nlevels > 2**14:
        raise DataError(f"A table of shape {table.shape} does not fit a worksheet. Write a .csv file.")
    book = openpyxl.Workbook()
    sheet = book.active
    sheet.title = "results"
    sheet.freeze_panes = "B2"
    sheet.sheet_format.defaultColWidth = 20
    for i, row in enumerate(progress(list(_rows(table)), "Writing the workbook"), 1):
        for j, value in enumerate(row, 1):
            if isinstance(value, float) and math.isinf(value):
                # A workbook has no infinity, and openpyxl would leave the cell empty.
                value = "Inf" if value > 0 else "-Inf"
            if isinstance(value, str) and _NOT_IN_XML.search(value):
                raise DataError(f"{value!r} has a character that a workbook cannot hold. Remove it first.")
            cell = sheet.cell(i, j, value)
            if isinstance(value, str):
                # openpyxl takes =... for a formula. The format @ keeps the cell as text when it is edited.
                cell.data_type, cell.number_format = "s", "@"
    book.save(path)
