"""Zeros that leave no finite estimate (chapter 8).

If moving beta in some direction d lowers the means of some zero counts, and changes no other mean, then
the likelihood rises for ever along d. Those means tend to 0. The other samples are called alive, and the
fit is the fit to them alone.
"""

import numpy as np
from scipy.optimize import nnls

from . import Array, Mask
from .irls import Problem

TOLERANCE = 1e-7


def pose(y: Array, X: Array, offset: Array) -> Problem:
    """Set up the fit of each row of y. X has orthonormal columns."""
    p = X.shape[1]
    alive, blind = np.ones(y.shape, dtype=bool), np.zeros((len(y), p, p))
    # Zeros can only hide a direction if their leverages add up to 1, which clears most genes at once.
    suspects = np.flatnonzero((y == 0) @ (X**2).sum(axis=1) > 1 - TOLERANCE)
    if len(suspects):
        patterns, which = np.unique(y[suspects] > 0, axis=0, return_inverse=True)
        for k in np.flatnonzero(_unseen(X, patterns).any(axis=(1, 2))):
            patterns[k] = ~_vanishing(X, patterns[k])
        unseen = _unseen(X, patterns)
        patterns[~unseen.any(axis=(1, 2))] = True
        alive[suspects], blind[suspects] = patterns[which], (unseen @ unseen.mT)[which]
    return Problem(y, X, offset, alive, blind)


def _unseen(X: Array, samples: Mask) -> Array:
    """Columns that span the directions which change no mean among `samples`, padded with zeros."""
    _, sizes, directions = np.linalg.svd(samples[..., None] * X, full_matrices=False)
    return directions.mT * (sizes < 1e-9)[..., None, :]


def _vanishing(X: Array, positive: Mask) -> Mask:
    """The zeros whose means can fall while no other mean rises and no positive count's mean moves."""
    moves = X @ _unseen(X, positive)
    lengths = np.linalg.norm(moves, axis=1)
    undecided, vanishing = lengths > TOLERANCE, np.zeros(len(X), dtype=bool)
    while undecided.any():
        rows = moves[undecided] / lengths[undecided, None]
        # If positive weights make these rows cancel, lowering one mean raises another. If not, what is
        # left over is a direction that lowers some and raises none (Stiemke's theorem).
        # The small penalty keeps huge weights from cancelling rows by their rounding errors.
        penalty = 1e-6 * np.eye(len(rows))
        weights = 1 + nnls(np.vstack([rows.T, penalty]), np.pad(-rows.sum(axis=0), (0, len(rows))))[0]
        falls = np.flatnonzero(undecided)[rows @ (weights @ rows) > TOLERANCE]
        if not len(falls):
            break
        vanishing[falls], undecided[falls] = True, False
    return vanishing


def is_finite(problem: Problem, contrast: Array) -> Mask:
    """For each gene, whether the alive samples determine the contrast."""
    return np.linalg.norm(problem.blind @ contrast, axis=1) <= TOLERANCE * np.linalg.norm(contrast)


def estimate(problem: Problem, beta: Array, contrast: Array) -> Array:
    """contrast' beta; or where the vanishing means drive it: +inf, -inf, or NaN if it can go either way."""
    values = beta @ contrast
    limits: dict[bytes, float] = {}
    for gene in np.flatnonzero(~is_finite(problem, contrast)):
        pattern, blind = problem.alive[gene].tobytes(), problem.blind[gene]
        if pattern not in limits:
            limits[pattern] = _limit(problem.X[~problem.alive[gene]] @ blind, blind @ contrast)
        values[gene] = limits[pattern]
    return values


def _limit(falling: Array, contrast: Array) -> float:
    # A positive mix of log means that all fall must fall too.
    for sign in (1, -1):
        if nnls(falling.T, sign * contrast)[1] < TOLERANCE * np.linalg.norm(contrast):
            return -sign * np.inf
    return np.nan
