"""Build one design matrix from groups, pairs, batches and covariates, or say why there is none."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from steadynorm.core.design import Contrast, Design, Role, Term
from steadynorm.core.errors import InputError
from steadynorm.core.names import listing
from steadynorm.core.study import Study
from steadynorm.design.contrasts import choose_contrasts, contrast_requests
from steadynorm.design.estimability import (
    MEAN,
    Candidate,
    add_term,
    all_comparable,
    check_estimable,
    contrast_weights,
    estimable,
)
from steadynorm.design.expressions import Weights
from steadynorm.design.groups import Groups, read_groups
from steadynorm.design.labels import Labels, match_name, read_columns, read_covariates, read_labels
from steadynorm.design.replicates import named_subjects, subject_df
from steadynorm.stats.operators import indicators


def build_design(
    study: Study,
    *,
    groups: Any = None,
    pairs: Any = None,
    batches: Any = None,
    covariates: Any = None,
    reference: Any = None,
    contrasts: Any = None,
) -> Design:
    crossed = read_groups(study, groups, reference)
    group = crossed.labels if crossed else None
    pair, independent = None, declared_independent(study, pairs)
    if not independent:
        given = read_labels(study, pairs, "pairs")
        pair = given.filled() if given else _formats_pairs(study, group)
    requests = contrast_requests(contrasts)
    terms = [
        *([_factor("pair", pair)] if pair else []),
        *(_factor("batch", batch) for batch in read_columns(study, batches, "batches")),
        *_covariate_terms(study, covariates, requests),
    ]
    design = _group_design(study, crossed)
    numeric = [term.name for term in terms if term.numeric]
    if clash := set(numeric) & set(design.levels):
        raise InputError(f"{listing(clash)} names a group and a covariate.", "Rename one of them.")
    wanted = choose_contrasts(requests, crossed, numeric)
    notes, subjects = _pair_notes(pair, group), []
    if pair and _compares_subjects(design, terms, wanted, pair):
        terms, subjects = terms[1:], [Term("subject", pair.name, (), pair.texts)]
        notes = [
            f"The tests compare the {len(set(pair.texts))} subjects of {pair.name!r}, and take "
            "the samples of each as correlated."
        ]
    check_estimable(design, terms, wanted)

    # A covariate that is tested must not be the one dropped for repeating another.
    for term in sorted(terms, key=lambda term: (term.role == "covariate", term.name not in wanted)):
        design = add_term(design, term)
    design = replace(
        design,
        terms=[*design.terms, *subjects],
        contrasts=[
            Contrast(name, contrast_weights(design.columns, of)) for name, of in wanted.items()
        ],
        comparable=all_comparable(design, terms),
        notes=[*design.notes, *notes, *_covariate_notes(design), *_df_notes(design, bool(wanted))],
    )
    return design if independent else named_subjects(study, design)


def declared_independent(study: Study, pairs: Any) -> bool:
    """`--pair none`, unless the sheet has a column of that name."""
    spelled = isinstance(pairs, str) and pairs.lower() == "none"
    return pairs is False or (spelled and match_name(pairs, study.sheet) is None)


def _compares_subjects(
    design: Design, terms: Sequence[Candidate], wanted: Mapping[str, Weights], pair: Labels
) -> bool:
    """Whether a contrast lies between the pairs, `terms[0]`, and they have replicates there."""
    asked = list(wanted.values())
    if not asked or estimable(design, terms, asked).all():
        return False
    rest = np.hstack([design.matrix, *(term.matrix for term in terms[1:])])
    return subject_df(rest, pair.categories()[1]) > 0


def _group_design(study: Study, groups: Groups | None) -> Design:
    samples = study.samples
    if groups is None:
        ones, mean = np.ones((len(samples), 1)), Term("mean", MEAN, [0])
        return Design(samples=samples, matrix=ones, columns=[MEAN], terms=[mean])
    levels, codes = groups.labels.categories()
    return Design(
        samples=samples,
        matrix=indicators(codes),
        columns=levels,
        terms=[Term("group", groups.labels.name, range(len(levels)), groups.labels.texts)],
        levels=levels,
        groups=codes,
        factors={factor.name: factor.texts for factor in groups.factors},
        reference=levels.index(groups.reference),
        notes=groups.notes,
    )


def _factor(role: Role, labels: Labels) -> Candidate:
    levels, codes = labels.categories()
    columns = [f"{labels.name}[{level}]" for level in levels]
    return Candidate(role, labels.name, columns, indicators(codes), labels.texts)


def _formats_pairs(study: Study, group: Labels | None) -> Labels | None:
    """Such as the two channels of each array, unless the groups differ only between arrays."""
    pair = read_labels(study, study.pair_column, "pairs")
    if pair is None or group is None:
        return None
    crossed = len(set(zip(pair.texts, group.texts, strict=True))) > len(set(pair.texts))
    return pair if crossed else None


def _covariate_terms(study: Study, covariates: Any, requests: Sequence[Any]) -> list[Candidate]:
    """The covariates given, and any column of the sheet that is named as a contrast."""
    columns = {labels.name: labels for labels in read_covariates(study, covariates)}
    named = [match_name(request, study.sheet) for request in requests if isinstance(request, str)]
    for labels in read_covariates(study, [name for name in named if name and name not in columns]):
        columns[labels.name] = labels
    terms = []
    for name, labels in columns.items():
        if (numbers := labels.numbers()) is None:
            terms.append(_factor("covariate", labels))
        else:
            centred = numbers - numbers.mean() if np.ptp(numbers) else np.zeros(len(numbers))
            terms.append(
                Candidate("covariate", name, [name], centred[:, None], centre=float(numbers.mean()))
            )
    return terms


def _pair_notes(pair: Labels | None, group: Labels | None) -> list[str]:
    if pair is None or group is None:
        return []
    members: dict[str, set[str]] = {}
    for name, level in zip(pair.texts, group.texts, strict=True):
        members.setdefault(name, set()).add(level)
    fullest = max(map(len, members.values()))
    notes = [f"The tests compare samples within the {len(members)} pairs of {pair.name!r}."]
    if incomplete := [name for name, levels in members.items() if len(levels) < fullest]:
        notes.append(
            f"Incomplete pairs ({len(incomplete)} of {len(members)}): {listing(incomplete)}. "
            "Their samples are normalized, but count in a test only against their own pair."
        )
    return notes


def _covariate_notes(design: Design) -> list[str]:
    """How each was taken, since numbers that only name subjects or batches pass for a slope."""
    notes = []
    for term in (term for term in design.terms if term.role == "covariate" and term.columns):
        start = f"The covariate {term.name!r}"
        if term.labels is not None:
            notes.append(f"{start} was taken as {len(set(term.labels))} categories.")
            continue
        steps = np.diff(np.unique(design.matrix[:, term.columns[0]]))
        counting = 1 < len(steps) < len(design.samples) - 1 and np.allclose(steps, 1)
        note = f"{start} holds numbers, and was fitted as a slope."
        if counting:
            note += " If they only name subjects or batches, give it with --pair or --batch."
        notes.append(note)
    return notes


def _df_notes(design: Design, tested: bool) -> list[str]:
    if tested and design.matrix.shape[0] == design.matrix.shape[1]:
        return ["The design leaves no replicates: there are fold changes, but no p-values."]
    return []
