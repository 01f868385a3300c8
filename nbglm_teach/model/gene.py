"""The fit of one gene."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from html import escape
from typing import Any

import numpy as np
import pandas as pd
from scipy import special

from ..errors import DataError, OptionError
from ..numerics import Array, hypotheses, influence, likelihood
from ..progress import progress
from . import inference
from .batch import Batch, pose_blocks
from .design import Design
from .inputs import choice, generator, positive_integer


@dataclass(frozen=True)
class GoodnessOfFit:
    """Pearson's X2, its residual df and its p-value. `simulated` holds the bootstrap's X2 values."""

    statistic: float
    df: int
    pvalue: float
    method: str
    simulated: Array = field(repr=False, compare=False)

    def __repr__(self) -> str:
        return f"Pearson X2 = {self.statistic:.2f} on {self.df} df, {self.method} p = {self.pvalue:.3g}"


@dataclass(frozen=True, eq=False, repr=False)
class GeneFit:
    """What `fit_gene` returns. Coefficients and estimates are natural logs."""

    _batch: Batch
    name: Any = None

    @property
    def design(self) -> Design:
        return self._batch.design

    @property
    def counts(self) -> pd.Series:
        return self._per_sample(self._batch.problem.y.astype(np.int64), "count")

    @property
    def size_factors(self) -> pd.Series:
        return self._per_sample(np.exp(self._batch.problem.offset), "size_factor")

    @property
    def coef(self) -> pd.Series:
        """beta. A coefficient that is not estimable is NaN."""
        return pd.Series(self._batch.coefficients()[0], self.design._matrix.columns, name="estimate")

    @property
    def cov(self) -> pd.DataFrame:
        """The covariance of beta: the inverse of the expected information X' W X."""
        batch, names = self._batch, self.design._matrix.columns
        cov = hypotheses.covariance(batch.problem, batch.beta, batch.phi, self.design._coefficients)[0]
        known = self.design._coefficients.any(axis=0) & batch.has_phi[0]
        return pd.DataFrame(np.where(np.outer(known, known), cov, np.nan), names, names)

    @property
    def se(self) -> pd.Series:
        cov = self.cov
        return pd.Series(np.sqrt(np.diag(cov)), cov.index, name="se")

    @property
    def fitted(self) -> pd.Series:
        """mu: each sample's mean count, size factor included."""
        return self._per_sample(self._batch.mu, "fitted")

    @property
    def phi(self) -> float:
        return float(self._batch.reported_phi[0])

    @property
    def theta(self) -> float:
        return 1 / self.phi if self.phi else np.inf

    @property
    def loglik(self) -> float:
        return float(likelihood.log_pmf(*self._y_mu_phi).sum())

    @property
    def deviance(self) -> float:
        return float(likelihood.unit_deviance(*self._y_mu_phi).sum())

    @property
    def df_residual(self) -> int:
        """Samples with a positive fitted mean, minus the rank of their rows."""
        return int(self._batch.problem.df_residual[0])

    @property
    def status(self) -> str:
        """The word "ok", or why a number is NaN or infinite, or which sample drives the result."""
        return str(self._batch.fit_status()[0])

    def wald(self, contrasts: Any, *, joint: bool = False, level: float = 0.95) -> pd.DataFrame:
        """Wald tests that contrasts are 0, with intervals: a row per contrast, or one row if `joint`.

        Pass a contrast, a coefficient's name, a dict of contrasts, or a matrix with a column for each.
        """
        return inference.one_gene_table(self._batch, contrasts, joint, level, wald=True)

    def lr_test(self, contrasts: Any, *, joint: bool = False, level: float = 0.95) -> pd.DataFrame:
        """Likelihood-ratio tests, with profile intervals. phi is held at this fit's value. See `wald`."""
        return inference.one_gene_table(self._batch, contrasts, joint, level, wald=False)

    def residuals(self, kind: str = "pearson", *, seed: int = 0) -> pd.Series:
        """The "pearson", "deviance" or "quantile" residuals. Only the last draws random numbers."""
        choice("kind", kind, ("pearson", "deviance", "quantile"))
        y, mu, phi = self._y_mu_phi
        if kind == "pearson":
            values = likelihood.pearson_residuals(y, mu, phi)
        elif kind == "deviance":
            values = np.sign(y - mu) * np.sqrt(likelihood.unit_deviance(y, mu, phi))
        else:
            values = likelihood.quantile_residuals(y, mu, phi, generator(seed))
        return self._per_sample(values, f"{kind}_residual")

    @property
    def leverage(self) -> pd.Series:
        """The diagonal of the hat matrix: how far each count pulls its own fitted mean."""
        batch = self._batch
        return self._per_sample(influence.leverage(batch.problem, batch.mu, batch.phi), "leverage")

    @property
    def cooks_distance(self) -> pd.Series:
        """r^2 h / (rank (1 - h)^2), from the Pearson residual r and leverage h. NaN where h is 1."""
        h = self.leverage.where(lambda h: h < 1 - 1e-9)
        distance = self.residuals("pearson") ** 2 * h / (self._batch.problem.rank[0] * (1 - h) ** 2)
        return distance.rename("cooks_distance")

    def simulate(self, n_genes: int = 1, *, seed: int = 0) -> pd.DataFrame:
        """Fresh counts from the fitted model, with a row for each repeat of the experiment."""
        positive_integer("n_genes", n_genes)
        if np.isnan(self.phi):
            raise DataError(
                f"This fit has no phi to simulate with ({self.status}). Give dispersion= a number."
            )
        mu = np.repeat(self._batch.mu, n_genes, axis=0)
        counts = likelihood.draw(mu, self._batch.phi, generator(seed))
        return pd.DataFrame(counts, columns=self.design._matrix.index)

    def simulated_residuals(self, n_genes: int = 500, *, seed: int = 0) -> pd.DataFrame:
        """The quantile residuals of `simulate`'s counts, each row refitted as this gene was fitted."""
        rng, refits = generator(seed).spawn(1)[0], self._refits(n_genes, seed)
        rows = [likelihood.quantile_residuals(refit.problem.y, refit.mu, refit.phi, rng) for refit in refits]
        return pd.DataFrame(np.vstack(rows), columns=self.design._matrix.index)

    def _refits(self, n_genes: int, seed: int) -> Iterator[Batch]:
        y = self.simulate(n_genes, seed=seed).to_numpy(float)
        for block in progress(pose_blocks(y, self.design, self.size_factors.to_numpy()), "Refitting"):
            yield Batch.fit(block, self.design, self._batch.dispersion)

    def goodness_of_fit(
        self, method: str = "bootstrap", *, n_simulations: int = 2000, seed: int = 0
    ) -> GoodnessOfFit:
        """Test Pearson's X2 against refits of simulated counts ("bootstrap"), or against "chi2".

        Estimating phi pulls X2 towards a fixed value. The bootstrap allows for that, by treating each
        simulated gene as this one was treated. The chi-squared reference does not.
        """
        choice("method", method, ("bootstrap", "chi2"))
        positive_integer("n_simulations", n_simulations)
        if self.df_residual == 0:
            raise OptionError(
                "With no residual df the model fits every count exactly, so no misfit can show."
            )
        statistic, simulated = _pearson_x2(self._batch)[0], np.empty(0)
        if method == "chi2":
            pvalue = special.chdtrc(self.df_residual, statistic)
        else:
            simulated = np.concatenate([_pearson_x2(refit) for refit in self._refits(n_simulations, seed)])
            # The observed gene counts as one more draw, and ties count against rejecting.
            pvalue = (1 + np.sum(simulated >= statistic - 1e-6)) / (1 + n_simulations)
        simulated.flags.writeable = False
        return GoodnessOfFit(float(statistic), self.df_residual, float(pvalue), method, simulated)

    @property
    def _y_mu_phi(self) -> tuple[Array, Array, Array]:
        return self._batch.problem.y, self._batch.mu, self._batch.phi

    def _per_sample(self, values: np.ndarray, name: str) -> pd.Series:
        return pd.Series(values.ravel(), self.design._matrix.index, name=name, copy=True)

    def _summary(self) -> tuple[list[str], pd.DataFrame]:
        method = self._batch.dispersion
        how = method if isinstance(method, str) else "given" if isinstance(method, float) else "moderated"
        gene = "" if self.name is None else f" to {self.name}"
        lines = [
            f"Negative binomial fit of '{self.design.formula}'{gene}.",
            f"phi = {self.phi:.4g} ({how}), {self.df_residual} residual df, "
            f"log-likelihood {self.loglik:.2f}. Status: {self.status}.",
        ]
        # Adding 0 turns the -0.0 of rounding into 0.0.
        return lines, pd.concat([self.coef, self.se], axis=1).map(_four_places) + 0.0

    def __repr__(self) -> str:
        lines, table = self._summary()
        return "\n".join([*lines, table.to_string(float_format="{:.6g}".format)])

    def _repr_html_(self) -> str:
        lines, table = self._summary()
        return f"<p>{'<br>'.join(map(escape, lines))}</p>{table.to_html(float_format='{:.6g}'.format)}"


def _four_places(value: float) -> float:
    """Keeps three digits of a slope that is small only through its units, but no rounding error."""
    return float(f"{value:.3g}") if 1e-12 < abs(value) < 0.01 else round(value, 4)


def _pearson_x2(batch: Batch) -> Array:
    return (likelihood.pearson_residuals(batch.problem.y, batch.mu, batch.phi) ** 2).sum(axis=1)
