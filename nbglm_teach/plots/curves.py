"""Pictures of a log-likelihood. Only differences matter, so each is drawn relative to its highest point."""

from collections.abc import Callable
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from scipy.interpolate import RectBivariateSpline

from .style import GREEN, GREY, INK, axes


def loglik_curve(
    x: Any, loglik: Any, xlabel: str, *, depth: float = 6, ax: Axes | None = None, **look: Any
) -> Axes:
    """The top `depth` units of a log-likelihood over one parameter, with a dot on the highest point."""
    ax, x = axes(ax), np.asarray(x)
    drop = np.asarray(loglik) - np.max(loglik)
    (line,) = ax.plot(x, drop, **look)
    ax.plot(x[drop.argmax()], 0, "o", color=line.get_color())
    ax.set(xlabel=xlabel, ylabel="log-likelihood, below its peak", ylim=(-depth, 0.08 * depth))
    if "label" in look:
        ax.legend()
    return ax


def loglik_surface(
    loglik: Callable[[np.ndarray], float],
    b0: tuple[float, float],
    b1: tuple[float, float],
    *,
    ax: Axes | None = None,
) -> Axes:
    """A contour map of loglik([b0, b1]) over the two ranges. Darker is higher."""
    ax = axes(ax)
    # A spline through a coarse grid is smooth, and quick enough for a slider.
    x, y = np.linspace(*b0, 17), np.linspace(*b1, 17)
    spline = RectBivariateSpline(y, x, [[loglik(np.array([a, b])) for a in x] for b in y], kx=5, ky=5)
    x, y = np.linspace(*b0, 120), np.linspace(*b1, 120)
    height = spline(y, x)
    drop, levels = height - height.max(), [-300, -100, -30, -10, -3, -1]
    shades = ["0.97", "0.93", "0.88", "0.82", "0.75", "0.66"]
    ax.contourf(x, y, drop, [*levels, 0.01], colors=shades)
    lines = ax.contour(x, y, drop, levels, colors=INK, linewidths=0.4, linestyles="solid")
    for label in ax.clabel(lines, fontsize=8):
        # The frame would cut a label at the edge, and can take its minus sign.
        place = (np.array(label.get_position()) - [b0[0], b1[0]]) / [np.ptp(b0), np.ptp(b1)]
        label.set_visible(bool(np.all(np.abs(place - 0.5) < 0.46)))
    ax.set(xlabel="β₀", ylabel="β₁", xlim=b0, ylim=b1)
    return ax


def profile(
    values: Any,
    statistics: Any,
    estimate: float,
    se: float,
    *,
    critical: float,
    top: float = 14,
    ax: Axes | None = None,
) -> Axes:
    """The LR statistic at each value of a contrast, with Wald's parabola if there is one."""
    ax, values = axes(ax), np.asarray(values)
    ax.plot(values, statistics, color=GREEN, linewidth=2.5, label="profile: Λ")
    if np.isfinite(se):
        ax.plot(values, ((values - estimate) / se) ** 2, "--", color=INK, label="Wald's parabola: W")
    ax.axhline(critical, color=INK, linestyle=":", linewidth=1, label="rejected above here")
    ax.axvline(0, color=GREY, linewidth=1, zorder=0)
    ax.set(ylabel="test statistic", ylim=(-0.02 * top, top))
    ax.legend(loc="upper left", bbox_to_anchor=(1, 1))
    return ax
