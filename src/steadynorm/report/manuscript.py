"""A methods paragraph for a manuscript."""

import platform
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

import numpy as np
import polars as pl
import scipy

from steadynorm import __version__
from steadynorm.core.design import Design
from steadynorm.core.names import counted, listed
from steadynorm.methods.steady.evidence import SteadyEvidence
from steadynorm.report.sampling import find_evidence
from steadynorm.result import Result
from steadynorm.stats.rank_sets import USUAL_CORRELATION

_SUMMARIES = {
    "rma": (
        "RMA's median polish",
        "Irizarry RA, Hobbs B, Collin F, et al. (2003). Exploration, normalization, and summaries "
        "of high density oligonucleotide array probe level data. Biostatistics 4:249-264.",
    ),
    "mas5": (
        "the MAS 5.0 signal algorithm",
        "Hubbell E, Liu WM, Mei R (2002). Robust estimators for expression analysis. "
        "Bioinformatics 18:1585-1592.",
    ),
    "mbei": (
        "the model-based expression index",
        "Li C, Wong WH (2001). Model-based analysis of oligonucleotide arrays: expression index "
        "computation and outlier detection. PNAS 98:31-36.",
    ),
}
_SMYTH = (
    "Smyth GK (2004). Linear models and empirical Bayes methods for assessing differential "
    "expression in microarray experiments. Statistical Applications in Genetics and Molecular "
    "Biology 3:Article 3."
)
_BENJAMINI = (
    "Benjamini Y, Hochberg Y (1995). Controlling the false discovery rate: a practical and "
    "powerful approach to multiple testing. Journal of the Royal Statistical Society B "
    "57:289-300."
)
_LI = (
    "Li M, Smyth GK (2023). Neither random nor censored: estimating intensity-dependent "
    "probabilities for missing values in label-free proteomics. Bioinformatics 39:btad200."
)
_HOSACK = (
    "Hosack DA, Dennis G, Sherman BT, Lane HC, Lempicki RA (2003). Identifying biological themes "
    "within lists of genes with EASE. Genome Biology 4:R70."
)
_SHARED = (
    "Smyth GK, Michaud J, Scott HS (2005). Use of within-array replicate spots for assessing "
    "differential expression in microarray experiments. Bioinformatics 21:2067-2075."
)
_RITCHIE = (
    "Ritchie ME, Diyagama D, Neilson J, et al. (2006). Empirical array quality weights in the "
    "analysis of microarray data. BMC Bioinformatics 7:261."
)
_MCCARTHY = (
    "McCarthy DJ, Smyth GK (2009). Testing significance relative to a fold-change threshold is a "
    "TREAT. Bioinformatics 25:765-771."
)
_WU = (
    "Wu D, Smyth GK (2012). Camera: a competitive gene set test accounting for inter-gene "
    "correlation. Nucleic Acids Research 40:e133."
)


@dataclass(frozen=True)
class Manuscript:
    paragraph: str
    references: list[str]
    versions: str


def describe_methods(result: Result, *, tested: bool, enriched: bool, ranked: bool) -> Manuscript:
    references: list[str] = []

    def cite(*works: str) -> str:
        references.extend(work for work in works if work not in references)
        numbers = ", ".join(str(references.index(work) + 1) for work in works)
        return f" [{numbers}]" if works else ""

    data, design, words = result.data, result.design, result.words
    test, trend = result.analysis.options.test, result.analysis.trend
    sentences = [f"Data were processed with steadynorm {__version__}."]
    if left_out := result.study.excluded:
        sentences.append(f"The analysis excluded {_all(left_out)}.")
    sentences += result.assay.preparation(result.study, data)
    if works := result.assay.citations:
        sentences[-1] = f"{sentences[-1].removesuffix('.')}{cite(*works)}."
    if data.one_row_each:
        sentences.append(words("Each gene was represented by its row of highest mean value."))
    anchors = ""
    if data.controls is not None and result.method.uses_controls:
        anchors = f", with {counted(int(data.controls.sum()), 'gene')} as controls"
    sentences.append(
        words(
            f"Arrays were normalized {result.method.description}"
            f"{cite(*result.method.citations)}{anchors}."
        )
    )
    if find_evidence(result, SteadyEvidence):
        shape = "a smooth curve over the genes' levels" if result.assay.bends else "one factor"
        sentences.append(words(f"Each array's correction was {shape}."))
    if result.settings:
        given = [f"{name} = {value}" for name, value in result.settings.items()]
        sentences.append(f"The options given were {_all(given)}.")
    if data.summary in _SUMMARIES:
        (name, work), parts = _SUMMARIES[data.summary], result.assay.parts.capitalize()
        sentences.append(words(f"{parts} were summarized to genes by {name}{cite(work)}."))
    if tested:
        name = f"{test.capitalize()}'s t test"
        if test == "moderated":
            name = f"the moderated t test{cite(_SMYTH)}"
            if trend:
                name += " with a mean-variance trend"
        names = [contrast.name for contrast in design.contrasts]
        sentences += [
            *_model(design),
            f"Differential expression ({_all(names)}) was assessed by {name}.",
            *_test_options(result, cite),
            words(
                "Genes were called significant at a Benjamini-Hochberg false discovery rate of 5%"
                f"{cite(_BENJAMINI)}."
            ),
        ]
    if ranked:
        sentences.append(
            words(
                f"Gene sets were tested by the rank-based form of camera{cite(_WU)}, with an "
                f"inter-gene correlation of {USUAL_CORRELATION} and with each set's own."
            )
        )
    if enriched:
        sentences.append(
            words(
                f"Gene sets were tested for enrichment by the EASE score{cite(_HOSACK)}, "
                "separately for genes up and down, against all genes tested."
            )
        )
    versions = (
        f"steadynorm {__version__}, Python {platform.python_version()}, NumPy {np.__version__}, "
        f"SciPy {scipy.__version__}, Polars {pl.__version__}"
    )
    return Manuscript(" ".join(sentences), references, versions)


def _all(names: Sequence[str]) -> str:
    return listed(names, len(names))


def _model(design: Design) -> Iterator[str]:
    terms = []
    for term in design.terms:
        count = len(set(term.labels or ()))
        if term.role == "group":
            terms.append(f"{' crossed with '.join(design.factors)} ({count} groups)")
        elif term.columns and term.role != "mean":
            kind = {"pair": "pairs", "batch": "batches"}.get(term.role, "categories")
            terms.append(f"{term.name} ({f'{count} {kind}' if count else 'a linear slope'})")
    yield f"The linear model had {'terms' if len(terms) > 1 else 'a term'} for {_all(terms)}."
    for term in design.terms:
        if not term.columns and term.role != "subject":
            yield f"The other terms already accounted for {term.name}."


def _test_options(result: Result, cite: Callable[..., str]) -> Iterator[str]:
    analysis = result.analysis
    for term in (term for term in result.design.terms if term.role == "subject"):
        yield (
            f"Samples of one subject ({term.name}, {len(set(term.labels or ()))} subjects) were "
            f"taken as correlated, with a consensus correlation of {analysis.correlation:.2f}"
            f"{cite(_SHARED)}; variances were estimated between and within subjects."
        )
    if result.assay.models_gaps:
        yield (
            f"No missing value was imputed. {result.words('Genes')} with missing values were "
            "tested by likelihood ratio, with the probability of detection as a logistic function "
            "of the level"
            f"{cite(_LI)}; where a group had no value, the fold change is a 95% confidence bound."
        )
    if analysis.sample_weights is not None:
        yield f"Samples were weighted by their empirical quality{cite(_RITCHIE)}."
    if analysis.weights_automatic:
        yield (
            "Only outliers and others with over four times the typical variance were weighted, "
            "and variances were estimated without outliers."
        )
    if least := analysis.options.min_fold:
        yield f"The test was for a change of more than {least:g}-fold{cite(_MCCARTHY)}."
    if analysis.control_probes is not None:
        count = counted(int(analysis.control_probes.sum()), "control row")
        yield f"The counts of changes leave out {count}."
