"""From a formula and a sample table to a design matrix, refusing whatever would need a guess."""

import re
from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd
from pandas.api.types import is_bool_dtype, is_integer_dtype, is_numeric_dtype

from ..errors import DesignError, listing
from .syntax import check_text, evaluate


def build(formula: str, samples: pd.DataFrame, reference: Mapping[str, Any]) -> tuple[Any, pd.DataFrame]:
    """formulaic's model matrix, and the columns that it used, with each factor as a Categorical."""
    check_text(formula)
    _check_table(samples, reference)
    # Numbers stay numbers in a table that was transposed, and a date is a label, as it is in a CSV file.
    samples = samples.infer_objects()
    samples = samples.astype(dict.fromkeys(samples.select_dtypes(["datetime", "datetimetz"]), "string"))
    # A first pass only finds out which columns are used, and how.
    spec = evaluate(formula, samples).model_spec
    names = [name for name in samples if name in spec.variables]
    as_factor = {name for factor in spec.factor_contrasts for name in spec.factor_variables[factor]}
    as_written = {factor.expr for factor in spec.factors}
    # C(x) makes x a factor; C(x > 2) does not.
    wrapped = {m[1] for f in as_written if (m := re.match(r"C\(`?(.+?)`?[,)]", f))} & as_factor

    used = samples[names].copy()
    for name in names:
        column = used[name]
        _check_complete(column)
        if name in wrapped or is_bool_dtype(column) or not is_numeric_dtype(column):
            used[name] = _factor(column, reference)
        elif name in as_written:
            _check_not_numbered_groups(column)
    for name in reference:
        if name not in names or not isinstance(used[name].dtype, pd.CategoricalDtype):
            raise DesignError(
                f"reference= names {name!r}, which is no factor of {formula!r}, so it has no baseline. "
                f"Check the spelling, or write C({name}) if it is a number that labels groups."
            )

    matrix = evaluate(formula, used)
    if not matrix.to_numpy().any():
        raise DesignError(f"The formula {formula!r} leaves nothing to fit. Use '1' for an intercept alone.")
    for j, k in np.argwhere(~np.isfinite(matrix.to_numpy(float))):
        raise DesignError(
            f"{matrix.columns[k]} is {matrix.iat[j, k]} for sample {samples.index[j]}, but a design needs "
            "finite numbers. Look for the log of 0 or a division by 0."
        )
    return matrix, used


def _check_table(samples: Any, reference: Any) -> None:
    if not isinstance(samples, pd.DataFrame) or not len(samples):
        raise DesignError("The samples must be a DataFrame with a row per sample, such as study.samples.")
    if not isinstance(reference, Mapping):
        raise DesignError("reference= maps a factor to its baseline, as in {'treatment': 'Control'}.")
    for kind, labels in (("sample", samples.index), ("column", samples.columns)):
        if labels.has_duplicates:
            repeated = listing(labels[labels.duplicated()].unique())
            raise DesignError(f"The sample table repeats the {kind} name {repeated}. Make each name unique.")


def _check_complete(column: pd.Series) -> None:
    missing = column.isna() | (column.astype(str).str.strip() == "")
    if missing.any():
        raise DesignError(
            f"Column {column.name!r} is missing for sample {listing(column.index[missing])}, which so has no "
            "place in the model. Fill it in, or leave that sample out of both the table and the counts."
        )


def _check_not_numbered_groups(column: pd.Series) -> None:
    repeats = column.value_counts()
    if not is_integer_dtype(column) or (repeats >= 2).sum() < 3:
        return
    # Patients 1, 2, 3, 4 are still labels when one of them has lost a sample.
    if repeats.min() >= 2 or column.max() - column.min() + 1 == len(repeats):
        written = column.name if column.name.isidentifier() else f"`{column.name}`"
        raise DesignError(
            f"Column {column.name!r} repeats the whole numbers {listing(sorted(repeats.index))}, which may "
            f"be labels or amounts. Write C({written}) to give each its own mean, or convert the column "
            "with .astype(float) to fit one slope."
        )


def _factor(column: pd.Series, reference: Mapping[str, Any]) -> pd.Categorical:
    name = column.name
    if isinstance(column.dtype, pd.CategoricalDtype):
        levels = list(column.cat.remove_unused_categories().cat.categories)
    else:
        levels = sorted(column.unique().tolist(), key=None if is_numeric_dtype(column) else _plain)
    if len(levels) == 1:
        raise DesignError(
            f"Every sample has {name} = {listing(levels)}, so there is nothing to compare it with. "
            f"Take {name} out of the formula, or add samples of another level."
        )
    alike = pd.Index([_plain(level) for level in levels]).duplicated(keep=False)
    if alike.any():
        raise DesignError(
            f"The levels {listing(np.array(levels, dtype=object)[alike])} of {name!r} differ only in letter "
            "case, spaces or type, and would be fitted as separate groups. Spell each group one way."
        )
    if name in reference:
        if reference[name] not in levels:
            quotes = " Write it without quotes." * (reference[name] in map(str, levels))
            raise DesignError(
                f"The baseline {reference[name]!r} is no level of {name!r}: {listing(levels)}.{quotes}"
            )
        levels.sort(key=lambda level: level != reference[name])
    return pd.Categorical(column.tolist(), categories=levels)


def _plain(level: object) -> str:
    return str(level).strip().casefold()
