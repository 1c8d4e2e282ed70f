"""Patches of a chip that are brighter or dimmer than the same place on the other chips."""

from functools import partial

import numpy as np

from steadynorm.core.names import listed, percent
from steadynorm.core.normalized import Surfaces
from steadynorm.core.types import Floats
from steadynorm.report.checks import Verdict, names
from steadynorm.result import Result

FEWEST_CHIPS = 3
_PATCH = 3  # pixels along a side; its median ignores single genes and specks of dust
_OFF, _OFF_IN_NOISE = 0.2, 2.5  # log2, and standard deviations of the pixels within a patch
_BLOTCHED_SHARE = 0.02


class Departures:
    """Images less the median chip's, once their brightness and contrast are matched."""

    def __init__(self, surfaces: Surfaces) -> None:
        images = surfaces.images
        self.spread = float(np.median(images.per_array(lambda _, pixels: pixels.std(axis=0))))
        matched = images.transform_arrays(lambda _, pixels: self._match(pixels))
        self.usual = matched.per_gene(lambda _, pixels: np.median(pixels, axis=1))

    def _match(self, pixels: Floats) -> Floats:
        scale = self.spread / np.maximum(pixels.std(axis=0), 1e-6)
        return np.asarray((pixels - pixels.mean(axis=0)) * scale)

    def __call__(self, pixels: Floats) -> Floats:
        return self._match(pixels) - self.usual[:, None]


def check_surfaces(result: Result) -> Verdict:
    verdict, surfaces = partial(Verdict, "surfaces", "Chip surfaces"), result.data.surfaces
    if surfaces is None or len(result.design.samples) < FEWEST_CHIPS:
        return verdict("skipped", "Surfaces are not checked in fewer than three chips.")
    if min(shape := surfaces.shape) < _PATCH:
        return verdict("skipped", "These chips are too small for their surfaces to be checked.")
    departures = Departures(surfaces)
    shares = surfaces.images.per_array(
        lambda _, pixels: np.array(
            [_blotched(each.reshape(shape)) for each in departures(pixels).T]
        )
    )
    chips = np.argsort(-shares, kind="stable")[: np.count_nonzero(shares > _BLOTCHED_SHARE)]
    if not len(chips):
        return verdict(
            "pass", f"No chip has blotches on over {_BLOTCHED_SHARE:.0%} of its surface."
        )
    found = names(result, chips)
    described = [f"{name} ({percent(shares[at])})" for name, at in zip(found, chips, strict=True)]
    return verdict(
        "attention",
        f"Part of the surface is over {_OFF} log2 brighter or dimmer than on the other chips: "
        f"{listed(described)}. "
        "See the chips' images. A summary over many probes bears a small blotch well, so leave "
        "such a chip out only if it also stands apart in the principal components.",
        found,
    )


def _blotched(image: Floats) -> float:
    """The share of the patches whose median is off."""
    rows, columns = (length // _PATCH for length in image.shape)
    squares = image[: rows * _PATCH, : columns * _PATCH].reshape(rows, _PATCH, columns, _PATCH)
    patches = squares.swapaxes(1, 2).reshape(rows * columns, -1)
    noise = np.median(patches.std(axis=1, ddof=1))
    return float(np.mean(np.abs(np.median(patches, axis=1)) > max(_OFF, _OFF_IN_NOISE * noise)))
