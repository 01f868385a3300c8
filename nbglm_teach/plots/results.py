"""Pictures of test results."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from .style import GREEN, GREY, INK, PURPLE, axes, literal


def intervals(tables: pd.DataFrame | Mapping[str, pd.DataFrame], *, ax: Axes | None = None) -> Axes:
    """Each row's estimate and interval on the log2 scale, from one table of tests or several by name.

    An interval with no end runs to the edge, and ends in an arrow.
    """
    named = {"": tables} if isinstance(tables, pd.DataFrame) else tables
    rows = next(iter(named.values())).index
    ax = axes(ax, size=(7.5, 1.3 + len(rows) * (0.15 + 0.15 * len(named))))
    values = [table[["ci_low", "estimate", "ci_high"]].to_numpy() / np.log(2) for table in named.values()]
    finite = [0, *(value for value in np.ravel(values) if np.isfinite(value))]
    pad = 0.08 * (np.ptp(finite) or 1)
    left, right = min(finite) - pad, max(finite) + pad
    for k, (name, value) in enumerate(zip(named, values, strict=True)):
        y, colour = np.arange(len(rows)) + 0.25 * (k - (len(named) - 1) / 2), [INK, GREEN, PURPLE][k % 3]
        low, estimate, high = value.T
        ax.hlines(y, np.maximum(low, left), np.minimum(high, right), color=colour)
        ax.plot(estimate, y, "osD"[k % 3], color=colour, markersize=5, label=literal(name))
        for limit, edge, arrow in ((low, left, "<"), (high, right, ">")):
            ax.plot(np.where(np.isinf(limit), edge, np.nan), y, arrow, color=colour, clip_on=False)
    ax.axvline(0, color=GREY, linewidth=1, zorder=0)
    ax.set_yticks(range(len(rows)), map(literal, rows))
    ax.set(xlabel="log2 fold change", xlim=(left, right), ylim=(len(rows) - 0.5, -0.5))
    if len(named) > 1:
        ax.legend(loc="upper left", bbox_to_anchor=(1, 1))
    return ax


def pvalues(p: Any, *, ax: Axes | None = None) -> Axes:
    """A histogram of p-values in 20 bins. The dashed line is where true nulls should lie."""
    ax, p = axes(ax), pd.Series(p).dropna()
    shares = np.histogram(p, bins=20, range=(0, 1))[0] * 100 / max(len(p), 1)
    ax.bar(np.arange(20) / 20, shares, 0.046, align="edge", color=[PURPLE] + [GREY] * 19)
    ax.axhline(5, color=INK, linestyle="--", linewidth=1)
    ax.set(xlabel="p-value", ylabel="% of genes", xlim=(0, 1), xticks=[0, 0.5, 1])
    return ax
