"""The mixture's Fisher information, by Louis's (1982) identity: observed = complete - missing."""

from dataclasses import dataclass

import numpy as np

from steadynorm.core.types import Bools, Floats
from steadynorm.stats.mixture import Differences, Parameters

NAMES = ("shift", "mu_o", "mu_u", "scale", "psi2", "xi2", "share_over", "share_under")


@dataclass(frozen=True)
class Information:
    """Fisher information: what known classes would give, and what is lost by not knowing them."""

    complete: Floats
    missing: Floats

    @property
    def observed(self) -> Floats:
        return self.complete - self.missing


def shift_information(data: Differences, fitted: Parameters, posteriors: Floats) -> Information:
    """Each gene's information on the shift, were the other parameters known."""
    misses, variances = fitted.misses(data)
    scores = misses / variances
    scores -= (posteriors * scores).sum(axis=0)
    return Information((posteriors / variances).sum(axis=0), (posteriors * scores**2).sum(axis=0))


def observed_information(data: Differences, fitted: Parameters, posteriors: Floats) -> Floats:
    """Minus the Hessian of the log likelihood, over the parameters in `NAMES`."""
    shift, mu_o, mu_u, scale, psi2, xi2, over, under = np.eye(len(NAMES))
    # For each class, the gradients of its mean, its own variance and its share.
    gradients = [
        (shift, 0 * psi2, -over - under),
        (shift + mu_o, psi2, over),
        (shift + mu_u, xi2, under),
    ]
    information = np.outer(scale, scale) * (data.squares / fitted.scale - data.df / 2)
    information /= fitted.scale**2
    mean_scores = np.zeros((len(data.values), len(NAMES)))
    for weights, misses, variances, share, (of_mean, of_spread, of_share) in zip(
        posteriors, *fitted.misses(data), fitted.shares, gradients, strict=True
    ):
        of_variance = of_spread + np.outer(data.noise, scale)
        pull = misses / variances
        excess = (pull**2 - 1 / variances) / 2
        mixed = np.outer(of_mean, (weights * pull / variances) @ of_variance)
        information += (
            np.outer(of_mean, of_mean) * (weights / variances).sum()
            + (mixed + mixed.T)
            + (of_variance.T * (weights * (pull**2 - 0.5 / variances) / variances)) @ of_variance
            + np.outer(of_share, of_share) * weights.sum() / share**2
        )
        scores = np.outer(pull, of_mean) + excess[:, None] * of_variance + of_share / share
        information -= (scores.T * weights) @ scores
        mean_scores += weights[:, None] * scores
    return np.asarray(information + mean_scores.T @ mean_scores)


def standard_errors(data: Differences, fitted: Parameters, posteriors: Floats) -> dict[str, float]:
    """Of the shift, pi, lambda, and the other parameters that are not held at a bound."""
    information = observed_information(data, fitted, posteriors)
    free = _free(data, fitted)
    if not _is_peak(information[np.ix_(free, free)]):
        # Classification, or an unfinished climb, can stop short of the likelihood's peak.
        complete = shift_information(data, fitted, posteriors).complete.sum()
        alone = information[0, 0] if information[0, 0] > 0 else complete
        return {"shift": float(alone**-0.5)}
    covariance = np.zeros(information.shape)
    covariance[np.ix_(free, free)] = np.linalg.inv(information[np.ix_(free, free)])
    _, over, under = fitted.shares
    of_pi, of_lambda = np.ones(2), np.array([under, -over]) / (over + under) ** 2
    variances = dict(zip(NAMES[:6], np.diag(covariance), strict=False))
    variances["pi"] = of_pi @ covariance[6:, 6:] @ of_pi
    variances["lambda"] = of_lambda @ covariance[6:, 6:] @ of_lambda * free[6:].all()
    return {name: float(np.sqrt(variance)) for name, variance in variances.items() if variance > 0}


def paper_terms(posteriors: Floats, mu_o: float, level: Floats, squared_level: Floats) -> Floats:
    """B1, B2 and B3 of the paper's equation 5, as genes x 3.

    `level` and `squared_level` are the means over the cases of y - alpha and of its square.
    """
    steady, over, under = posteriors
    return np.column_stack(
        [
            squared_level * steady * (1 - steady),
            mu_o**2 * (over * (1 - over) + under * (1 - under) + 2 * over * under),
            2 * level * mu_o * steady * (over - under),
        ]
    )


def _free(data: Differences, fitted: Parameters) -> Bools:
    filled = fitted.shares[1:] * len(data.values) >= 1
    return np.hstack(
        [
            True,
            filled & (np.abs(fitted.means[1:]) > data.least_change),
            data.scale_limits[0] < fitted.scale < data.scale_limits[1],
            filled & (fitted.variances[1:] > data.typical_noise),
            filled & (fitted.shares[0] > data.least_steady + 1e-9),
        ]
    )


def _is_peak(information: Floats) -> bool:
    diagonal = np.diag(information)
    if (diagonal <= 0).any():
        return False
    return bool(np.linalg.eigvalsh(information / np.sqrt(np.outer(diagonal, diagonal)))[0] > 1e-10)
