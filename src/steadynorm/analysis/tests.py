"""A study's tests, with the options that made them."""

from collections.abc import Callable
from dataclasses import dataclass, fields, replace
from functools import cached_property
from typing import Any, get_args

import numpy as np

from steadynorm.analysis.changes import CONTROL_PROBE, STATISTICS, Changes
from steadynorm.analysis.missing_values import MissingValues, describe_gaps, observed_counts
from steadynorm.assays.assay import Assay
from steadynorm.core.design import Design
from steadynorm.core.errors import InputError
from steadynorm.core.mapped import fill
from steadynorm.core.names import counted, listed
from steadynorm.core.normalized import Normalized
from steadynorm.core.progress import stage
from steadynorm.core.types import Bools, Floats, Ints
from steadynorm.stats.censoring import find_censoring
from steadynorm.stats.changes import (
    Block,
    Estimates,
    Measurements,
    Statistics,
    TestName,
    contrast_tests,
    estimate_contrasts,
    group_test,
)
from steadynorm.stats.descriptive import evenly, mean_profile, row_means
from steadynorm.stats.linear import LinearModel
from steadynorm.stats.neighbours import find_outliers
from steadynorm.stats.sample_weights import fit_sample_weights
from steadynorm.stats.subjects import consensus, gene_correlations

# Above this share of the median weight, a sample counts in full. Real patients that happen to be
# alike seem precise, and favouring them doubles the false calls.
_NOISY_OUTLIER, _NOISY_SAMPLE = 1 / 2, 1 / 4
_MOST_NOTED = 12  # contrasts
_MOST_VALUES = 2_000_000  # held at once, for what all genes share
_FEWEST_GENES, _OUTLIER_GENES, _FEWEST_CLEAR = 200, 2000, 20


@dataclass(frozen=True, kw_only=True)
class TestOptions:
    test: TestName = "moderated"
    trend: bool | None = None  # None leaves it to the assay
    min_fold: float | None = None  # test for a change of more than this factor
    sample_weights: bool | None = None  # None: for the moderated test, where a sample is an outlier

    def __post_init__(self) -> None:
        if self.min_fold is not None and not 1 <= self.min_fold < np.inf:
            raise InputError(
                f"--min-fold is a factor of 1 or more, and not {self.min_fold:g}.",
                "Give 1.5 to test for changes beyond 1.5 times, up or down. It is not a logarithm.",
            )
        if self.test not in get_args(TestName):
            raise InputError(
                f"There is no test {self.test!r}.", f"Choose from: {', '.join(get_args(TestName))}."
            )


def split_off_tests(choices: dict[str, Any]) -> dict[str, Any]:
    """Take the options of the tests out of `choices`, and check them."""
    given = {f.name: choices.pop(f.name) for f in fields(TestOptions) if f.name in choices}
    TestOptions(**given)
    return given


@dataclass(frozen=True)
class Analysis:
    """Each test is run once, when it is first asked for."""

    data: Normalized
    design: Design
    assay: Assay
    options: TestOptions
    control_probes: Bools | None = None  # tested, but never counted as changed

    @property
    def trend(self) -> bool:
        return self.assay.has_trend(self.data) if self.options.trend is None else self.options.trend

    @property
    def anchor_variance(self) -> Callable[[Floats], Floats] | None:
        """See `Fit.anchor_variance`. That of a fit to probes says nothing of the genes."""
        last = self.data.stages[-1]
        return last.fit.anchor_variance if last.starts is None else None

    @cached_property
    def levels(self) -> Floats:
        """Each gene's mean normalized value."""
        return mean_profile(self.data.matrix)

    @cached_property
    def changes(self) -> list[Changes]:
        """One for each contrast."""
        if not self.design.contrasts:
            return []
        least, marks = float(np.log2(self.options.min_fold or 1)), self.control_probes
        flags = {} if marks is None else {CONTROL_PROBE: marks.astype(np.int8)}
        count, found = len(self.design.contrasts), []
        with stage("Testing"):
            estimates = self._estimates()
            tables = np.hsplit(self.data.matrix.blank_table(count * len(STATISTICS)), count)
            for at, columns in enumerate(contrast_tests(self.measurements, estimates, least)):
                fill(tables[at], np.array([columns[name] for name in STATISTICS]).T)
                further = {name: part[:, at] for name, part in estimates.extra.items()}
                found.append(Changes(self.design.contrasts[at].name, tables[at], further | flags))
        return found

    @property
    def against_zero(self) -> "Analysis":
        """Without a least fold change: a method's safety is about genes that do not change."""
        if not self.options.min_fold:
            return self
        return replace(self, options=replace(self.options, min_fold=None))

    def _estimates(self) -> Estimates:
        test, missing = self.options.test, self._missing_values
        estimates = estimate_contrasts(self.measurements, test, self.trend)
        return missing.revise(estimates, test) if missing else estimates

    @cached_property
    def _missing_values(self) -> MissingValues | None:
        if not self.assay.models_gaps:
            return None
        return MissingValues(self.measurements, self.levels, self.data.unmeasured)

    @cached_property
    def observed(self) -> dict[str, Ints]:
        """Each group's number of values, as columns, where the tests count the missing ones."""
        if not self.assay.models_gaps:
            return {}
        counts = observed_counts(self.data.matrix, self.design.members).T
        names = [f"observed_{level}" for level in self.design.levels] or ["observed"]
        return dict(zip(names, counts, strict=True))

    @cached_property
    def any_difference(self) -> Statistics:
        """The F test's columns; none unless three groups or more can all be compared."""
        if len(self.design.levels) < 3 or not self.design.comparable:
            return {}
        test, missing = self.options.test, self._missing_values
        revise = missing.any_difference if missing and test != "welch" else None
        return group_test(self.measurements, test, self.trend, revise)

    @cached_property
    def outliers(self) -> dict[int, float] | None:
        """See `find_outliers`."""
        values = self.data.matrix.take_rows(self._spread_rows(_OUTLIER_GENES)).to_numpy()
        return find_outliers(
            values - row_means(values)[:, None], self.design.members.argmax(axis=1)
        )

    @cached_property
    def sample_weights(self) -> Floats | None:
        """How much each sample counts, around 1; None where all count alike."""
        wanted, design = self.options.sample_weights, self.design
        if wanted is None and design.contrasts and self.assay.weighs_samples:
            wanted = self.options.test == "moderated" and bool(self.outliers)
        if not wanted or len(design.samples) - len(design.columns) < 2:
            return None
        model, block = LinearModel(design.matrix), self._measured_genes
        if self.options.sample_weights:
            return fit_sample_weights(model, block.values, block.weights)
        # Residuals cannot show whose noise a group of two has. Fitted beside the values' own
        # weights, the samples' would break that tie by chance, so those are divided out after.
        own = np.ones(block.values.shape) if block.weights is None else block.weights
        own = np.where(own > 0, own, np.nan)
        weights = fit_sample_weights(model, np.where(own > 0, block.values, np.nan))
        weights /= np.exp(np.nan_to_num(row_means(np.log(own / row_means(own)[:, None]).T)))
        weights /= np.median(weights)
        far = np.isin(range(len(weights)), list(self.outliers or ()))
        weights[weights > np.where(far, _NOISY_OUTLIER, _NOISY_SAMPLE)] = 1
        return weights if weights.min() < 1 else None

    @property
    def weights_automatic(self) -> bool:
        """Unless weights were asked for, all but the very noisy samples count alike."""
        return self.sample_weights is not None and self.options.sample_weights is None

    @cached_property
    def correlation(self) -> float | None:
        """The one that the genes share between a subject's samples; None without subjects."""
        if self.design.subjects is None:
            return None
        block = self._measured_genes
        model = self._plain.model().varied(sample_weights=self.sample_weights)
        return float(
            np.nan_to_num(consensus(gene_correlations(model, block.values, block.weights)))
        )

    @cached_property
    def measurements(self) -> Measurements:
        if self.options.test == "welch" and self.design.subjects is not None:
            raise InputError(
                "Welch's test needs independent samples, but some of these come from one subject.",
                "Use --test moderated or student.",
            )
        # Below zero is chance, and would make a subject's samples count as more than independent.
        correlation = max(self.correlation or 0.0, 0.0)
        weights, outliers = self.sample_weights, []
        if weights is not None and self.weights_automatic:
            outliers = [at for at in self.outliers or () if weights[at] < 1]
        return replace(
            self._plain, sample_weights=weights, outliers=outliers, correlation=correlation
        )

    @property
    def notes(self) -> list[str]:
        """What the tests did that nobody asked for."""
        notes, samples = [], self.design.samples
        if self.correlation is not None:
            notes.append(f"A subject's samples have a correlation of {self.correlation:.2f}.")
        if self.control_probes is not None:
            count = counted(int(self.control_probes.sum()), "control row")
            notes.append(f"Not counted among the changed: {count}, marked in {CONTROL_PROBE}.")
        if (weights := self.sample_weights) is not None:
            relative = weights / np.median(weights)
            least = np.argsort(relative)[: np.sum(relative < 1) if self.weights_automatic else 1]
            shares = listed([f"{samples[at]} {relative[at]:.2g}" for at in least])
            notes.append(
                f"Noisy samples count for less in the tests: {shares} of a typical one. All "
                "weights are in arrays.tsv; --no-sample-weights counts the samples alike."
            )
        for each in self.changes[:_MOST_NOTED]:
            untested = [
                self.data.ids[row] for row in np.flatnonzero(np.isnan(each.p_value)).tolist()
            ]
            gene = self.assay.words.gene
            if note := describe_gaps(each.name, gene, each.bounds, untested, each.calls != 0):
                notes.append(note)
        return notes

    @cached_property
    def _plain(self) -> Measurements:
        """As if the samples were independent and equally good."""
        data, floor, censoring = self.data, self.assay.floor(self.data), None
        if floor is not None:
            censoring = find_censoring(data.matrix, data.before, self.design.groups, floor)
        return Measurements(
            matrix=data.matrix,
            design=self.design,
            before=data.before,
            censoring=censoring,
            anchor_variance=self.anchor_variance,
            weights=data.weights,
        )

    @cached_property
    def _measured_genes(self) -> Block:
        """Genes that show the samples' noise. Values tied on a floor would seem to have none."""
        rows = self._spread_rows()
        block = self._plain.take(rows)
        clear = rows[~block.censored]
        return self._plain.take(clear) if _FEWEST_CLEAR <= len(clear) < len(rows) else block

    def _spread_rows(self, most: int = _MOST_VALUES) -> Ints:
        """As many genes as can be held, from dim to bright, whatever the table's order."""
        rows = np.argsort(self.levels)[: np.isfinite(self.levels).sum()]
        count = np.clip(_MOST_VALUES // len(self.design.samples), _FEWEST_GENES, most)
        return rows[evenly(len(rows), int(count))]
