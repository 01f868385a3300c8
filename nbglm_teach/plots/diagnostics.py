"""Pictures of how well a fit describes its counts."""

from typing import Any

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from pandas.api.types import is_numeric_dtype
from scipy import special

from ..model.gene import GeneFit
from .samples import counts
from .style import GREY, INK, PURPLE, axes, each_group, literal, log_counts, short


def observed_fitted(fit: GeneFit, by: str, *, ax: Axes | None = None) -> Axes:
    """Each count against its fitted mean, coloured by a column of the design."""
    ax, y, mu = axes(ax), fit.counts, fit.fitted
    for member, look in each_group(fit.design.samples[by], y.index):
        ax.scatter(mu[member], y[member], zorder=3, **look)
    ends = np.array([min(y.min(), mu.min()), max(y.max(), mu.max())])
    ax.plot(ends, ends, color=GREY)
    for which in "xy":
        log_counts(ax, ends, which)
    ax.set(xlabel="fitted mean", ylabel="observed count")
    ax.legend()
    return ax


def residuals(
    fit: GeneFit, against: pd.Series | None = None, *, kind: str = "quantile", ax: Axes | None = None
) -> Axes:
    """Residuals against the fitted means, or against any column of the sample table."""
    ax, r = axes(ax), fit.residuals(kind)
    values = fit.fitted.rename("fitted mean") if against is None else against.loc[r.index]
    if is_numeric_dtype(values):
        ax.scatter(values, r, color=INK, s=20)
        if values.min() > 0 and values.max() > 5 * values.min():
            log_counts(ax, values, "x")
    else:
        levels = pd.Categorical(values).remove_unused_categories()
        ax.scatter(levels.codes + np.linspace(-0.1, 0.1, len(r)), r, color=INK, s=20)
        ax.set_xticks(range(len(levels.categories)), map(literal, levels.categories))
        ax.set_xlim(-0.6, len(levels.categories) - 0.4)
    reach = max(3, 1.1 * r.abs().max())
    ax.axhspan(-2, 2, color=GREY, alpha=0.15, linewidth=0, zorder=0)
    ax.axhline(0, color=GREY, linewidth=1, zorder=0)
    ax.set(
        xlabel=literal(values.name),
        ylabel=f"{kind.replace('pearson', 'Pearson')} residual",
        ylim=(-reach, reach),
    )
    return ax


def envelope(fit: GeneFit, *, seed: int = 0, ax: Axes | None = None) -> Axes:
    """The sorted quantile residuals, in a band that holds 95% of each in simulations from the fit."""
    ax, r = axes(ax), np.sort(fit.residuals("quantile", seed=seed))
    simulated = np.sort(fit.simulated_residuals(500, seed=seed + 1), axis=1)
    low, high = np.quantile(simulated, [0.025, 0.975], axis=0)
    normal = special.ndtri((np.arange(len(r)) + 0.5) / len(r))
    outside = (r < low) | (r > high)
    ax.fill_between(normal, low, high, color=GREY, alpha=0.3, linewidth=0)
    ax.scatter(normal[~outside], r[~outside], color=INK, s=20)
    ax.scatter(normal[outside], r[outside], color=PURPLE, marker="X", s=45)
    ax.set(xlabel="normal quantile", ylabel="quantile residual, sorted")
    return ax


def cooks_distance(fit: GeneFit, *, ax: Axes | None = None) -> Axes:
    """A bar for each sample."""
    ax, distance = axes(ax), fit.cooks_distance
    ax.bar(range(len(distance)), distance, color=GREY)
    ax.set_xticks(range(len(distance)), short(distance.index), rotation=90, fontsize=8)
    ax.set(ylabel="Cook's distance", ylim=(0, max(1, 1.1 * distance.fillna(0).max())))
    return ax


def checkup(fit: GeneFit, by: str, batch: pd.Series, *, ax: Any = None) -> Any:
    """Four views of a fit, on a 2 x 2 array of axes. `batch` is something that the model leaves out."""
    ax = plt.subplots(2, 2, figsize=(9, 6))[1] if ax is None else ax
    s = fit.size_factors
    counts(fit.counts / s, fit.design.samples[by], log=True, ylabel="count / s", ax=ax[0, 0])
    ax[0, 0].set_title(f"φ = {fit.phi:.3f}")
    cooks_distance(fit, ax=ax[0, 1])
    residuals(fit, batch, ax=ax[1, 0])
    residuals(fit, s.rename("size factor"), ax=ax[1, 1])
    return ax
