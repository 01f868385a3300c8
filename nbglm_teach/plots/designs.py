"""Pictures that tie a design's coefficients to its means."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.colors import LinearSegmentedColormap

from ..model.design import Design, in_words
from ..model.gene import GeneFit
from .style import AMBER, axes, each_group, literal, log_counts

SUBSCRIPTS = str.maketrans("0123456789", "₀₁₂₃₄₅₆₇₈₉")
SHADES = LinearSegmentedColormap.from_list("entries", [AMBER, "white", "#555555"])


def design_matrix(design: Design, *, ax: Axes | None = None) -> Axes:
    """X as a grid, with each sample's log mean (less its offset) written out beside its row."""
    X = design.matrix
    if len(X) > 30:
        # Samples with the same row share one, so that a large study fits on the page.
        alike = X.groupby(list(X), sort=False)
        X = alike.head(1).set_axis([f"{g.index[0]} (1 of {len(g)})" for _, g in alike])
    n, k = X.shape
    ax = axes(ax, size=(8, 2.2 + 0.17 * min(n, 200)))
    scaled = X / X.abs().max().replace(0, 1)
    ax.pcolormesh(scaled, cmap=SHADES, vmin=-1, vmax=1, edgecolors="0.8", linewidth=0.5)
    names = [f"{symbol} {literal(name)}" for symbol, name in zip(_symbols(k), X, strict=True)]
    # Long names of many columns would leave no room for the grid.
    names = [name if k <= 12 or len(name) <= 28 else f"{name[:27]}…" for name in names]
    ax.set_xticks(
        np.arange(k) + 0.5,
        names,
        rotation=30 if k <= 12 else 90,
        ha="right",
        rotation_mode="anchor",
        fontsize=8,
    )
    ax.set_yticks(np.arange(n) + 0.5, map(literal, X.index), fontsize=8)
    for j, row in enumerate(X.to_numpy()):
        ax.text(1.02 * k, j + 0.5, _as_sum(row), va="center", fontsize=9)
    ax.set(ylim=(n, 0))
    ax.tick_params(length=0)
    ax.spines[:].set_visible(False)
    ax.set_title(f"{k} columns, rank {design.rank}, {design.df_residual} residual df")
    return ax


def cell_means(
    fit: GeneFit,
    by: str,
    *,
    across: str | None = None,
    at: Mapping[str, Any] | None = None,
    ax: Axes | None = None,
) -> Axes:
    """The mean at s = 1 of each level of `by` at each level of `across`, labelled with its coefficients.

    `at` fixes the design's other columns. The dots are the matching samples' counts over their size factors.
    """
    ax, samples, at = axes(ax), fit.design.samples, dict(at or {})
    places = [{across: level} for level in samples[across].cat.categories] if across else [{}]
    groups = list(zip(samples[by].cat.categories, each_group(samples[by], samples.index), strict=True))
    rates, width, heights = fit.counts / fit.size_factors, 0.9 / len(groups), []
    for p, place in enumerate(places):
        for g, (level, (_, look)) in enumerate(groups):
            cell, x = {**at, **place, by: level}, p - 0.45 + (g + 0.5) * width
            row = fit.design.row(cell)
            mean = np.exp(row @ fit.coef)
            dots = rates[(samples[list(cell)] == pd.Series(cell)).all(axis=1)]
            ax.hlines(mean, x - 0.45 * width, x + 0.45 * width, color=look["color"], linewidth=2)
            ax.scatter([x] * len(dots), dots, s=25, **look)
            look["label"] = None  # once in the legend is enough
            # The label goes on the side of the line that the dots leave free.
            rise = -12 if dots.mean() > mean else 5
            label = _as_sum(row).replace(" ", "")
            ax.annotate(label, (x, mean), (0, rise), textcoords="offset points", ha="center", size=9)
            heights += [mean, *dots]
    ax.set_xticks(range(len(places)), [literal(", ".join(map(str, place.values()))) for place in places])
    ax.set(ylabel="count / s")
    ax.margins(y=0.15)
    log_counts(ax, heights)
    ax.legend(loc="upper left", bbox_to_anchor=(1, 1))
    return ax


def _symbols(k: int) -> list[str]:
    return [f"β{i}".translate(SUBSCRIPTS) for i in range(k)]


def _as_sum(row: Any) -> str:
    return in_words(pd.Series(np.asarray(row), _symbols(len(row))))
