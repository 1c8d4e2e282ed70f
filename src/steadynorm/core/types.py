"""Names for the array types that the layers pass to each other."""

from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.floating[Any]]
Ints = NDArray[np.integer[Any]]
Bools = NDArray[np.bool_]

Scale = Literal["log2", "log10", "ln", "linear", "counts", "ct"]
Expectation = Literal["up", "down", "balanced"]
