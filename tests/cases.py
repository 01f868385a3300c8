"""Small designs and counts that the tests of the statistics share."""

from functools import cache

import numpy as np
import pandas as pd

import nbglm_teach as nbglm

COUNTS = [80, 100, 125, 170, 200, 250]


def design_of(formula="g", reference=None, **columns):
    """A string stands for a column with one letter per sample. The samples are s1, s2, ..."""
    columns = {k: list(v) if isinstance(v, str) else v for k, v in (columns or {"g": "AAABBB"}).items()}
    samples = pd.DataFrame(columns)
    return nbglm.Design(formula, samples.set_axis([f"s{j + 1}" for j in range(len(samples))]), reference)


def fit_of(counts=COUNTS, design=None, size_factors=1, **options):
    return nbglm.fit_gene(counts, design or design_of(), size_factors=size_factors, **options)


def last(design):
    """The name of the last coefficient, which is the effect of g in every design here."""
    return design.matrix.columns[-1]


DESIGNS = {
    "2v1": design_of(g="AAB"),
    "2v2": design_of(g="AABB"),
    "3v3": design_of(),
    "5v5": design_of(g="AAAAABBBBB"),
    "2 pairs": design_of("p + g", g="AABB", p="abab"),
    "3 pairs": design_of("p + g", g="AAABBB", p="abcabc"),
    "4 pairs": design_of("p + g", g="AAAABBBB", p="abcdabcd"),
    "covariate": design_of("z + g", g="AAAABBBB", z=[0.3, -1.2, 0.8, 1.9, -0.4, 0.1, -1.7, 1.1]),
}


def null_counts(design, mean, phi, seed=0):
    """A gene for each mean, with no effects. Drawn without the package, so that its faults cannot cancel."""
    rng, samples = np.random.default_rng(seed), design.matrix.index
    mean, phi = np.reshape(mean, (-1, 1)), np.maximum(np.reshape(phi, (-1, 1)), 1e-12)
    counts = rng.poisson(rng.gamma(1 / phi, phi * mean, (len(mean), len(samples))))
    return pd.DataFrame(counts, columns=samples)


def rough_counts(design, genes, seed=0):
    """Means from below 1 to above 10,000, large effects, unequal scatter and runs of zeros."""
    rng, X = np.random.default_rng(seed), design.matrix
    effects = rng.normal(size=(genes, X.shape[1])) @ X.to_numpy().T * rng.choice([0, 1, 2], (genes, 1))
    mu = np.exp(rng.uniform(-1, 9, (genes, 1)) + effects.clip(-6, 6))
    quiet = (rng.random((genes, 1)) < 0.5) & (np.arange(len(X)) < len(X) / 2)
    phi = 10 ** rng.uniform(-3, 1, (genes, 1)) * np.where(quiet, 1e-4, 1)
    seen = rng.random(mu.shape) > rng.choice([0, 0, 0.3, 0.7], (genes, 1))
    return pd.DataFrame(rng.poisson(rng.gamma(1 / phi, phi * mu)) * seen, columns=X.index)


@cache
def study(name):
    return getattr(nbglm.datasets, name)()
