"""Build one design matrix from groups, pairs, batches and covariates, or say why there is none."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from steadynorm.core.design import Contrast, Design, Role, Term
from steadynorm.core.errors import InputError
from steadynorm.core.names import listing
from steadynorm.core.study import Study
from steadynorm.core.types import Bools, Floats, Ints
from steadynorm.design.contrasts import (
    Weights,
    choose_contrasts,
    choose_reference,
    contrast_requests,
)
from steadynorm.design.labels import Labels, match_name, read_covariates, read_labels
from steadynorm.stats.linear import fit_linear

_MEAN = "(mean)"


@dataclass(frozen=True)
class Candidate:
    """A term with all of its columns: each indicator of a factor, or one numeric covariate."""

    role: Role
    name: str
    columns: Sequence[str]
    matrix: Floats
    labels: Sequence[str] | None = None

    @property
    def numeric(self) -> bool:
        return self.labels is None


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
    group = read_labels(study, groups, "groups")
    pair = _fill_unpaired(read_labels(study, pairs, "pairs")) or _formats_pairs(study, group)
    batch = read_labels(study, batches, "batches")
    requests = contrast_requests(contrasts)
    terms = [
        *([_factor("pair", pair)] if pair else []),
        *([_factor("batch", batch)] if batch else []),
        *_covariate_terms(study, covariates, requests),
    ]
    design = _group_design(study, group, reference)
    numeric = [term.name for term in terms if term.numeric]
    if clash := set(numeric) & set(design.levels):
        raise InputError(f"{listing(clash)} names a group and a covariate.", "Rename one of them.")
    base = design.levels[design.reference] if group else None
    wanted = choose_contrasts(requests, design.levels, base, numeric)
    check_estimable(design, terms, wanted)

    # A covariate that is tested must not be the one dropped for repeating another.
    for term in sorted(terms, key=lambda term: (term.role == "covariate", term.name not in wanted)):
        design = add_term(design, term)
    return replace(
        design,
        contrasts=[
            Contrast(name, contrast_weights(design.columns, of)) for name, of in wanted.items()
        ],
        comparable=all_comparable(design, terms),
        notes=[*design.notes, *_pair_notes(pair, group), *_df_notes(design, bool(wanted))],
    )


def _group_design(study: Study, group: Labels | None, reference: Any) -> Design:
    samples = study.samples
    if group is None:
        if reference is not None:
            raise InputError(
                f"The reference {reference!r} was given without groups.",
                "Name the groups' column with --group.",
            )
        ones, mean = np.ones((len(samples), 1)), Term("mean", _MEAN, [0])
        return Design(samples=samples, matrix=ones, columns=[_MEAN], terms=[mean])
    levels, codes = group.categories()
    if len(levels) < 2:
        raise InputError(
            f"Every array has {levels[0]!r} in {group.name!r}, so there is nothing to compare.",
            "Choose another column, or leave out --group to normalize without labels.",
        )
    first = group.texts[study.sheet_order[0] if study.sheet_order else 0]
    base, why = choose_reference(levels, reference, first)
    return Design(
        samples=samples,
        matrix=_indicators(codes),
        columns=levels,
        terms=[Term("group", group.name, range(len(levels)), group.texts)],
        levels=levels,
        groups=codes,
        reference=levels.index(base),
        notes=[f"The reference group is {base!r}, because {why}."] if why else [],
    )


def _indicators(codes: Ints) -> Floats:
    return np.asarray(codes[:, None] == np.arange(codes.max() + 1), dtype=float)


def _factor(role: Role, labels: Labels) -> Candidate:
    levels, codes = labels.categories()
    columns = [f"{labels.name}[{level}]" for level in levels]
    return Candidate(role, labels.name, columns, _indicators(codes), labels.texts)


def _fill_unpaired(pair: Labels | None) -> Labels | None:
    """An array without a pair is a pair of one."""
    if pair is None:
        return None
    rows = zip(pair.samples, pair.texts, pair.unknown(), strict=True)
    return replace(pair, texts=[f"({sample})" if gap else text for sample, text, gap in rows])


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
            terms.append(Candidate("covariate", name, [name], centred[:, None]))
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


def _df_notes(design: Design, tested: bool) -> list[str]:
    if tested and design.matrix.shape[0] == design.matrix.shape[1]:
        return ["The design leaves no replicates: there are fold changes, but no p-values."]
    return []


def contrast_weights(columns: Sequence[str], named: Weights) -> Floats:
    return np.array([named.get(column, 0.0) for column in columns], dtype=float)


def _estimable(design: Design, terms: Sequence[Candidate], wanted: Sequence[Weights]) -> Bools:
    """Judged before any column is dropped, which would hide what it was confounded with."""
    matrix = np.hstack([design.members, *(term.matrix for term in terms)])
    columns = [*(design.levels or [_MEAN]), *(column for term in terms for column in term.columns)]
    contrasts = np.array([contrast_weights(columns, contrast) for contrast in wanted]).T
    return np.isfinite(fit_linear(np.zeros((1, len(matrix))), matrix, contrasts).unscaled.ravel())


def all_comparable(design: Design, terms: Sequence[Candidate]) -> bool:
    differences = [{level: 1, design.levels[0]: -1} for level in design.levels[1:]]
    return not (terms and differences) or bool(_estimable(design, terms, differences).all())


def check_estimable(
    design: Design, terms: Sequence[Candidate], wanted: Mapping[str, Weights]
) -> None:
    if not (terms and wanted):
        return
    possible = dict(zip(wanted, _estimable(design, terms, list(wanted.values())), strict=True))
    if all(possible.values()):
        return
    name = next(name for name in wanted if not possible[name])
    own = [term for term in terms if term.numeric and term.name == name]
    others = [term for term in terms if not (term.numeric and term.name == name)]
    if own and not _estimable(design, own, [wanted[name]])[0]:
        within = " within any group" * bool(design.levels)
        raise InputError(
            f"The covariate {name!r} does not vary{within}, so its effect cannot be estimated.",
            "Choose another contrast" + ", or leave out --group" * bool(within) + ".",
        )
    alone = [term for term in others if not _estimable(design, [*own, term], [wanted[name]])[0]]
    culprits = alone[:1] or others
    blamed = " together with ".join(f"the {term.role} {term.name!r}" for term in culprits)
    cause = f"it is completely confounded with {blamed}, so no test can tell the two apart"
    if alone and alone[0].role == "pair" and not own:
        cause = f"no pair in {alone[0].name!r} has arrays in both groups, so they are confounded"
    remedy = "Leave out " + " or ".join(dict.fromkeys(f"--{term.role}" for term in culprits))
    remedy += " (average repeated arrays of one subject first)" * (culprits[0].role == "pair")
    remedy += ", and mind that any difference found may then be due to it"
    if any(possible.values()) or len(design.levels) > 2:
        remedy += "; or name with --contrast only groups that can be compared"
    raise InputError(f"The contrast {name!r} cannot be estimated: {cause}.", f"{remedy}.")


def add_term(design: Design, term: Candidate) -> Design:
    """Append those of the term's columns that the design does not already span."""
    if term.role == "pair":
        new = _independent_pairs(design.matrix, term.matrix)
    else:
        new = _independent_columns(design.matrix, term.matrix)
    places = range(len(design.columns), len(design.columns) + len(new))
    note = f"The {term.role} {term.name!r} adds nothing to the rest of the design: left out."
    return replace(
        design,
        matrix=np.hstack([design.matrix, term.matrix[:, new]]),
        columns=[*design.columns, *(term.columns[index] for index in new)],
        terms=[*design.terms, Term(term.role, term.name, places, term.labels)],
        notes=design.notes if new else [*design.notes, note],
    )


def _independent_pairs(groups: Floats, pairs: Floats) -> list[int]:
    """All but one pair of each set of groups that pairs link. There may be thousands."""
    touches = pairs.T @ groups > 0
    linked = np.arange(groups.shape[1])
    for touched in np.unique(touches, axis=0):
        linked[np.isin(linked, linked[touched])] = linked[touched].min()
    _, firsts = np.unique(linked[touches.argmax(axis=1)], return_index=True)
    return sorted(set(range(len(touches))) - set(firsts.tolist()))


def _independent_columns(matrix: Floats, columns: Floats) -> list[int]:
    """Gram-Schmidt on what `matrix` leaves of the columns."""
    left = fit_linear(columns.T, matrix, np.empty((matrix.shape[1], 0))).residuals
    new = []
    for index, column in enumerate(left):
        if column @ column > 1e-8 * (columns[:, index] ** 2).sum():
            new.append(index)
            left[index + 1 :] -= np.outer(left[index + 1 :] @ column, column / (column @ column))
    return new
