"""One block of genes, fitted. A single gene is a batch of one, and a simulation a batch of thousands."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ..numerics import Array, Mask, Rows, influence, zeros
from ..numerics.dispersion import MAX_PHI, best_phi
from ..numerics.irls import Problem, irls
from ..numerics.moderation import Prior
from .design import Design

# How phi is found: "ml", "cox-reid", a learnt prior, or a known value for each gene.
Dispersion = str | Prior | Array
BLOCK_VALUES = 200_000


def pose_blocks(y: Array, design: Design, s: Array) -> list[Problem]:
    """Split genes into blocks that stay in the processor's cache, which also bounds the working memory."""
    size = max(16, BLOCK_VALUES // (y.shape[1] + design.rank**2))
    return [zeros.pose(y[start : start + size], design._basis, np.log(s)) for start in range(0, len(y), size)]


@dataclass(frozen=True)
class Batch:
    """beta is on the design's orthonormal basis. Where `has_phi` is False, phi holds a harmless 0."""

    design: Design
    dispersion: Dispersion
    problem: Problem
    beta: Array
    phi: Array
    has_phi: Mask

    @classmethod
    def fit(cls, problem: Problem, design: Design, dispersion: Dispersion) -> "Batch":
        y, phi = problem.y, np.zeros((len(problem.y), 1))
        if isinstance(dispersion, str):
            has_phi = problem.df_residual > 0
            if has_phi.any():
                phi[has_phi] = best_phi(problem.take(has_phi), cox_reid=dispersion == "cox-reid")
        elif isinstance(dispersion, Prior):
            has_phi = y.any(axis=1) & (problem.df_residual + dispersion.df > 0)
            phi[has_phi, 0] = dispersion.moderate(problem.take(has_phi))
        else:
            has_phi, phi[:, 0] = np.ones(len(y), dtype=bool), dispersion
        return cls(design, dispersion, problem, irls(problem, phi), phi, has_phi)

    def take(self, genes: Rows) -> "Batch":
        known = self.phi[genes, 0] if isinstance(self.dispersion, np.ndarray) else self.dispersion
        problem = self.problem.take(genes)
        return Batch(self.design, known, problem, self.beta[genes], self.phi[genes], self.has_phi[genes])

    @property
    def mu(self) -> Array:
        return self.problem.mean(self.beta)

    @property
    def reported_phi(self) -> Array:
        return np.where(self.has_phi, self.phi[:, 0], np.nan)

    @property
    def testable(self) -> Mask:
        return self.has_phi & self.problem.y.any(axis=1)

    @property
    def reference_df(self) -> Array:
        """The denominator df of the F reference. Infinite df make it chi-squared."""
        if isinstance(self.dispersion, Prior):
            return self.problem.df_residual + self.dispersion.df
        if isinstance(self.dispersion, str) and self.dispersion == "cox-reid":
            return self.problem.df_residual
        return np.full(len(self.beta), np.inf)

    def coefficients(self) -> Array:
        """beta on the design's own columns: NaN if not estimable, and infinite if zeros drive it there."""
        names = self.design._matrix.columns
        coef = np.full((len(self.beta), len(names)), np.nan)
        for k, name in enumerate(names):
            if self.design.is_estimable(name):
                coef[:, k] = zeros.estimate(self.problem, self.beta, self.design._on_basis(name, name))
        return coef

    @cached_property
    def status(self) -> list[str]:
        """For each gene "ok", or what a reader of its numbers must know."""
        problem, driver = self.problem, self._driver()
        reasons = {
            "the fit did not converge": np.isnan(self.beta).any(axis=1),
            "zeros make some estimates infinite": ~problem.alive.all(axis=1),
            "no residual df are left for phi": ~self.has_phi,
            f"phi is at its cap of {MAX_PHI:g}": self.phi[:, 0] == MAX_PHI,
        }
        for j in np.unique(driver[driver >= 0]):
            text = f"one sample drives the result: {self._name_with_twins(j)}"
            reasons[text] = reasons.get(text, False) | (driver == j)
        texts = np.full(len(driver), "", dtype=object)
        for text, applies in reasons.items():
            texts[applies] += f"; {text}"
        texts[~problem.y.any(axis=1)] = "; all counts are zero"
        return [text[2:] or "ok" for text in texts]

    def _driver(self) -> Rows:
        prior_df, scale = 0.0, np.ones(len(self.beta))
        if isinstance(self.dispersion, Prior):
            # The variance that the prior expects, over the variance that was fitted.
            mean = self.problem.mean_count
            prior_df = min(self.dispersion.df, 1e9)
            scale = (1 + self.dispersion.trend(mean) * mean) / (1 + self.phi[:, 0] * mean)
        return influence.driving_sample(self.problem, self.mu, self.phi, prior_df, scale)

    def _name_with_twins(self, j: int) -> str:
        """Samples whose residuals mirror each other, as in a pair, cannot be told apart."""
        X = self.problem.X
        room = 1 - (X**2).sum(axis=1)
        twins = (room > 1e-6) & np.isclose((X @ X[j]) ** 2, room * room[j])
        twins[j] = True
        return " or ".join(sorted(map(str, self.design._matrix.index[twins])))
