"""Pictures of a log-likelihood. Only differences matter, so each is drawn relative to its highest point."""

from collections.abc import Callable
from typing import Any

import numpy as np
from matplotlib.axes import Axes

from .style import INK, axes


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
    x, y = np.linspace(*b0, 41), np.linspace(*b1, 41)
    height = np.array([[loglik(np.array([a, b])) for a in x] for b in y])
    drop, levels = height - height.max(), [-300, -100, -30, -10, -3, -1]
    shades = ["0.97", "0.93", "0.88", "0.82", "0.75", "0.66"]
    ax.contourf(x, y, drop, [*levels, 0.01], colors=shades)
    lines = ax.contour(x, y, drop, levels, colors=INK, linewidths=0.4, linestyles="solid")
    ax.clabel(lines, fontsize=8)
    ax.set(xlabel="β₀", ylabel="β₁", xlim=b0, ylim=b1)
    return ax
