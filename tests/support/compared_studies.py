"""Small simulated studies for the tests of `compare`."""

from pathlib import Path
from tempfile import TemporaryDirectory

from steadynorm import simulate
from steadynorm.comparison.output import write_comparison


def small_study(**settings):
    """Four against four; by default 35% of the genes change, mostly upward."""
    defaults = {"genes": 1200, "probes": 1, "controls": 4, "cases": 4, "changed": 0.35}
    sizes = {"up_mean": 1.5, "down_mean": -1.5, "up_sd": 0.3, "down_sd": 0.3, "gene_sd": 1.8}
    arrays = {"noise_sd": 0.2, "array_sd": 0.4, "array_effects": "randomized", "curvature": 0.1}
    return simulate(**defaults | sizes | arrays | settings)


def page_of(comparison, **options):
    with TemporaryDirectory() as folder:
        write_comparison(comparison, folder, **options)
        return Path(folder, "report.html").read_text("utf-8")
