"""A methods paragraph for a manuscript."""

import platform
from dataclasses import dataclass

import numpy as np
import polars as pl
import scipy

from steadynorm import __version__
from steadynorm.core.names import counted, listed
from steadynorm.result import Result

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
_HOSACK = (
    "Hosack DA, Dennis G, Sherman BT, Lane HC, Lempicki RA (2003). Identifying biological themes "
    "within lists of genes with EASE. Genome Biology 4:R70."
)


@dataclass(frozen=True)
class Manuscript:
    paragraph: str
    references: list[str]
    versions: str


def describe_methods(result: Result, *, tested: bool, enriched: bool) -> Manuscript:
    references: list[str] = []

    def cite(*works: str) -> str:
        references.extend(work for work in works if work not in references)
        numbers = ", ".join(str(references.index(work) + 1) for work in works)
        return f" [{numbers}]" if works else ""

    data, design, words = result.data, result.design, result.words
    test, trend = result.analysis.options.test, result.analysis.trend
    sentences = [f"Data were processed with steadynorm {__version__}."]
    sentences += result.assay.preparation(result.study, data)
    anchors = ""
    if data.controls is not None and result.method.uses_controls:
        anchors = f", with {counted(int(data.controls.sum()), 'gene')} as controls"
    sentences.append(
        words(
            f"Arrays were normalized {result.method.description}"
            f"{cite(*result.method.citations)}{anchors}."
        )
    )
    if data.summary in _SUMMARIES:
        name, work = _SUMMARIES[data.summary]
        sentences.append(words(f"Probes were summarized to genes by {name}{cite(work)}."))
    if tested:
        name = f"{test.capitalize()}'s t test"
        if test == "moderated":
            name = f"the moderated t test{cite(_SMYTH)}" + " with a mean-variance trend" * trend
        terms = ["pair"] * bool(design.pairs) + ["batch"] * bool(design.batches)
        names = [contrast.name for contrast in design.contrasts]
        terms += [column for column in design.covariates if column not in names]
        sentences += [
            f"Differential expression ({listed(names)}) was assessed by {name}"
            + f", adjusting for {listed(terms)}" * bool(terms)
            + ".",
            words(
                "Genes were called significant at a Benjamini-Hochberg false discovery rate of 5%"
                f"{cite(_BENJAMINI)}."
            ),
        ]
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
