"""Studies with a known answer, from the model of Qin and Satagopan (2009)."""

import math
from dataclasses import dataclass
from typing import Literal, get_args

import numpy as np

from steadynorm.core.errors import InputError
from steadynorm.core.study import TableStudy
from steadynorm.core.types import Floats, Ints

ArrayEffects = Literal["sorted", "randomized"]
GeneEffects = Literal["normal", "uniform", "skewed"]

MOST_VALUES = 250_000_000


@dataclass(frozen=True, kw_only=True, repr=False)
class Simulation:
    """A simulated study and its truth. Rows are genes, or probes where a gene has several."""

    study: TableStudy  # log2; its sheet has the column "group": normal or tumour
    clean: Floats  # the study's values without their array effects
    gene_ids: list[str]
    direction: Ints  # each gene's class: 1 up, -1 down, 0 steady
    change: Floats  # each gene's log2 change, tumour minus normal
    offsets: Floats  # each array's alpha

    @property
    def values(self) -> Floats:
        return self.study.values

    @property
    def groups(self) -> list[str]:
        return [str(label) for label in self.study.sheet["group"]]

    def __repr__(self) -> str:
        return (
            f"<Simulation: {len(self.gene_ids)} genes x {len(self.offsets)} samples, "
            f"{np.count_nonzero(self.direction)} genes changed>"
        )


def simulate(
    *,
    genes: int = 10_000,
    probes: int = 4,
    controls: int = 25,
    cases: int = 25,
    changed: float = 0.3,
    up: float = 0.9,
    up_mean: float = 2.0,
    down_mean: float = -2.0,
    up_sd: float = 1.0,
    down_sd: float = 0.75,
    gene_sd: float = 2.5,
    gene_effects: GeneEffects = "normal",
    noise_sd: float = 0.5,
    noise_df: float | None = None,
    noise_spread: float = 0.0,
    array_mean: float = 7.0,
    array_sd: float = 2.0,
    array_effects: ArrayEffects = "sorted",
    curvature: float = 0.0,
    seed: int = 0,
) -> Simulation:
    """Draw log2 values as array effect + gene effect + change (in cases only) + noise.

    The defaults are the first scenario of Qin and Satagopan's section 3. In their symbols,
    `changed` is pi, `up` lambda, `up_mean` mu_o, `down_mean` mu_u, `up_sd` psi, `down_sd` xi,
    `gene_sd` tau and `noise_sd` sigma; `array_mean` and `array_sd` are those of the alphas.

    `array_effects="sorted"` gives the controls the largest, as when each group is its own batch.
    `gene_effects` is the shape of the genes' levels; "skewed" has a real chip's long bright tail.
    `noise_df` makes the noise `noise_sd` times Student's t.

    Two options go beyond the paper. `noise_spread` is the standard deviation, over genes, of the
    natural log of the noise's size. `curvature` is the standard deviation, in log2, of each
    array's tilt and of its bow along the intensity range.

    >>> simulate(genes=100, changed=0.0).values.shape
    (400, 50)
    """
    _require_between(1, math.inf, genes=genes, probes=probes, controls=controls, cases=cases)
    _require_between(0, 1, changed=changed, up=up)
    _require_between(0, 100, up_mean=up_mean, up_sd=up_sd, down_sd=down_sd, array_sd=array_sd)
    _require_between(-100, 0, down_mean=down_mean)
    _require_between(-100, 100, array_mean=array_mean)
    _require_between(0, 100, gene_sd=gene_sd, noise_sd=noise_sd)
    _require_between(0, 3, noise_spread=noise_spread)
    _require_between(0, math.inf, seed=seed)
    if noise_df is not None:
        _require_between(1, 1e6, noise_df=noise_df)
    # Any steeper, and an array's curve could fold back.
    _require_between(0, gene_sd / 4, curvature=curvature)
    _require_choice("gene_effects", gene_effects, get_args(GeneEffects))
    _require_choice("array_effects", array_effects, get_args(ArrayEffects))
    arrays = controls + cases
    if genes * probes * arrays > MOST_VALUES:
        raise InputError(
            f"The study would have more than {MOST_VALUES:,} values.",
            "Ask for fewer genes, probes or samples.",
        )

    rng = np.random.default_rng(seed)
    shares = [1 - changed, changed * up, changed * (1 - up)]
    kind = rng.choice(3, size=genes, p=shares)
    change = rng.normal(
        np.array([0, up_mean, down_mean])[kind], np.array([0, up_sd, down_sd])[kind]
    )
    levels = gene_sd * _standard_levels(rng, gene_effects, genes)
    noise_size = noise_sd * np.exp(noise_spread * rng.standard_normal(genes))

    shape = (genes, probes, arrays)
    cube = rng.standard_normal(shape) if noise_df is None else rng.standard_t(noise_df, shape)
    cube *= noise_size[:, None, None]
    cube += levels[:, None, None]
    cube[:, :, controls:] += change[:, None, None]
    clean = cube.reshape(-1, arrays)

    effects = np.vstack([rng.standard_normal(arrays), _standard_uniform(rng, (2, arrays))])
    if array_effects == "sorted":
        effects = -np.sort(-effects, axis=1)
    offsets = array_mean + array_sd * effects[0]
    values = clean + offsets
    if curvature:
        position = np.tanh(clean / gene_sd)
        values += curvature * (effects[1] * position + effects[2] * position**2)
    clean += array_mean

    gene_ids = _numbered("gene", genes)
    return Simulation(
        study=_study(values, gene_ids, controls, cases),
        clean=clean,
        gene_ids=gene_ids,
        direction=np.array([0, 1, -1])[kind],
        change=change,
        offsets=offsets,
    )


def demo_study() -> Simulation:
    """Eight tumours against eight normal samples, with 35% of 8,000 genes changed, mostly up."""
    return simulate(
        genes=8000,
        probes=1,
        controls=8,
        cases=8,
        changed=0.35,
        up_mean=1.3,
        down_mean=-1.3,
        up_sd=0.4,
        down_sd=0.4,
        gene_sd=1.8,
        gene_effects="skewed",
        noise_sd=0.25,
        noise_spread=0.3,
        array_sd=0.35,
        array_effects="randomized",
        curvature=0.2,
    )


def _standard_uniform(rng: np.random.Generator, shape: tuple[int, ...]) -> Floats:
    return rng.uniform(-math.sqrt(3), math.sqrt(3), shape)


def _standard_levels(rng: np.random.Generator, shape: GeneEffects, genes: int) -> Floats:
    """Draws of mean 0 and variance 1."""
    if shape == "uniform":
        return _standard_uniform(rng, (genes,))
    if shape == "skewed":
        return (rng.gamma(9.0, size=genes) - 9) / 3
    return rng.standard_normal(genes)


def _numbered(stem: str, count: int) -> list[str]:
    width = len(str(count))
    return [f"{stem}{number:0{width}}" for number in range(1, count + 1)]


def _study(values: Floats, gene_ids: list[str], controls: int, cases: int) -> TableStudy:
    suffixes = _numbered(".", len(values) // len(gene_ids))
    has_probes = len(suffixes) > 1
    return TableStudy(
        ids=[gene + suffix for gene in gene_ids for suffix in suffixes] if has_probes else gene_ids,
        genes=[gene for gene in gene_ids for _ in suffixes] if has_probes else None,
        samples=_numbered("normal", controls) + _numbered("tumour", cases),
        sheet={"group": ["normal"] * controls + ["tumour"] * cases},
        format="simulated study",
        values=values,
        scale="log2",
    )


def _require_between(low: float, high: float, **settings: float) -> None:
    for name, value in settings.items():
        if not low <= value <= high:
            allowed = f"of at least {low:g}" if high == math.inf else f"from {low:g} to {high:g}"
            raise InputError(f"The simulation's {name} is {value:g}.", f"Give a value {allowed}.")


def _require_choice(name: str, value: str, choices: tuple[str, ...]) -> None:
    if value not in choices:
        raise InputError(
            f"The simulation's {name} is {value!r}.", f"Choose from: {', '.join(choices)}."
        )
