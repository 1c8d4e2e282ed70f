"""The assays by name. Each module holds an `ASSAY`, and is imported only when it is used."""

from importlib import import_module

from steadynorm.assays.assay import Assay, Request
from steadynorm.core.errors import InputError

# Asked in this order. "intensities" takes any table, so those after it are only ever named.
ASSAYS = {
    "transcripts": "transcripts",
    "nanostring": "nanostring",
    "counts": "counts",
    "qpcr": "qpcr",
    "beads": "beads",
    "proteins": "proteins",
    "peptides": "peptides",
    "probes": "probes",
    "abundances": "abundances",
    "intensities": "intensities",
    "affymetrix": "affymetrix.chips",
}
# Where rows are parts of genes, the assay that takes them.
_OF_PARTS = {
    "proteins": "peptides",
    "intensities": "probes",
    "counts": "transcripts",
    "beads": "beads",
}


def find_assay(name: str) -> Assay:
    if name not in ASSAYS:
        raise InputError(f"There is no assay {name!r}.", f"Choose from: {', '.join(ASSAYS)}.")
    assay: Assay = import_module(f"steadynorm.assays.{ASSAYS[name]}").ASSAY
    return assay


def scale_of(asked: str | None, scale: str) -> str:
    """The scale that is asked for, or that the assay which is asked for implies."""
    if asked is None or (own := find_assay(asked).scale) is None:
        return scale
    if scale not in ("auto", own):
        raise InputError(f"The assay {asked} takes the scale {own}.", "Leave out --scale.")
    return own


def choose_assay(request: Request, asked: str | None = None) -> str:
    """The one that the user or the study's reader names, or else the first that recognises it."""
    study = request.study
    if asked is not None:
        if not isinstance(study, find_assay(asked).study_type):
            raise InputError(f"This input cannot be taken as {asked}.", "Leave out --assay.")
        if study.genes is not None:
            if asked not in (*_OF_PARTS, *_OF_PARTS.values()):
                raise InputError(f"The assay {asked} has no probes.", "Leave out --probe-map.")
            return _OF_PARTS.get(asked, asked)
        if asked in _OF_PARTS.values() and asked not in _OF_PARTS:
            raise InputError(f"The {asked} have nothing to roll up to.", "Give --probe-map.")
        return asked
    recognising = (name for name in ASSAYS if find_assay(name).recognises(request))
    return request.study.assay or next(recognising)
