"""Normalize expression data on the genes that did not change.

Matrices are genes x samples, and normalized values are log2.
"""

from importlib import import_module
from typing import TYPE_CHECKING

__version__ = "0.1.0"

# SteadyNormalizer needs an extra, so `import *` leaves it out.
__all__ = [
    "AmbiguityError",
    "FitError",
    "InputError",
    "Result",
    "Study",
    "compare",
    "differential",
    "inspect",
    "load_model",
    "normalize",
    "read",
    "run",
    "simulate",
]

if TYPE_CHECKING:
    from steadynorm.comparison.compare import compare
    from steadynorm.core.errors import AmbiguityError, FitError, InputError
    from steadynorm.core.study import Study
    from steadynorm.evaluate.simulate import simulate
    from steadynorm.io.reading import read
    from steadynorm.model.frozen import load_model
    from steadynorm.normalization import normalize
    from steadynorm.pipeline.inspection import inspect
    from steadynorm.pipeline.run import run
    from steadynorm.result import Result, differential
    from steadynorm.transformer import SteadyNormalizer as SteadyNormalizer
else:
    # Imported on first use, so that `steadynorm --help` loads no numerical library.
    _HOMES = {
        "AmbiguityError": "core.errors",
        "FitError": "core.errors",
        "InputError": "core.errors",
        "Result": "result",
        "SteadyNormalizer": "transformer",
        "Study": "core.study",
        "compare": "comparison.compare",
        "differential": "result",
        "inspect": "pipeline.inspection",
        "load_model": "model.frozen",
        "normalize": "normalization",
        "read": "io.reading",
        "run": "pipeline.run",
        "simulate": "evaluate.simulate",
    }

    def __getattr__(name):
        if name not in _HOMES:
            raise AttributeError(f"module 'steadynorm' has no attribute {name!r}")
        return getattr(import_module(f"steadynorm.{_HOMES[name]}"), name)

    def __dir__():
        return [*_HOMES, "__version__"]
