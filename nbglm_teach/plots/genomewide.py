"""Pictures of a whole study: its samples, and the fits and tests of all its genes."""

from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from ..model.genes import GeneFits
from .style import GREEN, GREY, INK, PURPLE, axes, each_group, short

DOTS: dict[str, Any] = {"s": 4, "linewidth": 0, "alpha": 0.5}


def pca(
    counts: pd.DataFrame, s: pd.Series, groups: pd.Series, *, labels: Any = None, ax: Axes | None = None
) -> Axes:
    """The samples on the first two principal components of the 500 most variable genes' logged counts."""
    ax = axes(ax)
    # Adding 5 keeps the Poisson noise of small counts from passing for variation between samples.
    logs = np.log2(counts / (s / s.mean()) + 5)[counts.columns].to_numpy()
    logs = logs[np.argsort(logs.var(axis=1), kind="stable")[-500:]]
    U, sizes, _ = np.linalg.svd((logs - logs.mean(axis=1, keepdims=True)).T)
    sizes = np.pad(sizes, (0, 2))
    # A component's sign is arbitrary. Fixing it gives the same picture on every machine.
    points = U[:, :2] * sizes[:2] * np.where(U[0, :2] > 0, -1, 1)
    astray = np.zeros(len(points))
    for member, look in each_group(groups, counts.columns):
        astray[member] = np.linalg.norm(points[member] - np.median(points[member], axis=0), axis=1)
        ax.scatter(points[member, 0], points[member, 1], s=50, **look)
    names = short(counts.columns if labels is None else labels.loc[counts.columns])
    # In a crowd, only those furthest from their group are named.
    for j in range(len(names)) if len(names) <= 16 else np.argsort(astray)[-6:]:
        ax.annotate(names[j], points[j], (5, 5), textcoords="offset points", size=8)
    shares = sizes**2 / np.sum(sizes**2)
    ax.set(xlabel=f"PC1: {shares[0]:.0%} of the variance", ylabel=f"PC2: {shares[1]:.0%}")
    ax.margins(0.25, 0.12)
    ax.legend(loc="upper left", bbox_to_anchor=(1, 1))
    return ax


def mean_dispersion(fits: GeneFits, *, ax: Axes | None = None) -> Axes:
    """Each gene's phi against its mean count, with the trend if there is one. Zeros lie along the bottom."""
    ax, mean, floor = axes(ax), fits.mean_count.to_numpy(), 1e-4
    ax.scatter(mean, fits.phi.clip(lower=floor), color=GREY, **DOTS)
    if fits.phi_trend.notna().any():
        order = np.argsort(mean)
        ax.plot(mean[order], fits.phi_trend.clip(lower=floor).to_numpy()[order], color=GREEN, label="trend")
        ax.legend(loc="upper right")
    ax.set(xscale="log", yscale="log", xlabel="mean count", ylabel="dispersion φ")
    ax.set_ylim(0.7 * floor, max(10, 1.5 * fits.phi.fillna(0).max()))
    return ax


def ma(table: pd.DataFrame, mean: pd.Series, *, fdr: float = 0.05, ax: Axes | None = None) -> Axes:
    """Each gene's log2 fold change against its mean count."""
    ax = _by_call(axes(ax), mean.loc[table.index], _effects(table), table, fdr)
    ax.axhline(0, color=INK, linewidth=1)
    ax.set(xscale="log", xlabel="mean count", ylabel="log2 fold change")
    return ax


def volcano(table: pd.DataFrame, *, fdr: float = 0.05, ax: Axes | None = None) -> Axes:
    """Each gene's evidence against its log2 fold change."""
    ax = _by_call(axes(ax), _effects(table), -np.log10(table["pvalue"].clip(lower=1e-300)), table, fdr)
    ax.set(xlabel="log2 fold change", ylabel="−log10 p")
    return ax


def _effects(table: pd.DataFrame) -> pd.Series:
    """Infinite estimates are drawn just beyond the finite ones."""
    effect = table["log2_fold_change"]
    edge = 1.1 * np.abs(effect[np.isfinite(effect)]).to_numpy().max(initial=1)
    return effect.clip(-edge, edge)


def _by_call(ax: Axes, x: pd.Series, y: pd.Series, table: pd.DataFrame, fdr: float) -> Axes:
    called, infinite = table["padj"] < fdr, np.isinf(table["log2_fold_change"])
    for member, colour, label in ((~called, GREY, "not called"), (called, PURPLE, f"padj < {fdr:g}")):
        ax.scatter(x[member & ~infinite], y[member & ~infinite], color=colour, label=label, **DOTS)
        ax.scatter(x[member & infinite], y[member & infinite], color=colour, marker="x", s=12, linewidth=1)
    ax.legend(markerscale=3, loc="lower center", bbox_to_anchor=(0.5, 1), ncols=2)
    return ax
