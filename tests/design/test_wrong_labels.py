import numpy as np
import pytest

import steadynorm as sn
from steadynorm.report.quality import check_quality


def named(matrix, **options):
    result = sn.normalize(matrix, method="median", **options)
    verdict = next(each for each in check_quality(result) if each.check == "labels")
    return [result.design.samples.index(name) for name in verdict.arrays]


def tissues(tumour, seed=0):
    """`tumour` is how far each sample lies from normal toward tumour."""
    rng = np.random.default_rng(seed)
    effects = rng.normal(0, 2, (1000, 1)) * (rng.random((1000, 1)) < 0.2)
    return rng.normal(8, 2, (1000, 1)) + effects * tumour + rng.normal(0, 0.4, (1000, len(tumour)))


@pytest.mark.parametrize(
    ("sizes", "wrong"), [((8, 9), [0, 1, 2]), ((8, 8), [0, 1, 8, 9]), ((20, 20), [*range(14, 25)])]
)
def test_several_wrong_labels_are_named(sizes, wrong):
    truth = np.repeat([0, 1], sizes)
    labels = truth ^ np.isin(range(len(truth)), wrong)
    assert named(tissues(truth), groups=labels, scale="log2") == wrong


def test_a_range_of_purity_is_no_wrong_label():
    purity = np.append(np.zeros(8), np.linspace(0.15, 1, 12))
    assert named(tissues(purity), groups=purity > 0, scale="log2") == []


def test_every_batch_and_covariate_is_removed_first():
    site = np.array([0] * 10 + [1] * 2 + [0] * 2 + [1] * 10)
    values, options = tissues(site), {"groups": np.repeat([0, 1], 12), "scale": "log2"}
    assert named(values, **options) == [10, 11, 12, 13]
    assert named(values, batches=[np.arange(24) % 2, site], **options) == []
    assert named(values, covariates={"site": site}, **options) == []


def test_the_three_normal_kidneys_are_named(shared_data):
    folder = shared_data / "kidney_mislabelled"
    study = sn.read(folder / "rma_log2.tsv.gz", samples=folder / "samples_as_published.tsv")
    found = [study.samples[at] for at in named(study, groups="Group")]
    assert found == ["GSM12283", "GSM12300", "GSM12444"]
