"""Qin and Satagopan's section 3: ROC curves on data from their own model."""

from collections.abc import Iterable, Mapping
from concurrent.futures import Executor
from dataclasses import dataclass
from itertools import product
from typing import NamedTuple

import numpy as np
from matplotlib.figure import Figure

from steadynorm.core.fit import Task
from steadynorm.core.types import Floats
from steadynorm.design.terms import build_design
from steadynorm.engine.engine import Engine
from steadynorm.evaluate.roc import roc
from steadynorm.evaluate.simulate import simulate
from steadynorm.methods.registry import find_method
from steadynorm.report import style
from steadynorm.stats.linear import fit_linear

from .claims import Claim, Part

MANY, SOME, BALANCED = SCENARIOS = (0.3, 0.9), (0.1, 0.9), (0.3, 0.6)  # pi, lambda
SETTINGS = {
    "sorted": {},
    "randomized": {"array_effects": "randomized"},
    "uniform gene effects": {"gene_effects": "uniform"},
    "t noise, 3 df": {"noise_df": 3},
    "sigma² = 1": {"noise_sd": 1.0},
    "mu = 2 and -1": {"down_mean": -1.0},
}
FIGURE_2, VARIATIONS = list(SETTINGS)[:2], list(SETTINGS)[2:]
COLOURS = {"mixture": style.BLUE, "steady": style.GREEN, "median": style.RED, "none": style.MUTED}
SIMILAR = 0.05  # in AUC
RATES = np.linspace(0, 1, 201) ** 2  # of false positives; dense where good curves turn

Scenario = tuple[float, float]


class Case(NamedTuple):
    setting: str
    scenario: Scenario


@dataclass(frozen=True)
class Scores:
    """One method over the data sets of one case."""

    aucs: Floats
    auc_se: float  # Hanley and McNeil's, for one data set
    sensitivity: Floats  # the mean, at RATES


Results = Mapping[Case, Mapping[str, Scores]]


def score_data_set(case: Case, seed: int) -> Floats:
    """One row per method: the AUC, its standard error, then the sensitivity at RATES."""
    changed, up = case.scenario
    made = simulate(changed=changed, up=up, seed=seed, **SETTINGS[case.setting])
    design, engine = build_design(made.study, groups="group"), Engine(threads=1)
    genes, arrays = len(made.gene_ids), len(made.offsets)
    starts = np.arange(genes + 1) * (len(made.values) // genes)
    probes = Task(matrix=engine.wrap(made.values), design=design, starts=starts)

    def gene_means(values: Floats) -> Floats:
        return values.reshape(genes, -1, arrays).mean(axis=1)

    def t_size(values: Floats) -> Floats:
        fit = fit_linear(values, design.matrix, design.contrasts[0].weights[:, None])
        return np.abs(fit.effects[:, 0]) / np.sqrt(fit.variance)

    raw = gene_means(made.values)
    mixture = find_method("mixture").fit(probes, model="paper", em="classification").gene_facts
    steady = find_method("steady").fit(Task(matrix=engine.wrap(raw), design=design))
    rankings = {
        "mixture": mixture["over_probability"] + mixture["under_probability"],
        "steady": t_size(steady.normalized.to_numpy()),
        "median": t_size(gene_means(find_method("median").fit(probes).normalized.to_numpy())),
        "none": t_size(raw),
    }
    curves = [roc(rankings[method], made.direction != 0) for method in COLOURS]
    return np.array(
        [
            [c.auc, c.auc_se, *np.interp(RATES, c.false_positive_rate, c.true_positive_rate)]
            for c in curves
        ]
    )


def reproduce(pool: Executor, data_sets: int) -> Part:
    fewer = max(data_sets // 5, 2)
    pending = {
        case: pool.map(score_data_set, [case] * count, range(count))
        for case in map(Case._make, product(SETTINGS, SCENARIOS))
        for count in [data_sets if case.setting in FIGURE_2 else fewer]
    }
    results = {
        case: {
            method: Scores(rows[:, 0], rows[:, 1].mean(), rows[:, 2:].mean(axis=0))
            for method, rows in zip(COLOURS, np.stack(list(answers), axis=1), strict=True)
        }
        for case, answers in pending.items()
    }
    rows = [
        [case.setting, "{}, {}".format(*case.scenario)]
        + [f"{each.aucs.mean():.3f} ({each.auc_se:.4f})" for each in by_method.values()]
        for case, by_method in results.items()
    ]
    facts = {"data_sets": data_sets, "fewer": fewer, "similar": SIMILAR}
    figures = {
        "qin_roc": draw(results, FIGURE_2, 1.7),
        "qin_variations": draw(results, VARIATIONS, 1.5),
    }
    return Part(judge(results), figures, facts | {"methods": list(COLOURS), "rows": rows})


def judge(results: Results) -> list[Claim]:
    def lead(first: str, second: str, setting: str, scenario: Scenario) -> Floats:
        by_method = results[Case(setting, scenario)]
        return by_method[first].aucs - by_method[second].aucs

    def leads(first: str, second: str, settings: Iterable[str]) -> list[Floats]:
        return [lead(first, second, *case) for case in product(settings, SCENARIOS)]

    def better(text: str, what: str, gaps: list[Floats]) -> Claim:
        clear = [gap.mean() > 2 * gap.std(ddof=1) / np.sqrt(len(gap)) for gap in gaps]
        return Claim(text, [_describe(what, gaps)], clear, all(gap.mean() > 0 for gap in gaps))

    def similar(text: str, what: str, gaps: list[Floats]) -> Claim:
        return Claim(text, [_describe(what, gaps)], [abs(gap.mean()) < SIMILAR for gap in gaps])

    many, some, balanced = over_median = leads("mixture", "median", ["sorted"])
    over_none = leads("mixture", "none", ["randomized"])
    return [
        better(
            "With sorted array effects, normalization is necessary.",
            "median - none",
            leads("median", "none", ["sorted"]),
        ),
        better("The mixture beats median normalization.", "mixture - median", over_median),
        better(
            "Its lead grows with the share of changed genes, and with their asymmetry.",
            "lead at (0.3, 0.9) - lead in the other two",
            [many - some, many - balanced],
        ),
        similar("With few changed genes, the two are similar.", "mixture - median", [some]),
        better(
            "With randomized array effects, the mixture still improves on no normalization.",
            "mixture - none",
            over_none,
        ),
        similar("But only slightly: normalization is not critical.", "mixture - none", over_none),
        better(
            "There, median normalization does harm when changes are many and asymmetric.",
            "none - median",
            [lead("none", "median", "randomized", MANY)],
        ),
        *(
            better(
                f"The mixture keeps its lead with {setting}.",
                "mixture - median",
                leads("mixture", "median", [setting]),
            )
            for setting in VARIATIONS
        ),
    ]


def _describe(what: str, gaps: list[Floats]) -> str:
    return f"{what}: " + ", ".join(f"{gap.mean():+.3f}" for gap in gaps)


@style.styled
def draw(results: Results, settings: list[str], height: float) -> Figure:
    cases = [Case(setting, scenario) for scenario in SCENARIOS for setting in settings]
    figure, panels = style.panels(len(cases), columns=len(settings), height=height, top=0.5)
    for axes, case in zip(panels, cases, strict=True):
        for method, scores in results[case].items():
            label = f"{method} {scores.aucs.mean():.3f}"
            dashes = "--" if method == "steady" else "-"
            axes.plot(RATES, scores.sensitivity, dashes, color=COLOURS[method], label=label)
        lowest = np.median(results[case]["none"].sensitivity)
        clear = (0.55, 0.3 if lowest > 0.6 else (lowest + 0.9) / 2)
        axes.legend(loc="center", bbox_to_anchor=clear, fontsize=8, labelspacing=0.2)
        title = "{}\npi = {}, lambda = {}".format(case.setting, *case.scenario)
        axes.set(title=title, xlabel="1 - specificity", ylabel="sensitivity", ylim=(0, 1.03))
    return figure
