"""The two ways in: `fit_gene` and `fit_genes`. Both run the same engine."""

from numbers import Real
from typing import Any

import numpy as np

from ..errors import DesignError, OptionError
from ..numerics import Array, moderation, zeros
from ..progress import progress
from . import inputs, normalisation
from .batch import Batch, Dispersion
from .design import Design
from .gene import GeneFit
from .genes import GeneFits


def fit_gene(
    counts: Any, design: Design, *, size_factors: Any, dispersion: str | float = "cox-reid"
) -> GeneFit:
    """Fit log mu = log s + X beta to one gene's counts, with variance mu + phi mu^2.

    Parameters
    ----------
    counts : a raw count per sample. A Series is matched to the design by label.
    size_factors : s, unlogged. One gene cannot supply them, so they are required; 1 means no offset.
    dispersion : how phi is found, which also sets the tests' reference. "cox-reid" uses F, and holds its
        level in small samples. "ml" is the textbook's recipe, and a number is a known phi (0 is Poisson);
        both use chi-squared.

    Examples
    --------
    >>> import pandas as pd
    >>> design = Design("x", pd.DataFrame({"x": [0, 0, 1, 1]}))
    >>> fit_gene([7, 9, 16, 11], design, size_factors=[0.8, 1, 1.25, 0.9]).coef.round(4).tolist()
    [2.1848, 0.3456]
    """
    method = _method(dispersion, design, ("cox-reid", "ml"))
    samples = design._matrix.index
    y, s = inputs.count_vector(counts, samples), inputs.size_factor_vector(size_factors, samples)
    name = getattr(counts, "name", None)
    return GeneFit(Batch.fit(y[None], design, s, method), None if name == "count" else name)


def fit_genes(
    counts: Any,
    design: Design,
    *,
    size_factors: Any = None,
    dispersion: str | float = "moderated",
    prior_df: float | None = None,
) -> GeneFits:
    """Fit every row of a genes x samples table, as `fit_gene` fits one.

    Parameters
    ----------
    size_factors : by default the median-ratio factors of `counts`.
    dispersion : as for `fit_gene`, or "moderated", which shares information between the genes.
    prior_df : how many residual df the other genes lend to each. By default it is learnt from them.
    """
    method = _method(dispersion, design, ("moderated", "cox-reid", "ml"))
    y, genes, samples = inputs.count_table(counts, design._matrix.index)
    if size_factors is None:
        size_factors = normalisation.size_factors(counts if hasattr(counts, "columns") else y)
        size_factors = size_factors if hasattr(counts, "columns") else size_factors.to_numpy()
    s = inputs.size_factor_vector(size_factors, samples)
    if isinstance(method, str) and method == "moderated":
        method = _prior(y, design, s, prior_df)
    elif prior_df is not None:
        raise OptionError(f"prior_df= belongs to dispersion='moderated', but dispersion is {dispersion!r}.")
    blocks = progress(_blocks(y, design), "Fitting")
    return GeneFits(tuple(Batch.fit(block, design, s, method) for block in blocks), genes)


def _blocks(y: Array, design: Design) -> list[Array]:
    # Blocks of this size stay in the processor's cache, and bound the working memory.
    size = max(64, 200_000 // (y.shape[1] + design.rank**2))
    return [y[start : start + size] for start in range(0, len(y), size)]


def _prior(y: Array, design: Design, s: Array, prior_df: float | None) -> Dispersion:
    if prior_df is not None and not (isinstance(prior_df, Real) and prior_df >= 0):
        raise OptionError(f"prior_df={prior_df!r} must be a number, 0 or more.")
    problem = zeros.pose(y[y.mean(axis=1) >= moderation.MIN_MEAN], design._basis, np.log(s))
    problem = problem.take(problem.df_residual > 0)
    if len(problem.y) < 20:
        return "cox-reid"
    mean = moderation.mean_count(problem)
    return moderation.learn_prior(
        mean, problem.df_residual, lambda phi: moderation.deviance_at(problem, phi), prior_df
    )


def _method(dispersion: Any, design: Any, allowed: tuple[str, ...]) -> Dispersion:
    if not isinstance(design, Design):
        raise DesignError(f"The design is a {type(design).__name__}. Build it with Design(formula, samples).")
    if isinstance(dispersion, Real) and not isinstance(dispersion, bool) and 0 <= float(dispersion) < np.inf:
        return np.array([dispersion], dtype=float)
    if not isinstance(dispersion, str) or dispersion not in allowed:
        raise OptionError(
            f"dispersion={dispersion!r} cannot be used here. Choose {' or '.join(map(repr, allowed))}, "
            "or give phi as a number, 0 or more."
        )
    if design.df_residual == 0:
        raise DesignError(
            f"'{design.formula}' has as many free coefficients as samples ({design.rank}), so it fits "
            "every count exactly and leaves no scatter to estimate the dispersion from. Add replicates, "
            "drop a term, or give a phi known from elsewhere as dispersion=."
        )
    return dispersion
