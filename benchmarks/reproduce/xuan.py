"""Xuan, Wang, Hoffman and Clarke's section 4.3, on two other sets of real replicates."""

from collections.abc import Mapping
from pathlib import Path

import steadynorm as sn
from steadynorm.comparison.outcomes import CRITERIA, Comparison, Criterion
from steadynorm.comparison.scoring import share_larger
from steadynorm.report import comparison_plots as plots

from .claims import Claim, Part

MAQC, LATIN, LAYOUTS = FOLDERS = "maqc_illumina_3sites", "latin_square_u95a_cel", "layouts"
METHODS = "lr,loess,ir,inr,svr"

# Each claim is that, for every (better, worse) pair, `better` has the larger score on under half
# of the genes.
VARIANCE_CLAIMS = {
    "All four methods reduce the variance.": [(m, "none") for m in ("lr", "loess", "ir", "inr")],
    "LR is the worst of the four (IR has the larger variance on 30%, INR on 28%).": [
        (method, "lr") for method in ("loess", "ir", "inr")
    ],
    "INR is better than loess.": [("inr", "loess")],
    "INR is better than IR (larger on 32%).": [("inr", "ir")],
}
FOLD_CHANGE_CLAIMS = {
    "LR is the worst of the four.": [(method, "lr") for method in ("loess", "ir", "inr")],
    "IR is better than loess (larger error on 4%).": [("ir", "loess")],
    "INR is better than loess (larger on 0% to 25%).": [("inr", "loess")],
    "INR is better than IR (larger on 10% to 30%).": [("inr", "ir")],
}


def reproduce(data: Path) -> Part:
    maqc = sn.read(data / MAQC / "raw_linear.tsv.gz", samples=data / MAQC / "samples.tsv")
    chips = sn.read(
        sorted((data / LATIN).glob("*.CEL.gz")),
        samples=data / LATIN / "samples.tsv",
        layout=data / LAYOUTS / "HG_U95A.tsv.gz",
    )
    studies = {
        "maqc": sn.compare(maqc, groups="group", methods=METHODS),
        "latin": sn.compare(chips, groups="group", methods=METHODS, summary="mas5"),
    }
    claims = [
        *_judge(studies, "variance", "Variance", VARIANCE_CLAIMS),
        *_judge(studies, "fold_change_copies", "Fold changes", FOLD_CHANGE_CLAIMS),
    ]
    columns = "method", "replicate_sd", "error_in_copies", "error_in_replicates", "stress_error"
    facts = {
        "separate": _judge(studies, "fold_change_replicates", "Fold changes", FOLD_CHANGE_CLAIMS),
        "rows": {
            name: [
                [method, *("" if score is None else f"{score:.3f}" for score in scores)]
                for method, *scores in comparison.methods.select(columns).iter_rows()
            ]
            for name, comparison in studies.items()
        },
        "problems": {name: comparison.problems for name, comparison in studies.items()},
    }
    figures = {
        f"xuan_{name}_{criterion}": plots.criterion(comparison, criterion)
        for name, comparison in studies.items()
        for criterion in CRITERIA
    }
    return Part(claims, figures, facts)


def _judge(
    studies: Mapping[str, Comparison],
    criterion: Criterion,
    heading: str,
    claims: Mapping[str, list[tuple[str, str]]],
) -> list[Claim]:
    judged = []
    for text, pairs in claims.items():
        cells, checks = [], []
        for comparison in studies.values():
            scores = comparison.scored(criterion)
            shares = {(a, b): share_larger(scores[a], scores[b]) for a, b in pairs}
            cells.append(", ".join(f"{a} > {b} {share:.0%}" for (a, b), share in shares.items()))
            checks.append(max(shares.values()) < 0.5)
        judged.append(Claim(f"{heading}: {text}", cells, checks))
    return judged
