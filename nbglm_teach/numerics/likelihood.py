"""The negative binomial distribution, with mean mu and variance mu + phi mu^2.

With theta = 1 / phi, the log-probability of a count y is

    log Gamma(y + theta) - log Gamma(theta) - log y! + y log(phi mu) - (y + theta) log(1 + phi mu).

Computed like that, it is a small difference of huge terms when phi is near 0 or y is large. So it is split
into two parts that stay small: the best that any mean could do, and how far mu falls short of that.
"""

import numpy as np
from scipy import special, stats

from . import Array

# Stands in for a phi or mu of 0 where a formula divides by it. The limit is reached long before.
TINY = 1e-100


def log_pmf(y: Array, mu: Array, phi: Array) -> Array:
    """log P(Y = y). The arguments broadcast, and phi = 0 is the Poisson distribution."""
    return saturated_log_pmf(y, phi) - unit_deviance(y, mu, phi) / 2


def unit_deviance(y: Array, mu: Array, phi: Array) -> Array:
    """Twice the log-probability that y loses when its mean is mu instead of y itself."""
    phi, mu = np.maximum(phi, TINY), np.maximum(mu, TINY)
    # d / 2 = y log[y (1 + phi mu) / (mu (1 + phi y))] - theta log[(1 + phi y) / (1 + phi mu)]
    # Each ratio is turned to be above 1 and written as 1 + something, which log1p keeps exact.
    low, high = np.maximum(np.minimum(y, mu), TINY), np.maximum(y, mu)
    first = y * np.log1p((high - low) / (low * (1 + phi * high)))
    second = np.log1p(phi * (high - low) / (1 + phi * low)) / phi
    return 2 * np.abs(first - second)


def saturated_log_pmf(y: Array, phi: Array) -> Array:
    """log P(Y = y) when the mean is y."""
    theta, k = 1 / np.maximum(phi, TINY), np.maximum(y, 1)
    # Stirling's formula for each Gamma leaves a normal density's height, and three small corrections.
    height = -np.log(2 * np.pi * k * (1 + phi * k)) / 2
    return (y > 0) * (height + _stirling_error(k + theta) - _stirling_error(theta) - _stirling_error(k))


def _stirling_error(x: Array) -> Array:
    """log x! - [x log x - x + log(2 pi x) / 2]: from its series, or directly where x is small."""
    r = 1 / (x * x)
    error = np.asarray((1 / 12 - r * (1 / 360 - r * (1 / 1260 - r * (1 / 1680 - r / 1188)))) / x)
    small = x < 12
    z = np.asarray(x)[small]
    error[small] = special.gammaln(z + 1) - z * np.log(z) + z - np.log(2 * np.pi * z) / 2
    return error


def pearson_residuals(y: Array, mu: Array, phi: Array) -> Array:
    """(y - mu) / sd, which is 0 for a zero count that is fitted with a mean of 0."""
    return (y - mu) / np.sqrt(np.maximum(mu + phi * mu**2, TINY))


def quantile_residuals(y: Array, mu: Array, phi: Array, rng: np.random.Generator) -> Array:
    """The normal score of a point drawn between P(Y < y) and P(Y <= y) (Dunn and Smyth 1996)."""
    # SciPy's p = 1 / (1 + phi mu) rounds to 1 near the Poisson limit, so Poisson itself is used there.
    near_poisson = phi * mu < 1e-8
    nb, poisson = stats.nbinom(1 / np.maximum(phi, TINY), 1 / (1 + phi * mu)), stats.poisson(mu)
    share, mass = rng.random(y.shape), np.exp(log_pmf(y, mu, phi))
    below = np.where(near_poisson, poisson.cdf(y - 1), nb.cdf(y - 1)) + share * mass
    above = np.where(near_poisson, poisson.sf(y), nb.sf(y)) + (1 - share) * mass
    # The smaller tail keeps its digits, where 1 - tail would round to 1.
    return np.sign(above - below) * special.ndtri(np.clip(np.minimum(below, above), 1e-300, 1))


def draw(mu: Array, phi: Array, rng: np.random.Generator) -> np.ndarray:
    """A Poisson count around a gamma-distributed rate, for each mean."""
    phi = np.maximum(phi, TINY)
    return rng.poisson(rng.gamma(1 / phi, phi * mu))
