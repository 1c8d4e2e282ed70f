"""RMA (Irizarry et al. 2003).

The background is normal noise under an exponential signal. The summary is Tukey's median polish.
"""

import numpy as np

from steadynorm.assays.affymetrix.probe_sets import median
from steadynorm.core.errors import FitError
from steadynorm.core.types import Floats
from steadynorm.stats.normexp import Background

_POINTS = 16_384
MAX_SWEEPS = 10
TOLERANCE = 0.01  # on the relative change in the sum of absolute residuals


def correct(pm: Floats) -> Floats:
    """The expected signal of each of one array's PM intensities. Gaps stay gaps."""
    ordered = np.sort(pm)
    ordered = ordered[: np.searchsorted(ordered, np.nan)]
    mu = _mode(ordered[: np.searchsorted(ordered, _mode(ordered))])
    below = ordered[: np.searchsorted(ordered, mu)] - mu
    above = ordered[np.searchsorted(ordered, mu, side="right") :] - mu
    if len(below) < 2:
        raise _too_flat()
    sigma = np.sqrt(2 * np.square(below).sum() / (len(below) - 1))
    mean_signal = _mode(above)
    if mean_signal <= 0:
        raise _too_flat()

    return Background(mu, sigma, mean_signal).signals(pm)


def _mode(ordered: Floats) -> float:
    """The first maximum of an Epanechnikov kernel density, on preprocessCore's grids."""
    if len(ordered) < 2 or ordered[0] == ordered[-1]:
        raise _too_flat()
    deviation = float(ordered.std(ddof=1))
    spread = _quantile(ordered, 0.75) - _quantile(ordered, 0.25)
    bandwidth = 0.9 * min(deviation, spread / 1.34 or deviation) * len(ordered) ** -0.2
    low, high = ordered[0] - 7 * bandwidth, ordered[-1] + 7 * bandwidth
    grid = np.linspace(low, high, _POINTS)

    # Scanners repeat their values many times over, so only the distinct ones are binned.
    firsts = np.flatnonzero(np.concatenate([[True], ordered[1:] != ordered[:-1]]))
    counts = np.diff(firsts, append=len(ordered))
    positions = (ordered[firsts] - low) * ((_POINTS - 1) / (high - low))
    bins = np.minimum(positions.astype(np.intp), _POINTS - 2)
    upper = counts * (positions - bins)
    mass = np.bincount(bins, counts - upper, _POINTS) + np.bincount(bins + 1, upper, _POINTS)

    step = 2 * (high - low) / (2 * _POINTS - 1) / (bandwidth * np.sqrt(5))
    reach = int(1 / step)
    kernel = 1 - (np.arange(-reach, reach + 1) * step) ** 2
    # The grid's margins are wider than the kernel, so the circular convolution does not wrap.
    smooth = np.fft.irfft(np.fft.rfft(mass) * np.fft.rfft(kernel, _POINTS))
    places = np.linspace(low + 4 * bandwidth, high - 4 * bandwidth, _POINTS)
    return float(places[np.interp(places, grid, np.roll(smooth, -reach)).argmax()])


def _quantile(ordered: Floats, share: float) -> float:
    index, fraction = divmod(share * (len(ordered) - 1), 1)
    lower, upper = ordered[int(index) : int(index) + 2]
    return float(lower + fraction * (upper - lower))


def _too_flat() -> FitError:
    return FitError(
        "Its probes are too few or too alike to estimate RMA's background.",
        "Leave this sample out, or use --summary mbei, which takes no background.",
    )


def probe_effects(residuals: Floats) -> Floats:
    """Polish sets x probes x arrays in place, and give sets x probes effects of median zero."""
    effects = np.zeros(residuals.shape[:2])
    active = np.arange(len(residuals))
    previous = np.zeros(len(residuals))
    for _ in range(MAX_SWEEPS):
        by_probe = median(residuals)
        effects[active] += by_probe
        residuals -= by_probe[:, :, None]
        residuals -= median(residuals.transpose(0, 2, 1))[:, None, :]
        sizes = np.abs(residuals)
        total = np.fmax(sizes, 0, out=sizes).sum(axis=(1, 2))  # fmax makes gaps zero
        moving = (np.abs(total - previous) >= TOLERANCE * total) & (total > 0)
        if not moving.any():
            break
        if not moving.all():
            residuals, active, total = residuals[moving], active[moving], total[moving]
        previous = total
    return effects - median(effects)[:, None]


def signals(values: Floats, effects: Floats) -> Floats:
    """One array's signal in each set: the polish's last step, so new arrays can take it too."""
    return median(values - effects)
