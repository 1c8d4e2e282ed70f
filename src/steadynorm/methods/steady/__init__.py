"""The default method: a curve per array, anchored on the genes that a mixture finds steady."""

from steadynorm.core.fit import Method
from steadynorm.methods import QIN, XUAN
from steadynorm.methods.steady.fit import fit
from steadynorm.methods.steady.new_array import from_version_1, place

METHOD = Method(
    fit=fit,
    place=place,
    from_version_1=from_version_1,
    description=(
        "with steadynorm's steady method, which anchors each array's correction on the genes "
        "that a mixture model finds unchanged"
    ),
    citations=(QIN, XUAN),
    level="both",
    uses_labels=True,
    uses_controls=True,
)
