"""Columns of the sheet that show samples to be replicates of one another.

Counted as independent, three lanes of each of six animals pass for eighteen animals. A column
whose name says that it holds subjects is believed. Any other must be borne out by the values.
"""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np

from steadynorm.core.design import Design, Term, codes_of
from steadynorm.core.matrix import Matrix
from steadynorm.core.study import Study
from steadynorm.core.types import Floats, Ints
from steadynorm.design.labels import Labels, read_labels
from steadynorm.stats.descriptive import evenly, mean_profile
from steadynorm.stats.linear import LinearModel
from steadynorm.stats.operators import indicators

_SUBJECT = re.compile(
    r"(?i)[\W_]*(subject|patient|donor|individual|participant|volunteer|person|animal|mouse|rat"
    r"|plant|biosample|specimen)[\W_]*(id|identifier|name|number|no|code)?[\W_]*"
)
_REPLICATE = re.compile(r"(?i)replicate|(?<![a-z])(bio)?rep(?![a-z])")
_BATCH = re.compile(r"(?i)batch|date|plate|flow.?cell")  # the check of confounding reports these
_ALIKE = 0.2  # a shared correlation that subtypes of patients do not reach, and lanes exceed
_ALIKE_IF_FEW = 0.5  # where most samples stand alone, a tie in some column is more likely chance
_GENES = 1000


@dataclass(frozen=True)
class _Units:
    labels: Labels
    named: bool  # the column's name says that it holds subjects
    across: Ints | None = None  # the column's own levels, where they span groups


def named_subjects(study: Study, design: Design) -> Design:
    """With the subjects that a column's name declares; of several, the coarsest."""
    named = [units.labels for units in _candidates(study, design) if units.named]
    if not named or design.subjects is not None:
        return design
    return _with_subjects(design, min(named, key=lambda labels: len(set(labels.texts))), "")


def evident_subjects(study: Study, design: Design, matrix: Matrix) -> Design | None:
    """With the subjects that the normalized `matrix` bears out; None where there are no others."""
    candidates = [
        units
        for units in _candidates(study, design)
        if not units.named and (design.subjects is None or units.across is not None)
    ]
    if not candidates:
        return None
    from steadynorm.stats.subjects import consensus, gene_correlations

    # In dim genes the noise of measuring hides what replicates share.
    means = mean_profile(matrix)
    bright = np.argsort(-means)[: (np.isfinite(means).sum() + 1) // 2]
    values = matrix.take_rows(bright[evenly(len(bright), _GENES)]).to_numpy()
    found = []
    for units in candidates:
        codes = codes_of(units.labels.texts)
        model = LinearModel(_with_levels(design.matrix, units.across), subjects=codes)
        mostly = (np.bincount(codes)[codes] > 1).mean() >= 0.5
        if consensus(gene_correlations(model, values)) > (_ALIKE if mostly else _ALIKE_IF_FEW):
            found.append(units.labels)
    if not found:
        return None
    coarsest = min(found, key=lambda labels: len(set(labels.texts)))
    return _with_subjects(design, coarsest, ", and their values agree")


def subject_df(matrix: Floats, subjects: Ints) -> float:
    """The residual degrees of freedom that lie between subjects."""
    without, within = LinearModel(matrix), LinearModel(_with_levels(matrix, subjects))
    return float(without.complete.df[0] - within.complete.df[0])


def _candidates(study: Study, design: Design) -> Iterator[_Units]:
    if not design.contrasts:
        return
    samples = design.samples
    cells = np.zeros(len(samples), dtype=int) if design.groups is None else design.groups
    factors = [codes_of(texts) for texts in design.factors.values()]
    given = [term for term in design.terms if term.role in ("pair", "subject") and term.labels]
    columns = [one.filled() for name in study.sheet if (one := read_labels(study, name, name))]
    columns = [one for one in columns if one.name not in {term.name for term in design.terms}]
    columns += [Labels(term.name, samples, term.labels or ()) for term in given]
    columns = [one for one in columns if 1 < len(set(one.texts)) < len(samples)]

    nested, conditions = [], []
    for column in columns:
        codes, is_given = codes_of(column.texts), any(column.name == term.name for term in given)
        named = _SUBJECT.fullmatch(column.name) is not None and not is_given
        in_cells = codes_of(zip(codes.tolist(), cells.tolist(), strict=True))
        spans = in_cells.max() > codes.max()
        if not is_given and (any(_within(codes, f) for f in factors) or (named and not spans)):
            nested.append((_Units(column, named), codes))
            named, is_given = False, is_given or named
        if not spans or in_cells.max() + 1 == len(samples):
            continue
        if named or is_given or _REPLICATE.search(column.name):
            texts = [f"{t} in {design.levels[c]}" for t, c in zip(column.texts, cells, strict=True)]
            if subject_df(design.matrix, in_cells) > 0:
                yield _Units(replace(column, texts=texts), named, codes)
        else:
            conditions.append(in_cells)
    for units, codes in nested:
        # "treated, 6 h" is no subject where another column shows the hours to span the groups.
        other = _BATCH.search(units.labels.name) or any(
            np.array_equal(codes, c) for c in conditions
        )
        if (units.named or not other) and subject_df(design.matrix, codes) > 0:
            yield units


def _within(codes: Ints, factor: Ints) -> bool:
    return len(set(zip(codes.tolist(), factor.tolist(), strict=True))) == int(codes.max()) + 1


def _with_levels(matrix: Floats, codes: Ints | None) -> Floats:
    return matrix if codes is None else np.hstack([indicators(codes), matrix])


def _with_subjects(design: Design, labels: Labels, evidence: str) -> Design:
    terms: Sequence[Term] = [term for term in design.terms if term.role != "subject"]
    note = (
        f"The column {labels.name!r} shows that the {len(labels.texts)} samples are replicates of "
        f"{len(set(labels.texts))}{evidence}, so the tests do not count them as independent. "
        "If they are, give --pair none."
    )
    return replace(
        design,
        terms=[*terms, Term("subject", labels.name, (), labels.texts)],
        notes=[*design.notes, note],
    )
