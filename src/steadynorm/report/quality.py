"""Quality checks on a normalized study. They draw nothing, and are cheap enough to always run."""

from collections.abc import Sequence

from steadynorm.report.checks import Verdict
from steadynorm.report.checks.confounding import check_confounding
from steadynorm.report.checks.depth import check_depth, check_depth_by_group
from steadynorm.report.checks.labels import check_labels
from steadynorm.report.checks.missing import check_missing
from steadynorm.report.checks.nanostring import (
    check_lanes,
    check_negative_probes,
    check_positive_probes,
)
from steadynorm.report.checks.neighbours import check_duplicates, check_outliers
from steadynorm.report.checks.signal import (
    check_centring,
    check_percent_present,
    check_prior_normalization,
    check_saturation,
)
from steadynorm.report.checks.surfaces import check_surfaces
from steadynorm.report.sampling import once_per_result
from steadynorm.result import Result


@once_per_result
def check_quality(result: Result) -> Sequence[Verdict]:
    """One verdict from each check. No array is ever dropped or relabelled."""
    checks = [
        check_outliers,
        check_duplicates,
        check_labels,
        check_confounding,
        check_prior_normalization,
        check_centring,
    ]
    if {"library_size", "estimated_reads"} & result.data.array_facts.keys():
        checks += [check_depth, check_depth_by_group]
    if {"detection_limit", "positive_mean"} & result.data.array_facts.keys():
        checks += [check_positive_probes, check_negative_probes, check_lanes]
    if "saturated_share" in result.data.array_facts:
        checks += [check_saturation, check_percent_present, check_surfaces]
    if result.assay.models_gaps:
        checks.append(check_missing)
    return tuple(check(result) for check in checks)
