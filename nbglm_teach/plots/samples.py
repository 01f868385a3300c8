"""Pictures of counts, and of the distributions that they are drawn from."""

from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from scipy import stats

from ..model.distribution import nb_pmf
from ..model.gene import GeneFit
from .style import GREEN, GREY, INK, PURPLE, axes, each_group, log_counts, plain_log_ticks, short


def counts(
    values: Any,
    groups: Any,
    *,
    pairs: Any = None,
    log: bool = False,
    ylabel: str = "count",
    ax: Axes | None = None,
) -> Axes:
    """One dot per sample, by group. Lines join the samples that share a level of `pairs`."""
    ax, values = axes(ax), pd.Series(values)
    x, labels = np.zeros(len(values)), []
    for k, (member, look) in enumerate(each_group(groups, values.index)):
        spread = 0 if pairs is not None or member.sum() == 1 else 0.12
        x[member] = k + np.linspace(-spread, spread, member.sum())
        ax.scatter(x[member], values[member], s=45, zorder=3, clip_on=False, **look)
        labels.append(look["label"])
    for member, _ in each_group(pairs, values.index) if pairs is not None else []:
        order = np.argsort(x[member])
        ax.plot(x[member][order], values.to_numpy()[member][order], color=GREY, linewidth=1)
    ax.set_xticks(range(len(labels)), labels)
    ax.set(xlim=(-0.6, len(labels) - 0.4), ylabel=ylabel)
    _count_axis(ax, values, log)
    return ax


def means(
    mu: Any, phi: float, groups: Any, *, observed: Any = None, log: bool = False, ax: Axes | None = None
) -> Axes:
    """Each sample's mean as a line, in a band that holds 95% of its counts. Observed counts are dots."""
    ax, mu = axes(ax), pd.Series(mu)
    # The band only has to be right to the nearest pixel, so a tiny phi can stand in for Poisson.
    phi = max(np.nan_to_num(phi), 1e-9)
    low, high = stats.nbinom.interval(0.95, 1 / phi, 1 / (1 + phi * mu.to_numpy()))
    y = None if observed is None else pd.Series(observed, mu.index).to_numpy()
    order: list[Any] = []
    for member, look in each_group(groups, mu.index):
        x = len(order) + np.arange(member.sum())
        order += list(np.flatnonzero(member))
        band = {"color": look["color"], "alpha": 0.2, "label": look["label"] if y is None else None}
        ax.bar(x, (high - low)[member], 0.6, low[member], **band)
        ax.hlines(mu[member], x - 0.3, x + 0.3, color=look["color"], linewidth=2)
        if y is not None:
            ax.scatter(x, y[member], s=55, zorder=3, edgecolor="white", clip_on=False, **look)
    names = short(mu.index[order])
    if len(names) > 24:
        ax.set_xticks([])
    elif len("".join(names)) > 36:
        ax.set_xticks(range(len(names)), names, fontsize=8, rotation=45, ha="right", rotation_mode="anchor")
    else:
        ax.set_xticks(range(len(names)), names)
    ax.set(xlabel="sample", ylabel="count")
    ax.use_sticky_edges = False
    ax.legend(loc="upper left", bbox_to_anchor=(1, 1))
    _count_axis(ax, np.concatenate([low, high, [] if y is None else y]), log)
    return ax


def fit(result: GeneFit, by: Any, *, log: bool = False, ax: Axes | None = None) -> Axes:
    """A fit's counts against its fitted means. `by` is a column of the design, or a level for each sample."""
    groups = result.design.samples[by] if isinstance(by, str) else by
    return means(result.fitted, result.phi, groups, observed=result.counts, log=log, ax=ax)


def distribution(mu: float, phi: float, upto: float, *, ax: Axes | None = None, **look: Any) -> Axes:
    """The probability of each count from 0 to `upto`. Other keywords, such as `label`, go to the line."""
    ax = axes(ax)
    y = np.unique(np.linspace(0, upto, 400).round())
    chance = nb_pmf(y, mu, phi)
    (line,) = ax.plot(y, chance, drawstyle="steps-mid", **look)
    ax.fill_between(y, chance, step="mid", color=line.get_color(), alpha=0.12, linewidth=0)
    ax.set(xlabel="count", ylabel="probability", xlim=(-0.5, upto))
    if "label" in look:
        ax.legend()
    return ax


def mean_variance(table: pd.DataFrame, *, phi: float | None = None, ax: Axes | None = None) -> Axes:
    """Each gene's variance against its mean, with the Poisson line and, given phi, the NB curve."""
    ax = axes(ax)
    mean, variance = table.mean(axis=1), table.var(axis=1)
    shown = (mean >= 1) & (variance > 0)
    ax.scatter(mean[shown], variance[shown], s=3, color=GREY, alpha=0.3, linewidth=0)
    mu = np.geomspace(1, mean.max(), 100)
    ax.plot(mu, mu, color=INK, linestyle="--", label="Poisson: μ")
    if phi is not None:
        ax.plot(mu, mu + phi * mu**2, color=GREEN, label=f"negative binomial: μ + {phi:.2g} μ²")
    ax.set(xscale="log", yscale="log", xlabel="mean count", ylabel="variance")
    ax.legend(loc="upper left")
    return ax


def log_ratios(ratios: Any, marks: dict[str, float], *, ax: Axes | None = None) -> Axes:
    """A histogram of the genes' ratios between two samples, on a log axis, with a line for each mark."""
    ax = axes(ax)
    ax.hist(ratios, bins=list(np.geomspace(1 / 16, 16, 65)), color=GREY, alpha=0.6)
    for (name, ratio), colour, dashes in zip(
        marks.items(), (PURPLE, GREEN, INK), ("--", "-", ":"), strict=False
    ):
        ax.axvline(ratio, color=colour, linestyle=dashes, linewidth=2, label=f"{name}: {ratio:.2f}")
    ax.set(xscale="log", xlabel="ratio of counts", ylabel="genes")
    plain_log_ticks(ax.xaxis)
    ax.legend(loc="upper right")
    return ax


def _count_axis(ax: Axes, values: Any, log: bool) -> None:
    if log:
        log_counts(ax, values)
    else:
        ax.set_ylim(0, 1.08 * max(np.max(values), 1e-9))
