"""Checks on what goes into a fit. Labels are matched by name; plain arrays are taken in order."""

from collections.abc import Mapping
from numbers import Real
from typing import Any

import numpy as np
import pandas as pd

from ..errors import DataError, NBGLMError, OptionError, listing
from ..numerics import Array

LOG_HINT = "Pass size factors as they are, not their logs: the fit takes the log itself."


def positions(found: pd.Index, wanted: pd.Index, what: str, error: type[NBGLMError] = DataError) -> Any:
    """Where each wanted label stands among those found. The two must be the same set."""
    if found.has_duplicates:
        repeated = listing(found[found.duplicated()].unique())
        raise error(f"The {what} repeat the label {repeated}, so they cannot be matched. Make each unique.")
    if found.equals(wanted):
        return slice(None)
    missing, extra = wanted.difference(found, sort=False), found.difference(wanted, sort=False)
    if len(missing) or len(extra):
        faults = [f"lack {listing(missing)}"] * bool(len(missing))
        faults += [f"have {listing(extra)}, which the design does not"] * bool(len(extra))
        raise error(
            f"The {what} {' and '.join(faults)}. They are matched to the design by label, so that none "
            "is misplaced. Give both the same labels: a design's samples are named by its table's index."
        )
    return found.get_indexer(wanted)


def vector(values: Any, labels: pd.Index, what: str, error: type[NBGLMError] = DataError) -> Array:
    """One number per label, in the labels' order. Whatever is no number becomes NaN."""
    if isinstance(values, Mapping | pd.Series):
        series = pd.Series(values)
        values = series.iloc[positions(series.index, labels, what, error)]
    array = as_array(values)
    if array.shape != (len(labels),):
        got = len(array) if array.ndim == 1 else f"an input of shape {array.shape}"
        raise error(f"The {what} need {len(labels)} values, one each for {listing(labels)}, but got {got}.")
    return np.array(pd.to_numeric(array, errors="coerce"), dtype=float)


def as_array(values: Any) -> np.ndarray:
    if isinstance(values, np.ma.MaskedArray):
        return np.ma.filled(values.astype(float), np.nan)
    # As objects, ragged lists and text get as far as a clear message.
    return np.asarray(values, dtype=None if hasattr(values, "dtype") else object)


def count_table(counts: Any, samples: pd.Index | None = None) -> tuple[Array, pd.Index, pd.Index]:
    """Checked counts as floats, with their genes and samples; in the order of `samples`, if given."""
    if not isinstance(counts, pd.DataFrame):
        array = as_array(counts)
        if array.ndim != 2 or (samples is not None and array.shape[1] != len(samples)):
            columns = "a column per sample" if samples is None else f"{len(samples)} columns, one per sample"
            raise DataError(
                f"The counts are a {type(counts).__name__} of shape {array.shape}, but must be a table such "
                f"as study.counts, with a row per gene and {columns}. For one gene, use fit_gene."
            )
        counts = pd.DataFrame(array, columns=samples)
    elif samples is not None:
        if samples.isin(counts.index).all() and not samples.isin(counts.columns).any():
            raise DataError("The counts have samples in rows, but genes belong there. Pass counts.T.")
        counts = counts.iloc[:, positions(counts.columns, samples, "counts")]
    if counts.empty:
        raise DataError("The count table is empty. Check the filter or selection that made it.")
    y = np.ascontiguousarray(counts.apply(pd.to_numeric, errors="coerce").to_numpy(float, na_value=np.nan))
    if (place := _first_fault(y)) is not None:
        g, j = place
        raise _not_a_count(counts.iat[g, j], f"gene {counts.index[g]} in sample {counts.columns[j]}")
    return y, counts.index, counts.columns


def totals(y: Array, samples: pd.Index) -> Array:
    totals = y.sum(axis=0)
    if not totals.all():
        raise DataError(
            f"Sample {listing(samples[totals == 0])} has no reads at all, so it has no size factor. "
            "Leave it out of the counts and the sample table."
        )
    return totals


def count_vector(counts: Any, samples: pd.Index) -> Array:
    y = vector(counts, samples, "counts")
    if (place := _first_fault(y)) is not None:
        raise _not_a_count(y[place], f"sample {samples[place[0]]}")
    return y


def _first_fault(y: Array) -> tuple[int, ...] | None:
    bad = ~((y >= 0) & (y < 2**53) & (y == np.round(y)))  # beyond 2^53, a float skips whole numbers
    return tuple(np.argwhere(bad)[0]) if bad.any() else None


def _not_a_count(value: Any, where: str) -> DataError:
    if pd.isna(value):
        return DataError(
            f"The count of {where} is missing or no number. That is not the same as 0 reads: "
            "fill in the count, or leave out the gene or sample."
        )
    return DataError(
        f"The count of {where} is {value}, but a count is a whole number of reads, 0 or more. Normalised or "
        "logged values have another variance: pass raw counts, and put the depth in size_factors."
    )


def size_factor_vector(size_factors: Any, samples: pd.Index) -> Array:
    if isinstance(size_factors, str) or size_factors is None:
        raise DataError(
            f"size_factors is {size_factors!r}, but must hold a number per sample. Compute them with "
            "nbglm.size_factors(counts), or pass 1 for no offset."
        )
    if isinstance(size_factors, Real):
        size_factors = np.full(len(samples), float(size_factors))
    s = vector(size_factors, samples, "size factors")
    for j in np.flatnonzero(~(np.isfinite(s) & (s > 0))):
        raise DataError(
            f"The size factor of sample {samples[j]} is {s[j]:g}, not a positive number. {LOG_HINT}"
        )
    return s


def is_number(value: Any) -> bool:
    return isinstance(value, Real) and not isinstance(value, bool)


def choice(name: str, value: Any, allowed: tuple[str, ...]) -> None:
    if not isinstance(value, str) or value not in allowed:
        raise OptionError(f"{name}={value!r} is not known. Choose from {listing(allowed)}.")


def positive_integer(name: str, value: Any) -> None:
    if not isinstance(value, int | np.integer) or value < 1:
        raise OptionError(f"{name}={value!r} must be a whole number, 1 or more.")


def generator(seed: Any) -> np.random.Generator:
    try:
        return np.random.default_rng(seed)
    except (TypeError, ValueError):
        raise OptionError(f"seed={seed!r} must be a whole number, 0 or more.") from None
