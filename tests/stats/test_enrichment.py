from pathlib import Path

import numpy as np
import polars as pl

from steadynorm.analysis.gene_sets import ease_scores

ORACLE = Path(__file__).parents[1] / "oracles" / "enrichment" / "ease.tsv"


def test_ease_matches_fishers_test_in_r():
    *counts, expected = (column.to_numpy() for column in pl.read_csv(ORACLE, separator="\t"))
    np.testing.assert_allclose(ease_scores(*counts), expected, rtol=1e-8)
