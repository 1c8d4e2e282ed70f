"""The assays by name. Each module holds an `ASSAY`, and is imported only when it is used."""

from importlib import import_module

from steadynorm.assays.assay import Assay, Request
from steadynorm.core.errors import InputError

# Asked in this order. "intensities" takes any table, so those after it are only ever named.
ASSAYS = {
    "counts": "counts",
    "probes": "probes",
    "intensities": "intensities",
    "affymetrix": "affymetrix.chips",
}


def find_assay(name: str) -> Assay:
    if name not in ASSAYS:
        raise InputError(f"There is no assay {name!r}.", f"Choose from: {', '.join(ASSAYS)}.")
    assay: Assay = import_module(f"steadynorm.assays.{ASSAYS[name]}").ASSAY
    return assay


def choose_assay(request: Request) -> str:
    """The one that the study's reader names, or else the first that recognises it."""
    recognising = (name for name in ASSAYS if find_assay(name).recognises(request))
    return request.study.assay or next(recognising)
