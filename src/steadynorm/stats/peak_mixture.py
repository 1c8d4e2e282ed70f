"""A narrow peak of steady genes on a regression surface, between changed genes on both sides.

    difference = regressors . coefficients + change + noise

The noise is Student's t with variance `inflation * variance + drift`, where `variance` is the
gene's own. The change is zero, or drawn from one of the up or down components. Their shares
vary with the gene's position in the intensity range.
"""

from dataclasses import dataclass, replace
from functools import cached_property
from math import lgamma

import numpy as np

from steadynorm.core.types import Bools, Floats, Ints

PER_SIDE = 2  # one component alone fits skewed sizes of change by dragging the peak along
SIDES = np.repeat([[1.0], [-1.0]], PER_SIDE, axis=0)  # up, then down
CHANGED = len(SIDES)
INFLATION = (0.7, 4.0)  # room for small real changes, but not for the peak to swallow large ones
SPREAD = (0.3, 2.0)  # of a changed component, over its size: none can pose as a narrow peak
MAX_DRIFT = 0.1  # log2: with many arrays no gene is exactly steady
LEAST_NOISE = 0.05  # log2: keeps the changed components clear of the drift
GAP = 2.0  # noise deviations between the peak and a changed component's centre
# Imaginary steady genes per real gene. Where the data cannot tell, few genes are taken as changed.
PARSIMONY = 0.02
TOLERANCE = 0.2  # in log likelihood


@dataclass(frozen=True)
class PeakGenes:
    difference: Floats
    variance: Floats
    regressors: Floats  # regressors x genes
    position: Floats  # -1 to 1
    weights: Floats
    df: float
    least_spread: float = SPREAD[0]

    def take(self, some: slice | Bools | Ints) -> "PeakGenes":
        return PeakGenes(
            self.difference[some],
            self.variance[some],
            np.ascontiguousarray(self.regressors[:, some]),
            self.position[some],
            self.weights[some],
            self.df,
            self.least_spread,
        )

    def thinned(self, count: int) -> "PeakGenes":
        """About `count` genes, evenly spaced."""
        return self.take(slice(None, None, max(len(self.difference) // count, 1)))

    def residuals(self, coefficients: Floats) -> Floats:
        """What is left by the leading regressors, as many as there are coefficients."""
        return np.asarray(self.difference - coefficients @ self.regressors[: len(coefficients)])

    @cached_property
    def noise(self) -> float:
        """A typical gene's noise deviation."""
        return float(np.sqrt(np.sort(self.variance)[len(self.variance) // 2] + LEAST_NOISE**2))


@dataclass(frozen=True)
class Shape:
    """Everything but the coefficients, packed for the optimizer."""

    # Log inflation and drift; then the components' sizes, log relative spreads, log odds and tilts.
    packed: Floats

    @property
    def inflation(self) -> float:
        return float(np.exp(self.packed[0]))

    @property
    def drift(self) -> float:
        return float(self.packed[1])

    @property
    def _components(self) -> Floats:
        return self.packed[2:].reshape(4, CHANGED, 1)

    @property
    def centres(self) -> Floats:
        return np.asarray(self._components[0] * SIDES)

    @property
    def spreads(self) -> Floats:
        return np.asarray(self._components[0] * np.exp(self._components[1]))

    def shares(self, position: Floats) -> Floats:
        """Prior shares, components x genes, the steady one first."""
        odds = np.ones((1 + CHANGED, len(position)))
        odds[1:] = np.exp(self._components[2] + self._components[3] * position)
        return np.asarray(odds / odds.sum(axis=0))


class Classes:
    """Each gene's standing in the components: components x genes, the steady one first."""

    def __init__(self, shape: Shape, genes: PeakGenes, residuals: Floats) -> None:
        self.shape, self.genes = shape, genes
        self.own = shape.inflation * genes.variance
        self.precision = 1 / (self.own + (np.append(0, shape.spreads**2)[:, None] + shape.drift))
        self.distance = residuals - np.append(0, shape.centres)[:, None]
        self.tail = 1 + self.distance**2 * self.precision / genes.df
        self.prior = shape.shares(genes.position)
        # Without the constant factor that all t densities of one df share.
        self.joint = (
            self.prior * np.sqrt(self.precision) * np.exp(np.log(self.tail) * (-(genes.df + 1) / 2))
        )
        self.density = self.joint.sum(axis=0) + 1e-300
        self.posterior = self.joint / self.density

    def scores(self) -> Floats:
        """Each gene's gradient of the log likelihood, parameters x genes."""
        genes = self.genes
        pull = self.posterior * self.precision * self.distance * (1 + 1 / genes.df) / self.tail
        widen = (pull * self.distance - self.posterior) * self.precision / 2
        count = len(genes.regressors)
        scores = np.empty((count + len(self.shape.packed), len(self.own)))
        sizes, spreads, odds, tilts = scores[count + 2 :].reshape(4, CHANGED, -1)
        np.multiply(genes.regressors, pull.sum(axis=0), out=scores[:count])
        np.multiply(widen.sum(axis=0, out=scores[count + 1]), self.own, out=scores[count])
        np.multiply(widen[1:], 2 * self.shape.spreads**2, out=spreads)
        np.multiply(pull[1:] + spreads / self.shape.centres, SIDES, out=sizes)
        np.subtract(self.posterior[1:], self.prior[1:], out=odds)
        np.multiply(odds, genes.position, out=tilts)
        return scores


@dataclass(frozen=True)
class PeakFit:
    coefficients: Floats
    classes: Classes
    trace: list[float]  # the penalized log likelihood, which never falls
    information: Floats  # of the data alone, over the coefficients and then the shape
    gradient: Floats
    covariance: Floats  # of the coefficients, allowing for the uncertain shape

    @property
    def shape(self) -> Shape:
        return self.classes.shape

    @property
    def shares(self) -> Floats:
        """Of the genes in each component."""
        weights = self.classes.genes.weights
        return np.asarray(self.classes.posterior @ weights / weights.sum())


# Weak priors, which matter only for a component that has next to no genes.
_SHAPE_MEAN = np.append([0, 0], np.repeat([1, np.log(0.5), -2, 0], CHANGED))
_SHAPE_PRECISION = np.append([4, 100], np.repeat([0.25, 1, 0.1, 1], CHANGED))


def by_side(parts: Floats) -> Floats:
    """Sums along the first axis, from components to steady, up and down."""
    return np.add.reduceat(parts, [0, 1, 1 + PER_SIDE])


def first_shape(genes: PeakGenes, coefficients: Floats) -> Shape:
    """A starting shape, from the genes that lie clear of the surface on each side."""
    residuals = genes.residuals(coefficients)
    clear = GAP * genes.noise
    near = max(int((np.abs(residuals) <= clear).sum()), 1)
    packed = _SHAPE_MEAN.copy()
    for index, outward in enumerate(residuals * SIDES):
        far = np.append(outward[outward > clear], clear * np.linspace(1.5, 2.5, PER_SIDE))
        far = np.array_split(np.sort(far), PER_SIDE)[index % PER_SIDE]
        packed[2 + index :: CHANGED] = (
            far.mean(),
            np.log(genes.least_spread + 0.1),
            np.log(len(far) / near),
            0,
        )
    return Shape(packed)


def fit_peak(
    genes: PeakGenes,
    coefficients: Floats,
    shape: Shape | None,
    precision: Floats,
    *,
    steps: int,
    parsimony: float = PARSIMONY,
) -> PeakFit:
    """Maximize the likelihood from a start, by Newton steps on the scores' outer product.

    `precision` is the coefficients' prior, about zero. EM needs hundreds of steps where the
    components overlap; this needs about ten.
    """
    count, shape = len(coefficients), shape or first_shape(genes, coefficients)
    free = np.full(count, np.inf)
    least = np.repeat([GAP * genes.noise, np.log(genes.least_spread), -9, -4], CHANGED)
    low = np.concatenate([-free, [np.log(INFLATION[0]), 0], least])
    high = np.concatenate(
        [
            free,
            [np.log(INFLATION[1]), MAX_DRIFT**2],
            np.repeat([50, np.log(SPREAD[1]), 5, 4], CHANGED),
        ]
    )
    mean = np.concatenate([np.zeros(count), _SHAPE_MEAN])
    prior = np.concatenate([precision, _SHAPE_PRECISION])
    root = np.sqrt(genes.weights)

    def evaluate(point: Floats) -> tuple[Classes, float]:
        residuals = genes.residuals(point[:count])
        classes = Classes(Shape(point[count:]), genes, residuals)
        logs = np.log(classes.density) + parsimony * np.log(classes.prior[0])
        return classes, genes.weights @ logs - prior @ (point - mean) ** 2 / 2

    point = np.clip(np.concatenate([coefficients, shape.packed]), low, high)
    classes, height = evaluate(point)
    trace, damping = [height], 0.01
    while True:
        scores = classes.scores()
        scores *= root
        information, gradient = scores @ scores.T, scores @ root
        uphill = gradient - prior * (point - mean)
        changed = parsimony * classes.prior[1:] * genes.weights
        uphill[-2 * CHANGED :] -= np.append(changed.sum(axis=1), changed @ genes.position)
        moving = ~(((point <= low) & (uphill < 0)) | ((point >= high) & (uphill > 0)))
        curvature = (information + np.diag(prior))[np.ix_(moving, moving)]
        if len(trace) > steps or (len(trace) > 1 and trace[-1] - trace[-2] < TOLERANCE):
            break
        damping /= 10
        while damping < 100:
            trial = point.copy()
            damped = curvature + damping * np.diag(np.diag(curvature))
            trial[moving] += np.linalg.solve(damped, uphill[moving])
            trial = np.clip(trial, low, high)
            tried, height = evaluate(trial)
            if height > trace[-1]:
                point, classes = trial, tried
                break
            damping = max(10 * damping, 0.01)
        trace.append(max(height, trace[-1]))
    covariance = np.linalg.inv(curvature)[:count, :count]
    return PeakFit(point[:count], classes, trace, information, gradient, covariance)


def fit_shape(
    genes: PeakGenes, residuals: Floats, shape: Shape | None, parsimony: float
) -> PeakFit:
    """The mixture about a surface that is already known, with all genes weighing alike."""
    nothing, alike = np.zeros(0), np.ones(len(residuals))
    about = replace(genes, difference=residuals, regressors=genes.regressors[:0], weights=alike)
    some = fit_peak(about.thinned(2000), nothing, shape, nothing, steps=12, parsimony=parsimony)
    return fit_peak(about, nothing, some.shape, nothing, steps=1, parsimony=parsimony)


def densities(shape: Shape, genes: PeakGenes, grid: Floats) -> Floats:
    """3 x grid: the steady, up and down parts of the residuals' density, over these genes."""
    count = len(genes.variance)
    repeated = replace(
        genes,
        variance=np.tile(genes.variance, len(grid)),
        position=np.tile(genes.position, len(grid)),
    )
    joint = Classes(shape, repeated, np.repeat(grid, count)).joint
    constant = np.exp(lgamma((genes.df + 1) / 2) - lgamma(genes.df / 2)) / np.sqrt(np.pi * genes.df)
    return np.asarray(constant * by_side(joint).reshape(3, len(grid), count).mean(axis=2))
