"""The phi that maximises a gene's profile likelihood, between 0 and MAX_PHI (chapter 4).

The profile can have several peaks. So the search walks up from phi = 0, notes every peak that it passes,
climbs each, and keeps the highest. It moves in t = log(1 + phi max(y)): like phi near 0, and like log phi
further out, so that one step length suits every gene.
"""

import numpy as np

from . import Array
from .irls import Problem, expected_information, irls
from .likelihood import saturated_log_pmf, unit_deviance

MAX_PHI = 1e4
NUDGE = 1e-4  # a step in t that is just long enough to show which way the profile slopes


def profile(
    problem: Problem, phi: Array, cox_reid: bool, start: Array | None = None, tolerance: float = 1e-3
) -> tuple[Array, Array, Array]:
    """The log-likelihood at phi with the best beta, the ceiling that a perfect fit would reach, and beta."""
    beta = irls(problem, phi, start, tolerance)
    mu = problem.mean(beta)
    ceiling = saturated_log_pmf(problem.y, phi).sum(axis=1)
    if cox_reid:
        # The adjustment is -1/2 log det(X' W X).
        ceiling -= np.linalg.slogdet(expected_information(problem, mu, phi))[1] / 2
    return ceiling - unit_deviance(problem.y, mu, phi).sum(axis=1) / 2, ceiling, beta


def best_phi(problem: Problem, cox_reid: bool) -> tuple[Array, Array]:
    """Each gene's phi, as a column, and a beta to start from. Under-dispersed counts give exactly 0."""
    phi, height, beta, (gene, t, value, peak_beta) = _walk(problem, cox_reid)
    if len(gene):
        peak_phi, peak_height = _climb(problem.take(gene), cox_reid, t, value, peak_beta)
        # The margin keeps rounding error from beating phi = 0.
        winners = np.flatnonzero(peak_height > height[gene] + 1e-9)
        np.maximum.at(height, gene[winners], peak_height[winners])
        winners = winners[peak_height[winners] == height[gene[winners]]]
        phi[gene[winners]], beta[gene[winners]] = peak_phi[winners], peak_beta[winners]
    return phi, beta


def _phi_at(problem: Problem, t: Array) -> Array:
    return (np.expm1(t) / problem.y.max(axis=1))[:, None]


def _walk(problem: Problem, cox_reid: bool) -> tuple[Array, Array, Array, list[np.ndarray]]:
    """The better end of the range (phi and height), Poisson's beta, and three points around each peak."""
    gene = np.arange(len(problem.y))
    end_phi, t = np.zeros((len(gene), 1)), np.zeros((len(gene), 3))
    end_height, _, beta = profile(problem, end_phi, cox_reid, tolerance=1e-5)
    value, best = np.repeat(end_height[:, None], 3, axis=1), end_height.copy()
    last = np.log1p(MAX_PHI * problem.y.max(axis=1))
    step, peaks, poisson_beta = np.full(len(gene), NUDGE), [], beta
    while len(gene):
        ahead = np.minimum(t[:, 2] + step, np.where(t[:, 2] < last - NUDGE, last - NUDGE, last))
        height, ceiling, next_beta = profile(problem, _phi_at(problem, ahead), cox_reid, beta, tolerance=5e-3)
        t, value = np.column_stack([t[:, 1:], ahead]), np.column_stack([value[:, 1:], height])
        peak = (value[:, 1] > value[:, 0]) & (value[:, 1] >= height)
        peaks.append((gene[peak], t[peak], value[peak], beta[peak]))
        at_cap = (ahead == last) & (height > end_height[gene] + 1e-9)
        end_phi[gene[at_cap]], end_height[gene[at_cap]] = MAX_PHI, height[at_cap]

        best = np.maximum(best, height)
        # Stride where the profile is steep, and tread where it is flat, since peaks can hide there.
        step = np.clip(np.abs(height - value[:, 1]) / (ahead - t[:, 1]), 0.3, 1.2)
        # A larger phi only lowers the ceiling, so stop once even a perfect fit could not win.
        on = (ahead < last) & (ceiling > best - 0.1)
        gene, t, value, best, last, step, beta = (
            a[on] for a in (gene, t, value, best, last, step, next_beta)
        )
        problem = problem.take(on)
    return end_phi, end_height, poisson_beta, [np.concatenate(part) for part in zip(*peaks, strict=True)]


def _climb(problem: Problem, cox_reid: bool, t: Array, value: Array, beta: Array) -> tuple[Array, Array]:
    """Newton's method between t[:, 0] and t[:, 2], halving that range whenever Newton would leave it."""
    low, high = t[:, 0].copy(), t[:, 2].copy()
    top, height = _parabola_top(t, value)
    todo = np.arange(len(t))
    for _ in range(40):
        x = top[todo]
        near = x[:, None] + np.minimum(1e-3, x)[:, None] * [-1, 0, 1]
        part = problem.take(todo)
        here, _, beta[todo] = profile(part, _phi_at(part, x), cox_reid, beta[todo])
        left, right = (profile(part, _phi_at(part, near[:, k]), cox_reid, beta[todo])[0] for k in (0, 2))
        low[todo], high[todo] = np.where(right > left, x, low[todo]), np.where(right > left, high[todo], x)
        guess, guess_height = _parabola_top(near, np.column_stack([left, here, right]))
        trusted = (low[todo] <= guess) & (guess <= high[todo])
        top[todo] = np.where(trusted, guess, (low[todo] + high[todo]) / 2)
        height[todo] = np.where(trusted, guess_height, here)
        todo = todo[np.abs(top[todo] - x) > np.where(trusted, 2e-3, 1e-6)]
        if not len(todo):
            break
    return _phi_at(problem, top), height


def _parabola_top(t: Array, value: Array) -> tuple[Array, Array]:
    """Where the parabola through three points peaks, and how high. Far away, if it has no peak."""
    slopes = np.diff(value) / np.diff(t)
    bend = np.minimum((slopes[:, 1] - slopes[:, 0]) / (t[:, 2] - t[:, 0]), -1e-30)
    top = (t[:, 0] + t[:, 1]) / 2 - slopes[:, 0] / (2 * bend)
    return top, value[:, 1] - bend * (top - t[:, 1]) ** 2
