"""The normalized values by group, and without their batches."""

import numpy as np

from steadynorm.core.design import Design, codes_of
from steadynorm.core.matrix import Matrix
from steadynorm.core.types import Floats
from steadynorm.stats.linear import LinearModel
from steadynorm.stats.operators import indicators

_FAINT = 1e-7  # of the samples' weight: enough to settle what they leave open, and no more


def group_means(matrix: Matrix, design: Design) -> dict[str, Floats]:
    """Each gene's mean in each group, by the group's name."""
    members = design.members

    def means(_: slice, values: Floats) -> Floats:
        seen = ~np.isnan(values)
        counts = seen @ members
        return np.asarray(np.where(seen, values, 0) @ members / np.where(counts, counts, np.nan))

    return dict(zip(design.levels, matrix.per_gene(means).T, strict=True)) if design.levels else {}


def without_batches(matrix: Matrix, design: Design) -> Matrix | None:
    """Less each batch's effect, which is fitted beside the groups and covariates.

    An imagined faint sample says of each batch that it has no effect. That centres the effects,
    and leaves to the groups whatever a gene's gaps confound with them.
    """
    batches = [
        indicators(codes_of(t.labels)) for t in design.terms if t.role == "batch" and t.labels
    ]
    if not batches:
        return None
    members, kept = np.hstack(batches), design.columns_of("mean", "group", "covariate")
    samples, count = members.shape
    imagined = np.eye(count, count + len(kept))
    columns = np.vstack([np.hstack([members, design.matrix[:, kept]]), imagined])
    weights = np.append(np.ones(samples), np.full(count, _FAINT * samples))
    model = LinearModel(columns, imagined.T, sample_weights=weights)

    def adjust(_: slice, values: Floats) -> Floats:
        effects = model.fit(np.pad(values, ((0, 0), (0, count)))).effects
        return values - np.nan_to_num(effects) @ members.T

    return matrix.transform_genes(adjust)
