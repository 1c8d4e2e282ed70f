"""The level under which intensities that reach zero cannot be told from it."""

import numpy as np

from steadynorm.core.types import Floats

_MOST_RAISED = 0.1  # of the positive values, where no negative ones show the size of the noise


def noise_floor(values: Floats) -> float:
    """Noise about zero is symmetric: the floor is the median size of the negative values.

    The positive values must bear that out, with half as many under it as are zero or less. So a
    stray -999 raises nothing else.
    """
    positive, negative = values[values > 0], values[values < 0]
    place = min(int(np.count_nonzero(values <= 0)) // 2, len(positive) - 1)
    if not len(negative):
        place = min(place, int(_MOST_RAISED * len(positive)))
    mirrored = float(np.partition(positive, place)[place])
    return min(mirrored, -float(np.median(negative))) if len(negative) else mirrored
