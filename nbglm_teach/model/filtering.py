"""Which genes have enough reads to be worth testing (chapter 12)."""

from typing import Any

import numpy as np
import pandas as pd

from . import inputs
from .design import Design, check_design


def expressed(counts: Any, design: Design) -> pd.Series:
    """True for each gene that edgeR's `filterByExpr(counts, design)` keeps.

    A gene needs 15 reads in all, and 10 reads at the median depth in as many samples as the smallest group
    has. Any samples will do: a filter that looked at which group they are in would bias the tests after it.
    """
    check_design(design)
    y, genes, samples = inputs.count_table(counts, design._matrix.index)
    totals = inputs.totals(y, samples)
    # 1 / leverage is the size of a sample's group, and extends that idea to any design.
    X = np.column_stack([np.ones(len(samples)), design._basis])
    smallest = 1 / np.diag(X @ np.linalg.pinv(X, rtol=1e-9)).max()
    needed = min(smallest, 10 + 0.7 * (smallest - 10))
    enough = (y * np.median(totals) >= 10 * totals).sum(axis=1) >= needed - 1e-9
    return pd.Series(enough & (y.sum(axis=1) >= 15), genes, name="expressed")
