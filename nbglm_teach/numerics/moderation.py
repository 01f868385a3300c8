"""Dispersions that borrow strength from other genes, by empirical Bayes (chapter 12).

A gene's variance is s2 times that of an NB whose phi follows a trend on the mean count. The true s2 of the
genes are taken to be scale * df / chi-squared(df), with `scale` and `df` learnt from all of them (Smyth 2004;
Lund et al. 2012).
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from scipy import optimize, special

from . import Array, Mask
from .dispersion import MAX_PHI
from .irls import Problem, irls
from .likelihood import unit_deviance

# Below this mean count the deviance is too coarse to say much about phi.
MIN_MEAN = 5
GENES_PER_KNOT = 200


@dataclass(frozen=True)
class Prior:
    """What the genes together say about one gene's dispersion, before its own scatter is seen."""

    log_means: Array
    phis: Array  # the trend's phi at each of log_means
    df: float  # how many residual df the prior is worth

    def trend(self, mean: Array) -> Array:
        return np.interp(np.log(np.maximum(mean, 1e-8)), self.log_means, self.phis)


def mean_count(problem: Problem) -> Array:
    """The mean count of the samples that the fit uses."""
    return problem.y.sum(axis=1) / np.maximum(problem.alive.sum(axis=1), 1)


def deviance_at(problem: Problem, phi: Array) -> Array:
    mu = problem.mean(irls(problem, phi[:, None], tolerance=1e-2))
    return unit_deviance(problem.y, mu, phi[:, None]).sum(axis=1)


def fold(s2: Array, trend: Array, mean: Array) -> Array:
    """The phi whose variance at the mean count is s2 times the trend's."""
    return np.clip(s2 * (trend + 1 / mean) - 1 / mean, 0, MAX_PHI)


def moderated_phi(problem: Problem, prior: Prior) -> Array:
    """Each gene's phi, as a column: a df-weighted average of its own s2 and the prior's, which is 1."""
    mean, df = mean_count(problem), problem.df_residual
    trend = prior.trend(mean)
    s2 = 1 + (deviance_at(problem, trend) - df) / (prior.df + df)
    return fold(s2, trend, mean)[:, None]


def informative(mean: Array, df: Array) -> Mask:
    return (mean >= MIN_MEAN) & (df > 0)


def learn_prior(mean: Array, df: Array, deviance: Callable[[Array], Array], prior_df: float | None) -> Prior:
    """Fit the prior to informative genes. `deviance` refits them all, each at a given phi."""
    log_mean = np.log(mean)
    knots = np.unique(
        np.quantile(log_mean, np.linspace(0.01, 0.99, min(len(mean) // GENES_PER_KNOT + 1, 20)))
    )
    prior = Prior(knots, np.full(len(knots), 0.05), np.inf)
    for _ in range(3):
        trend = prior.trend(mean)
        s2 = np.maximum(deviance(trend) / df, 1e-8)
        # log s2, less what sampling alone adds to its mean
        z = np.log(s2) - special.digamma(df / 2) + np.log(df / 2)
        weights = np.column_stack([np.interp(log_mean, knots, row) for row in np.eye(len(knots))])
        centre = z @ weights / weights.sum(axis=0)
        spread = np.mean((z - weights @ centre) ** 2 - special.polygamma(1, df / 2))
        learnt = _df_with_spread(spread, df.sum() - df.mean())
        scale = np.exp(centre + special.digamma(learnt / 2) - np.log(learnt / 2))
        prior = Prior(knots, fold(scale, prior.phis, np.exp(knots)), learnt if prior_df is None else prior_df)
    return prior


def _df_with_spread(spread: float, most: float) -> float:
    """The df at which log chi-squared has this variance."""
    if spread <= special.polygamma(1, most / 2):
        return most
    return optimize.brentq(lambda df: special.polygamma(1, df / 2) - spread, 1e-3, most)
