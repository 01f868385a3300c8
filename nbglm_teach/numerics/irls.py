"""The coefficients that maximise the likelihood at a given phi, for many genes at once (chapter 4)."""

from dataclasses import dataclass

import numpy as np

from . import Array, Mask, Rows

MAX_ITERATIONS = 1000


@dataclass(frozen=True)
class Problem:
    """Genes to be fitted with the model log mu = offset + X beta. `zeros.pose` makes one."""

    y: Array  # genes x samples
    X: Array  # samples x coefficients, with orthonormal columns
    offset: Array  # log s, per sample
    alive: Mask  # genes x samples: False where zeros drive the fitted mean to 0
    blind: Array  # genes x coefficients x coefficients: projects on what the alive samples cannot see

    def take(self, genes: Rows | Mask) -> "Problem":
        return Problem(self.y[genes], self.X, self.offset, self.alive[genes], self.blind[genes])

    @property
    def rank(self) -> Array:
        """How many coefficients each gene's alive samples determine."""
        return self.X.shape[1] - np.einsum("gii->g", self.blind).round()

    @property
    def df_residual(self) -> Array:
        return np.subtract(self.alive.sum(axis=1), self.rank)

    @property
    def mean_count(self) -> Array:
        """The mean count of each gene's alive samples."""
        return self.y.sum(axis=1) / np.maximum(self.alive.sum(axis=1), 1)

    def mean(self, beta: Array) -> Array:
        # The ceiling only prevents overflow on the way to the answer.
        return np.exp(np.minimum(self.offset + beta @ self.X.T, 300)) * self.alive

    def information(self, w: Array) -> Array:
        """X' W X for each gene, from its row of weights."""
        n, p = self.X.shape
        # A hair on the diagonal, and 1 in the blind directions, keep every matrix invertible.
        products = self.X[:, :, None] * self.X[:, None, :] + 2e-15 * np.eye(p)
        matrix = ((w + 1e-200) @ products.reshape(n, p * p)).reshape(len(w), p, p)
        matrix += self.blind
        return matrix

    def first_guess(self) -> Array:
        """Least squares on the logged counts."""
        z = np.log(self.y + 0.5) - self.offset
        return solve(self.information(1.0 * self.alive), (self.alive * z) @ self.X)


def irls(problem: Problem, phi: Array, start: Array | None = None, tolerance: float = 1e-6) -> Array:
    """Improve beta until no log mean moves by more than `tolerance`. phi is a column, one per gene."""
    beta = problem.first_guess() if start is None else start.copy()
    moving = np.arange(len(beta))
    for _ in range(MAX_ITERATIONS):
        step, distance = newton_step(problem, phi, beta[moving])
        beta[moving] += step
        again = distance > tolerance
        if not again.any():
            return beta
        if not again.all():
            moving, problem, phi = moving[again], problem.take(again), phi[again]
    beta[moving] = np.nan
    return beta


def newton_step(problem: Problem, phi: Array, beta: Array) -> tuple[Array, Array]:
    """One round of weighted least squares: the change in beta, and the furthest move of a log mean."""
    y, X, mu = problem.y, problem.X, problem.mean(beta)
    inflation = 1 + phi * mu
    # score = X' (y - mu) / (1 + phi mu)
    score = ((y - mu) / inflation) @ X
    # The textbook's weight is mu / (1 + phi mu). The last factor averages 1, and makes it the
    # likelihood's exact curvature, which settles in fewer rounds when counts are wild.
    w = mu / inflation * ((1 + phi * y) / inflation)
    # step = (X' W X)^-1 score
    step = solve(problem.information(w), score)
    # Moving a log mean by d changes its weight at most e^d-fold. From that it follows that a step
    # shortened from d to log(1 + d) always climbs. Near the top the two are the same.
    distance = np.abs(problem.alive * (step @ X.T)).max(axis=1) + 1e-300
    return step * (np.log1p(distance) / distance)[:, None], distance


def solve(matrices: Array, vectors: Array) -> Array:
    return np.linalg.solve(matrices, vectors[..., None])[..., 0]


def expected_information(problem: Problem, mu: Array, phi: Array) -> Array:
    """X' W X with the textbook's weights. Its inverse is the covariance of beta."""
    return problem.information(mu / (1 + phi * mu))
