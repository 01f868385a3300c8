"""The course's figures. Each takes a result and an optional `ax`, and returns the `ax`."""

from .curves import loglik_curve, loglik_surface
from .samples import counts, distribution, fit, log_ratios, mean_variance, means
from .style import AMBER, CONTROL, GREEN, GREY, INK, PURPLE, SKY, TREATED, panels, set_style

__all__ = [
    "AMBER", "CONTROL", "GREEN", "GREY", "INK", "PURPLE", "SKY", "TREATED", "panels", "set_style",
    "counts", "distribution", "fit", "log_ratios", "mean_variance", "means",
    "loglik_curve", "loglik_surface",
]  # fmt: skip
