"""Groups that were processed apart, so that handling can pass for biology."""

import re
from collections.abc import Sequence
from functools import partial

import numpy as np
import scipy

from steadynorm.core.names import listed
from steadynorm.core.types import Ints
from steadynorm.report.checks import Verdict
from steadynorm.result import Result

_HANDLING = re.compile(r"(?<![a-z])(batch|(scan|hyb[a-z]*|run)[ _.-]?date|plate(?![a-z]))", re.I)
_ISO_DATE = re.compile(r"\d{4}-\d\d-\d\d")
_STRONG, _SIGNIFICANT = 0.2, 0.02  # Cramér's V squared, and its p-value
_FEWEST_IN_SEQUENCE = 6  # fewer samples too often fall into their groups' order by chance


def check_confounding(result: Result) -> Verdict:
    verdict = partial(Verdict, "confounding", "Batch and scan date")
    design = result.design
    if design.groups is None or len(design.levels) < 2:
        return verdict("skipped", "There are no groups to compare.")
    adjusted = [term for term in design.terms if term.role != "group" and term.columns]
    modelled = [list(term.labels or ()) for term in adjusted]
    batches = {term.name: list(term.labels or ()) for term in design.terms if term.role == "batch"}
    columns: dict[str, Sequence[str | None]] = {
        name: list(column)
        for name, column in result.study.sheet.items()
        if (_HANDLING.search(name) or list(column) in batches.values()) and any(column)
    }
    for name, labels in batches.items():
        if labels not in columns.values():
            columns["batch" if name == "batches" else name] = labels
    if not columns:
        return verdict("skipped", "No batch or scan date is known.")

    findings = []
    for name, column in columns.items():
        if extent := _confounding(design.groups, column):
            findings.append(f"The groups are {extent} confounded with {name}.")
            if column in modelled:
                findings.append("The tests allow for it, at a cost in power.")
            elif extent == "partly":
                findings.append("The tests do not allow for it; --batch makes them do so.")
            else:
                findings.append("No analysis can tell its effect from that of the groups.")
    if findings:
        return verdict("attention", " ".join(findings))
    return verdict("pass", f"The groups are not confounded with {listed(list(columns))}.")


def _confounding(groups: Ints, column: Sequence[str | None]) -> str | None:
    labels = [label for label in column if label]
    groups = np.unique(groups[[bool(label) for label in column]], return_inverse=True)[1]
    dated = all(map(_ISO_DATE.match, labels))
    days = [label[:10] for label in labels] if dated else labels
    batches = np.unique(days, return_inverse=True)[1]
    table = np.zeros((groups.max() + 1, batches.max() + 1))
    np.add.at(table, (groups, batches), 1)
    if min(table.shape) < 2:
        return None
    unmixed = ((table > 0).sum(axis=0) == 1).all()
    if unmixed and 2 * table.shape[1] <= len(labels):
        return "wholly"
    # Where most arrays have a day of their own, the order of the days tells.
    changes = np.count_nonzero(np.diff(table.argmax(axis=0)))
    if unmixed and dated and changes == len(table) - 1 and len(labels) >= _FEWEST_IN_SEQUENCE:
        return "wholly"

    expected = np.outer(table.sum(axis=1), table.sum(axis=0)) / len(labels)
    chi_square = ((table - expected) ** 2 / expected).sum()
    df = (table.shape[0] - 1) * (table.shape[1] - 1)
    # Cramér's V squared, less the part that chance gives.
    strength = (chi_square - df) / max(len(labels) * (min(table.shape) - 1) - df, 1)
    p_value = scipy.special.chdtrc(df, chi_square)
    return "partly" if strength > _STRONG and p_value < _SIGNIFICANT else None
