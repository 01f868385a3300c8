"""From the sample sheet's text to columns that a formula can use: numbers as numbers, labels as text."""

import re

import pandas as pd

from ..errors import DataError, listing
from .numerals import is_number, numbers
from .table import Table, is_row_numbers

_MISSING = {"", "na", "nan", "n/a", "#n/a", "null", "-", "?", "."}
# These parse as numbers, but would not survive it: 01, the well 1E5, a barcode.
_LABEL = re.compile(r"0\d+|\d+E\d+|\d{16,}")


def sample_table(sheet: Table, name_column: int, notes: list[str]) -> pd.DataFrame:
    headings = sheet.cells.columns
    if repeated := [heading for heading in headings[headings.duplicated()].unique() if heading]:
        raise DataError(
            f"{sheet.file} has several columns called {listing(repeated)}, which a formula could not tell "
            "apart. Give each column a name of its own."
        )
    columns = {}
    for k, (heading, column) in enumerate(sheet.cells.items()):
        if k == name_column or is_row_numbers(column):
            continue
        if heading:
            columns[heading] = _typed(column, sheet, notes)
        else:
            notes.append(f"Left out a column of {sheet.file} that has no name.")
    names = pd.Index(sheet.cells.iloc[:, name_column].tolist(), name=headings[name_column] or "sample")
    return pd.DataFrame(columns, index=sheet.cells.index).set_axis(names)


def _typed(column: pd.Series, sheet: Table, notes: list[str]) -> pd.Series:
    where = f"column {column.name!r} of {sheet.file}"
    texts = [text for text in column if text.casefold() not in _MISSING]
    marks = sorted(set(column) - set(texts) - {""})
    words = [text for text in texts if not is_number(text)]

    if words or not texts or any(map(_LABEL.fullmatch, texts)):
        if 0 < len(words) < len(texts) / 2:
            notes.append(
                f"The {where} is read as labels, since {listing(dict.fromkeys(words))} is no number."
            )
        if marks:
            notes.append(f"In {where}, {listing(marks)} is a level. Empty the cell if it means missing.")
        return pd.Series([text or None for text in column], column.index)

    # Among numbers NA is a gap. As a label it would turn the whole covariate into a factor.
    if marks:
        notes.append(f"In {where}, {listing(marks)} is read as a missing number.")
    values = pd.Series(numbers(list(column), where, trust_points=sheet.separator != ";"), column.index)
    # Design asks what whole numbers mean, and 1.0 is how a user says that they are amounts.
    if (values.dropna() % 1 == 0).all() and not any(re.search(r"[.,]0{1,2}$|[eE]", text) for text in texts):
        return values.astype("Int64" if values.hasnans else "int64")
    return values
