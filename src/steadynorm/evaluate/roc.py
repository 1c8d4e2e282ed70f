"""ROC curves, and their area with the standard error of Hanley and McNeil (1982)."""

import math
from dataclasses import dataclass

import numpy as np

from steadynorm.core.errors import InputError
from steadynorm.core.types import Bools, Floats


@dataclass(frozen=True, kw_only=True)
class Roc:
    false_positive_rate: Floats  # from 0 to 1, with one point for each distinct score
    true_positive_rate: Floats
    auc: float
    auc_se: float


def roc(scores: Floats, changed: Bools) -> Roc:
    """How well high `scores` pick out the `changed` genes. Ties count half; gaps rank last.

    >>> roc([0.9, 0.6, 0.7, 0.1], [True, True, False, False]).auc
    0.75
    """
    scores, changed = np.asarray(scores, dtype=float), np.asarray(changed, dtype=bool)
    if scores.shape != changed.shape or scores.ndim != 1:
        raise InputError("The scores and the truth differ in shape.", "Give one of each per gene.")
    positives, negatives = int(changed.sum()), int((~changed).sum())
    if not positives or not negatives:
        raise InputError(
            "A ROC curve needs both changed and unchanged genes.", "Give some of each."
        )
    _, rank = np.unique(np.where(np.isnan(scores), np.inf, -scores), return_inverse=True)
    found = np.append(0, np.bincount(rank, weights=changed).cumsum()) / positives
    false = np.append(0, np.bincount(rank, weights=~changed).cumsum()) / negatives
    auc = min(float(np.trapezoid(found, false)), 1.0)
    return Roc(
        false_positive_rate=false,
        true_positive_rate=found,
        auc=auc,
        auc_se=hanley_mcneil_error(auc, positives, negatives),
    )


def hanley_mcneil_error(auc: float, positives: int, negatives: int) -> float:
    """The standard error of an area, with the paper's exponential forms of Q1 and Q2."""
    two_positives = auc / (2 - auc)
    two_negatives = 2 * auc**2 / (1 + auc)
    variance = (
        auc * (1 - auc)
        + (positives - 1) * (two_positives - auc**2)
        + (negatives - 1) * (two_negatives - auc**2)
    )
    return math.sqrt(max(variance, 0) / (positives * negatives))
