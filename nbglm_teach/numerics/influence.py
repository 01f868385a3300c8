"""How much a fit leans on each sample (chapter 11)."""

import numpy as np

from . import Array, Rows, zeros
from .hypotheses import pvalue
from .irls import Problem, expected_information, irls
from .likelihood import TINY, pearson_residuals, unit_deviance

# A sample drives a fit if the other samples make its count this unlikely (allowing for the search
# over all samples), and leaving it out would change its fitted mean this many fold.
OUTLIER_LEVEL, OUTLIER_FOLD = 0.05, 1.4


def leverage(problem: Problem, mu: Array, phi: Array) -> Array:
    """h_j = w_j x_j' (X' W X)^-1 x_j."""
    inverse = np.linalg.inv(expected_information(problem, mu, phi))
    return mu / (1 + phi * mu) * np.einsum("gjp,jp->gj", problem.X @ inverse, problem.X)


def driving_sample(problem: Problem, mu: Array, phi: Array, prior_df: float, prior_scale: Array) -> Rows:
    """For each gene, the position of a sample that drives its fit, or -1.

    A wild count inflates phi and so hides from its own residual and Cook's distance. It is judged
    instead against the scatter of the other samples, refitted without it, and the prior's if there is one.
    """
    y, h = problem.y, leverage(problem, mu, phi)
    # A sample with leverage 1 is fitted exactly, and no other sample can contradict it.
    room = np.where(h < 1 - 1e-6, 1 - h, np.inf)
    deviance = unit_deviance(y, mu, phi)
    suspect, genes = (pearson_residuals(y, mu, phi) ** 2 / room).argmax(axis=1), np.arange(len(y))
    # One Newton step predicts the move. Only genes where it comes to half of OUTLIER_FOLD are refitted.
    move = (h / room * np.abs(y - mu) / np.maximum(mu, TINY))[genes, suspect]
    df = problem.df_residual - 1
    worth_refitting = (move > np.log(OUTLIER_FOLD) / 2) & (df + prior_df > 0)

    driver = np.full(len(y), -1)
    for j in np.unique(suspect[worth_refitting]):
        g = np.flatnonzero(worth_refitting & (suspect == j))
        others = np.arange(y.shape[1]) != j
        basis, triangle = np.linalg.qr(problem.X[others])
        rest = zeros.pose(y[g][:, others], basis, problem.offset[others])
        beta = irls(rest, phi[g], tolerance=1e-3)
        rest_mu = rest.mean(beta)
        rest_deviance = unit_deviance(rest.y, rest_mu, phi[g]).sum(axis=1)
        predicted = problem.offset[j] + zeros.estimate(rest, beta, np.linalg.solve(triangle.T, problem.X[j]))

        # The others cannot be trusted to scatter less than Poisson counts of their size would.
        poisson = (1 / (1 + phi[g] * rest_mu)).mean(axis=1)
        scale = np.maximum((rest_deviance + prior_df * prior_scale[g]) / (df[g] + prior_df), poisson)
        gain = np.maximum(deviance[g].sum(axis=1) - rest_deviance, 0)
        surprising = pvalue(gain / scale, 1, df[g] + prior_df) * y.shape[1] < OUTLIER_LEVEL
        stays = np.abs(predicted - np.log(mu[g, j])) < np.log(OUTLIER_FOLD)
        driver[g[surprising & ~stays]] = j
    return driver
