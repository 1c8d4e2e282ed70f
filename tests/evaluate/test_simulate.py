import numpy as np
import pytest

from steadynorm import InputError, simulate
from steadynorm.evaluate.simulate import demo_study

SMALL = {"genes": 6000, "probes": 2, "controls": 6, "cases": 6}


def noise_of(simulation):
    pairs = simulation.values.reshape(len(simulation.gene_ids), 2, -1)
    return (pairs[:, 0] - pairs[:, 1]) / np.sqrt(2)


def test_the_draws_have_the_parameters_asked_for():
    made = simulate(**SMALL, changed=0.4, up=0.75, up_mean=3, down_mean=-1, noise_sd=0.3)
    up, down = made.change[made.direction == 1], made.change[made.direction == -1]
    assert (len(up) / 6000, len(down) / 6000) == pytest.approx((0.3, 0.1), abs=0.02)
    assert (up.mean(), up.std()) == pytest.approx((3, 1), abs=0.08)
    assert (down.mean(), down.std()) == pytest.approx((-1, 0.75), abs=0.08)
    assert not made.change[made.direction == 0].any()
    assert noise_of(made).std() == pytest.approx(0.3, rel=0.02)


def test_the_truth_is_what_the_values_hold():
    made = simulate(**SMALL, noise_sd=0)
    np.testing.assert_allclose(made.clean[::2, -1] - made.clean[::2, 0], made.change, atol=1e-12)
    np.testing.assert_allclose(made.values - made.offsets, made.clean - 7, atol=1e-12)
    assert made.study.genes[:3] == ["gene0001", "gene0001", "gene0002"]
    assert made.groups == ["normal"] * 6 + ["tumour"] * 6


def test_sorting_gives_the_controls_the_largest_of_the_same_array_effects():
    ordered, shuffled = simulate(**SMALL), simulate(**SMALL, array_effects="randomized")
    assert ordered.offsets[:6].min() > ordered.offsets[6:].max()
    assert shuffled.offsets[:6].min() < shuffled.offsets[6:].max()
    assert sorted(ordered.offsets) == sorted(shuffled.offsets)


@pytest.mark.parametrize(
    ("shape", "skew", "kurtosis"), [("normal", 0, 3), ("uniform", 0, 1.8), ("skewed", 0.67, 3.67)]
)
def test_gene_effects_have_their_shape_and_one_spread(shape, skew, kurtosis):
    levels = (simulate(**SMALL, gene_effects=shape, noise_sd=0).clean[:, 0] - 7) / 2.5
    moments = [np.mean(levels**power) for power in (1, 2, 3, 4)]
    assert moments == pytest.approx([0, 1, skew, kurtosis], rel=0.15, abs=0.1)


def test_t_noise_has_heavy_tails():
    noise = simulate(**SMALL, noise_df=3, gene_sd=0, changed=0).clean - 7
    assert np.mean(np.abs(noise) > 0.5 * 3.182) == pytest.approx(0.05, abs=0.004)


def test_the_steepest_curves_bend_every_array_and_never_fold_back():
    made = simulate(**SMALL, gene_sd=2, curvature=0.5)
    assert (made.values - made.clean).std(axis=0).min() > 0.01
    ordered = np.take_along_axis(made.values, made.clean.argsort(axis=0), axis=0)
    assert (np.diff(ordered, axis=0) >= 0).all()


def test_the_seed_decides_the_study():
    first, again, other = (simulate(genes=20, seed=seed).values for seed in (1, 1, 2))
    assert (first == again).all()
    assert (first != other).all()


def test_the_demo_is_a_lopsided_table_of_genes():
    demo = demo_study()
    assert demo.study.genes is None
    assert np.mean(demo.direction == 1) > 5 * np.mean(demo.direction == -1) > 0


@pytest.mark.parametrize(
    "setting",
    [
        {"genes": 0},
        {"changed": 1.5},
        {"noise_sd": float("nan")},
        {"down_mean": 2},
        {"curvature": 3},
        {"seed": -1},
        {"array_effects": "shuffled"},
    ],
)
def test_an_impossible_setting_is_named(setting):
    with pytest.raises(InputError, match=next(iter(setting))):
        simulate(**setting)


def test_a_study_too_large_to_hold_is_refused():
    with pytest.raises(InputError, match="fewer genes"):
        simulate(genes=10**9)
